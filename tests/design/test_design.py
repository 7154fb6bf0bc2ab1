"""`design`: each result is checked by a fresh analysis, and the suite's by their exported gates."""

import re
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.problems import SUITE, THREE_COINS
from fewbits import ImpossibleError, analyze, design_core, load, prove, report, run
from fewbits.design.baselines import Papers
from fewbits.design.goal import Goal
from fewbits.design.windows import Windows
from fewbits.exact.figures import Figures
from fewbits.exact.tables import machine
from fewbits.requirements.flags import from_flags

BITS = [5, 6, 6, 7, 7, 6, 8, 8, 8, 12, 15, 6, 7]
CELLS = [9, 11, 11, 12, 11, 11, 14, 13, 12, 17, 21, 11, 30]
PROBLEMS = [*SUITE, THREE_COINS]
fewest_bits = partial(design_core, minimize="bits")


@pytest.mark.parametrize(
    ("problem", "bits", "cells"), [*zip(PROBLEMS, BITS, CELLS, strict=True)], ids=str
)
def test_the_suite_is_met_by_the_exported_gates(problem, bits, cells):
    p, error, reaction = problem
    design = design_core(p, error=error, reaction=reaction)
    narrowest = fewest_bits(p, error=error, reaction=reaction).core
    assert design.cells <= cells
    pairs = zip(design.candidates, design.sizes, strict=True)
    assert design.cells == min(size.cells for each, size in pairs if each.meets)
    assert report(narrowest).flip_flops <= narrowest.state_bits <= bits
    for core in (design.core, narrowest):
        analysis = analyze(core, p)
        assert analysis.error <= error
        assert analysis.reaction <= reaction
        assert prove(core).proved


@settings(max_examples=6)
@given(st.lists(st.sampled_from([0, 0.1, 0.35, 0.6, 0.9, 1]), min_size=2, max_size=3, unique=True))
def test_any_hypotheses_in_any_order_are_met_patiently_and_start_quietly(p):
    found = fewest_bits(p, error=1e-3)
    fastest = min(each.figures.log_reaction for each in found.candidates if each.meets)
    assert found.analysis.error <= 1e-3
    assert found.analysis.reaction <= 3 * 10**fastest * (1 + 1e-9)
    assert found.analysis.log.chains[0].decisions[found.analysis.log.chains[0].start] == 0


def test_it_resets_to_the_state_most_occupied_under_h0():
    normal = fewest_bits([0.5, 0.2, 0.8], error=1e-4).analysis.log.chains[0]
    shares = [normal.log_share(np.arange(len(normal.moves)) == s) for s in range(len(normal.moves))]
    assert normal.start == np.argmax(shares)


def test_each_hypothesis_can_have_its_own_error():
    errors = fewest_bits([0.4, 0.75], error=[1e-12, 1e-3]).analysis.errors
    assert errors[0] <= 1e-12 < 1e-6 < errors[1] <= 1e-3


def test_a_deadline_and_false_alarms_in_units_of_time():
    times = {"within": "1.5ms", "false_alarm_every": "10 years", "rate": "100kHz"}
    analysis = analyze(fewest_bits([0.1, 0.5], confidence=0.999, **times), steps=200)
    assert analysis.within(0.999) <= 150
    assert analysis.false_alarm_every[0] >= 10 * 365.25 * 86400 * 1e5


def test_a_bit_budget_gives_far_less_error_than_the_papers_counter():
    found = design_core([0.75, 0.4], bits=4, reaction=31)
    assert (found.core.state_bits, found.analysis.reaction <= 31) == (4, True)
    assert found.analysis.error < analyze("counter:states=16", [0.75, 0.4]).error / 10


def test_hysteresis_stops_the_chatter_and_shows_its_cost():
    found = design_core([0.6, 0.4], error=1e-6, hysteresis=True)
    free = next(each for each in found.candidates if each.role == "no hysteresis")
    assert found.analysis.toggles <= 1.05 < 3 < 10 ** max(free.figures.log_toggles.values())
    assert found.analysis.error <= 1e-6


