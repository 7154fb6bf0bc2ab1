"""The engine against dense linear algebra, on machines of every shape."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits.exact.figures import chain_of
from fewbits.exact.machine import Machine
from fewbits.exact.stepping import worst_chances
from fewbits.spec.sources import Independent
from solver import far_future


def tabled(moves, decisions, start=0):
    return Machine(np.array(moves, np.int32)[:, :, None], np.array(decisions, np.uint8), start)


@st.composite
def machines(draw):
    """Moves that mostly lead one way give traps and several closed sets."""
    states = draw(st.integers(1, 14))
    lowest = draw(st.sampled_from([lambda state: 0, lambda state: max(state - 1, 0), int]))
    moves = [[draw(st.integers(lowest(s), states - 1)) for _ in range(2)] for s in range(states)]
    return tabled(moves, [draw(st.integers(0, 1)) for _ in range(states)]).reachable()


chances = st.sampled_from([0, 0.2, 0.5, 0.75, 1])


def matrix(machine, p):
    dense = np.zeros((machine.states, machine.states))
    for sample, chance in enumerate((1 - p, p)):
        np.add.at(dense, (np.arange(machine.states), machine.moves[:, sample, 0]), chance)
    return dense


@settings(max_examples=300)
@given(machines(), chances)
def test_error_and_wrong_spells_match_the_dense_long_run(machine, p):
    dense, wrong = matrix(machine, p), machine.decisions != 0
    shares = far_future(dense)[machine.start]
    exact = chain_of(machine, Independent(p=p), 0)
    assert 10**exact.log_error == pytest.approx(shares[wrong].sum(), abs=1e-12)
    episodes = shares[~wrong] @ dense[~wrong][:, wrong].sum(axis=1)
    assert exact.latches == (episodes < 1e-15 < shares[wrong].sum())
    assert exact.latches or 10**-exact.log_wrong_every == pytest.approx(episodes, abs=1e-12)


@settings(max_examples=300)
@given(machines(), chances)
def test_reaction_matches_a_dense_solve_or_is_infinite(machine, p):
    wrong = machine.decisions != 0
    stopped = np.where(wrong[:, None], matrix(machine, p), np.eye(machine.states))
    reaction = 10 ** chain_of(machine, Independent(p=p), 0).log_reaction
    if far_future(stopped)[:, wrong].sum() > 1e-12:
        assert reaction == math.inf
    else:
        inner = np.eye(wrong.sum()) - stopped[wrong][:, wrong]
        assert reaction == pytest.approx(np.linalg.solve(inner, np.ones(len(inner))).max(initial=0))


@given(machines(), chances)
def test_chance_of_being_wrong_matches_matrix_powers(machine, p):
    powers = [np.linalg.matrix_power(matrix(machine, p), n) for n in range(9)]
    expected = [power[:, machine.decisions != 0].sum(axis=1).max() for power in powers]
    assert chain_of(machine, Independent(p=p), 0).wrong_after(8) == pytest.approx(expected)


def test_gamblers_ruin_splits_between_its_two_traps():
    ruin = tabled([[0, 0], [0, 2], [1, 3], [2, 4], [4, 4]], [0, 0, 0, 0, 1], start=1)
    exact = chain_of(ruin, Independent(p=0.6), 0)
    assert 10**exact.log_error == pytest.approx((1 - 2 / 3) / (1 - (2 / 3) ** 4))
    assert [states.tolist() for states in exact.closed_sets] == [[0], [4]]


@pytest.mark.parametrize("length", [1, 2, 6])
def test_a_ring_has_its_length_as_period(length):
    ring = tabled([[(state + 1) % length] * 2 for state in range(length)], [1] + [0] * (length - 1))
    exact = chain_of(ring, Independent(p=0.5), 0)
    assert (exact.period, 10**exact.log_error) == (length, pytest.approx(1 / length))


def test_stepping_takes_a_source_of_three_states():
    generator = np.random.default_rng(0)
    moves, chances = (
        generator.integers(12, size=(12, 2), dtype=np.int32),
        generator.dirichlet([1, 1], 3),
    )
    wrong = generator.random(12)
    after = (np.resize(chances, moves.shape) * wrong[moves]).sum(axis=1)
    assert worst_chances(moves, chances, wrong, 1, -1)[1] == pytest.approx(after.max())
