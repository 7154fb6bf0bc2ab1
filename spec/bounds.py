"""What can be demanded of a decider. Times are in samples, and `log` is to base 10."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.cases import Case, bands
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.numbers import LOG_RANGE
from fewbits.spec.parameters import Parameters

MAX_DESIGN_BITS = 20
Errors = NDArray[np.float64]
"""With the cases along the last axis."""
Spell = Any
"""A number of samples, or an array of them."""

_COUNT_TOLERANCE = 4e-15
_SETTLED_SHARE = 1 / 4
"""The part of a deadline's allowed chance of being wrong that is best spent on the error."""


class Conduct(Protocol):
    """What a machine does under one source, as `exact.behaviour` defines it."""

    @property
    def log_error(self) -> float: ...
    @property
    def log_reaction(self) -> float: ...
    @property
    def log_spacing(self) -> float: ...
    @property
    def log_least_spacing(self) -> float: ...
    def is_exact(self, log_figure: float) -> bool: ...
    def log_deadline(self, confidence: float, wanted: float) -> float: ...
    def log_rough_deadline(self, confidence: float) -> float: ...
    def log_deadline_error(self, wanted: float) -> float: ...


class Judged(Protocol):
    """What a machine does in all the cases, as `exact.figures` defines it."""

    @property
    def bits(self) -> int: ...
    @property
    def log_error(self) -> float: ...
    @property
    def needless_toggles(self) -> float: ...
    def suspects(
        self,
        case: int,
        badness: Callable[[Conduct], float],
        ceiling: Callable[[Conduct], float] | None = None,
    ) -> Sequence[Conduct]: ...
    def other_fates(self, case: int) -> Sequence[Conduct]: ...
    def shortest_glitch(self, case: int) -> float: ...
    def longest_bounce(self, case: int, after: float | None) -> float: ...


class Reading(NamedTuple):
    """The figure that a machine has for `bound`, and the conduct in which it does.

    If it is not `exact`, the true figure is that or better. A miss can then be `doubtful`: neither
    it nor the opposite was shown. `Bound.qualified` finds both, which a search has no use for.
    """

    bound: "Bound"
    log: float
    conduct: Any = None
    exact: bool = True
    doubtful: bool = False

    @property
    def excess(self) -> float:
        """The decades by which the bound is missed, or if negative, the room to spare."""
        return self.bound.sign * (self.log - math.log10(self.bound.needed))

    @property
    def met(self) -> bool:
        return self.excess <= self.bound.tolerance

    @property
    def is_missed(self) -> bool:
        """Whether the true figure is shown to miss the bound."""
        return not (self.met or self.doubtful)


@dataclass(frozen=True, kw_only=True)
class Bound(Parameters, ABC):
    """One figure must be at most `needed`, or with a `sign` of −1 at least that."""

    key: ClassVar[str]
    meaning: ClassVar[str]
    unit: ClassVar[Literal["share", "samples", "count"]]
    sign: ClassVar[int] = 1
    lateness: ClassVar[float] = 0
    """What a decade of excess counts for in time. It is 0 for what more levels always mend."""
    tolerance: ClassVar[float] = 1e-11
    """The decades that rounding can add to a computed figure. A count of samples has far less."""

    needed: float

    def validate(self) -> None:
        if self.unit == "share" and not 0 < self.needed < 1:
            raise InputError(f"{self.key} must lie between 0 and 1, not {self.needed:g}")
        if self.unit == "count" and not self.needed > 0:
            raise InputError(f"{self.key} must be above 0, not {self.needed:g}")
        if self.unit == "samples" and not 1 <= self.needed <= sys.float_info.max:
            raise InputError(f"{self.key} must be at least one sample, not {self.needed:g}")

    @abstractmethod
    def check(self, figures: Judged) -> Reading:
        """The exact figure."""

    def estimate(self, figures: Judged) -> Reading:
        """A figure that is quick to find, for a search to steer by."""
        return self.check(figures)

    def qualified(self, reading: Reading) -> Reading:
        """Add to one of `check`'s readings whether it is exact, and whether a miss is certain."""
        return reading

    def aims(self, cases: Sequence[Case]) -> Sequence["CaseBound"]:
        """Bounds on the accuracy of single cases that do this one's part, to size a machine by."""
        return ()

    def allows(self, errors: Errors, cases: Sequence[Case], spell: Spell) -> NDArray[np.bool_]:
        """Whether `errors` leave room to meet it, if wrong spells last `spell` samples."""
        return np.ones(errors.shape[:-1], bool)


