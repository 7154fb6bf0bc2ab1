"""The situations that a decider must tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from fewbits.spec.errors import InputError
from fewbits.spec.parameters import Parameters
from fewbits.spec.sources import Source, require_distribution


@dataclass(frozen=True, kw_only=True)
class Case(Parameters):
    """While `source` gives the samples, `decision` is right. `prior` weighs it in an average."""

    decision: int
    source: Source
    prior: float

    @property
    def alphabet(self) -> int:
        """The number of symbols that the source gives."""
        return len(self.source.corners[0].distribution)

    @property
    def likelier(self) -> int:
        """The symbol that comes most often, in the middle of any range."""
        corners = self.source.corners
        shares = corners[0].distribution + corners[-1].distribution
        # Searching from the end gives a tie to the highest symbol.
        return int(len(shares) - 1 - shares[::-1].argmax())

    @property
    def is_steady(self) -> bool:
        """Whether every sample is the same symbol, as at p = 0 or p = 1."""
        return all(corner.distribution[self.likelier] == 1 for corner in self.source.corners)


def faces_no_noise(case: Case, cases: Sequence[Case]) -> bool:
    """Tell whether all `cases` of other decisions are steady, so that no noise need ever win."""
    return all(other.is_steady for other in cases if other.decision != case.decision)


def are_two_levels(cases: Sequence[Case]) -> bool:
    """Tell whether `cases` are those of a debouncer: two decisions, at p = 0 and at p = 1."""
    levels = {case.likelier: case.decision for case in cases if case.is_steady}
    decisions = {case.decision for case in cases}
    # The samples are bits, there are two decisions, and the two steady levels differ in theirs.
    return cases[0].alphabet == len(decisions) == len(set(levels.values())) == 2


def cases_of(
    sources: Sequence[Source],
    priors: Sequence[float] | None = None,
    decisions: Sequence[int] | None = None,
) -> tuple[Case, ...]:
    """Make a case of each source. By default they weigh alike, and decide for their own index."""
    count = len(sources)
    if priors is not None and len(priors) != count:
        raise InputError(f"priors must have {count} entries, one for each hypothesis")
    rows = zip(decisions or range(count), sources, priors or [1 / count] * count, strict=True)
    cases = tuple(Case(decision=k, source=source, prior=prior) for k, source, prior in rows)
    if len({case.alphabet for case in cases}) > 1:
        raise InputError("the distributions in p must all have the same number of symbols")
    require_distribution("priors", tuple(case.prior for case in cases))
    return cases


def bands(cases: Sequence[Case]) -> list[list[int]]:
    """Group the cases' indices, from the fewest ones to the most, into runs that share a
    decision."""
    order = sorted(range(len(cases)), key=lambda k: cases[k].source.corners[0].ones)
    return [list(run) for _, run in groupby(order, lambda k: cases[k].decision)]