def test_luts_can_be_minimized_instead():
    by_bits, by_luts = (design_core([0.3, 0.05], error=1e-6, minimize=m) for m in ("bits", "luts"))
    assert by_luts.sizes[0].luts < by_bits.sizes[0].luts
    assert by_luts.core.state_bits > by_bits.core.state_bits


@pytest.mark.parametrize("p", [[0.75, 0.25], [0.25, 0.75]])
def test_the_fewest_cells_also_start_deep_in_h0(p):
    assert design_core(p, error=1e-6).analysis.false_start < 1e-6


def test_an_alarm_stays_on_within_a_bit_budget_too():
    with pytest.raises(ImpossibleError, match="--bits"):
        design_core([0.3, 0.5], bits=4, false_alarm_every=1e6, reaction=1e5)


def test_a_deadline_that_is_only_just_met():
    assert analyze(fewest_bits([0.999, 0.001], error=1e-6, within=3), steps=3).within(0.99) == 3


def test_a_larger_alphabet_is_quantized_to_three_levels():
    p = [(0.3, 0.4, 0.1, 0.2), (0.1, 0.4, 0.3, 0.2)]
    found = fewest_bits(p, error=1e-4)
    assert found.core.votes == (1, 0, -1, 0)
    assert found.analysis.error <= 1e-4
    assert run(found, np.random.default_rng(0).choice(4, 2000, p=p[1])).decision == 1


def test_hypotheses_that_differ_by_a_thousandth():
    assert fewest_bits([0.5, 0.501], error=0.01).analysis.error <= 0.01


def test_a_bank_takes_a_randomized_machine_for_rare_events():
    request = {"p": [1e-4, 1e-2], "error": 1e-6, "reaction": 2500}
    bank, single = design_core(**request, channels=256), fewest_bits(**request)
    assert (bank.core.decider.kind, single.core.lfsr) == ("randomized", None)
    assert bank.core.decider.register_bits <= single.core.state_bits - 5
    assert bank.analysis.error <= 1e-6
    assert bank.analysis.reaction <= 2500


def test_the_command_is_repeatable_and_its_file_serves_other_verbs(cli, tmp_path):
    request = "design", "--p", "75%,0.4", "--error", "1e-9", "--reaction", "269"
    designed = cli(*request, "-o", "a.json", "--json").json
    shown = cli(*request, "-o", "b.json", "--details").out
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    assert all(word in shown for word in ("Smallest found", "paper", "window", "limit", "LUTs"))
    assert cli("analyze", "a.json", "--json").json["error"] == designed["error"]
    assert cli("report", "a.json", "--json").json["flip_flops"] == designed["state_bits"]
    assert load(designed["core"]) == load("a.json")


@pytest.mark.parametrize(
    ("p", "bounds", "key"),
    [
        ([0.9, 0.1], {"error": 1e-9, "reaction": 8}, "reaction"),
        ([0.9, 0.1], {"error": 1e-9, "bits": 3}, "bits"),
        ([0.9, 0.1], {"error": 1e-9, "within": 12}, "within"),
        ([0.9, 0.1], {"bits": 4, "error": 1e-5, "reaction": 2}, "reaction"),
        ([1e-12, 1e-9], {"false_alarm_every": "1y", "within": "1s", "rate": "10Gb/s"}, "within"),
    ],
)
def test_a_refusal_names_the_bound_and_a_value_that_works_and_is_near(p, bounds, key):
    with pytest.raises(ImpossibleError, match=f"meets --{key} .*; loosen it to") as refusal:
        design_core(p, **bounds, minimize="bits")
    offers = re.findall(rf"{key} = ([\d.]+)( m?s)?", str(refusal.value))
    value, unit = max(offers, key=lambda offer: float(offer[0]))
    assert design_core(p, **bounds | {key: value + unit}, minimize="bits").check.passed
    with pytest.raises(ImpossibleError):
        design_core(p, **bounds | {key: f"{0.8 * float(value):.2g}{unit}"}, minimize="bits")


