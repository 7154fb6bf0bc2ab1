"""The search of a range for the worst figure, against a dense sweep of it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from fewbits.exact.figures import Figures, chain_of
from fewbits.exact.ranges import Resolution
from fewbits.exact.tables import analyzable, machine
from fewbits.exact.words import per_clock
from fewbits.requirements.values import hypotheses
from fewbits.spec.bounds import ErrorShare, Reaction, WrongEvery
from fewbits.spec.sources import Independent
from support import ROOT

EXAMPLES = ROOT / "examples"
BOUNDS = [
    kind(case=case, needed=needed)
    for case in (0, 1)
    for kind, needed in ((ErrorShare, 0.5), (WrongEvery, 2), (Reaction, 1e6))
]


@settings(max_examples=6)
@given(word=st.sampled_from([1, 8, 64]), period=st.integers(5, 900), top=st.integers(2, 5))
def test_no_point_of_a_range_is_worse_than_its_reading(word, period, top):
    moore = analyzable(machine(fewbits.load(f"bucket:sizes={top}/2,period={period},word={word}")))
    edge = 1 / (period * word)
    spans = [(edge / 1e4, edge / 3), (min(3 * edge, 0.9), 1)]
    figures = Figures.of(moore, hypotheses([f"{low!r}..{high!r}" for low, high in spans]))
    for reading in figures.readings(BOUNDS):
        bound = reading.bound
        sweep = np.geomspace(*spans[bound.case], 25).clip(max=1)
        chains = (chain_of(moore, Independent(p=p), bound.case) for p in sweep)
        assert max(bound.sign * bound.figure(each) for each in chains) <= (
            bound.sign * reading.log + 1e-6
        )


@pytest.mark.parametrize("common", [0, 1])
def test_the_grid_skips_only_rates_at_which_the_other_letter_hardly_comes(common):
    is_any_one = np.minimum(np.arange(65), 1)
    resolution = Resolution(longest=1e6, letters=is_any_one)
    rare = resolution.unseen(common)
    chances = per_clock(Independent(p=abs(common - rare)), is_any_one).ravel()
    assert chances[1 - common] * resolution.longest == pytest.approx(0.01, rel=0.01)


def test_a_large_module_fails_on_a_coarse_grid_and_passes_only_on_the_fine_one(monkeypatch):
    fine = fewbits.check(EXAMPLES / "lock.toml", EXAMPLES / "lock_wraps.v")
    monkeypatch.setattr("fewbits.exact.figures._SLOW_TO_SCAN", 0)
    coarse = fewbits.check(EXAMPLES / "lock.toml", EXAMPLES / "lock_wraps.v")
    assert coarse.failed
    assert "coarse grid" in coarse.notes[-1]
    for rough, exact in zip(coarse.bounds, fine.bounds, strict=True):
        assert rough["met"] is None or rough["met"] is exact["met"] is False
    assert fewbits.check(EXAMPLES / "lock.toml", EXAMPLES / "lock_bucket.v").passed
