"""`fit` on what instruments and logs save, where a plain reading would give a wrong rate."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits.requirements.file import load_requirement
from fewbits.spec.errors import InputError

FILES = Path(__file__).parents[1] / "samples" / "files"
ILA = "Sample in Buffer,Sample in Window,TRIGGER,bad\n"


@pytest.fixture
def fit(cli):
    """Fits a saved file, or else the given text, on the command line."""

    def call(capture, options=""):
        if "\n" in capture:
            Path("capture").write_text(capture)
        return cli("fit", "capture" if "\n" in capture else FILES / capture, *options.split())

    return call


@pytest.mark.parametrize(
    ("capture", "options", "samples", "ones"),
    [
        ("counts_small.csv", "--column errors --out-of bits", 10**7, 2),
        ("counts.csv", "--out-of bits", 10**7, 8),
        ("counts.csv", "--column errors --out-of 1e6", 10**7, 8),
        ("counts_small.csv", "--every-row", 10, 2),
        ("0\n2\n0\n", "--out-of 1000", 3000, 2),
        ("n,e\n0,0\n5000000000000,3\n100,0\n", "--out-of n", 5 * 10**12 + 100, 3),
        ("n,board,e\n1,17,0\n2,17,0\n3,17,0\n", "--column e", 3, 0),
        ("n,state[7:0],e\n1,17,0\n2,17,1\n3,17,0\n", "", 3, 1),
        ("ila_windows.csv", "--every-row", 64, 4),
        ("ila_steps.vcd", "--signal bad", 10, 6),
        ("capture.ila", "", 10, 6),
        ("volts.csv", "--column 2 --ones >1.65", 10, 6),
        ("ila_no_radix.csv", "--column flags[0] --radix hex", 10, 6),
        ("no_unit.csv", "--sample-rate 1MHz --time-unit us", 1000, 3),
    ],
)
def test_rates(fit, capture, options, samples, ones):
    result = fit(capture, options + " --json").json
    assert (result["samples"], result["ones"], result["p"]) == (samples, ones, ones / samples)


@pytest.mark.parametrize(
    ("capture", "options", "words"),
    [
        ("counts_small.csv", "", "each out of 'bits'; give --column and --out-of"),
        ("counts_small.csv", "--column errors", "--out-of"),
        ("1,1e6,0\n2,1e6,1\n3,1e6,0\n", "", "--out-of"),
        ("t,Frames,lost\n1,998,0\n2,1003,1\n3,1000,0\n", "", "--out-of"),
        ("bits,errors\n1000,0\n2000,1\n3000,1\n", "", "--out-of"),
        ("bits,errors\n1000,0\n2000,1\n3000,1\n", "--out-of bits", "running totals"),
        ('bits,errors\n"100,000",0\n"100,000",1\n', "--out-of bits", "'100,000' is not a count"),
        ("counts.csv", "--column errors --out-of 4", "more ones than samples"),
        ("counts.csv", "--out-of bits --plot counts.png", "leave out --plot"),
        ("counts.csv", "--out-of bits --valid 1", "neither --clock nor --valid"),
        ("ila_windows.csv", "", "4 window(s) around a trigger"),
        (ILA + "0,0,0,0\n1,1,1,1\n2,2,0,0\n", "", "1 window(s) around a trigger"),
        ("e,TRIGGER,Sample in Window,Sample in Buffer\n1,1,0,0\n1,1,0,1\n", "", "2 window(s)"),
        ("alt.txt", "", "alternate"),
        ("10" * 50 + "1\n", "", "alternate"),
    ],
)
def test_refusals(fit, capture, options, words):
    assert fit(capture, options).refused(words)


@pytest.mark.parametrize(
    ("capture", "options", "words"),
    [
        ("ila.csv", "", "The trigger is on a one"),
        ("status.csv", "--ones Timout", "Every sample is 0; check --ones"),
        ("numbered.csv", "--column 2", "--signal"),
    ],
)
def test_notices(fit, capture, options, words):
    outcome = fit(capture, options)
    assert (outcome.status, words in outcome.err) == (0, True)


def test_windows_in_a_dump(fit):
    dump = (FILES / "ila_steps.vcd").read_text().replace("#5\n", '#5\n1"\n')
    dump = dump.replace("#6\n", '#6\n0"\n')
    assert fit(dump, "--signal bad").refused("2 window(s)")
    assert fit(dump, "--signal bad --every-row --json").json["samples"] == 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bits", [[0, 1] * 8, [0, 1] * 2000 + [1], [0, 0, 1] * 500])
def test_a_periodic_capture_has_a_range(bits):
    result = fewbits.fit(bits)
    assert result.p_range[0] < result.p < result.p_range[1]


def test_only_fit_refuses_windows_and_takes_counts(cli):
    assert fewbits.run("counter", FILES / "ila_windows.csv").samples == 64
    assert cli("run", "counter", FILES / "counts.csv", "--out-of=bits").refused("No such option")
    with pytest.raises(TypeError, match="unexpected keyword argument 'out_of'"):
        fewbits.run("counter", FILES / "counts.csv", out_of="bits")


def fit_of_counts(folder, counts, size):
    np.savetxt(folder / "counts", counts, "%d")
    return fewbits.fit(folder / "counts", out_of=size)


@given(st.integers(0, 2**32), st.sampled_from([1e-6, 1e-3, 0.5]))
def test_counts_of_independent_samples_have_the_range_of_their_sum(tmp_path_factory, seed, p):
    counts = np.random.default_rng(seed).binomial(10**6, p, 50)
    folder = tmp_path_factory.mktemp("counts")
    result, whole = fit_of_counts(folder, counts, 1e6), fit_of_counts(folder, [counts.sum()], 5e7)
    assert (result.independent, result.p_range) == (True, whole.p_range)


def test_counts_with_bursts_have_a_wider_range_and_give_no_source(tmp_path):
    result = fit_of_counts(tmp_path, [0] * 96 + [100] * 4, 10**6)
    assert (result.independent, result.regimes, len(result.warnings)) == (False, None, 1)
    assert result.p_range[1] > 2 * result.p  # as for 4 events, and not for 400
    with pytest.raises(InputError, match="show bursts"):
        result.source()


@pytest.mark.parametrize(
    ("name", "keys", "p"),
    [
        ("counts.csv", {"column": "errors", "out_of": 10**6}, 8e-7),
        ("status.csv", {"ones": "Timeout"}, 0.6),
        ("ila_no_radix.csv", {"column": "flags[0]", "radix": "hex"}, 0.6),
        ("no_unit.csv", {"sample_rate": "1MHz", "time_unit": "us"}, 0.003),
    ],
)
def test_the_options_are_keys_of_a_capture(name, keys, p):
    cases = [{"decision": 0, "capture": FILES / name, **keys}]
    assert (
        load_requirement({"case": cases}).cases[0].source
        == fewbits.fit(FILES / name, confidence=0.99, **keys).source()
    )
    assert math.isclose(fewbits.fit(FILES / name, **keys).p, p)


def test_a_design_from_counts_has_no_replay(cli):
    shutil.copy(FILES / "counts.csv", ".")
    Path("link.toml").write_text(
        '[[case]]\ndecision = "good"\ncapture = "counts.csv"\nout_of = "bits"\nerror = 1e-3\n'
        '[[case]]\ndecision = "bad"\np = 0.5\nerror = 1e-3\n'
    )
    assert not cli("design", "link.toml", "-o", "core.json", "--json").json.get("replays")
    assert cli("check", "link.toml", "core.json").status == 0
