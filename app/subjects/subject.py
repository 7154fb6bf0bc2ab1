"""What `analyze`, `audit` and `check` need of the hardware that they are given."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

from fewbits.exact.figures import Figures
from fewbits.exact.scenario import Scenario
from fewbits.spec.cases import Case
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.timing import Timing

log = logging.getLogger(__name__)


class Conditions(NamedTuple):
    """What the hardware is fed: the parts of a requirement that are no bounds."""

    cases: Sequence[Case]
    word: int = 1
    input: str = "flags"
    timing: Timing = Timing()
    latch: bool = False

    @classmethod
    def of(cls, asked: Requirement) -> "Conditions":
        """Take the conditions that a requirement states."""
        return cls(asked.cases, asked.word, asked.input, asked.timing, asked.latch)


@dataclass(frozen=True, eq=False)
class Subject(ABC):
    """A core or a user's module, under some `conditions`. Each step is taken when first needed."""

    conditions: Conditions

    @property
    @abstractmethod
    def scenarios(self) -> Iterable[Scenario]:
        """All that the conditions leave open, beginning with the nearest to what they state."""

    @cached_property
    def nominal(self) -> Scenario:
        """The scenario that `analyze` takes."""
        return next(iter(self.scenarios))

    @property
    @abstractmethod
    def bits(self) -> int:
        """The flip-flops that can affect the decision."""

    @property
    def reads_only_samples(self) -> bool:
        """Whether the samples are all that it knows, as the Hellman–Cover limit supposes."""
        return True

    def figures(self, scenario: Scenario, cases: Sequence[Case] = (), **options: Any) -> Figures:
        """Prepare the figures of a `scenario`, in the conditions' cases unless others are given.

        It refuses cases that do not fit the machine. One with `letters` takes words of bits, so its
        alphabet is 2. Cases with a single decision fit any machine. `options` go to `Figures`.
        """
        machine, cases = scenario.analyzable, cases or self.conditions.cases
        alphabet = machine.alphabet if machine.letters is None else 2
        if cases[0].alphabet != alphabet:
            raise InputError(
                f"the hardware reads {alphabet} symbols and p describes {cases[0].alphabet}; "
                "a distribution is written 0.2/0.3/0.5"
            )
        has, wanted = max(int(machine.decisions.max()) + 1, 2), len({c.decision for c in cases})
        # An alarm that never rises is a miss, which the figures show.
        if wanted not in (1, has) and not (self.conditions.latch and has < wanted):
            raise InputError(
                f"the output has {has} decisions, and the hypotheses have {wanted}; give a case or "
                "a p for each, or pick one bit of the output with --decision"
            )
        log.info("Analyzing %s states", f"{scenario.machine.whole_states:,}")
        return Figures.of(machine, cases, bits=self.bits, latch=self.conditions.latch, **options)

    @abstractmethod
    def notes(self, figures: Figures) -> Iterable[str]:
        """Say how `figures` apply to the hardware."""

    def assumptions(self) -> Iterable[str]:
        """Say what the nominal scenario takes for granted. A verdict takes none of it."""
        return ()

    def remedy(self) -> str:
        """Say what would decide between scenarios that disagree, or refuse if they are endless."""
        return (
            "it matters on which clock a period ends, or how it is rounded to whole samples, so "
            "leave the bounds more room, or let a tick and a sample act whenever they come"
        )

    def caveat(self) -> str | None:
        """Say why no scenario can show a pass, if that is so."""
        return None

    def refined(self) -> Self | None:
        """Give the same subject with a slower analysis that leaves less in doubt, if any."""
        return None

    @property
    @abstractmethod
    def constants(self) -> Mapping[str, object]:
        """The parameters or keys that `check --find` can search, with their present values."""

    @abstractmethod
    def with_constants(self, values: Mapping[str, int]) -> Self:
        """Give the same subject with other values for some of its `constants`."""
