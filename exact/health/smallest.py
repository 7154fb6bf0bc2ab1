"""Computes the figures of a small health test, which keeps one candidate value and a count.

The test sees only whether each sample matches its candidate, so it is a small Markov chain. Mean
times come from eliminating its states, and worst cases from dynamic programming.

A source is a list of *groups* of equally likely values. The *weakened* value is the likeliest one
of a source that has lost half its claimed entropy, as in section 4.5 of NIST SP 800-90B.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.elimination import eliminate
from fewbits.exact.health.sources import Values, changes
from fewbits.exact.paths import times_to
from fewbits.exact.solving import expected_rewards, wides
from fewbits.exact.wide import log10
from fewbits.loops import compiled
from fewbits.spec.health import WEAK_SAMPLES, HealthTest, SmallHealth

ALARM = -1
TAKE = -2

RANGES = 48
"""A wrong candidate's chance is split into so many ranges. More would gain a little."""
_TOLERANCE = 1e-10


class MatchTransitions(NamedTuple):
    """A test's next state after a match and after a miss, from each state without an alarm.

    A match may lead to ALARM, and a miss to TAKE: state 0, with the sample as the candidate.
    Reset gives state 0 too.
    """

    matched: NDArray[np.int64]
    missed: NDArray[np.int64]


def transitions_of(core: SmallHealth) -> MatchTransitions:
    """Tabulate `core`. State n has the count n % top, after n // top misses in a row.

    A match adds `up` and forgets the misses. A miss subtracts `down`, and gives up the candidate if
    the count would go below 0 or the patience is spent.

    A count of `top` or more is the alarm. `patience` is the misses in a row at which the candidate
    is given up, and `miss_bits` the width of their count. If it is None, they are not counted.
    """
    misses, count = np.divmod(np.arange(core.top << core.miss_bits), core.top)
    gives_up = (count < core.down) | (misses + 1 >= (core.patience or math.inf))
    lower = count - core.down + (core.top * (misses + 1) if core.patience else 0)
    return MatchTransitions(
        np.where(count + core.up < core.top, count + core.up, ALARM),
        np.where(gives_up, TAKE, lower),
    )


def mean_time(test: MatchTransitions, source: Sequence[Values]) -> float:
    """Return the mean samples from reset to the alarm, from a candidate in group 0.

    `changes(source)[j, k]` is the chance that a value of group j is followed by another of group k,
    which is a miss.
    """
    return _mean_time(test, np.column_stack([[each.chance for each in source], changes(source)]))


def least_mean_time(test: MatchTransitions, likeliest: float) -> float:
    """Return the least mean time, if no value's chance given the past is above `likeliest`.

    If `matches_only_hasten`, the worst source gives the candidate just that chance.
    """
    return _mean_time(test, np.array([[likeliest, 1 - likeliest]]))


def _mean_time(test: MatchTransitions, chances: NDArray[np.float64]) -> float:
    """Solve the chain whose state is the test's and the candidate's group.

    For each group, a row of `chances` has that of a match, and then of a miss by each group.

    Group g has the states from `firsts[g]` on, and one last state is the alarm. The mean time is
    the expected sum of 1 for each step from state 0, held to 10^300 to fit a float.
    """
    states = len(test.matched)
    missed = test.missed[:, None]
    alarm = states * len(chances)
    firsts = np.arange(0, alarm, states)
    moves = np.full((alarm + 1, 1 + len(chances)), alarm, np.int32)
    for first in firsts:
        rows = moves[first : first + states]
        rows[:, 0] = np.where(test.matched == ALARM, alarm, first + test.matched)
        rows[:, 1:] = np.where(missed == TAKE, firsts, first + missed)
    chain = eliminate(moves, chances.repeat(states, axis=0), np.arange(alarm + 1) < alarm)
    return float(10 ** min(log10(expected_rewards(chain, wides(np.ones(alarm + 1)))[0]), 300))


def matches_only_hasten(test: MatchTransitions) -> bool:
    """Tell whether turning any one miss into a match never makes the alarm later.

    It searches all pairs of states that two such copies reach on the same later samples.

    The copy `ahead` had the match, and `behind` the miss. It fails if `behind` can alarm first.
    TAKE is state 0 here, and `pending` grows while it is walked.
    """
    moves = test.matched.tolist(), np.maximum(test.missed, 0).tolist()
    seen = set(pending := list(zip(*moves, strict=True)))
    for ahead, behind in pending:
        if ahead != ALARM:
            if behind == ALARM:
                return False
            fresh = {(move[ahead], move[behind]) for move in moves} - seen
            seen |= fresh
            pending += fresh
    return True


