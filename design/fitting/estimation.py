"""Estimates the two regimes of a Gilbert-Elliott source by maximum likelihood.

The search is L-BFGS-B from several starts, and each figure's range is from its profile likelihood.

A `TwoRegimes`, and each point of the search, has four entries: p0, length0, p1 and length1. So
`[::2]` picks the two chances of a one.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import xlogy

from fewbits.design.fitting.summary import Summary
from fewbits.exact.recordings import Array, Likelihood, TwoRegimes

_STARTS = 3  # the likelihood has several peaks, mostly at different lengths of burst
_BURST_SHARES = (0.02, 0.3, 0.9, 0.999)  # of the rarer symbols, at the starts
_BURST_CHANCES = 6
_LONGEST = 1000  # a mean length, in lengths of the capture
_NUDGE = 1e-4  # keeps the search off the edges, where a capture may be impossible
_SLOPE_STEP = 1e-3  # in standard errors, roughly: far above the likelihood's rounding
_RANGE_TOLERANCE = 0.01


class Estimator:
    """Fits two regimes to the runs in `summary`.

    It works on *points*, whose coordinates are the log odds of each regime's p and the logarithm of
    its length. The odds are offset by one sample in the capture, so that 0 and 1 are within reach.
    A point's *cost* is its negative log-likelihood.
    """

    def __init__(self, summary: Summary) -> None:
        """Set the offsets of the odds, and the lowest and the highest point of the search.

        The capture must have both symbols.
        """
        self._summary = summary
        self._likelihood = Likelihood(*summary.runs())
        self._ones_offset, self._zeros_offset = (
            1 / (summary.samples - summary.ones),
            1 / summary.ones,
        )
        least_p, most_p = _NUDGE * self._ones_offset, 1 - _NUDGE * self._zeros_offset
        self._lowest = self._point((least_p, 1 + _NUDGE) * 2)
        self._highest = self._point((most_p, _LONGEST * summary.samples) * 2)

    def best(self) -> TwoRegimes:
        """Return the likeliest source, with the longer regime first.

        It takes the likeliest guess for each length of burst, and descends from the best few of
        those. The best peak gets one more descent, scaled by the standard errors there.
        """
        starts = sorted(self._guesses(), key=self._cost)[:_STARTS]
        peaks = [self._descend(start, self._errors(start)) for start in starts]
        peak = min(peaks, key=self._cost)
        found = self._shown(self._descend(peak, self._errors(peak)))
        return found if found.length0 >= found.length1 else TwoRegimes(*found[2:], *found[:2])

    def evidence(self, source: TwoRegimes) -> float:
        """Return the likelihood-ratio statistic of `source` against independent samples.

        Both likelihoods are of the runs that the summary kept. Its third symbol stands for dropped
        samples, and is left out of `counts`.
        """
        counts = np.bincount(*self._summary.runs(), minlength=2)[:2]
        independent = xlogy(counts, counts / counts.sum()).sum()
        return float(-2 * (self._cost(self._point(source)) + independent))

    def ranges(self, source: TwoRegimes, sigmas: float) -> list[tuple[float, float]]:
        """Return the profile-likelihood interval of each figure of `source`, at `sigmas`."""
        peak = self._point(source)
        errors = self._errors(peak)
        low, high = (
            self._shown(np.array([self._reach(peak, errors, n, way * sigmas) for n in range(4)]))
            for way in (-1, 1)
        )
        return list(zip(low, high, strict=True))

    def _guesses(self) -> Iterator[Array]:
        """Yield for each length of burst the likeliest of some points with the capture's rate.

        The lengths rise by factors of 4, from just above one sample to the whole capture. In each
        source, bursts hold a `share` of the rarer symbols, and give one with the chance `loud`.
        That fixes the share of the `time` in bursts, and so the chance `quiet` and the mean length
        `pause` of the other regime.
        """
        p = self._summary.ones / self._summary.samples
        rare = min(p, 1 - p)
        chances = np.geomspace(1.2 * rare, 0.98, _BURST_CHANCES)
        for length in 1.1 * 4.0 ** np.arange(math.log(self._summary.samples, 4)):
            row = []
            for share, loud in product(_BURST_SHARES, chances):
                time = share * rare / loud
                quiet, pause = (1 - share) * rare / (1 - time), length * (1 - time) / time
                p0, p1 = (quiet, loud) if p <= 0.5 else (1 - quiet, 1 - loud)
                row.append(self._point((p0, pause, p1, length)))
            yield min(row, key=self._cost)

    def _reach(self, peak: Array, errors: Array, index: int, sigmas: float) -> float:
        """Return where a coordinate's profile likelihood falls as a normal's at `sigmas`.

        The sign of `sigmas` is the direction. `excess` holds the coordinate at a value, optimizes
        the others from the nearest point found so far, and returns the root of the likelihood-ratio
        statistic less |sigmas|. Growing steps bracket its zero, and Brent's method finds it. If
        there is none, the result is the search's limit.
        """
        edge = (self._highest if sigmas > 0 else self._lowest)[index]
        least, points = self._cost(peak), [peak]

        @cache
        def excess(value: float) -> float:
            """Return how many sigmas past the wanted ones the coordinate lies at `value`."""
            start = min(points, key=lambda point: abs(point[index] - value)).copy()
            start[index] = value
            points.append(self._descend(start, errors, index))
            return math.sqrt(2 * max(self._cost(points[-1]) - least, 0)) - abs(sigmas)

        inside, step = peak[index], sigmas * errors[index]
        while inside != edge:
            outside = edge if abs(step) >= abs(edge - inside) else inside + step
            if excess(outside) > 0:
                return float(brentq(excess, inside, outside, xtol=_RANGE_TOLERANCE * abs(step)))
            inside, step = outside, 1.5 * step
        return float(edge)

    def _descend(self, start: Array, errors: Array, *held: int) -> Array:
        """Return the point of least cost near `start`, with the coordinates `held` as they are.

        The search moves in units of `errors`, in which the valleys are about round.
        """
        start = start.clip(self._lowest, self._highest)
        base = self._cost(start)
        limits = (([self._lowest, self._highest] - start) / errors).T
        limits[list(held)] = 0
        result = minimize(
            lambda moves: self._cost(start + moves * errors) - base,
            np.zeros(4),
            method="L-BFGS-B",
            bounds=limits,
            options={"eps": _SLOPE_STEP, "gtol": 10 * _SLOPE_STEP, "maxiter": 60},
        )
        return np.asarray(start + result.x * errors)

    def _errors(self, point: Array) -> Array:
        """Return the standard error of each coordinate if the others were known, but at most 1.

        That is one over the root of the cost's curvature, which central differences give.
        """
        step = 0.01
        point = point.clip(self._lowest + step, self._highest - step)
        sides = [self._cost(point + move) + self._cost(point - move) for move in step * np.eye(4)]
        curvatures = (np.array(sides) - 2 * self._cost(point)) / step**2
        return np.asarray(abs(curvatures).clip(1) ** -0.5)

    def _cost(self, point: Array) -> float:
        return -self._likelihood.log(self._source(point))

    def _point(self, source: Sequence[float]) -> Array:
        """Return the coordinates of `source`: the logarithms of its offset odds and lengths."""
        point = np.array(source, float)
        point[::2] = (point[::2] + self._ones_offset) / (1 - point[::2] + self._zeros_offset)
        return np.asarray(np.log(point))

    def _source(self, point: Array) -> TwoRegimes:
        """Invert `_point`, after moving `point` inside the search's limits."""
        figures = np.exp(point.clip(self._lowest, self._highest))
        odds = figures[::2]
        figures[::2] = (odds * (1 + self._zeros_offset) - self._ones_offset) / (1 + odds)
        return TwoRegimes(*figures.tolist())

    def _shown(self, point: Array) -> TwoRegimes:
        """Return the source at `point`, with the search's limits as exactly 0 or 1."""
        # At its lower limit a chance becomes 0 and a length 1. At its upper limit a chance becomes
        # 1, and a length stays. The 1e-9 allows for rounding.
        figures = np.where(point < self._lowest + 1e-9, [0, 1, 0, 1], self._source(point))
        figures[::2][point[::2] > self._highest[::2] - 1e-9] = 1
        return TwoRegimes(*figures.tolist())
