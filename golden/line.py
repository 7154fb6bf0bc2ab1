"""Counters with chosen steps, and ladders, as Moore machines."""

from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.line import Line
from fewbits.spec.machine import Machine, require_tabulable


def line_machine(core: Line) -> Machine:
    require_tabulable(core.levels, core.alphabet)
    sections = core.sections
    targets = np.empty((core.levels, 3), np.int64)  # after a vote of −1, 0 and +1
    decisions = np.empty(core.levels, np.uint8)
    for first, last, up, down, decision in sections:
        here = slice(first, last + 1)
        levels = np.arange(first, last + 1)
        targets[here, 0] = levels - _steps(levels, down)
        targets[here, 1] = levels
        targets[here, 2] = levels + _steps(levels, up)
        decisions[here] = decision
    targets = targets.clip(0, core.levels - 1)
    if core.hysteresis:
        runs = [list(run) for _, run in groupby(sections, lambda section: section.decision)]
        _jump_between(targets, [(run[0].first, run[-1].last) for run in runs], core.hysteresis)
    moves = targets[:, np.add(core.votes, 1), np.newaxis]
    return Machine(np.ascontiguousarray(moves, np.int32), decisions, core.first_level)


def _steps(levels: NDArray[np.int64], mean: Fraction) -> NDArray[np.int64]:
    whole, part = divmod(mean.numerator, mean.denominator)
    return whole + (levels + 1) * part // mean.denominator - levels * part // mean.denominator


def _jump_between(targets: NDArray[np.int64], bands: list[tuple[int, int]], depth: int) -> None:
    for (bottom, below), (above, top) in pairwise(bands):
        from_below, from_above = targets[bottom:above], targets[above : top + 1]
        from_below[from_below >= above] = min(above + depth, top)
        from_above[from_above <= below] = max(below - depth, bottom)
