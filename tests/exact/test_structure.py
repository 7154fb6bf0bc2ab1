from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.power_up import fates
from fewbits.exact.structure import Flips, Stuck, Trap, structure
from fewbits.exact.tables import machine
from fewbits.requirements.values import hypotheses
from fewbits.spec.counter import Counter
from fewbits.verify.proofs.equivalence import telling_input


def moore(moves, decisions, start=0):
    return Machine(np.array(moves, np.int32)[:, :, None], np.array(decisions, np.uint8), start)


@st.composite
def machines(draw, most=7):
    states = draw(st.integers(1, most))
    state = st.integers(0, states - 1)
    moves = draw(st.lists(st.tuples(state, state), min_size=states, max_size=states))
    decisions = draw(st.lists(st.integers(0, 1), min_size=states, max_size=states))
    return moore(moves, decisions).reachable()


def walk(moore, samples, state=None):
    state = moore.start if state is None else state
    for sample in samples:
        state = moore.moves[state, sample, 0]
    return state


def words(longest):
    return [word for length in range(longest + 1) for word in product((0, 1), repeat=length)]


def behaviour(moore, state):
    return tuple(moore.decisions[walk(moore, word, state)] for word in words(moore.states))


def test_a_saturating_counter():
    found = structure(machine(Counter(states=16)), 2)
    assert found.traps == ()
    assert found.stuck == (Stuck(0, (1,), 8, None, 8), Stuck(1, (0,), 8, None, 8))
    assert found.fewest_to_flip == Flips(from_reset=1, after_a_flip=1)


def test_a_decision_that_is_never_taken_is_a_trap_from_reset():
    found = structure(moore([[0, 1], [1, 0]], [0, 0]), 2)
    assert found.traps == (Trap(decision=1, states=2, inputs=()),)
    assert found.fewest_to_flip == Flips(None, None)


@given(machines())
def test_traps_agree_with_trying_every_input(moore):
    found = {trap.decision: trap for trap in structure(moore, 2).traps}
    for decision in (0, 1):
        lost = [state for state in range(moore.states) if decision not in behaviour(moore, state)]
        assert (decision in found) == bool(lost)
        if lost:
            shortest = next(word for word in words(moore.states) if walk(moore, word) in lost)
            trap = found[decision]
            assert (trap.states, len(trap.inputs)) == (len(lost), len(shortest))
            assert walk(moore, trap.inputs) in lost


@given(machines(), st.integers(0, 1))
def test_stuck_inputs_agree_with_running_them(moore, sample):
    size = moore.states
    runs = np.array(
        [
            [moore.decisions[walk(moore, [sample] * n, state)] for n in range(2 * size + 1)]
            for state in range(size)
        ]
    )
    last_change = np.flatnonzero(np.diff(runs).any(axis=0)).max(initial=-1)
    stuck = structure(moore, 2).stuck[sample]
    assert stuck.decisions == tuple(np.unique(runs[:, size:]))
    assert stuck.settles_within == (last_change + 1 if last_change < size else None)


@given(machines())
def test_minimizing_merges_exactly_the_states_that_decide_alike(moore):
    least, merged = minimized(moore)
    chains = [behaviour(moore, state) for state in range(moore.states)]
    assert least.states == len(set(chains)) == len(set(zip(chains, merged, strict=True)))
    assert telling_input(moore, least) is None


@given(st.integers(0, 2**32))
def test_minimizing_agrees_with_refining_until_nothing_changes(seed):
    random = np.random.default_rng(seed)
    moves, decisions = random.integers(300, size=(300, 2)), random.random(300) < 0.01
    moves[:, 1] //= 30
    blocks, count = decisions.astype(int), 0
    while count < (count := len(set(blocks))):
        blocks = np.unique([blocks, *blocks[moves].T], axis=1, return_inverse=True)[1].ravel()
    assert minimized(moore(moves, decisions))[0].states == count


@given(machines(4), machines(4))
def test_a_telling_input_exists_just_when_machines_differ(first, second):
    def differ(word):
        return first.decisions[walk(first, word)] != second.decisions[walk(second, word)]

    word = telling_input(first, second)
    assert differ(word) if word is not None else not any(map(differ, words(8)))


def test_a_steady_input_can_leave_two_fates_where_a_noisy_one_has_one():
    toggling = moore([[0, 1], [1, 0]], [0, 1])
    assert [len(set(names)) for names in fates(toggling, hypotheses(p=(0, 0.9)))] == [2, 1]
