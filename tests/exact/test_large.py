"""The methods for large chains, at small sizes, against dense matrices and whole state spaces."""

import math
from dataclasses import fields
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from fewbits.exact.figures import chain_of
from fewbits.exact.machine import Machine
from fewbits.exact.powers import Powers
from fewbits.exact.solving import floats
from fewbits.exact.sparse_powers import SparsePowers
from fewbits.exact.timed_machine import with_timer
from fewbits.exact.timers.large import LargeTimerChain
from fewbits.exact.timers.one_period import pruned
from fewbits.exact.uniformized import UniformizedPowers
from fewbits.spec.sources import Bursts, Independent

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
FIGURES = "log_error", "log_wrong_every", "log_first_change", "log_reaction"


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-140)


@pytest.mark.parametrize("kind", [SparsePowers, UniformizedPowers])
@given(seeds, st.sampled_from([0, 1, 7, 300, 2500]), st.sampled_from([1e-7, 0.1, 0.6, 1]))
def test_sparse_steps_are_the_powers_of_the_matrix(kind, random, steps, p):
    own = np.arange(9)[:, np.newaxis]
    moves = np.where(random.random((9, 2)) < [0.8, 0.2], own, random.integers(9, size=(9, 2)))
    matrix = np.zeros((9, 9))
    np.add.at(matrix, (own, moves), [1 - p, p])
    values, reward = random.random((2, 9)) * (random.random((2, 9)) < 0.4)
    times, dense, sparse = np.array([steps, 3, 0]), Powers(matrix), kind(csr_array(matrix))
    assert sparse.expected(times, values, reward) == close(dense.expected(times, values, reward))
    power = np.linalg.matrix_power(matrix, steps)
    visits = sum(accumulate([matrix] * (steps - 1), np.dot, initial=reward)) if steps else 0
    for powers in sparse, dense:
        forwards = powers.expected(times, values, reward, forwards=True)
        assert forwards[0] == close(values @ power + visits)
        assert forwards[2] == close(values)
    (carried,) = sparse.carried([steps], csr_array(matrix))
    assert carried.toarray() == close(power @ matrix)


def test_a_window_of_any_length_has_the_binomial_tail():
    from scipy.stats import binom

    count = np.minimum(np.arange(3001)[:, np.newaxis] + [0, 1], 3000)
    for clocks, p in [(10**4, 0.25), (10**12, 2.5e-9)]:
        matrix = csr_array((np.tile([1 - p, p], 3001), (np.arange(6002) // 2, count.ravel())))
        (full,) = UniformizedPowers(matrix).expected([clocks], np.arange(3001) == 3000)
        assert full[0] == pytest.approx(binom.sf(2999, clocks, p), rel=1e-8)


def window(random):
    """A count of errors, a random machine that reads it on each tick, and maybe an early alarm."""
    limit, lanes = int(random.integers(26, 40)), int(random.integers(2, 5))
    lane, count = np.divmod(np.arange(lanes * (limit + 1)), limit + 1)
    after = random.integers(lanes, size=(lanes, 2))[lane, count // limit] * (limit + 1)
    on_clock = (lane * (limit + 1))[:, np.newaxis] + np.minimum(
        count[:, np.newaxis] + [0, 1], limit
    )
    tables = np.stack([on_clock, np.column_stack([after, after])], axis=-1)[:, :, np.newaxis]
    decisions = (lane % 2 | (count == limit) * random.integers(2)).astype(np.uint8)
    period = int(random.choice([60, 150, 700]))
    return pruned(with_timer(Machine(tables[..., 0], decisions, 0), tables, period)), limit / period


def tick_count(random):
    """A count of ticks that a zero restarts."""
    count = np.arange(int(random.integers(3, 30)))
    ones = np.column_stack([count, np.minimum(count + 1, count[-1])])
    tables = np.stack([0 * ones, ones], axis=1)[:, :, np.newaxis]
    untimed = Machine(tables[..., 0], (count == count[-1]).astype(np.uint8), 0)
    return with_timer(untimed, tables, 20), 0.995


def as_large(chain):
    return LargeTimerChain(**{f.name: getattr(chain, f.name) for f in fields(chain) if f.init})


@pytest.mark.parametrize("make", [window, tick_count])
@settings(max_examples=25)
@given(seeds, st.sampled_from([0.5, 0.9, 1.003, 1.4]), st.booleans(), st.integers(0, 1))
def test_a_large_chain_has_the_figures_of_the_whole_one(make, random, factor, is_bursty, truth):
    machine, critical = make(random)
    p = min(critical * factor, 0.9999)
    source = Bursts(p=p, burst=3) if is_bursty else Independent(p=p)
    ours = as_large(chain_of(machine, source, truth))
    theirs = chain_of(machine.whole().reachable(), source, truth)
    for name in FIGURES:
        if abs(expected := getattr(theirs, name)) < 100 or math.isinf(expected):
            assert getattr(ours, name) == pytest.approx(expected, abs=1e-7), name
    if theirs.log_reaction < 3.5 and (exact := theirs.deadline(0.9)) and exact.samples > 1:
        assert ours.log_deadline(0.9, math.inf) >= math.log10(exact.samples)
        assert not ours.is_late(0.9, exact.samples)
        if theirs.log_error < -3:
            assert ours.deadline(0.9).samples <= 1.03 * exact.samples + 0.02 * machine.period + 3
            assert ours.is_late(0.9, 0.95 * exact.samples - 0.02 * machine.period - 3)


def test_a_large_chain_toggles_as_the_dense_one_does():
    machine, critical = window(np.random.default_rng(3))
    old, new = (chain_of(machine, Independent(p=critical * n), k) for k, n in enumerate([0.8, 1.2]))
    assert as_large(new).log_toggles_after(as_large(old)) == close(new.log_toggles_after(old))


@given(seeds, st.sampled_from([Independent(p=0.01), Independent(p=0.6), Bursts(p=0.1, burst=2)]))
def test_stepping_a_shift_register_agrees_with_eliminating_it(random, source):
    history = np.arange(128)
    moves = (2 * history[:, np.newaxis] + [0, 1]).astype(np.int32)[..., np.newaxis] % 128
    flips = np.bitwise_count(history ^ random.integers(128))
    machine = Machine(moves, (flips <= random.integers(3)).astype(np.uint8), 0)
    stepped, eliminated = (chain_of(machine, source, 0) for _ in range(2))
    vars(stepped)["_may_forget"] = True
    for name in (*FIGURES, "reaction_variation"):
        assert getattr(stepped, name) == pytest.approx(getattr(eliminated, name), abs=1e-9), name
    changes = (
        floats(each.changes(np.arange(len(each.moves)) > 1, each.decisions))
        for each in (stepped, eliminated)
    )
    assert next(changes) == close(next(changes))


def test_two_wells_are_not_taken_for_settled():
    moves = np.array([[0, 1], [1, 2], [2, 0]], np.int32)[..., np.newaxis]
    chain = chain_of(Machine(moves, np.array([0, 1, 1], np.uint8), 0), Independent(p=1e-20), 0)
    vars(chain)["_may_forget"] = True
    assert 10**chain.log_error == pytest.approx(2 / 3)
