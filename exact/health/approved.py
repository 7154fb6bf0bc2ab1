"""Computes the mean time until either approved health test fires.

The repetition count test fires on a long run of one value. The adaptive proportion test fires if a
window's first value comes too often in it. They read the same samples, so the time is joint. It is
found by dynamic programming over one window, and a geometric series over the windows.

A source is a list of *groups* of equally likely values, each as a chance and a number of values.
`changes(source)[j, k]` is the chance that a value of group j is followed by another of group k.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.health.sources import Values, changes

Floats = NDArray[np.float64]

_TOLERANCE = 1e-10


class Cutoffs(NamedTuple):
    """The run and the count at which the two tests fire, and the length of a window."""

    repetition: int
    proportion: int
    window: int


def least_mean_time(cutoffs: Cutoffs, likeliest: float) -> float:
    """Bound the mean time from below, if no value's chance given the past is above `likeliest`.

    Each sample starts a failing run with a chance of at most r, and each window fails with at most
    w. One of them does in the end, so a mean of T samples has 1 ≤ T·r + (T/window + 1)·w.
    """
    from scipy.special import bdtrc  # slow to import

    by_run = likeliest ** (cutoffs.repetition - 1)
    by_window = bdtrc(cutoffs.proportion - 2, cutoffs.window - 1, likeliest)
    return float((1 - by_window) / (by_run + by_window / cutoffs.window))


def mean_time(cutoffs: Cutoffs, source: Sequence[Values]) -> float:
    """Return the mean samples from reset to the alarm.

    Only the run in progress carries from a window to the next. Its distribution soon settles, and
    all later windows are then a geometric series.

    `opening[k, n]` is the chance that a window's first sample is the nth of a run in group k, given
    no alarm so far. `silent` is the chance of reaching this window, and `total` the mean samples
    spent in earlier ones.
    """
    opening = np.zeros((len(source), cutoffs.repetition))
    chances, numbers = np.transpose(source)
    opening[:, 1] = chances * numbers
    total, silent = 0.0, 1.0
    while True:
        parts = [_window(cutoffs, source, k, runs) for k, runs in enumerate(opening)]
        alarm, samples, runs = (np.sum(each, 0) for each in zip(*parts, strict=True))
        survives = runs.sum()
        if silent * survives < _TOLERANCE:
            return float(total + silent * samples)
        # Entry [k, n] is the chance of being n samples into a run of a value in group k.
        closing = runs / survives
        # The next sample lengthens the run, or begins one. A run at the cutoff wraps to entry 0.
        following = np.roll(closing, 1, axis=1) * chances[:, None]
        following[:, 1] = closing.sum(axis=1) @ changes(source)
        if np.allclose(following, opening, rtol=_TOLERANCE, atol=0):
            return float(total + silent * samples / alarm)
        total += silent * samples
        silent *= survives
        opening = following


def _window(
    cutoffs: Cutoffs, source: Sequence[Values], first: int, opening: Floats
) -> tuple[float, float, Floats]:
    """Return a window's chance of an alarm, its mean samples up to any, and the runs that end it.

    Its first sample is in the group `first`, and is the nth of a run with the chance `opening[n]`.
    Entry 0 of `opening` is for a run that has reached the cutoff there.

    Arrays have a row for that value and one for each group of others, and a column for each count.
    A run's length is not kept. Instead, each that begins is booked for the time when it would fail.

    `silent` has the chances of no alarm so far, by the latest sample's row and the count of the
    first value. `begun` is the part of it whose run begins at this sample, and `failing[t]` the
    part whose run reaches the cutoff at position t. `closing[row, n]` is the chance that the window
    ends n samples into a run.
    """
    repetition, proportion, window = cutoffs
    groups = np.array([source[first], *source])
    groups[0, 1] = 1  # The first value leaves its group, for one of its own.
    groups[1 + first, 1] -= 1
    chances = groups[:, :1]
    switching = changes(groups).clip(0).T

    def prolonged(runs: Floats, samples: int) -> Floats:
        """Return the runs that last so many samples more, and pass the proportion test."""
        longer: Floats = runs * chances**samples
        longer[0] = np.concatenate([np.zeros(samples), longer[0]])[:proportion]
        return longer

    silent = np.zeros((len(groups), proportion))
    silent[0, 1] = opening[1:].sum()
    failing = np.zeros((window + repetition, *silent.shape))
    for more in range(1, min(repetition, proportion - 1)):
        failing[more, 0, 1 + more] = opening[repetition - more] * chances[0, 0] ** more
    alarm = opening[0]
    samples = opening.sum()
    closing = np.zeros((len(groups), repetition))
    for position in range(1, window):
        samples += silent.sum()
        alarm += silent[:, -1].sum() * chances[0, 0] + failing[position].sum()
        begun = switching @ silent
        begun[0] = np.append(0, begun[0, :-1])
        silent = prolonged(silent, 1) + begun - failing[position]
        failing[position + repetition - 1] = prolonged(begun, repetition - 1)
        if (length := window - position) < repetition:
            closing[:, length] = prolonged(begun, length - 1).sum(axis=1)
    closing[1 + first] += closing[0]
    return alarm, samples, closing[1:].clip(0)
