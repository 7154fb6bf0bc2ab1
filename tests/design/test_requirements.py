"""Designs from whole requirements, held to `check` and to a separate solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from benchmarks.problems import LINKS, link
from fewbits import ImpossibleError, check, design_core
from fewbits.golden.model import model
from solver import Gates
from support import ROOT, coin

DAY = 86400 * 1e6


def case(decision, p, **bounds):
    return {"decision": decision, "p": p, **bounds}


def fewest_bits(requirement, **options):
    return design_core(requirement, minimize="bits", **options)


_DAILY, _BURSTY = (
    {"within": "8ms", "wrong_every": "1day"},
    {"burst": 4, "error": 1e-9, "within": 20000},
)
BALANCE = {
    "rate": "1MHz",
    "case": [
        case("fair", "0.49..0.51", **_DAILY),
        case("biased", "0..0.35", **_DAILY),
        case("biased", "0.65..1", **_DAILY),
    ],
}
BURSTS = {"case": [case("good", "0.01%", **_BURSTY), case("bad", "1%", **_BURSTY)]}


@pytest.mark.parametrize(
    ("requirement", "points", "error", "spacing", "burst"),
    [
        (
            ROOT / "examples" / "lock.toml",
            [(0, 0, 2000), (0.02, 0, 2000), (0.35, 1, 200), (0.7, 1, 200), (1, 1, 200)],
            *(0.01, 365.25 * DAY, None),
        ),
        (
            BALANCE,
            [(0.49, 0, 8000), (0.51, 0, 8000), (0.35, 1, 8000), (0.65, 1, 8000), (1, 1, 8000)],
            *(0.01, DAY, None),
        ),
        (BURSTS, [(1e-4, 0, 20000), (1e-2, 1, 20000)], 1e-9, 1, 4),
    ],
    ids=["lock", "balance", "bursts"],
)
def test_the_exported_gates_meet_it_and_a_bare_counter_does_not(
    requirement, points, error, spacing, burst
):
    design = design_core(requirement)
    assert check(requirement, design.core).passed
    assert not check(requirement, "counter").passed
    gates = Gates(design.core)
    figures = np.array([gates.figures(*point, burst) for point in points])
    assert figures[:, 0].max() <= error
    assert figures[:, 1].min() >= spacing
    assert figures[:, 2].max() <= 0.01
    assert figures[:, 0].max() == pytest.approx(max(design.analysis.errors), rel=1e-6)
    assert figures[:, 1].min() == pytest.approx(min(design.analysis.false_alarm_every), rel=1e-6)


@pytest.mark.parametrize(
    ("name", "bits", "window"),
    [
        ("degrade-155M", 23, (29, 0.670)),
        ("degrade-10G", 30, (36, 10.0)),
        ("serdes-10G", 30, (33, 5.12)),
        ("serdes-25G", 40, (43, 1376)),
        ("pre-fec-53G", 13, (20, 35.7e-6)),
        ("frames-1M", 28, (37, 741)),
        ("bursty-1G", 31, None),
    ],
)
def test_real_links_take_fewer_bits_than_their_known_windows(name, bits, window):
    design = fewest_bits(LINKS[name])
    assert check(design).passed
    assert design.core.state_bits <= bits
    if window:
        usual = next(each for each in design.candidates if each.role == "window")
        seconds = 10 ** design.log_figures(usual)["deadline"] / design.requirement.rate
        assert (usual.core.state_bits, seconds) == pytest.approx(window, rel=0.005)


def test_the_worst_point_of_a_range_need_not_be_an_end():
    """Wrong spells come most often where a counter is torn, at a half."""
    cases = [case("high", "0.3..0.9", wrong_every=10, error=0.999), case("low", 0.1)]
    spacing = check({"case": cases}, "counter:states=8").bounds[0]
    assert spacing["got"] == pytest.approx(16, rel=1e-6)
    assert float(spacing["worst_at"].removeprefix("p = ")) == pytest.approx(0.5, abs=1e-3)


def test_a_tick_of_the_users_own_saves_the_timer():
    design = fewest_bits(LINKS["serdes-10G"] | {"tick": "1ms", "input": "count", "stages": 1})
    core = design.core
    assert (core.timer, core.period, core.input, core.stages) == ("port", 161133, "count", 1)
    assert core.state_bits <= 14
    # The tick is 161,132.8 clocks, so `check` quotes the worse of the two periods beside that.
    owns = [core.changed(timer="own", period=period) for period in (161132, 161133)]
    sides = zip(*(check(design.requirement, own).readings for own in owns), strict=True)
    worst = [max(each.excess for each in pair) for pair in sides]
    assert [each.excess for each in check(design).readings] == worst


@pytest.mark.parametrize("bad", ["0.6..1", ["0..0.4", "0.6..1"]], ids=["one side", "both"])
def test_a_latched_alarm_is_timed_from_reset(bad):
    alarms = [case("alarm", p, within=1500) for p in np.atleast_1d(bad).tolist()]
    design = design_core({"latch": True, "case": [case("ok", 0.5, wrong_every=3e4), *alarms]})
    assert (design.core.latch, check(design).passed) == (True, True)
    first = design.analysis.first_alarm[0]
    runs = (model(design.core).feed({"sample": coin(0.5, int(9 * first), n)}) for n in range(100))
    assert np.mean([run["decision"].argmax() for run in runs]) == pytest.approx(first, rel=0.35)


@pytest.mark.parametrize("word", [1, 8])
def test_a_glitch_does_not_pass(word):
    cases = [case("low", 0.001, glitch=100, error=1e-3), case("high", 0.999, glitch=40, error=1e-3)]
    core = fewest_bits({"word": word, "case": cases}).core
    for steady, glitch in ((0, 100), (1, 40)):
        samples = np.repeat(np.uint8([steady, 1 - steady, steady]), [8003, glitch, 7997 - glitch])
        decisions = fewbits.run(core, samples).outputs["decision"]
        assert set(decisions[len(decisions) // 4 :]) == {steady}


@pytest.mark.parametrize(
    ("p", "error", "bits"), [([1e-12, 1e-6], 1e-6, 27), ([1e-9, 1e-6, 1e-3], 1e-3, 31)]
)
def test_the_best_candidate_wins_whatever_its_family(p, error, bits):
    design = design_core(p, error=error, minimize="bits")
    assert (
        design.core.state_bits
        == min(each.core.state_bits for each in design.candidates if each.meets)
        <= bits
    )
    assert design.analysis.error <= error


def test_false_alarms_bind_every_hypothesis_or_each():
    bounds = {"within": 20000, "minimize": "bits"}
    both = design_core("1e-3,1e-2", false_alarm_every=1e13, **bounds).analysis
    each = design_core("1e-3,1e-2", false_alarm_every="1e13,1e6", **bounds).analysis
    assert min(both.false_alarm_every) >= 1e13
    assert 1e6 <= each.false_alarm_every[1] < 1e13 <= each.false_alarm_every[0]


@pytest.mark.parametrize("bounds", [{"error": 1e-3}, {"bits": 4}])
def test_an_unlikely_hypothesis_is_still_mostly_right(bounds):
    design = design_core([0.4, 0.6], priors=[0.9999, 0.0001], minimize="bits", **bounds)
    assert max(design.analysis.errors) <= 0.1


def test_between_the_cases_it_says_what_happens():
    design = design_core([0.3, 0.7], within=60, minimize="bits")
    for gap in design.between:
        analysis = fewbits.analyze(design.core, [gap.source.p] * 2)
        assert 10**gap.log_share == pytest.approx(1 - analysis.errors[gap.decision])
        assert 10**gap.log_share >= 0.5
    assert [0.3 < gap.source.p < 0.7 for gap in design.between] == [True] * 3


@st.composite
def requirements(draw):
    low = draw(st.sampled_from([1e-11, 1e-6, 0.002, 0.05, 0.2]))
    high = low * draw(st.sampled_from([4, 100] if low < 0.01 else [4]))
    within = draw(st.sampled_from([40, 100, 400])) / high
    keys = link(1, draw(st.sampled_from([1, 1, 4, 32])), low, high, within, 1e4 / low, 1e5 / high)
    if low >= 0.002 and draw(st.booleans()):
        keys["case"] = [each | {"burst": 1.5} for each in keys["case"]]
    return keys


def test_designs_pass_their_checks_and_looser_bounds_seldom_cost_more():
    growths = []

    @settings(max_examples=12)
    @given(requirements(), st.integers(0, 1), st.sampled_from(["within", "wrong_every"]))
    def loosen(keys, case, bound):
        try:
            tight = fewest_bits(keys)
        except ImpossibleError:
            return
        keys["case"][case][bound] *= 2 if bound == "within" else 0.01
        loose = fewest_bits(keys)
        assert (check(tight).passed, check(keys, loose.core).passed) == (True, True)
        growths.append(loose.core.state_bits > tight.core.state_bits)

    loosen()
    assert len(growths) >= 6
    assert sum(growths) <= 1


def test_a_test_of_both_sides_takes_words():
    sides = ("fair", "0.49..0.51"), ("biased", "0..0.2"), ("biased", "0.8..1")
    cases = [case(*each, within="50ms") for each in sides]
    design = fewest_bits({"rate": "1MHz", "word": 8, "case": cases})
    assert (design.core.kind, check(design).passed) == ("timed_window", True)
