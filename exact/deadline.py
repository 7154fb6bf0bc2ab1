"""Finds the time from which a decision is right with a given confidence, from the worst state.

The chance of being wrong is followed step by step where that is quick. Otherwise the time is
bounded from above, by Markov's inequality on the moments of the reaction.

Times here count the chain's steps, and `allowed` is the chance of being wrong that a deadline
leaves. The *reaction* is the time until the decision is first right. `log_reaction_clocks` is its
mean from the worst state, and `log_error` the long-run share of wrong decisions.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np

from fewbits.exact.markov import MarkovChain
from fewbits.exact.solving import floats, log_largest
from fewbits.exact.wide import log10

MAX_STEPS = 10**8
MAX_STEP_WORK = 10**10
"""The most steps times moves that the chance of being right is followed for, under one source."""
QUICK_STEP_WORK = 10**9
"""About a second's work, within which a deadline is always found exactly."""

# The part of the allowed chance that a bound sets aside for going wrong again after being right.
_RELAPSE_SHARE = 1 / 4
# Markov's inequality is tried with each moment up to this one.
_MOMENTS = 24


class Deadline(NamedTuple):
    """A time in `samples`. If it is not `exact`, the true deadline is at most that."""

    samples: int
    exact: bool


def log_samples(deadline: Deadline | None) -> float:
    """Return the logarithm of a deadline, which is infinite if there is none."""
    return math.log10(max(deadline.samples, 1)) if deadline else math.inf


def most_steps(chain: MarkovChain) -> int:
    """Return the most steps for which this chain's chance of being wrong is ever followed."""
    return min(MAX_STEPS, MAX_STEP_WORK // chain.moves.size)


def first_within(wrong_after: np.ndarray, allowed: float) -> int | None:
    """Return the first step at which a curve of the chance of being wrong is `allowed`, if any."""
    met = wrong_after <= allowed
    return int(met.argmax()) if met.any() else None


def fewest(
    chances_after: Callable[[int], np.ndarray], allowed: float, guess: int, most: float
) -> int | None:
    """Find the fewest steps after which no chance is above `allowed`, or None if over about `most`.

    The `guess` grows by a quarter until it is enough, and bisection does the rest.
    """

    def is_enough(steps: int) -> bool:
        return bool(chances_after(steps).max() <= allowed)

    while not is_enough(guess):
        if guess >= most:
            return None
        guess += guess // 4 + 1
    return bisect_left(range(guess), True, key=is_enough)


def find(chain: MarkovChain, allowed: float) -> Deadline | None:
    """Follow the chance of being wrong down to `allowed` if that is quick, and else bound it.

    A rough estimate says whether stepping is likely to get there. Its logarithm is capped only so
    that the power fits a float.
    """
    quick = QUICK_STEP_WORK // chain.moves.size
    is_near = 10 ** min(log_rough(chain, allowed), 99) < quick
    if is_near and (exact := stepped(chain, allowed, quick)):
        return exact
    return _bound(chain, allowed)


def log_rough(chain: MarkovChain, allowed: float) -> float:
    """Estimate the deadline as if the reaction had a gamma distribution, which takes no
    stepping.

    The distribution has the reaction's mean and variance. The result is its quantile at what the
    long-run error leaves of `allowed`, but at least a hundredth of that. A mean beyond 10^±100 is
    taken as it is.
    """
    from scipy.special import gammainccinv  # slow to import, and a plain analysis needs none

    if abs(chain.log_reaction_clocks) > 100:
        return max(chain.log_reaction_clocks, 0)
    variation = max(chain.reaction_variation, 1e-6)
    late = max(allowed - 10**chain.log_error, allowed / 100)
    quantile = gammainccinv(1 / variation, late) * variation
    return math.log10(max(quantile * 10**chain.log_reaction_clocks, 1))


def log_error_counted(chain: MarkovChain, wanted: float) -> float:
    """Return the error as it counts against a deadline of `wanted` clocks.

    A deadline that is too far off to step through is bounded instead, which needs a lower error.
    """
    # Stepping need go no further than the deadline, or than eight mean reactions as a guess at it.
    if min(wanted, 8 * 10 ** min(chain.log_reaction_clocks, 99)) <= most_steps(chain):
        return chain.log_error
    return _log_settled_error(chain) - math.log10(_RELAPSE_SHARE)


def _log_settled_error(chain: MarkovChain) -> float:
    """Bound the chance of being wrong at any time after a start in the most likely state.

    In the long run the chain is in that state for a share π of the time, so π times that chance is
    part of the long-run error.
    """
    return chain.log_error - log10(chain.stationary[chain.likeliest_state()])


def stepped(chain: MarkovChain, allowed: float, steps: float) -> Deadline | None:
    """Find the exact deadline, if it comes within `steps` and those can be followed."""
    curve = chain.wrong_after(int(min(steps, most_steps(chain))), enough=allowed)
    samples = first_within(curve, allowed)
    return None if samples is None else Deadline(samples, exact=True)


def _bound(chain: MarkovChain, allowed: float) -> Deadline | None:
    """Bound the deadline from above, if that can be done.

    Call a state safe if the decision rarely goes wrong between there and the most likely state. To
    be wrong at time n, the chain must not have reached a safe state yet, or have relapsed on its
    way from there, or be wrong after the most likely state. The first is bounded by Markov's
    inequality, applied to the moments of the time that it takes.

    `relapses` is the chance of turning wrong before the most likely state. The kth of
    `exit_time_moments` is the mean of T(T + 1)…(T + k − 1) / k!.
    """
    wrong = chain.wrong
    late = allowed * (1 - _RELAPSE_SHARE) - 10 ** min(_log_settled_error(chain), 0)
    if late <= 0:
        return None
    between = ~wrong
    between[chain.likeliest_state()] = False
    relapses = floats(chain.changes(between, wrong))
    unsafe = wrong | (relapses > allowed * _RELAPSE_SHARE)
    # P(T ≥ n) ≤ E[T(T + 1)…(T + k − 1)] / n^k, which is solved for the n that gives `late`.
    log_bound = min(
        (log_largest(moment) + math.log10(math.factorial(k) / late)) / k
        for k, moment in enumerate(islice(chain.exit_time_moments(unsafe), _MOMENTS), 1)
    )
    return Deadline(math.ceil(10**log_bound), exact=False) if log_bound < 300 else None
