"""The interface between the search and each construction of machine that it tries."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from fewbits.design.goal import Goal, Trial
from fewbits.spec.timed import Timed

Role = Literal["chosen", "candidate", "no hysteresis", "paper", "window"]
"""Why a machine is in the table that `design` prints."""


@dataclass
class MachineFamily(ABC):
    """A search among machines of one construction, for a core with so many `channels`."""

    role: ClassVar[Role] = "candidate"

    goal: Goal
    channels: int

    def fastest(self) -> Trial | None:
        """Return about the fastest machine that is accurate enough, if one is quick to find.

        Where the requirement has no bound on time, this machine's reaction sets one.
        """
        return None

    @abstractmethod
    def search(self, goal: Goal, tried: Sequence["Candidate"]) -> Iterator[Trial]:
        """Yield the family's best machines, whether or not they meet `goal`.

        `goal` is the family's own with any such bound added, and `tried` has the results of the
        families before it. A trial that is `met` all but surely meets the goal under its probes.
        """


FamilyMaker = Callable[[Goal, int], MachineFamily]


@dataclass(frozen=True, eq=False)
class Candidate(Trial):
    """A trial that a family put forward.

    `family` is the `FamilyMaker` that it came from, if any. An `objection` rules out a machine
    although it meets the bounds.
    """

    role: Role = "chosen"
    family: Any = None
    objection: str | None = None

    @property
    def meets(self) -> bool:
        """Tell whether the machine may be chosen."""
        return self.met and not self.objection

    @property
    def has_timer(self) -> bool:
        """Tell whether the machine is of a kind that counts ticks, as a bucket does."""
        return isinstance(self.core, Timed)
