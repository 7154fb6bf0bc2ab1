"""What a user asks of a decider."""

from itertools import combinations
from types import UnionType
from typing import Literal, TypeVar

from fewbits.spec.bounds import Bounce, Bound, CaseBound, Reaction, Within
from fewbits.spec.cases import Case, are_two_levels
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters
from fewbits.spec.timed import MAX_STAGES, require_word
from fewbits.spec.timing import Timing, require_rate

MAX_CASES = 8
Kind = TypeVar("Kind", bound=Bound)


class Requirement(Parameters):
    """Cases to tell apart, and bounds on how well. `decisions` are their names.

    `rate` is in samples per second. `word`, `input`, `stages` and `latch` are the core's keys of
    those names, and `tick` is the period, in words, of a strobe that it may use. It resets to
    the decision `reset`.

    `clock_rate` is the frequency of the clock, if words come more slowly than that. With
    `synchronize`, a designed core gets two flip-flops in front of its sample. `design` minimizes
    for the `device`, and meets the clock there if it can be timed.
    """

    decisions: tuple[str, ...]
    cases: tuple[Case, ...]
    bounds: tuple[Bound, ...]
    rate: float | None = None
    word: int = 1
    input: Literal["flags", "count"] = "flags"
    stages: int = 0
    tick: float | None = None
    latch: bool = False
    reset: int = 0
    minimize: Literal["cells", "luts", "bits"] = "cells"
    clock_rate: float | None = None
    synchronize: bool = False
    device: Literal["hx8k", "up5k", "ecp5", "xc7", "asic", None] = None

    def validate(self) -> None:
        """Refuse keys that are out of range, or contradict each other."""
        require_range("the number of cases", len(self.cases), 1, MAX_CASES)
        require_word(self.word, self.input)
        require_range("stages", self.stages, 0, MAX_STAGES)
        require_rate(self.rate)
        # This refuses a clock that is too slow for the words, or ticks under a clock apart.
        _ = self.timing
        self._validate_cases()
        if self.latch and len(self.decisions) < 2:
            raise InputError("a latch holds the last of several decisions, so it needs two or more")

    def _validate_cases(self) -> None:
        """Refuse cases that miss a decision, overlap across two, or do not suit the other keys.

        Every named decision needs a case, and only a lone case may do with a single decision. A
        hold band may overlap any case. A bounce is defined only for a debouncer, on its way to a
        steady level.
        """
        cases = self.cases
        named = set(range(len(self.decisions)))
        if len(named) < min(len(cases), 2) or {case.decision for case in cases} != named:
            raise InputError(
                "the cases must have at least two different decisions; add a case for the other"
            )
        if any(isinstance(b, CaseBound) and b.case not in range(len(cases)) for b in self.bounds):
            raise InputError("a bound names a case that is not there")
        numbered = ((number, case) for number, case in enumerate(cases, 1) if not case.only_holds)
        for (i, one), (j, other) in combinations(numbered, 2):
            if one.decision != other.decision and one.source.overlaps(other.source):
                raise InputError(
                    f"case {i} ({one.source}) and case {j} ({other.source}) overlap, and nothing "
                    "can decide both ways on the same source; leave a gap between them, or give "
                    "one of them no bound but holds"
                )
        for bounce in (bound for bound in self.bounds if isinstance(bound, Bounce)):
            if not (are_two_levels(cases) and cases[bounce.case].is_steady and self.word == 1):
                raise InputError(
                    "bounce needs two decisions, at p = 0 and p = 1, and no word; "
                    "otherwise ask for glitch"
                )
        if cases[0].alphabet > 2 and (len(cases) > 2 or self.word > 1 or self.stages):
            raise InputError("with more than two symbols, give two cases and one sample a clock")

    @property
    def timing(self) -> Timing:
        """How the samples and ticks fall among the clocks."""
        return Timing.of(self.word, self.rate, self.clock_rate, self.tick)

    @property
    def whole_tick(self) -> int | None:
        """The whole number of words that is nearest to `tick`, for a core that counts in those."""
        if (self.tick or 1) < 1:
            raise InputError("a core's ticks must be at least a sample apart")
        # `ticks` lists the whole periods beside the tick's, the nearer first, or just None.
        return self.timing.ticks(1)[0]

    def time_limit(self, level: int) -> Bound | None:
        """Find the tightest bound on the time to react to a steady 0 or 1, if there is one.

        It is among the mean reactions and deadlines of the cases whose share of ones is `level`, or
        has a range that ends there.
        """
        limits = (
            bound
            for bound in self.bounds
            if isinstance(bound, Reaction | Within)
            and any(each.ones == level for each in self.cases[bound.case].source.corners)
        )
        return min(limits, key=lambda bound: bound.needed, default=None)

    def find(self, kind: type[Kind] | UnionType) -> Kind | None:
        """Return the requirement's first bound of that `kind`, if it has one."""
        return next((bound for bound in self.bounds if isinstance(bound, kind)), None)