@dataclass(frozen=True, kw_only=True)
class CaseBound(Bound):
    """A bound in one case, which `case` indexes."""

    case: int

    def most_error(self, spell: Spell) -> Spell:
        """The error that it allows, if wrong spells last `spell` samples."""
        return 1

    def aims(self, cases: Sequence[Case]) -> Sequence["CaseBound"]:
        return () if self.lateness else (self,)

    def allows(self, errors: Errors, cases: Sequence[Case], spell: Spell) -> NDArray[np.bool_]:
        return np.asarray(errors[..., self.case] <= self.most_error(spell))


@dataclass(frozen=True, kw_only=True)
class SourceBound(CaseBound):
    """A bound on a figure under every source of its case."""

    @abstractmethod
    def figure(self, conduct: Conduct) -> float:
        """Its logarithm."""

    def rough_figure(self, conduct: Conduct) -> float:
        return self.figure(conduct)

    def suspects(self, figures: Judged) -> Sequence[Conduct]:
        """Find the conducts in which the figure may be at its worst."""
        return figures.suspects(self.case, lambda each: self.sign * self.rough_figure(each))

    def check(self, figures: Judged) -> Reading:
        return self._worst([*self.suspects(figures), *figures.other_fates(self.case)], self.figure)

    def estimate(self, figures: Judged) -> Reading:
        return self._worst(SourceBound.suspects(self, figures), self.rough_figure)

    def qualified(self, reading: Reading) -> Reading:
        if reading.conduct.is_exact(reading.log):
            return reading
        is_past_the_range = reading.log * self.sign <= -LOG_RANGE
        return reading._replace(exact=False, doubtful=is_past_the_range and not reading.met)

    def _worst(self, conducts: Sequence[Conduct], figure: Callable[[Conduct], float]) -> Reading:
        readings = (Reading(self, figure(each), each) for each in conducts)
        return max(readings, key=lambda reading: reading.excess)


@dataclass(frozen=True, kw_only=True)
class ErrorShare(SourceBound):
    key, meaning, unit = "error", "the long-run share of wrong decisions", "share"

    def figure(self, conduct: Conduct) -> float:
        return conduct.log_error

    def most_error(self, spell: Spell) -> Spell:
        return self.needed


@dataclass(frozen=True, kw_only=True)
class WrongEvery(SourceBound):
    key, meaning, unit = "wrong_every", "the mean time between wrong spells", "samples"
    sign = -1

    def figure(self, conduct: Conduct) -> float:
        return conduct.log_spacing

    def suspects(self, figures: Judged) -> Sequence[Conduct]:
        """A two-state counter lapses most at p = 0.5, so an end of a range need not be worst."""
        return figures.suspects(
            self.case, lambda each: -each.log_spacing, lambda each: -each.log_least_spacing
        )

    def most_error(self, spell: Spell) -> Spell:
        return spell / self.needed


@dataclass(frozen=True, kw_only=True)
class Reaction(SourceBound):
    key, meaning, unit = "reaction", "the mean reaction from the worst state", "samples"
    lateness = 1

    def figure(self, conduct: Conduct) -> float:
        return conduct.log_reaction


@dataclass(frozen=True, kw_only=True)
class Within(SourceBound):
    """From then on the decision is right with `confidence`."""

    key, meaning, unit = "within", "the deadline from the worst state", "samples"
    lateness, tolerance = 1, _COUNT_TOLERANCE

    confidence: float = 0.99

    def validate(self) -> None:
        super().validate()
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {self.confidence:g}")

    def figure(self, conduct: Conduct) -> float:
        return conduct.log_deadline(self.confidence, self.needed)

    def suspects(self, figures: Judged) -> Sequence[Conduct]:
        """The rough figure misses relapses, so the source with the most error is tried too."""
        slowest = super().suspects(figures)
        if self.rough_figure(slowest[0]) == math.inf:
            return slowest[:1]
        return [*slowest, figures.suspects(self.case, lambda each: each.log_error)[0]]

    def qualified(self, reading: Reading) -> Reading:
        conduct = reading.conduct
        found = conduct.deadline(self.confidence, self.needed)
        exact = found.exact if found else conduct.never_settles(self.confidence)
        is_told = exact or reading.met or conduct.is_late(self.confidence, self.needed)
        return reading._replace(exact=exact, doubtful=not is_told)

    def rough_figure(self, conduct: Conduct) -> float:
        """Too high an error has no deadline at all. This is late by as much, to lead a search."""
        rough = conduct.log_rough_deadline(self.confidence)
        excess = conduct.log_deadline_error(self.needed) - math.log10(1 - self.confidence)
        return max(rough, math.log10(self.needed)) + excess if excess > 0 else rough

    def most_error(self, spell: Spell) -> Spell:
        return (1 - self.confidence) * _SETTLED_SHARE

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        return (_Room(case=self.case, needed=1 - self.confidence, within=self.needed),)


