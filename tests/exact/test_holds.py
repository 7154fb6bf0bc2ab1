"""The time for which a decision holds, against dense algebra on the whole state space."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fewbits.exact.figures import Figures, chain_of
from fewbits.exact.input_registers import without_input_registers
from fewbits.exact.machine import Machine
from fewbits.exact.tables import machine as machine_of
from fewbits.exact.timed_machine import with_timer
from fewbits.exact.timers.one_period import pruned
from fewbits.exact.timers.shortened import clocks_in_step
from fewbits.spec.bounds import Holds
from fewbits.spec.cases import cases_of
from fewbits.spec.sources import Bursts, Independent, Range
from strategies import buckets, timed_windows

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
sources = st.sampled_from(
    [*(Independent(p=p) for p in (0.03, 0.3, 0.9)), Bursts(p=0.1, burst=3), Bursts(p=0, burst=1)]
)


def dense_holds(whole, source, truth):
    """The figure of a plain machine of single bits, from its definition."""
    moves, right = whole.moves[:, :, 0], whole.decisions == truth
    memory = len(source.process)
    matrix = np.zeros((whole.states, memory, whole.states, memory))
    for state, sample in product(range(whole.states), (0, 1)):
        matrix[state, :, moves[state, sample]] += source.process[:, sample]
    matrix, inside = matrix.reshape(whole.states * memory, -1), right.repeat(memory)

    def leading_to(goals):
        while (more := inside & ~goals & (matrix[:, goals] > 0).any(axis=1)).any():
            goals = goals | more
        return goals

    endless = leading_to(~leading_to(~inside))
    finite, stays = inside & ~endless, np.where(endless, np.inf, 0)
    leaving = np.eye(finite.sum()) - matrix[np.ix_(finite, finite)]
    assume(not finite.any() or np.linalg.cond(leaving) < 1e9)  # or it would lose its digits
    stays[finite] = np.linalg.solve(leaving, np.ones(finite.sum()))
    stays = stays.reshape(-1, memory)
    times = [stays[state].min() for state in moves[~right].ravel() if right[state]]
    used = source.settled > 0
    times += [stays[each, used] @ source.settled[used] for each in whole.starts if right[each]]
    return min(times, default=math.inf)


def assert_same(log, expected, slack=0):
    if math.isinf(expected):
        assert log > 100
    else:
        assert 10**log == pytest.approx(expected, rel=1e-6, abs=slack)


def plain_machine(random):
    states = int(random.integers(2, 9))
    moves = random.integers(states, size=(states, 2, 1), dtype=np.int32)
    return Machine(moves, random.integers(3, size=states, dtype=np.uint8), 0).reachable()


def timed_machine(random):
    """With a timer that runs freely from any phase, or one that samples restart."""
    states, period = int(random.integers(2, 6)), int(random.choice([2, 5, 40, 150]))
    moves = random.integers(states, size=(states, 2, 1, 2), dtype=np.int32)
    stays = random.random((states, 2, 1)) < 0.6
    moves[..., 0] = np.where(stays, np.arange(states).reshape(-1, 1, 1), moves[..., 0])
    untimed = Machine(moves[..., 0], random.integers(2, size=states, dtype=np.uint8), 0)
    if random.random() < 0.5:
        return with_timer(untimed, moves, period, phase=int(random.integers(period)))
    lengths = random.choice([period, period + 7], states)
    restarts = lengths[moves[..., 0]] != lengths.reshape(-1, 1, 1)
    return with_timer(untimed, moves, lengths, restarts | (random.random(stays.shape) < 0.2))


def behind_a_register(machine):
    """The state is the machine's, and then the last sample."""
    tables = 2 * machine.tables.reshape(2 * machine.states, 1, 1, -1) + np.arange(2)[:, None, None]
    changes = {"decisions": machine.decisions.repeat(2), "start": 2 * machine.start}
    if machine.period:
        changes["lengths"] = machine.lengths.repeat(2)
        changes["restarts"] = machine.restarts.reshape(-1, 1, 1).repeat(2, axis=1)
    return machine.with_tables(tables, **changes).reachable()


@settings(max_examples=200)
@given(seeds, sources, st.integers(0, 1))
def test_a_plain_machine_holds_as_long_as_dense_algebra_says(random, source, truth):
    machine = plain_machine(random)
    machine = replace(machine, other_starts=(machine.states - 1,) * int(random.integers(2)))
    assert_same(chain_of(machine, source, truth).log_holds, dense_holds(machine, source, truth))


@settings(max_examples=300)
@given(seeds, sources, st.integers(0, 1))
def test_a_timer_is_entered_at_the_worst_phase_of_the_whole_state_space(random, source, truth):
    machine = timed_machine(random)
    timed, whole = pruned(machine), machine.whole().reachable()
    expected = dense_holds(whole, source, truth)
    got = chain_of(timed, source, truth).log_holds
    # A state is taken to be met at all phases from its first to its last.
    if timed.whole_states == whole.states or not timed.phase:
        assert_same(got, expected, clocks_in_step(timed))
    assert got <= math.log10(expected) + 1e-6


@settings(max_examples=60)
@given(buckets() | timed_windows(), st.sampled_from([0.02, 0.2]), st.integers(0, 1))
def test_cores_with_words_hold_as_their_whole_chains_do(core, p, truth):
    timed = machine_of(core).reachable()
    ours, whole = (
        chain_of(each, Independent(p=p), truth) for each in (timed, timed.whole().reachable())
    )
    assert min(ours.log_holds, 100) == pytest.approx(min(whole.log_holds, 100), abs=1e-9)


@settings(max_examples=150)
@given(seeds, st.sampled_from([0.03, 0.3, 0.9]), st.integers(1, 3))
def test_registers_on_the_way_in_hold_samples_of_the_case(random, p, registers):
    """So the figure is that of the machine without them."""
    machine = plain_machine(random) if random.random() < 0.5 else timed_machine(random)
    # The zeros that reset leaves in them must change nothing.
    tables, decisions = machine.tables.copy(), machine.decisions.copy()
    tables[0, 0] = decisions[0] = 0
    machine = machine.with_tables(tables, decisions=decisions)
    if machine.period:
        machine = replace(machine, phase=0)
        machine.restarts[0, 0] = not machine.is_free
    delayed = machine
    for _ in range(registers):
        delayed = behind_a_register(delayed)
    source, undelayed = Independent(p=p), pruned(machine)
    assume(without_input_registers(undelayed) is undelayed and not clocks_in_step(undelayed))
    got = chain_of(without_input_registers(pruned(delayed)), source, 1).log_holds
    assert_same(got, dense_holds(machine.whole().reachable(), source, 1))


@settings(max_examples=40)
@given(seeds, st.integers(0, 1))
def test_a_range_has_the_figure_of_its_worst_point(random, truth):
    machine = without_input_registers(plain_machine(random))
    cases = cases_of([Independent(p=Range(low=0.1, high=0.9))], decisions=[truth])
    reading = Holds(case=0, needed=10).check(Figures.of(machine, cases))
    least = min(dense_holds(machine, Independent(p=p), truth) for p in np.linspace(0.1, 0.9, 81))
    assert least * 0.999 <= 10**reading.log <= least * (1 + 1e-6)
