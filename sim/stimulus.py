"""Inputs that move a core: random ones, and long runs for a core that is slow to decide.

`core.inputs` has the name and width of each field of an input. A `Worded` core takes a `word` of
bits on each clock, as flags or as their count, and a `mirrored` one counts zeros. Only a bank has
`channels`.
"""

from collections.abc import Iterator
from functools import singledispatch
from itertools import groupby, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.paths import quickest_path, times_to
from fewbits.golden.model import Columns
from fewbits.sim.device import payload_type
from fewbits.spec.bank import Bank
from fewbits.spec.core import Core
from fewbits.spec.line import Line
from fewbits.spec.star import Star
from fewbits.spec.table import Table
from fewbits.spec.timed import Worded
from fewbits.spec.window import Window

FOR_EVER = 1 << 62
# The chances of a one that random inputs go through in turn.
_BIASES = (0.5, 1, 0, 0.9, 0.1, 0.5, 0.7, 0.3)
_BUSY_CHANNELS = 3
_SHORT_PERIOD = 2


class SymbolRun(NamedTuple):
    """`length` inputs with one `symbol`, which for a word is its number of ones."""

    symbol: int
    length: int
    tick: int = 0


def random_inputs(core: Core, count: int) -> Columns:
    """Return `count` inputs that are always the same for one core.

    Long runs of each bias drive counters to their ends, and short ones shake them.

    The first seven eighths go through the biases once, and the last eighth changes bias every 8
    inputs. Ports other than the sample and firmware's are uniformly random.
    """
    # Unlike the newer generators, this one is promised never to change.
    generator = np.random.RandomState(0)
    eighth = count // 8
    long = np.repeat(_BIASES, 7 * eighth // len(_BIASES))
    biases = np.concatenate([long, np.resize(np.repeat(_BIASES, 8), eighth)])
    firmware = _firmware(core, count)
    inputs: dict[str, NDArray[Any]] = {
        name: generator.randint(1 << width, size=count, dtype=np.uint32).astype(payload_type(width))
        for name, width in core.inputs.items()
        if name != "sample" and name not in firmware
    } | firmware
    if timed := _with_words(core):
        # Most words of a real link are empty, and so must these be for a bucket to drain.
        ones = generator.binomial(timed.word, biases) * (generator.random(count) < biases)
        ones = timed.word - ones if timed.mirrored else ones
        inputs["sample"] = _samples(core, ones, generator.randint(timed.word, size=count))
    else:
        inputs["sample"] = _samples(core, generator.binomial(core.alphabet - 1, biases))
    if core.channels:
        # Most samples go to a few channels, which then collide and see enough to decide.
        anywhere = inputs["channel"].astype(np.uint32) % core.channels
        busy = generator.choice(anywhere[:_BUSY_CHANNELS], count)
        inputs["channel"] = np.where(generator.random(count) < 0.8, busy, anywhere)
    return inputs


def run_inputs(core: Core, run: SymbolRun) -> Columns:
    """Return the inputs of `run`. Any other field, such as the channel, is 0."""
    first = {name: np.array([run.tick if name == "tick" else 0], np.uint32) for name in core.inputs}
    first |= _firmware(core, count=1) | {"sample": _samples(core, np.array([run.symbol]))}
    return {name: column.repeat(run.length, axis=0) for name, column in first.items()}


def _firmware(core: Core, count: int) -> dict[str, NDArray[Any]]:
    """Return the ports that firmware sets, if there are any.

    Each setting comes in turn, with a short period and then its own, which the next cuts short.

    `core.settings` are the sets of numbers among which firmware chooses, and `core.values(n)` has
    what the ports hold in the nth. Each port's column has `count` entries.
    """
    rows = [
        core.values(setting) | {"period": period}
        for setting, own in enumerate(each["period"] for each in core.settings)
        for period in (min(own, _SHORT_PERIOD + setting), own)
    ]
    # The inputs are shared out evenly among the rows, in order.
    in_force = np.arange(count) * len(rows) // count
    return {
        name: np.array([row[name] for row in rows], payload_type(width))[in_force]
        for name, width in core.firmware_ports.items()
    }


def _with_words(core: Core) -> Worded | None:
    """Return the core, or a bank's decider, if it is of a kind that takes words."""
    decider = core.deciding if core.channels else core
    return decider if isinstance(decider, Worded) else None


def _samples(core: Core, symbols: NDArray[Any], rotations: NDArray[Any] | int = 0) -> NDArray[Any]:
    """Return the field `sample` for `symbols`.

    A word of flags has that many ones in a row, rotated. With more than 64 flags it is a row of
    integers, with the lowest first.
    """
    if (worded := _with_words(core)) and worded.input == "flags":
        places = np.add.outer(rotations, np.arange(core.word)) % core.word
        flags = np.pad(places < symbols[:, np.newaxis], ((0, 0), (0, -core.word % 64)))
        words = np.packbits(flags, axis=1, bitorder="little").view("<u8")
        symbols = words if core.word > 64 else words[:, 0]
    elif worded:  # A narrow count port saturates.
        symbols = symbols.clip(max=worded.most_on_port)
    return symbols.astype(payload_type(core.inputs["sample"]).base)


@singledispatch
def provocations(core: Core) -> Iterator[list[SymbolRun]]:
    """Yield sequences, one of which changes the decision after reset if any input does.

    After that, one of them may change it again.

    By default they hold the lowest symbol, or the highest.
    """
    return _each_way(0, core.alphabet - 1)


def _each_way(low: int, high: int, tick: int = 0) -> Iterator[list[SymbolRun]]:
    """Yield an endless run of each symbol.

    A change on the very first sample cannot be seen, so that one goes the other way.
    """
    for first, held in permutations((high, low)):
        yield [SymbolRun(first, 1, tick), SymbolRun(held, FOR_EVER, tick)]


@provocations.register
def _bank(core: Bank) -> Iterator[list[SymbolRun]]:
    return provocations(core.decider)


@provocations.register
def _line(core: Line) -> Iterator[list[SymbolRun]]:
    """Hold a symbol that moves the counter down, or one that moves it up."""
    return _each_way(core.votes.index(-1), core.votes.index(1))


@provocations.register
def _timed(core: Worded) -> Iterator[list[SymbolRun]]:
    """Hold words of all zeros or all ones, with any tick port high and then low."""
    for tick in (1, 0) if core.tick_period else (0,):
        yield from _each_way(0, core.word, tick)


@provocations.register
def _window(core: Window) -> Iterator[list[SymbolRun]]:
    """Yield for each decision one window with a count at which that decision begins.

    The counted symbol is 1, or 0 in a mirrored core.

    `cuts` are the counts at which a new band begins, and `verdicts` has each band's decision. Of
    several bands with one decision, the highest is taken.
    """
    counted = int(not core.mirrored)
    for count in dict(zip(core.verdicts, (0, *core.cuts), strict=True)).values():
        yield [SymbolRun(counted, count), SymbolRun(1 - counted, core.length - count)]


@provocations.register
def _star(core: Star) -> Iterator[list[SymbolRun]]:
    """Yield for each leg of the star one block whose number of ones moves it inwards, if any does.

    `pulls[leg, observation]` is −1 for a move inwards. Where a block is a single sample, the
    observation is the symbol itself.

    The star has a leg of states for each decision, and resets to the innermost of one. A move
    inwards from there enters the next leg, and so changes the decision.
    """
    for seen in dict.fromkeys(core.pulls.argmin(axis=1).tolist()):
        yield (
            [SymbolRun(1, seen), SymbolRun(0, core.length - seen)]
            if core.length > 1
            else [SymbolRun(seen, 1)]
        )


@provocations.register
def _table(core: Table) -> Iterator[list[SymbolRun]]:
    """Yield shortest paths to another decision, from each state that a first sample leads to.

    Each path begins with that first sample, since a change on it could not be seen.
    """
    moves, decisions = np.array(core.moves, np.int32), np.array(core.decisions)
    for first, state in enumerate(core.moves[core.start]):
        times = times_to(moves, decisions != decisions[state])
        if np.isfinite(times[state]):
            path, _ = quickest_path(moves, state, times, np.ones(len(moves)))
            yield [SymbolRun(symbol, len(list(run))) for symbol, run in groupby([first, *path])]