@dataclass(frozen=True, kw_only=True)
class _Room(ErrorShare):
    """An error so far below `needed` that it leaves room for being late."""

    within: float

    def figure(self, conduct: Conduct) -> float:
        roomy = conduct.log_error - math.log10(_SETTLED_SHARE)
        return max(roomy, conduct.log_deadline_error(self.within))

    def most_error(self, spell: Spell) -> Spell:
        return self.needed * _SETTLED_SHARE


@dataclass(frozen=True, kw_only=True)
class Glitch(CaseBound):
    """No train of pulses this short changes the decision.

    Where noise must win in the end, as another decision's case, it is one pulse that does not.
    """

    key, meaning, unit = "glitch", "the longest opposite runs that change nothing", "samples"
    sign, tolerance = -1, _COUNT_TOLERANCE

    def longest(self, figures: Judged) -> float:
        """Find the most samples that the machine tolerates."""
        return figures.shortest_glitch(self.case) - 1

    def check(self, figures: Judged) -> Reading:
        longest = self.longest(figures)
        return Reading(self, math.log10(longest) if longest else -math.inf)

    def estimate(self, figures: Judged) -> Reading:
        return Reading(self, max(self.check(figures).log, -0.3))

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        """An endless run leads to the decision at one end, whose depth is what tells."""
        end = bands(cases)[-1 if cases[self.case].likelier else 0]
        return (self if self.case in end or cases[0].alphabet > 2 else replace(self, case=end[0]),)


@dataclass(frozen=True, kw_only=True)
class Bounce(Glitch):
    """On its way to this case's level the input may do anything for so long, for just one change.

    The other level has lasted `after` samples, which is its deadline, or else for ever.
    """

    key, meaning = "bounce", "the longest bouncing that gives just one change"

    after: float | None = None

    def longest(self, figures: Judged) -> float:
        return figures.longest_bounce(self.case, self.after)


@dataclass(frozen=True, kw_only=True)
class AverageError(Bound):
    key, meaning, unit = "average_error", "the error, averaged over the cases", "share"

    def check(self, figures: Judged) -> Reading:
        return Reading(self, figures.log_error)

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        parts = {
            k: self.needed / len(cases) / case.prior for k, case in enumerate(cases) if case.prior
        }
        return [ErrorShare(case=k, needed=part) for k, part in parts.items() if part < 1]

    def allows(self, errors: Errors, cases: Sequence[Case], spell: Spell) -> NDArray[np.bool_]:
        return np.asarray(errors @ [case.prior for case in cases] <= self.needed)


@dataclass(frozen=True, kw_only=True)
class Chatter(Bound):
    key, meaning, unit = "hysteresis", "the needless toggles per real change", "count"
    lateness = 0.1  # a tenth more depth removes nine in ten

    needed: float = 0.05

    def check(self, figures: Judged) -> Reading:
        return Reading(self, math.log10(max(figures.needless_toggles, 1e-9)))


@dataclass(frozen=True, kw_only=True)
class Bits(Bound):
    """With this bound, `design` seeks the least error instead of the least size."""

    key, meaning, unit = "bits", "the register's bits", "count"

    needed: int

    def validate(self) -> None:
        require_range("bits", self.needed, 1, MAX_DESIGN_BITS)

    def check(self, figures: Judged) -> Reading:
        return Reading(self, math.log10(figures.bits))


_BOUNDS = (ErrorShare, WrongEvery, Reaction, Within, Glitch, Bounce, AverageError, Chatter, Bits)
BOUNDS: dict[str, type[Bound]] = {kind.key: kind for kind in _BOUNDS}
