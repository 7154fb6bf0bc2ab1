"""Quicker cores that a slow one's module becomes, once its adjustable constants are set.

A constant that makes a core wait more than `LONG` clocks is a parameter of the exported module. The
small numbers that take its place here only need to be quick to simulate.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import singledispatch
from itertools import pairwise

from fewbits.rtl.line import is_slow
from fewbits.rtl.rule import LONG, rule
from fewbits.spec.bank import Bank
from fewbits.spec.core import Core
from fewbits.spec.counter import Block
from fewbits.spec.errors import InputError
from fewbits.spec.line import Line
from fewbits.spec.monitor import Monitor
from fewbits.spec.randomized import Randomized
from fewbits.spec.streak import Streak
from fewbits.spec.timed import Timed
from fewbits.spec.window import Window

_PERIODS = (16, 2, 1024, LONG)
"""A short one drains a bucket, but a long one may be needed to fill it."""


@singledispatch
def stand_ins(core: Core) -> Iterator[Core]:
    """Yield quicker cores with the same module as `core`, the likeliest to serve first.

    A kind that is not registered below has none.
    """
    return iter(())


@stand_ins.register
def _around_a_decider(core: Bank | Monitor) -> Iterator[Core]:
    """Yield the bank or the monitor with each stand-in of its decider that it can take.

    Only a bank has `channels`. It keeps their states in RAM, so its stand-in must have the same
    `start`, the state after reset.
    """
    for decider in stand_ins(core.decider):
        if core.channels and rule(decider.deciding).start != rule(core.decider).start:
            continue  # A RAM is cleared to a fixed value, which is no parameter.
        with suppress(InputError):  # A monitor does not take every decider.
            yield core.changed(decider=decider)


@stand_ins.register
def _timed(core: Timed) -> Iterator[Core]:
    """Yield the core with each shorter period: of its own timer, or of its divider of a tick.

    `timer_counts` is what the core's counter runs up to: `period` times `divider` clocks with its
    own timer, and `divider` pulses of a tick that comes from a port.
    """
    for counts in _PERIODS:
        if counts < core.timer_counts:
            own = core.timer == "own"
            yield replace(core, period=counts, divider=1) if own else replace(core, divider=counts)


@stand_ins.register
def _streak(core: Streak) -> Iterator[Core]:
    """Yield the streak with its long runs cut to 5: with shorter periods, then its own.

    `rise` and `fall` are the lengths of the runs that change its decision to 1 and back.
    """
    rise, fall = (5 if length > LONG else length for length in (core.rise, core.fall))
    short = replace(core, rise=rise, fall=fall)
    yield from (*_timed(short), short)


@stand_ins.register
def _window(core: Window) -> Iterator[Core]:
    """Yield a short window with the same decisions, whose nth threshold is at most 3n.

    `cuts` are the thresholds in effect, and `verdicts` the decision for each band between them. The
    short window is up to 5 samples longer than its last threshold, but ends at it if the real one
    ends at its own.
    """
    if core.length > LONG:
        cuts = tuple(min(cut, 3 * rank) for rank, cut in enumerate(core.cuts, 1))
        # A count that can never pass its last threshold has no logic to stop it there.
        length = cuts[-1] if core.cuts[-1] == core.length else min(cuts[-1] + 5, core.length)
        yield replace(core, length=length, thresholds=cuts, decisions=core.verdicts)


@stand_ins.register
def _block(core: Block) -> Iterator[Core]:
    """Yield the core with short blocks, if that keeps the form of its logic.

    Of `up` and `down`, one that is the block's length becomes the new length, and the other at most
    3.

    The block's length is the larger of the two. Its logic has two forms, which are classes of rule,
    and the length decides between them.
    """
    if core.length > LONG:
        for length in (7, 6):  # one for each form of the rule
            up, down = (length if n == core.length else min(n, 3) for n in (core.up, core.down))
            if type(rule(short := replace(core, up=up, down=down))) is type(rule(core)):
                yield short


@stand_ins.register
def _line(core: Line) -> Iterator[Line]:
    """Yield a counter of many levels with its start moved next to a change of decision.

    Each of the `sections` runs from its `first` level to its `last`, with one decision. The start
    goes to the lowest border between the decision at reset and another, on its own side.
    """
    if core.levels > LONG:
        # It starts beside another decision, but with its own, which a flip-flop may hold.
        first = rule(core).first_decision
        for low, high in pairwise(core.sections):
            if (low.decision == first) != (high.decision == first):
                yield replace(core, start=low.last if low.decision == first else high.first)
                break


@stand_ins.register
def _randomized(core: Randomized) -> Iterator[Core]:
    """Yield a slow core with each chance raised to a half or more, and its start moved.

    It is slow if crossing its levels at the worst odds takes more than `LONG` clocks. The keys are
    the chances of leaving either end, and of a step up or down. The start moves only if `_line`
    finds the levels too many.
    """
    if is_slow(core):
        keys = ("leave_bottom", "leave_top", "up_chance", "down_chance")
        likelier = core.changed(**{key: max(getattr(core, key), 0.5) for key in keys})
        yield next(_line(likelier), likelier)