@pytest.mark.parametrize(
    ("arguments", "cause", "status"),
    [
        ("--p 0.5,0.5000001 --error 1e-9", "too large to analyze", 1),
        ("--p 0.5,0.5 --error 1e-9", "the same", 2),
        ("--p 0.5,0.6", "--error", 2),
        ("--p 0.5,0.6 --error 0", "between 0 and 1", 2),
        ("--p 0.5,0.6 --error 1e-3,1e-3,1e-3", "one for each", 2),
        ("--p 0.5,0.6 --error 1e-3 --reaction 25us", "--rate", 2),
        ("--p 0.5,0.6 --bits 99", "bits", 2),
        ("--p 0.5,0.6 --error 1e-3 --channels 1e6", "channels", 2),
        ("--p 0.5,0.6 --error 1e-3 --predictor counter", "predictor", 2),
        ("--p 0.6,0.5 --error 1e-3 --predictor predictor", "good source", 2),
        ("--p 0.3,0.6 --error 1e-3 --predictor predictor", "hits 0.5", 2),
        ("--p 0.5,0.6 --error 1e-3 --confidence 0.9", "--within", 2),
        ("--p 0.5,0.6 --bits 4 --minimize luts", "least error", 2),
        ("--p .1,.2,.3,.4,.5,.6,.7,.8,.9 --error 1e-3", "to 8, not 9", 2),
    ],
)
def test_refusals_are_one_line_and_leave_no_file(cli, tmp_path, arguments, cause, status):
    assert cli("design", *arguments.split(), "-o", "core.json").refused(cause, status=status)
    assert not list(tmp_path.iterdir())


def usual(role, p, **bounds):
    family = {"window": Windows, "paper": Papers}[role]
    goal = Goal(from_flags(p, **bounds))
    (trial,) = family(goal, 1).search(goal, [])
    return trial


@pytest.mark.parametrize("p", [(0.3, 0.05), (0.7, 0.95), (0.2, 0.8, 0.5), (0.5, 0.7)])
@pytest.mark.parametrize("role", ["paper", "window"])
def test_the_usual_machines_have_the_figures_of_their_whole_chains(role, p):
    trial = usual(role, p, error=1e-3)
    whole = Figures.of(machine(trial.core).whole().reachable(), trial.figures.cases)
    assert whole.log_error <= -3
    for figure in ("log_errors", "log_wrong_every_by_case", "log_reactions"):
        assert getattr(trial.figures, figure) == pytest.approx(getattr(whole, figure))
    for ours, exact in zip(trial.figures.chains, whole.chains, strict=True):
        if exact.log_reaction < 4:
            assert exact.log_deadline(0.9, 1e9) <= ours.log_deadline(0.9, 1e9)


def test_a_window_too_high_to_raise_early_has_closed_forms():
    trial = usual("window", (0.5, 0.6), error=1e-3)
    assert trial.core.kind == "window"
    assert analyze(trial.core, (0.5, 0.6)).reaction == pytest.approx(10**trial.figures.log_reaction)


@pytest.mark.parametrize(("p", "length", "bits"), [((0.9, 0.1), 35, 12), ((0.99, 0.9), 707, 16)])
def test_known_windows(p, length, bits):
    window = usual("window", p, error=1e-9).core
    assert length <= window.period <= 1.06 * length
    assert window.state_bits == bits


def test_the_papers_block_obeys_equation_21():
    block = usual("paper", (0.9, 0.7), error=1e-12).core
    assert 0.9**block.up / 0.1**block.down > 1 > 0.7**block.up / 0.3**block.down
