"""`analyze` against outside answers and against simulated hardware."""

import math
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from fewbits import Counter, InputError, Steps, Table, analyze, load, run, save
from fewbits.golden.model import model
from strategies import DECIDERS
from support import coin


def six_digits(expected):
    return pytest.approx(expected, rel=1e-7, abs=0)


def run_filter(length):
    """The output flips after `length` samples in a row that differ from it."""
    low = [(0, n + 1 if n + 1 < length else length) for n in range(length)]
    high = [(length + n + 1 if n + 1 < length else 0, length) for n in range(length)]
    return Table(moves=low + high, decisions=[0] * length + [1] * length)


@pytest.mark.parametrize(
    ("core", "p", "error", "reaction"),
    [
        ("counter:states=16", [0.75, 0.4], 0.0188527842235, 30.3901844231),
        ("counter:states=64", [0.6, 0.4], 2.31781465032e-06, 150.000023178),
        ("counter:states=256", [0.9, 0.1], 7.19380715992e-123, 159.84375),
        ("block:superstates=16,up=7,down=1", [0.9, 0.7], 1.79496521358e-05, 251.129476627),
        ("star", [0.75, 0.4, 0.2], 2.739616897e-07, 573.594439338),
        (run_filter(16), [0.1, 0.9], 3.95693575e-15, 43.9659527735),
    ],
    ids=lambda value: str(value)[:12],
)
def test_known_errors_and_reactions(core, p, error, reaction):
    analysis = analyze(core, p)
    assert (analysis.error, analysis.reaction) == (six_digits(error), six_digits(reaction))


def test_known_details(cli):
    star = cli("analyze", "star", "--p", "0.75,40%,2e-1", "--json").json
    assert star["errors"] == six_digits([2.205193777e-14, 8.191393753e-07, 2.745671722e-09])
    assert star["limit"] is None
    assert "period of 100" in star["notes"][0]
    assert analyze("block", [0.9, 0.7]).states == 288


@pytest.mark.parametrize(
    ("p", "wait"), [(0.01, 29248.6), (0.02, 951.7), (0.025, 526.6), (0.1, 65.7)]
)
def test_known_times_to_a_cusum_alarm(p, wait):
    cusum = Steps(states=321, up=60, threshold=320, decisions=(0, 1))
    assert analyze(cusum, [0, p]).as_dict()["reactions"][1] == pytest.approx(wait, abs=0.05)


@pytest.mark.parametrize(
    ("states", "p", "priors", "limit"),
    [
        (16, [0.75, 0.4], None, 1.261538961e-05),
        (6, [0.7, 0.4], None, 0.04181012506),
        (6, [0.7, 0.4], [0.9, 0.1], 0.02432303479),
        (2, [0.7, 0.4], [0.1, 0.9], 0.1),
        (2, [0.5, 0.5], None, 0.5),
        (2, [0.5, 0], None, 0),
    ],
)
def test_known_limits(states, p, priors, limit):
    assert analyze(Counter(states=states), p, priors=priors).limit == six_digits(limit)


@given(
    st.one_of(DECIDERS["counter"], DECIDERS["block"]), st.floats(0.01, 0.99), st.floats(0.01, 0.99)
)
def test_no_machine_beats_the_limit(core, p, prior):
    analysis = analyze(core, [p, 0.3], priors=[prior, 1 - prior])
    assert analysis.limit <= analysis.error * (1 + 1e-9)


def test_an_error_below_a_float_is_never_zero(cli):
    exact = -5000 * math.log10(9)
    analysis = analyze("counter:states=10000", [0.9, 0.1])
    assert isinstance(analysis.error, Decimal)
    assert float(analysis.error.log10()) == pytest.approx(exact, abs=1e-7)
    figures = cli("analyze", "counter:states=10000", "--p", "0.9,0.1", "--json").json
    assert (figures["error"], figures["log10_error"]) == (None, pytest.approx(exact, abs=1e-7))
    assert "under 1e-300" in cli("analyze", "counter:states=10000", "--p", "0.9,0.1").out


