"""Makes a decider's table of moves, by stepping its model from every state.

A *model* holds a decider's state in registers, each below its entry in `sizes`.
`model.run(registers, samples, events, channels)` steps the row of `registers` that each channel
names, in place. A machine has a `period` only if it has a timer, and `whole()` makes that timer
part of its state.
"""

from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from fewbits.exact.machine import Machine, require_tabulable
from fewbits.exact.minimal import minimized
from fewbits.exact.timed_machine import TimedMachine, with_timer
from fewbits.exact.timers.one_period import with_one_period
from fewbits.exact.timers.restarted import MAX_RESTARTED_STATES
from fewbits.exact.timers.timed import MAX_DENSE_STATES, MAX_TIMED_STATES
from fewbits.golden.registers import Registers, registers
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError

MAX_ANALYZED_STATES = 1 << 22
_LONGEST_TABULATED = 1 << 12
"""A longer count of clocks is taken as a timer, since its deadline would be slow to step to."""


def analyzable(moore: Machine, keeps_timer: bool = False) -> Machine:
    """Return the reachable part of `moore`, in a form that the analysis can take, or refuse it.

    A whole chain has no limit to its figures' range, so it serves for a short window or star.

    A restarted timer is made a free one if it can be, and otherwise handled apart. It stays a timer
    beside few states or a window, and with `keeps_timer` so does one that was free already. Any
    other becomes part of the state where that fits, unless the machine takes words and has few
    states.
    """
    moore = moore.reachable()
    if isinstance(moore, TimedMachine) and not moore.is_free:
        moore = minimized(moore)[0]
        if not (free := with_one_period(moore)):
            return _with_restarted_timer(moore)
        moore, keeps_timer = free, True
    if keeps_timer and moore.states <= (MAX_TIMED_STATES if moore.is_window else MAX_DENSE_STATES):  # type: ignore[attr-defined]
        return moore
    is_dense_word = moore.letters is not None and moore.states <= MAX_DENSE_STATES
    if moore.period and moore.whole_states <= MAX_ANALYZED_STATES and not is_dense_word:
        with suppress(InputError):  # its table may still be too large
            return moore.whole().reachable()
    most = MAX_TIMED_STATES if moore.period else MAX_ANALYZED_STATES
    if moore.states > most:
        beside = " beside a long timer" * bool(moore.period)
        raise InputError(
            f"analysis takes {most:,} states{beside}, not {moore.states:,}; "
            "use fewer levels, or cut a module at an inner signal"
        )
    return moore


def _with_restarted_timer(moore: TimedMachine) -> Machine:
    """Keep a timer that samples restart if few states are beside it, or else make it states."""
    lengths, counts = np.unique(moore.lengths, return_counts=True)
    if moore.states <= MAX_DENSE_STATES and counts[lengths > 1].max() <= MAX_RESTARTED_STATES:
        return moore
    if moore.whole_states <= MAX_ANALYZED_STATES:
        return moore.whole().reachable()
    most = MAX_DENSE_STATES if moore.states > MAX_DENSE_STATES else MAX_RESTARTED_STATES
    raise InputError(
        f"beside a long timer that samples restart, the other registers may have {most:,} states, "
        f"not {moore.states:,}; cut the module at an inner signal"
    )


def machine(core: Decider) -> Machine:
    """Make the machine that takes `core`'s decisions. Some of its states may be out of reach.

    If a clock brings a word, `letters` has the letter for each number of ones in it. `lengths` has
    each state's period, if the model's second register counts clocks. Each flip-flop of a
    synchronizer adds a clock of delay, and a latch holds any decision but 0 for good.
    """
    model = registers(core)
    alphabet = core.alphabet if model.letters is None else int(model.letters.max()) + 1
    is_long = model.lengths is not None and model.lengths.max() > _LONGEST_TABULATED
    moore = _with_restarts(model, alphabet) if is_long else _tabulated(core, model, alphabet)
    moore = replace(moore, letters=model.letters, delay=model.delay + core.synchronizer_bits)
    return moore.latched() if core.latch else moore


def _with_restarts(model: Registers, alphabet: int) -> Machine:
    """Take the count as a timer, by stepping the model from its first value and from its last.

    The model has two registers, a state and a count of clocks. All triples of a state, a sample and
    an end of the count are stepped at once, each as a channel of its own. The first value gives the
    moves of an ordinary clock, which restart the period if the count stays 0, and the last those of
    a tick.
    """
    lengths = np.asarray(model.lengths)
    states, samples, ends = np.indices((len(lengths), alphabet, 2)).reshape(3, -1)
    after = np.column_stack([states, ends * (lengths[states] - 1)]).astype(np.int32)
    each_its_own = np.arange(len(after), dtype=np.uint32)
    model.run(after, samples.astype(np.uint16), np.ones_like(each_its_own), each_its_own)
    moves, counts = after.T.reshape(2, -1, alphabet, 1, 2)
    untimed = Machine(moves[..., 0], model.decisions, model.start[0])
    return with_timer(untimed, moves, lengths, restarts=counts[..., 0] == 0)


def _tabulated(core: Decider, model: Registers, alphabet: int) -> Machine:
    """Make the table of moves, by stepping the model once from every value of its registers.

    A state's number has the registers as its digits, and the first of them gives the decision. For
    each sample and event, all states are stepped at once, each as a channel of its own.

    A random draw comes from the core's LFSR, and matters only by which of the `draw_cuts` it has
    reached. So each range between cuts is one event, whose chance is its share of all draws.
    """
    period = None if model.period == 1 else model.period
    # With a timer, the model's event is 0 on an ordinary clock and 1 on a tick, and with a period
    # of 1 always a tick. Otherwise it is a random draw, and the least draw of each range stands for
    # it.
    events = (0, 1) if period else (1,) if model.period else (0, *model.draw_cuts)
    states = prod(model.sizes)
    require_tabulable(states, alphabet * len(events))
    every = np.indices(model.sizes, np.int32).reshape(-1, states).T
    each_its_own = np.arange(states, dtype=np.uint32)
    moves = np.empty((states, alphabet, len(events)), np.int32)
    for sample, index in np.ndindex(moves.shape[1:]):
        after, event = every.copy(), np.full(states, events[index], np.uint32)
        samples = np.full(states, sample, np.uint8 if model.letters is None else np.uint16)
        model.run(after, samples, event, each_its_own)
        moves[:, sample, index] = np.ravel_multi_index(tuple(after.T), model.sizes)
    draws = 1 << core.lfsr.width if core.lfsr else 1
    moore = Machine(
        moves,
        decisions=model.decisions[every[:, 0]],
        start=int(np.ravel_multi_index(model.start, model.sizes)),
        chances=tuple((np.diff([0, *model.draw_cuts, draws]) / draws).tolist()),
    )
    return with_timer(moore, moves[:, :, np.newaxis], period) if period else moore
