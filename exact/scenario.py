"""One way in which samples and ticks can fall among the clocks, with the machine that results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized


@dataclass(frozen=True, eq=False)
class Scenario:
    """A machine that steps once for each sample, which comes every so many `clocks`.

    A tick comes every `tick` clocks. Scenarios that share those numbers and their `setting` are
    views of one run, so a miss in any of them is real. The other fields say how far to trust it:

    - `rounded`: it only stands next to what was stated.
    - `composed`: the output may change on any clock of a step, and not only on its first few.
    - `skew`: the part of a step by which a wrong episode can be longer or shorter than it looks.
    - `flickers`: a step counts as wrong, though only one of its clocks may be.
    - `merges_episodes`: two wrong episodes can look like one, but no more than two.
    - `caveat`: why it can show a miss, but no pass.
    - `can_be_replayed`: a bench that holds each sample, and reads as a step ends, sees the same.
    - `knows_its_start`: if not, it has no figures from reset.

    As it is here, it stands for a core, whose `unpruned` machine is used as given and which has no
    fault of `clear`. The subclass for a user's module prunes the machine, and tries its reset and
    clear.
    """

    unpruned: Machine
    clocks: int = 1
    tick: int | None = None
    setting: int = 0
    rounded: bool = False
    composed: bool = False
    skew: float = 0
    flickers: bool = False
    merges_episodes: bool = False
    caveat: str | None = None
    can_be_replayed: bool = True
    knows_its_start: bool = True

    @property
    def shows_x(self) -> bool:
        """Whether the output is unknown for a while after power-up."""
        return False

    @cached_property
    def machine(self) -> Machine:
        """The machine with only the states that it can reach."""
        return self.unpruned

    @cached_property
    def analyzable(self) -> Machine:
        """The same machine, in the form that is quickest to analyze."""
        return self.machine

    @cached_property
    def least(self) -> Machine:
        """The same machine, with the states that decide alike merged."""
        return minimized(self.machine)[0]

    def resets(self) -> Iterator[tuple[str, int]]:
        """Give each decision that a reset can leave, after some words on when it does."""
        yield "it resets to", int(self.machine.decisions[self.machine.start])

    def clear_fault(self) -> str | None:
        """Say how `clear` fails after a long run of quiet samples, if it does."""
        return None

    def __str__(self) -> str:
        samples = "on every clock" if self.clocks == 1 else f"every {self.clocks:,} clocks"
        return f"a sample {samples}" + (f" and a tick every {self.tick:,}" if self.tick else "")