def test_a_trap_is_named_and_never_reacts(cli):
    sticky_core = Table(moves=[(0, 1), (1, 1)], decisions=[0, 1])
    sticky = analyze(sticky_core, [0.1, 0.9])
    assert (sticky.errors, sticky.reaction) == ([1, 0], math.inf)
    assert "trap" in sticky.notes[0]
    assert sticky.as_dict()["reaction"] is None
    assert sticky.false_alarm_every == pytest.approx([10, math.inf])
    save(sticky_core, "sticky.json")
    assert "false alarm after  10 samples" in cli("analyze", "sticky.json", "--p", "0.1,0.9").out


def test_times_at_a_rate(cli):
    shown = cli("analyze", "counter:states=64", "--p", "0.9,0.1", "--rate", "156.25MHz").out
    assert "samples (255 ns)" in shown
    assert "years" in shown


def test_the_deadline_of_a_two_state_counter_is_one_sample():
    analysis = analyze(Counter(states=2), [0.995, 0.002], steps=3)
    assert analysis.wrong_after == pytest.approx([1, 0.005, 0.005, 0.005])
    assert (analysis.within(0.99), analysis.within(0.999)) == (1, None)


def test_deadlines_and_toggles_match_many_simulated_changes():
    core, trials, steps = Counter(states=24), 4000, 160
    analysis = analyze(core, [0.75, 0.25], steps=steps)
    samples = np.hstack(
        [np.zeros((trials, 24), np.uint8), coin(0.75, trials * steps).reshape(trials, -1)]
    )
    after = model(core).feed({"sample": samples.ravel()})["decision"].reshape(trials, -1)[:, 23:]
    assert after.mean(axis=0) == pytest.approx(analysis.wrong_after, abs=0.03)
    assert np.count_nonzero(np.diff(after)) / trials == pytest.approx(analysis.toggles, rel=0.05)


def test_bursts_match_a_simulated_markov_source():
    p, burst, generator = 0.2, 4, np.random.default_rng(0)
    runs = generator.geometric([p / (1 - p) / burst, 1 / burst], (200_000, 2))
    samples = np.repeat(np.tile(np.uint8([0, 1]), len(runs)), runs.ravel())
    analysis = analyze("counter", [0.7, p], burst=burst)
    simulated = np.mean(model(Counter()).feed({"sample": samples})["decision"] != 1)
    assert simulated == pytest.approx(analysis.burst.errors[1], rel=0.03)
    assert analysis.burst.errors[1] > 100 * analysis.errors[1]


def test_bursts_of_the_natural_length_change_nothing():
    analysis = analyze("block", [0.8, 0.8], burst=5)
    assert analysis.burst.errors == pytest.approx(analysis.errors)


@pytest.mark.parametrize(
    ("text", "p"),
    [
        ("counter:states=16", [0.55, 0.45]),
        ("block:superstates=16,up=7,down=1", [0.81, 0.78]),
        ("star", [0.6, 0.57, 0.31]),
        ("steps", [0.52, 0.48]),
        ("ladder", [0.58, 0.3, 0.28]),
        ("table", [0.3, 0.8]),
        ("window", [0.55, 0.42]),
        ("randomized", [0.55, 0.45]),
        ("bucket:period=9,word=4,cap=3,sizes=5/6,stages=1", [0.008, 0.02]),
        ("bucket:period=12,once=true,up=1,sizes=3/3", [0.04, 0.08]),
        ("timed_window:period=20,word=2,thresholds=5", [0.08, 0.17]),
        ("randomized:states=6,lfsr_bits=5,random_bits=4", [0.6, 0.4]),
        ("steps:states=12,votes=-1/0/1,up=1.5,hysteresis=2", [(0.3, 0.4, 0.3), (0.5, 0.3, 0.2)]),
    ],
    ids=str,
)
def test_simulated_hardware_agrees_within_four_standard_errors(text, p):
    core, generator = load(text), np.random.default_rng(7)
    analysis = analyze(core, p)
    for truth, source in enumerate(case.source.distribution for case in analysis.log.cases):
        samples = np.digitize(generator.random(8_000_000), np.cumsum(source)[:-1])
        wrong = (run(core, samples).outputs["decision"] != truth).reshape(40, -1)
        spells = (wrong[:, 1:] & ~wrong[:, :-1]).mean(axis=1) / core.word
        exact = analysis.errors[truth], 1 / analysis.false_alarm_every[truth]
        for batches, expected in zip((wrong.mean(axis=1), spells), exact, strict=True):
            margin = 4 * batches.std(ddof=1) / 40**0.5
            assert batches.mean() == pytest.approx(expected, abs=margin)
            assert margin < expected / 4


