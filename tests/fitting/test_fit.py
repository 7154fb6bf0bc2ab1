import gzip
import math
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from benchmarks.fitting import capture, covers, length_error
from fewbits.design.fitting import summary as summaries
from fewbits.design.fitting.summary import Summary
from fewbits.exact.recordings import MISSING, Likelihood, TwoRegimes
from support import coin, real_data

BURSTY = TwoRegimes(0.002, 400, 0.6, 12)
CHANCES, LENGTHS = st.floats(0.01, 0.99), st.floats(1, 50)
SOURCES = st.builds(TwoRegimes, CHANCES, LENGTHS, CHANCES, LENGTHS)


def chance(source, symbols):
    """Summed over every path of regimes, from the definition."""
    p, length, total = source[::2], source[1::2], 0
    for path in product([0, 1], repeat=len(symbols)):
        weight = length[path[0]] / sum(length)
        for regime, symbol in zip(path, symbols, strict=True):
            weight *= (1 - p[regime], p[regime], 1)[symbol]
        for regime, following in zip(path, path[1:], strict=False):  # noqa: RUF007
            weight *= 1 - 1 / length[regime] if regime == following else 1 / length[regime]
        total += weight
    return total


@given(SOURCES, st.lists(st.sampled_from([0, 0, 0, 1, MISSING]), min_size=1, max_size=9))
def test_the_likelihood_of_runs_is_that_of_their_samples(source, symbols):
    runs = np.transpose([(symbol, len(list(run))) for symbol, run in groupby(symbols)])
    assert math.exp(Likelihood(*runs).log(source)) == pytest.approx(chance(source, symbols))


@given(SOURCES)
def test_runs_and_spread_against_every_short_capture(source):
    chances = {bits: chance(source, bits) for bits in product([0, 1], repeat=4)}
    variance = sum(weight * (sum(bits) - 4 * source.p) ** 2 for bits, weight in chances.items())
    assert source.count_variance(4) == pytest.approx(variance)
    assert source.run_chance(1, 3) == pytest.approx(chances[0, 1, 1, 1])


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8), st.sampled_from([20, 10_000]))
def test_a_summary_keeps_evenly_spread_pieces_and_every_count(sizes, most_runs):
    bits, summary = coin(0.3, sum(sizes)), Summary()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summaries, "MOST_RUNS", most_runs)
        patch.setattr(summaries, "_PIECE", 8)
        for chunk in np.split(bits, np.cumsum(sizes)[:-1]):
            summary.add(chunk)
    symbols, lengths = summary.runs()
    is_kept = np.arange(len(bits)) // 8 % summary.spacing == 0
    assert np.array_equal(symbols.repeat(lengths), np.where(is_kept, bits, MISSING))
    assert len(symbols) <= most_runs + len(sizes)
    parts = bits[: len(bits) - len(bits) % summary.part_length].reshape(-1, summary.part_length)
    assert (summary.ones, summary.part_ones.tolist()) == (bits.sum(), parts.sum(axis=1).tolist())


@pytest.mark.parametrize(
    "source",
    [BURSTY, TwoRegimes(0, 3000, 0.3, 40), TwoRegimes(1, 200, 0, 3), TwoRegimes(0.5, 150, 0.9, 60)],
)
def test_regimes_are_found(source):
    fit = fewbits.fit(capture(source, 600, seed=1))
    assert (covers(fit, source), fit.warnings) == (True, ())
    assert length_error(fit, source) < 0.2


def test_ranges_hold_as_often_as_they_say_and_not_always():
    fits = [fewbits.fit(capture(BURSTY, 60, seed), confidence=0.5) for seed in range(20)]
    assert 10 <= sum(covers(fit, BURSTY) for fit in fits) < 20


