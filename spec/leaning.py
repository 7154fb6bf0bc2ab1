"""Which way a decider of bits leans as ones become more common."""

from functools import singledispatch
from itertools import groupby

from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError
from fewbits.spec.line import Line
from fewbits.spec.star import Star
from fewbits.spec.streak import Streak
from fewbits.spec.table import Table
from fewbits.spec.timed import Bucket, TimedWindow
from fewbits.spec.window import Window


def alarms_on_ones(core: Decider) -> bool:
    """Whether ones without end keep it from decision 0, and more ones never lead back there."""
    passing = [passes for passes, _ in groupby(each == 0 for each in _verdicts(core))]
    return not passing[-1] and passing.count(True) <= 1


def resting_sample(core: Decider) -> int:
    """Return the bit that leads to decision 0, which a synchronizer holds after reset."""
    *lower, last = _verdicts(core.deciding)
    return int(lower[0] != 0 if lower else last == 0)


@singledispatch
def _verdicts(core: Decider) -> list[int]:
    """Its decisions from few ones to many. The last is the lowest that endless ones allow."""
    raise InputError(f"a {core.kind} cannot judge a predictor's hits")


@_verdicts.register
def _counter(core: Counter | Block) -> list[int]:
    return [0, 1] if core.mirrored else [1, 0]


@_verdicts.register
def _window(core: Window) -> list[int]:
    return list(reversed(core.verdicts) if core.mirrored else core.verdicts)


@_verdicts.register
def _timed_window(core: TimedWindow) -> list[int]:
    reached = core.decisions[: 1 + sum(count <= core.interval for count in core.thresholds)]
    return list(reversed(reached) if core.mirrored else reached)


@_verdicts.register
def _bucket(core: Bucket) -> list[int]:
    empty, full = core.decisions
    if core.mirrored:
        return [full, empty]
    stays_full = core.down < min(core.up * core.interval, core.up + core.sizes[1])
    return [empty, full if core.once or stays_full else 0]


@_verdicts.register
def _streak(core: Streak) -> list[int]:
    return [1, 0] if core.mirrored else [0, 1]


@_verdicts.register
def _line(core: Line) -> list[int]:
    rising = core.votes[1] > 0
    sections = core.sections if rising else core.sections[::-1]
    # With `hold` it may stop anywhere within one step of the end.
    stops = [
        each.decision
        for each in sections
        if core.hold
        and (each.last + each.up > core.levels - 1 if rising else each.first < each.down)
    ]
    return [*(each.decision for each in sections), min([sections[-1].decision, *stops])]


@_verdicts.register
def _star(core: Star) -> list[int]:
    """It goes from leg to leg, and rests on the first that does not draw it in."""
    return [int(resting.argmax()) for resting in (core.pulls >= 0).T]


@_verdicts.register
def _table(core: Table) -> list[int]:
    reached, latest = {core.start}, {core.start}
    while latest := {target for state in latest for target in core.moves[state]} - reached:
        reached |= latest
    for _ in core.moves:  # So many ones bring every state to a loop.
        reached = {core.moves[state][1] for state in reached}
    return [min(core.decisions[state] for state in reached)]
