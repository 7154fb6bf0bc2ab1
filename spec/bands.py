"""Ranges of a count or a level, each of which stands for one hypothesis."""

from itertools import pairwise

from fewbits.spec.core import MAX_HYPOTHESES
from fewbits.spec.errors import InputError, require_range


def require_decisions(decisions: tuple[int, ...], count: int) -> None:
    """Check that there are `count` decisions, and that they name H0, H1 and so on, without gaps."""
    if len(decisions) != count:
        raise InputError(f"decisions must have {count} entries, not {len(decisions)}")
    named = sorted(set(decisions))
    require_range("the number of different decisions", len(named), 2, MAX_HYPOTHESES)
    if named != list(range(len(named))):
        raise InputError(f"decisions must use each of 0 to {len(named) - 1} and nothing else")


def band_decisions(
    thresholds: tuple[int, ...], decisions: tuple[int, ...] | None, most: int
) -> tuple[int, ...]:
    """Check the bands, and return the decision below the first threshold and from each one up.

    Without `decisions`, H0 is the highest band, as in Hellman (1972).
    """
    if not thresholds or any(low >= high for low, high in pairwise((0, *thresholds, most + 1))):
        raise InputError(f"thresholds must rise, and lie from 1 to {most:,}")
    if decisions is None:
        decisions = tuple(reversed(range(len(thresholds) + 1)))
    require_decisions(decisions, len(thresholds) + 1)
    return decisions