def test_a_thinned_capture_gives_wider_ranges_that_hold(monkeypatch):
    bits = capture(BURSTY, 4000, seed=2)
    whole = fewbits.fit(bits, confidence=0.999)
    monkeypatch.setattr(summaries, "MOST_RUNS", 5000)
    thinned = fewbits.fit(bits, confidence=0.999)
    assert thinned.examined < whole.examined / 4
    assert (covers(thinned, BURSTY), thinned.warnings, thinned.ones) == (True, (), whole.ones)
    assert np.ptp(thinned.regimes[1].length_range) > 2 * np.ptp(whole.regimes[1].length_range)


def test_a_burst_in_a_dropped_piece_is_noticed(monkeypatch):
    monkeypatch.setattr(summaries, "MOST_RUNS", 5000)
    bits = coin(0.01, 1_000_000)
    bits[70_000:70_030] = 1
    assert "the fit is poor" in fewbits.fit(bits).warnings[0]


@pytest.mark.parametrize("p", [1e-4, 0.02, 0.5, 0.999])
def test_independent_samples(p):
    fit = fewbits.fit(coin(p, 100_000))
    assert (fit.regimes, fit.warnings) == (None, ())
    assert fit.p_range[0] < p < fit.p_range[1]


def test_a_capture_with_no_error_bounds_the_rate():
    low, high = fewbits.fit(np.zeros(1_000_000, bool)).p_range
    assert (low, (1 - high) ** 1_000_000) == (0, pytest.approx(0.025))
    assert fewbits.fit(np.ones(1_000_000, bool)).p_range == pytest.approx((1 - high, 1))


@given(st.lists(st.tuples(st.integers(0, 1), st.sampled_from([1, 2, 40, 5000])), min_size=1))
def test_any_capture_gives_ranges_around_its_figures(runs):
    fit = fewbits.fit(np.repeat(*np.transpose(runs)))
    assert 0 <= fit.p_range[0] <= fit.p <= fit.p_range[1] <= 1
    for regime in fit.regimes or ():
        assert 0 <= regime.p_range[0] <= regime.p <= regime.p_range[1] <= 1
        assert 1 <= regime.length_range[0] <= regime.length <= regime.length_range[1]


@pytest.mark.parametrize(
    ("bits", "words"),
    [
        (np.tile([0, 0, 1, 1], 1000), "poor"),
        (np.tile([0] * 300 + [1] * 10, 300), "poor"),
        (np.append(coin(0.01, 100_000), coin(0.02, 100_000)), "drifts"),
        (np.append(capture(BURSTY, 500, 0), capture(BURSTY._replace(length0=100), 900, 0)), "drif"),
    ],
    ids=["pattern", "fixed bursts", "jump", "more bursts"],
)
def test_what_two_regimes_do_not_describe(bits, words):
    fit = fewbits.fit(bits)
    assert not fit.independent
    assert words in " ".join(fit.warnings)


@pytest.mark.parametrize(
    ("name", "independent"), [("truerand_1bit.bin", True), ("ringOsc-nist.bin", False)]
)
def test_real_recordings(name, independent):
    assert fewbits.fit(real_data(name)).independent is independent


def test_the_command(cli, tmp_path):
    bits = capture(BURSTY, 300, seed=0)
    (tmp_path / "bad.gz").write_bytes(gzip.compress(bits.tobytes()))
    result = cli("fit", "bad.gz", "--json", "--plot", "fit.svg").json
    assert (result["samples"], result["ones"], result["p"]) == (len(bits), bits.sum(), bits.mean())
    assert result["regimes"][1]["length"] == pytest.approx(12, rel=0.2)
    assert "Bursts" in (tmp_path / "fit.svg").read_text()
    assert "in a burst" in cli("fit", "bad.gz").out
    assert cli("fit", "bad.gz", "--plot", "fit.doc").refused(".png")
    assert cli("fit", "bad.gz", "--confidence", "95").refused("confidence")


def test_the_command_on_a_quiet_capture(cli, tmp_path):
    (tmp_path / "good.txt").write_text("0" * 1000)
    result = cli("fit", "good.txt", "--json", "--plot", "fit.png").json
    assert (result["regimes"], result["p"], result["independent"]) == (None, 0, True)
    assert "0 (0 to 0.00368)" in cli("fit", "good.txt").out
