"""The situations that a decider must tell apart."""

from collections.abc import Collection, Sequence
from itertools import groupby

from fewbits.spec.errors import InputError
from fewbits.spec.parameters import Parameters
from fewbits.spec.sources import Source, require_distribution


class Case(Parameters):
    """While `source` gives the samples, `decision` is right. `prior` weighs it in an average.

    A case that `only_holds` is a hold band. It asks that its decision be kept once it is taken, and
    not that it ever be taken, so it may overlap the cases of other decisions.
    """

    decision: int
    source: Source
    prior: float
    only_holds: bool = False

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
    return all(other.is_steady for other in deciding(cases) if other.decision != case.decision)


def recovering(cases: Sequence[Case], latch: bool) -> list[int]:
    """List the indices of the cases in which every wrong decision must end.

    A hold band is none of them. With a `latch`, only the last decision is always within reach.
    """
    least = max(case.decision for case in cases) * latch
    return [k for k, case in enumerate(cases) if case.decision >= least and not case.only_holds]


def deciding(cases: Sequence[Case]) -> list[Case]:
    """List the `cases` that must lead to their decision, which are all but the hold bands."""
    return [case for case in cases if not case.only_holds]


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
    hold_bands: Collection[int] = (),
) -> tuple[Case, ...]:
    """Make a case of each source. By default they weigh alike, and decide for their own index.

    The cases whose indices are among the `hold_bands` have no weight, and no entry in `priors`.
    """
    count = len(sources) - len(hold_bands)
    if priors is not None:
        if len(priors) != count:
            raise InputError(f"priors must have {count} entries, one for each hypothesis")
        require_distribution("priors", tuple(priors))
    weights = iter(priors or ())
    cases = tuple(
        Case(
            decision=decisions[k] if decisions else k,
            source=source,
            prior=0 if k in hold_bands else next(weights, 1 / count),
            only_holds=k in hold_bands,
        )
        for k, source in enumerate(sources)
    )
    if len({case.alphabet for case in cases}) > 1:
        raise InputError("the distributions in p must all have the same number of symbols")
    return cases


def bands(cases: Sequence[Case]) -> list[list[int]]:
    """Group the cases' indices, from the fewest ones to the most, into runs that share a decision.

    A hold band has no say in that order. It comes last in each run of its decision.
    """
    held = [k for k, case in enumerate(cases) if case.only_holds]
    others = (k for k in range(len(cases)) if k not in held)
    order = sorted(others, key=lambda k: cases[k].source.corners[0].ones)
    return [
        [*run, *(k for k in held if cases[k].decision == decision)]
        for decision, run in groupby(order, lambda k: cases[k].decision)
    ]
