"""If a counter beats its bounds, rounds its constants to values that need less logic."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fewbits.design.goal import Goal, Trial
from fewbits.spec.errors import InputError
from fewbits.spec.line import Line

_STATES_TRIED = 1_000_000
"""The effort: the states of all trials together."""


def simplify(goal: Goal, trial: Trial) -> Trial:
    """Round a counter's size, then its steps, then its thresholds, as far as the goal allows.

    Each of the three stages offers counters from the roundest on, and the first that still meets
    the goal is kept. A stage ends early when its rounding no longer changes the counter. Each
    offer is estimated, and `goal.confirm` evaluates it exactly only if it seems to meet the goal.
    """
    core: Any = trial.core
    trials_left = _STATES_TRIED // core.levels
    for roundings in (_full_size, _round_steps, _round_thresholds):
        for rounder in dict.fromkeys(roundings(core)):
            if rounder == core or trials_left <= 0:
                break
            trials_left -= 1
            if (attempt := goal.confirm(goal.estimate_counter(rounder))).met:
                trial = attempt
                core = rounder
                break
    return trial


def _full_size(core: Line) -> Iterator[Line]:
    """Yield the counter grown to all the register's codes, so that saturation is an overflow."""
    growth = (1 << core.register_bits) / core.levels
    yield _reshaped(core, [round(end * growth) for end in _ends(core)])


def _round_steps(core: Line) -> Iterator[Line]:
    """Yield the counter with steps of one significant bit, then of two, and so on.

    A step has as many binary places as the level has bits, and at least six, so the digits go past
    the register's width.
    """
    for digits in range(1, core.register_bits + 6):
        yield _reshaped(core, _ends(core), digits)


def _round_thresholds(core: Line) -> Iterator[Line]:
    """Yield the counter with its thresholds at multiples of ever smaller powers of two."""
    *thresholds, top = _ends(core)
    for shift in reversed(range(core.register_bits)):
        with suppress(InputError):  # a section would be empty
            yield _reshaped(core, [round(each / 2**shift) << shift for each in thresholds] + [top])


def _ends(core: Line) -> list[int]:
    """List the first level past each section."""
    return [section.last + 1 for section in core.sections]


def _reshaped(core: Line, ends: Sequence[int], digits: int = 53) -> Line:
    """Return `core` with these `ends`, and its steps rounded to so many significant bits.

    The default is all the bits of a float, which leaves the steps as they are.
    """
    steps = np.array([(each.up, each.down) for each in core.sections], float).T
    units = 2.0 ** (np.frexp(steps)[1] - digits)  # frexp gives the bits before the binary point
    return core.reshaped(
        np.diff(ends, prepend=0).tolist(), *(np.round(steps / units) * units).tolist()
    )