def longest_stuck(test: MatchTransitions) -> float:
    """Return the most equal samples that the alarm can take, from any state and any candidate.

    If the stuck value is the candidate, every sample matches. Otherwise they all miss until it is
    taken, and then match from state 0.
    """
    rising = _steps_out(test.matched)
    falling = _steps_out(test.missed)
    return float(max(rising.max(), falling.max() + rising[0]))


def _steps_out(moves: NDArray[np.int64]) -> NDArray[np.float64]:
    """Count the same `moves` that lead from each state to ALARM or TAKE, or give infinity."""
    with_exit = np.r_[0, np.maximum(moves + 1, 0)]  # Both lead to a new state 0.
    return times_to(with_exit[:, None], np.arange(len(with_exit)) == 0)[1:]


def highest_passing_share(test: MatchTransitions) -> float:
    """Return the highest share of one value in 50,000 bits that raise no alarm, from any state.

    No chances enter this, so it covers correlated sources and fixed patterns alike.
    """
    return _most_ones(*test, WEAK_SAMPLES) / WEAK_SAMPLES


@compiled()
def _most_ones(matched: NDArray[np.int64], missed: NDArray[np.int64], samples: int) -> float:
    """Return the most ones in so many bits without an alarm, by dynamic programming.

    Entry [c, n] of `most` is that number for the bits that remain, from candidate c and state n.

    Each round puts one more bit in front, and takes the better of a match and a miss. In the loop,
    `bit` is the candidate.
    """
    most = np.zeros((2, len(matched)))
    for _ in range(samples):
        before = most.copy()
        for bit in range(2):
            for state, (higher, lower) in enumerate(zip(matched, missed)):  # noqa: B905
                by_match = -np.inf if higher == ALARM else bit + before[bit, higher]
                by_miss = 1 - bit + (before[1 - bit, 0] if lower == TAKE else before[bit, lower])
                most[bit, state] = max(by_match, by_miss)
    return float(most.max())


def least_detection(test: MatchTransitions, claim: HealthTest) -> float:
    """Bound from below the chance of an alarm in section 4.5's 50,000 samples, from any state.

    One value has at least the weakened chance, whatever the past. Each other has any fixed chance,
    or one that varies within the claim. A wrong candidate is the danger: too rare to raise the
    alarm, it can still be common enough to stay. So an opponent picks a narrow range of chances for
    each new one, and then any chance in it for each sample.

    `claim.likeliest` is the highest chance that the claim allows a value. A wrong candidate has at
    most the `rest` that the weakened value leaves. So one range covers all chances within the
    claim, and any above it are cut in even ratios. With samples of one bit, a miss of the wrong
    candidate is always the weakened value.
    """
    rest = 1 - claim.weakened
    highs = np.geomspace(claim.likeliest, rest, RANGES) if rest > claim.likeliest else [rest]
    edges = np.array([0, *highs])
    return 1 - _most_silence(*test, claim.weakened, edges, claim.width == 1, WEAK_SAMPLES)


@compiled()
def _most_silence(
    matched: NDArray[np.int64],
    missed: NDArray[np.int64],
    weakened: float,
    edges: NDArray[np.float64],
    binary: bool,
    samples: int,
) -> float:
    """Return the opponent's best chance of no alarm, by dynamic programming.

    Row 0 of `silent` is for the weakened value as the candidate, and row r for a wrong one between
    edges r − 1 and r. A chance is linear in each choice, so only the ends of a range need trying.
    Once a step shrinks every entry by a factor, so does each later step, and that bounds the rest.

    `silent[row, state]` is the chance of no alarm in `done` more samples. When a miss takes a new
    candidate, the test goes on from state 0, with the chance `right` if that is the weakened value,
    and otherwise `wrong`, in the opponent's best range.
    """
    silent = np.ones((len(edges), len(matched)))
    for done in range(1, samples + 1):
        before = silent.copy()
        right, wrong = before[0, 0], before[1:, 0].max()
        slowest, quickest = 0.0, 1.0
        for (row, state), earlier in np.ndenumerate(before):
            after_match = 0.0 if matched[state] == ALARM else before[row, matched[state]]
            best: Any = 0.0
            for match in (edges[row - 1], edges[row]) if row else (weakened, 1.0):
                if missed[state] != TAKE:
                    miss = (1 - match) * before[row, missed[state]]
                elif row == 0:
                    miss = (1 - match) * wrong
                else:
                    others = right if binary else max(right, wrong)
                    miss = weakened * right + (1 - match - weakened) * others
                best = max(best, match * after_match + miss)
            silent[row, state] = best
            if earlier > 0:
                factor = best / earlier
                slowest, quickest = max(slowest, factor), min(quickest, factor)
        bound = silent.max() * min(slowest, 1.0) ** (samples - done)
        if slowest - quickest < _TOLERANCE or bound < _TOLERANCE:
            break
    return float(bound)
