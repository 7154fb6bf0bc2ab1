"""The analysis of machines with a timer, against outside answers and against the whole chain."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fewbits import Bucket, TimedWindow
from fewbits.exact.figures import chain_of
from fewbits.exact.glitch import shortest_glitch
from fewbits.exact.tables import machine
from fewbits.exact.timers.phase_bound import PhaseBound
from fewbits.golden.model import model
from fewbits.spec.sources import Bursts, Independent, Regime, Regimes
from strategies import timed_deciders

REGIMES = Regimes(regimes=(Regime(p=0.01, length=50), Regime(p=0.6, length=3)))
sources = st.sampled_from(
    [*(Independent(p=p) for p in (0, 0.02, 0.3, 1)), Bursts(p=0.1, burst=3), REGIMES]
)


def both_ways(core, source, truth):
    timed = machine(core).reachable()
    return chain_of(timed, source, truth), chain_of(timed.whole().reachable(), source, truth)


@pytest.mark.parametrize(
    ("sizes", "period", "word", "p", "errors", "clocks"),
    [
        ((7, 9), 500, 1, (1e-5, 5e-3), (3.3315763e-9, 3.3638307e-9), (1.2644063e12, 2.5211901e11)),
        (
            (7, 9),
            37814602,
            64,
            (1e-12, 1e-9),
            (1.8164815e-10, 7.0451038e-9),
            (1.7453602e18, 9.4588332e15),
        ),
        (
            (6, 4),
            64825030772,
            64,
            (1e-15, 1e-12),
            (4.0844058e-8, 2.9930292e-6),
            (5.2041038e18, 1.6734618e16),
        ),
    ],
)
def test_known_buckets(sizes, period, word, p, errors, clocks):
    moore = machine(Bucket(sizes=sizes, period=period, word=word)).reachable()
    each = [chain_of(moore, Independent(p=p[k]), k) for k in (0, 1)]
    assert [10**one.log_error for one in each] == pytest.approx(errors, rel=1e-7, abs=0)
    assert [10**one.log_wrong_every / word for one in each] == pytest.approx(clocks, rel=1e-7)


@settings(max_examples=150)
@given(timed_deciders, sources, st.integers(0, 1))
def test_a_short_period_gives_the_figures_of_the_whole_chain(core, source, truth):
    assume(core.interval > 1)
    timed, whole = both_ways(core, source, truth)
    assume(whole.log_reaction == math.inf or whole.log_reaction < 30)
    for figure in ("log_error", "log_wrong_every", "log_reaction", "log_first_change"):
        if abs(expected := getattr(whole, figure)) < 100 or math.isinf(expected):
            assert getattr(timed, figure) == pytest.approx(expected, abs=1e-9), figure
    clocks = np.array([0, 1, 2, 5, 23])
    assert timed.wrong_at(clocks) == pytest.approx(whole.wrong_at(clocks), abs=1e-12)
    if whole.log_reaction < 3:
        assert timed.deadline(0.9) == whole.deadline(0.9)
    assert machine(core).reachable().whole_states == len(whole.moves) // len(whole.chances)


@pytest.mark.parametrize(
    "core",
    [Bucket(period=600, sizes=(5, 6)), TimedWindow(period=600), Bucket(period=520, once=True)],
    ids=str,
)
@pytest.mark.parametrize(("p", "truth"), [(1e-5, 0), (0.03, 1), (0.5, 1)])
def test_the_bound_over_phases_is_above_the_deadline_and_close_to_it(core, p, truth):
    timed, whole = both_ways(core, Independent(p=p), truth)
    exact, bound = len(whole.wrong_after(10**5, enough=0.01)) - 1, timed.deadline(0.99)
    assert not bound.exact
    assert exact <= bound.samples <= exact + min(exact, core.period) / 100
    assert timed.log_reaction == pytest.approx(whole.log_reaction, abs=1e-9)


def test_coarse_blocks_of_phases_still_bound_the_chance(monkeypatch):
    monkeypatch.setattr(PhaseBound, "_blocks", 2)
    timed, whole = both_ways(Bucket(period=37, sizes=(4, 4), jump=False), REGIMES, 1)
    clocks = np.arange(0, 200, 7)
    assert (timed.wrong_at(clocks) >= whole.wrong_at(clocks) * (1 - 1e-12)).all()


def flips(core, stuck, length):
    """Whether a pulse changes the model's decision, at any place in a period of words."""
    settling, weights = 40 * core.interval * core.word, 1 << np.arange(core.word)
    for offset in range(core.interval * core.word):
        samples = np.full(2 * settling, stuck)
        samples[settling + offset :][:length] = 1 - stuck
        words = (samples.reshape(-1, core.word) @ weights).astype(np.uint8)
        if np.ptp(model(core).feed({"sample": words})["decision"][len(words) // 2 - 1 :]):
            return True
    return False


@pytest.mark.parametrize(
    "core",
    [
        Bucket(period=60, sizes=(5, 3), word=3),
        Bucket(period=50, sizes=(9, 4), word=4, cap=3, stages=1, jump=False),
        Bucket(period=30, sizes=(3, 2), up=1, once=True, word=2),
        TimedWindow(period=70, thresholds=(6,), word=2, cap=None),
    ],
    ids=str,
)
@pytest.mark.parametrize("stuck", [0, 1])
def test_the_shortest_glitch_flips_the_model_and_one_sample_less_does_not(core, stuck):
    shortest = int(shortest_glitch(machine(core), stuck))
    assert (flips(core, stuck, shortest), flips(core, stuck, shortest - 1)) == (True, False)


def test_a_glitch_that_must_outlast_a_long_timer():
    short, long = (machine(Bucket(period=period)) for period in (100, 10**10))
    assert shortest_glitch(short, 1) == shortest_glitch(short.whole(), 1)
    assert shortest_glitch(long, 1) - shortest_glitch(short, 1) == 8 * (10**10 - 100)
