"""A designed monitor keeps its printed figures, on the golden model."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from fewbits import ImpossibleError, analyze, check, design_core, load, report, verilog
from fewbits.files import load_saved
from fewbits.golden.model import model
from support import ROOT, coin


def decisions(core, samples):
    return model(core).feed({"sample": np.asarray(samples, np.uint8)})["decision"]


def echo(p, order, count, seed):
    """It repeats the sample `order` back with chance `p`, and so uses every context alike."""
    flips = coin(1 - p, count + order, seed)[: -(-count // order) * order].reshape(-1, order)
    return (np.cumsum(flips, axis=0) % 2).ravel()[:count]


@pytest.fixture(scope="module")
def timed():
    return design_core([0.5, 0.7], error=1e-9, within=2500, predictor="predictor:order=6")


@pytest.fixture(scope="module")
def small():
    return design_core([0.5, 0.62], error=1e-15, predictor="predictor:order=3")


def test_a_small_table_takes_no_block_ram_and_few_cells(small):
    assert small.check.passed
    assert small.core.predictor.flip_flops
    assert small.cells < 200


def test_its_threshold_is_the_lowest_that_keeps_the_error(small):
    lower = small.core.decider.changed(threshold=small.core.decider.threshold - 1)
    assert small.analysis.errors[0] <= 1e-15 < analyze(lower, [0.5, 0.6]).errors[0]


def test_it_alarms_on_every_short_pattern_that_is_as_predictable_as_asked(small):
    """Periods of up to 10 have the square waves, and the patterns that make counters alternate."""
    patterns = (each for period in (6, 7, 8, 9, 10) for each in product((0, 1), repeat=period))
    tried = 0
    for pattern in (each for each in patterns if each[0] > each[-1]):
        samples = np.resize(pattern, 20_000)
        windows = np.bincount(np.convolve(samples[:2523], [1, 2, 4, 8], "valid"), minlength=16)
        if windows.reshape(8, 2).max(axis=1).sum() >= 0.62 * windows.sum():
            tried += 1
            assert decisions(small.core, samples)[-1], pattern
    assert tried > 400


def test_it_can_be_asked_for_a_dead_source():
    design = design_core([0.5, 1], error=1e-6, predictor="predictor:order=0")
    assert decisions(design.core, [1] * 25)[-1] == 1


def test_a_small_bias_keeps_it_in_alarm():
    design = design_core([0.5, 0.51], error=1e-9, predictor="predictor:order=3")
    assert decisions(design.core, coin(0.51, 20_000_000)).mean() > 0.95
    assert not decisions(design.core, coin(0.5, 20_000_000)).any()


def test_a_loose_monitor_is_wrong_as_printed_on_a_good_source_and_no_more_on_a_bad_one():
    design = design_core([0.5, 0.6], error=0.02, hysteresis=True, predictor="predictor:order=2")
    count, figures = 20_000_000, design.analysis
    good = decisions(design.core, coin(0.5, count))
    expected = count / figures.false_alarm_every[0]
    assert expected > 50
    assert np.count_nonzero(np.diff(good) == 1) == pytest.approx(expected, abs=4 * expected**0.5)
    for bad in (coin(0.6, count), echo(0.6, 2, count, 1)):
        assert 1 - decisions(design.core, bad).mean() < figures.errors[1]


@pytest.mark.parametrize("good_samples", [0, 20_000])
def test_the_deadline_includes_learning(timed, good_samples):
    printed = int(timed.check.bounds[-1]["got"])
    assert printed <= 2500
    for bad in (lambda seed: coin(0.7, printed, seed), lambda seed: echo(0.7, 6, printed, seed)):
        runs = (np.append(coin(0.5, good_samples, 999 + seed), bad(seed)) for seed in range(300))
        assert sum(not decisions(timed.core, run)[-1] for run in runs) <= 6


def test_a_refusal_names_learning_and_a_deadline_that_is_met():
    asked = {"p": [0.5, 0.8], "error": 1e-4, "predictor": "predictor:order=8"}
    with pytest.raises(
        ImpossibleError, match=r"meets --within .*learn 256 contexts.*; loosen"
    ) as refusal:
        design_core(within=400, **asked)
    offered = int(re.search(r"within = (\d+)", str(refusal.value))[1])
    assert design_core(within=offered, **asked).check.passed


def test_the_table_gives_the_whole_cores_size(timed):
    (row,) = timed.as_dict()["candidates"]
    assert (row["state_bits"], row["cells"]) == (timed.core.state_bits, timed.cells)
    assert row["cells"] > report(timed).luts > 2 * report(timed.core.decider).luts


def test_every_account_of_a_saved_monitor_says_what_is_simulated(cli, timed):
    Path("m.json").write_text(timed.to_json())
    assert cli("analyze", "m.json", "--json").json == json.loads(
        json.dumps(timed.analysis.as_dict())
    )
    for verb in ("analyze", "check", "verilog"):
        printed = cli(verb, "m.json").out
        assert all(word in printed for word in ("Exact:", "Simulated:", "Estimated:")), verb


def test_check_counts_what_the_predictor_gives_away():
    def requirement(bad, **bounds):
        return {"case": [{"decision": "good", "p": 0.5}, {"decision": "bad", "p": bad, **bounds}]}

    decider = load("monitor").decider
    for asked in (requirement(0.6, within=5000), requirement(0.6, error=1e-12)):
        assert check(asked, decider).passed
        assert not check(asked, "monitor:predictor.order=8").passed
    assert check(requirement("0.6..1", within=6000), "monitor").passed


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_monitor_of_0_1_0_has_one_error_however_often_it_was_saved(tmp_path, version):
    """Its decider alone has 2.43e-16 at those hit rates, which the predictor does not reach."""
    path = ROOT / "benchmarks" / "monitor_0.1.0.json"
    if version > 1:
        again = json.loads(load_saved(path).to_json()) | {"version": version}
        (path := tmp_path / "again.json").write_text(json.dumps(again))
    (bound,) = check(path).bounds
    assert not bound["met"]
    assert analyze(path).error == pytest.approx(bound["got"]) == pytest.approx(1.53e-6, rel=0.01)
    assert analyze(load(path), [0.5, 0.6]).error == analyze(path).error
    assert re.search(r" 1\.53e-06 \(MISSED\)", verilog(path))


@pytest.mark.parametrize(
    ("options", "words", "status"),
    [
        ("--predictor predictor:width=1,rule=counter,order=0 --p 0.58,0.6", "leave the width", 1),
        ("--predictor predictor --p 0.5,0.6 --glitch 3", "glitch", 2),
        ("--predictor predictor --p 0.5,0.6 --burst 3", "predictable", 2),
    ],
)
def test_what_a_monitor_cannot_do_is_refused(cli, options, words, status):
    assert cli("design", "--error", "1e-3", *options.split()).refused(words, status=status)