@pytest.mark.parametrize(("core", "p"), [("counter", "0.75,0.4"), ("steps:up=30", "1e-3,1e-5")])
def test_the_plot_is_drawn(cli, tmp_path, core, p):
    assert cli("analyze", core, "--p", p, "--steps", 50, "--plot", "out.svg").status == 0
    picture = (tmp_path / "out.svg").read_text()
    assert "decides H1" in picture
    assert ("Reset is ringed" in picture) == (core == "counter")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["counter"], "--p"),
        (["counter", "--p", "0.5"], "hypotheses"),
        (["counter", "--p", "0.5,1.5"], "from 0 to 1"),
        (["counter", "--p", "0.5,nan"], "nan"),
        (["counter", "--p", "0.1,0.2,0.3"], "2 decisions"),
        (["counter", "--p", "0.2/0.3/0.5,0.5/0.3/0.2"], "2 symbols"),
        (["counter", "--p", "0.7,0.4", "--priors", "0.5,0.6"], "add up to 1"),
        (["counter", "--p", "0.9,0.4", "--burst", "2"], "at least 9"),
        (["counter", "--p", "0.9,0.4", "--steps", "1e12"], "steps"),
        (["counter", "--p", "0.9,0.4", "--rate", "fast"], "fast"),
        (["counter", "--p", "0.9,0.4", "--plot", "a.doc"], ".png"),
        (["window:length=1e6", "--p", "0.9,0.4"], "states"),
        (["predictor", "--p", "0.9,0.4"], "no decisions"),
    ],
)
def test_bad_requests_get_one_line(cli, arguments, cause):
    assert cli("analyze", *arguments).refused(cause)


def test_python_errors_are_value_errors():
    with pytest.raises(InputError, match="p cannot be"):
        analyze("counter", "fair")


def test_swapped_hypotheses_get_a_hint():
    assert "order" in analyze("counter", [0.4, 0.75]).notes[0]


def test_ctrl_c_inside_a_compiled_loop_is_an_ordinary_interrupt():
    program = """
import fewbits, signal, threading
fewbits.analyze("counter", [0.6, 0.4])
from fewbits.exact.elimination import eliminate
chain = fewbits.analyze("counter:states=400000", [0.6, 0.4]).log.chains[0]
threading.Timer(0.005, signal.raise_signal, [signal.SIGINT]).start()
try:
    while True:
        eliminate(chain.moves, chain.chances, chain.wrong)
except KeyboardInterrupt:
    print("interrupted")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (0, b"interrupted\n")


def test_a_counter_that_resets_at_its_threshold_is_likely_to_start_wrong(cli):
    ruin = 1 - (1 - 1 / 3) / (1 - 3.0**-32)  # of a gambler one step from it, and 31 from the top
    assert analyze("counter:states=64", [0.75, 0.25]).false_start == pytest.approx(ruin)
    shown = cli("analyze", "counter:states=64", "--p", "0.75,0.25").out
    assert "before it settles, with a chance of 0.333" in shown
    assert analyze("steps:start=63", [0.75, 0.25]).false_start == 0


def test_a_window_of_ten_million_samples_has_its_binomial_figures():
    length, p = 10**7, [1e-7, 4e-6]
    analysis = analyze(f"window:length={length},thresholds=16,decisions=0/1", p, steps="3e7")
    errors = binom.sf(15, length, p[0]), binom.cdf(15, length, p[1])
    assert analysis.errors == six_digits(errors)
    assert analysis.false_alarm_every[0] == six_digits(length / errors[0])
    assert 2 * length - 16 <= analysis.within(0.99) <= 2.01 * length


def test_every_option_works_with_a_timer(cli, tmp_path):
    options = (
        "--p=1e-12,1e-9",
        "--rate=10Gb/s",
        "--steps=5s",
        "--burst=2",
        "--plot=out.svg",
        "--json",
    )
    found = cli("analyze", "bucket:word=64,period=37814602", *options).json
    assert found["reaction"] < found["within_99"] <= found["within_99.9"] < 5e10
    assert found["burst"]["errors"][1] > 10 * found["errors"][1]
    assert found["toggles"] == pytest.approx(1, abs=1e-3)
    assert "decides H1" in (tmp_path / "out.svg").read_text()
