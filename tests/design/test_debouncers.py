"""Designed debouncers, refusals, and what `design` says of its choice."""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits import ImpossibleError, InputError, check, design_core
from fewbits.cli.design import design
from fewbits.design.cells import rough_cells
from fewbits.design.choose import Chooser
from fewbits.golden.model import model
from fewbits.requirements.flags import from_flags

BUTTON = Path(__file__).parents[2] / "examples" / "button.toml"
ticks = st.sampled_from([None, None, 2, 5])


def levels(low, high, **keys):
    cases = [{"decision": "low", "p": 0} | low, {"decision": "high", "p": 1} | high]
    return {"case": cases} | {key: each for key, each in keys.items() if each}


def designed(asked):
    return design_core(asked, minimize="bits").core


def outputs(core, samples):
    inputs = {"sample": np.uint8(samples)}
    if "tick" in core.inputs:
        inputs["tick"] = np.uint8(np.arange(len(samples)) % core.period == 0)
    return model(core).feed(inputs)["decision"]


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40), ticks, st.booleans(), st.integers(0, 99))
def test_no_train_of_short_pulses_moves_a_designed_debouncer(ones, zeros, tick, synchronize, seed):
    low, high = {"glitch": ones, "within": zeros + 12}, {"glitch": zeros, "within": ones + 12}
    core = designed(levels(low, high, tick=tick, synchronize=synchronize))
    generator = np.random.default_rng(seed)
    for level, glitch, settling in ((0, ones, 0), (1, zeros, ones + 12)):
        pulses = np.minimum(generator.integers(1, 2 * glitch + 1, 300), glitch)
        runs = np.column_stack([pulses, generator.geometric(0.7, 300)]).ravel()
        train = np.tile([1 - level, level], 300).repeat(runs)
        assert (
            outputs(core, np.r_[[level] * settling, train])[max(settling - 1, 0) :] == level
        ).all()


@settings(max_examples=25)
@given(st.integers(2, 60), st.integers(1, 60), ticks, st.integers(0, 99))
def test_a_designed_debouncer_changes_once_through_any_bounce(bounce, quick, tick, seed):
    slow = max(bounce + 1 - quick, 1)  # No module can be quicker both ways.
    low, high = {"bounce": bounce, "within": quick}, {"bounce": bounce, "within": slow}
    core, generator = designed(levels(low, high, tick=tick)), np.random.default_rng(seed)
    edges = []
    for level in [1, 0] * 20:
        bouncing = np.tile([level, 1 - level], bounce).repeat(
            generator.integers(1, bounce, 2 * bounce)
        )
        edges += [*bouncing[:bounce], *[level] * max(quick, slow)]
    assert np.count_nonzero(np.diff(outputs(core, edges), prepend=0)) == 40


def test_the_button_is_as_small_as_one_written_by_hand(tmp_path):
    ticked = tmp_path / "ticked.toml"
    ticked.write_text('tick = "1ms"\n' + BUTTON.read_text())
    for path, cells in ((BUTTON, 27), (ticked, 12)):
        found = design_core(path)
        assert found.cells <= cells
        assert check(found).passed


def test_a_tick_that_is_too_coarse_is_left_unused():
    bounds = {"glitch": 500, "within": 520}
    assert designed(levels(bounds, bounds, tick=300)).inputs == {"sample": 1}


@pytest.mark.parametrize(
    ("rate", "within", "keys", "has_port"),
    [
        ("2.6kHz", "10ms", {}, True),
        ("2.4kHz", "8ms", {}, False),
        ("320Hz", "20ms", {"clock_rate": "1MHz"}, False),
    ],
)
def test_a_tick_that_is_not_whole_gives_a_design_that_passes(rate, within, keys, has_port):
    bounds = {"glitch": "5ms", "within": within}
    found = design_core(levels(bounds, bounds, rate=rate, tick="1ms", **keys), minimize="bits")
    assert (check(found).passed, "tick" in found.core.inputs) == (True, has_port)


def test_a_wait_too_long_for_one_count_gets_a_prescaler():
    found = design_core([1, 0], glitch=2e10, within=3e10, minimize="bits")
    assert found.core.period > 1
    assert check(found).passed


def test_n_in_a_row_is_found_against_noise():
    core = design_core([1e-4, 0.9999], within=7, false_alarm_every=1e25).core
    assert str(core) == "streak:rise=7,fall=7"


@pytest.mark.parametrize("bounds", [{"glitch": 9, "within": 12}, {"error": 1e-4, "reaction": 20}])
def test_the_times_include_the_synchronizer(bounds):
    p = [0, 1] if "glitch" in bounds else [0.85, 0.2]
    found = design_core(p, synchronize=True, minimize="bits", **bounds)
    assert all(each.core.synchronize for each in found.candidates)
    assert check(found).bounds == found.check.bounds


@pytest.mark.parametrize("more", [{"word": 4}, {"channels": 8}, {"predictor": "predictor"}])
def test_only_a_single_decider_of_bits_is_synchronized(more):
    with pytest.raises(InputError, match="synchronize"):
        design_core([0.5, 0.9], error=1e-3, synchronize=True, **more)


@pytest.mark.parametrize(
    ("p", "bounds", "cause"),
    [
        (
            [0, 1],
            {"glitch": "45ms", "within": "4ms", "rate": "320Hz"},
            "--glitch asks to ignore 45 ms, and --within to react in 4 ms. No module can do both",
        ),
        (["0..0.1", "0.9..1"], {"glitch": 9, "reaction": 9}, "--reaction to react in 9 samples"),
        ([0, 1], {"bounce": 50, "within": [20, 30]}, "in 20 samples and back in 30 samples"),
        (
            [0, 1],
            {"glitch": 9, "within": 11, "synchronize": True},
            "meets --within .*; loosen it to",
        ),
        ([0, 1], {"glitch": 500, "bits": 5}, "bits = 10"),
        ([0, 1], {"glitch": 1e8, "bits": 5}, "--bits"),
    ],
)
def test_a_refusal_names_its_cause(p, bounds, cause):
    with pytest.raises(ImpossibleError, match=cause) as refusal:
        design_core(p, **bounds)
    assert "apart" not in str(refusal.value)


@settings(max_examples=6)
@given(st.sampled_from([(0.9, 0.1), (0.02, 0.9)]), st.integers(0, 99))
def test_no_row_is_cheaper_than_the_choice_though_the_estimates_are_off(p, seed):
    def least(core):
        is_close = core.kind in ("steps", "ladder", "table")
        return max(core.state_bits + 1, is_close * rough_cells(core) / 1.5)

    def prices(cores):
        lots = (np.random.default_rng([seed, *str(core).encode()]) for core in cores)
        return [least(core) + lot.integers(12) for core, lot in zip(cores, lots, strict=True)]

    choice = next(Chooser(prices=prices).choices(from_flags(p, error=1e-3, reaction=30)))
    rows = [choice.chosen, *choice.comparisons()]
    costs = prices([row.core for row in rows if row.meets])
    assert len(costs) > 1
    assert costs[0] == min(costs)


def test_a_window_of_one_word_is_chosen_for_its_one_flip_flop():
    cases = [
        {"decision": "ok", "p": "0..0.02", "within": 640, "wrong_every": 1e9},
        {"decision": "degraded", "p": "0.6..0.7", "within": 640, "wrong_every": 1e9},
    ]
    found = design_core({"word": 64, "input": "count", "case": cases})
    assert (found.core.kind, found.core.state_bits) == ("timed_window", 1)
    assert found.cells == min(size.cells for size in found.sizes)


@pytest.mark.parametrize(
    ("options", "clock"),
    [
        (
            "--rate 10GHz",
            "10 GHz, which no FPGA reaches. Take more samples on each clock with word",
        ),
        ("--rate 1GHz", "1 GHz.\n"),
        ("--rate 1GHz --word 4", "250 MHz.\n"),
        ("--rate 10kHz --clock-rate 50MHz", "50 MHz.\n"),
    ],
)
def test_the_clock_is_stated(options, clock):
    shown = CliRunner().invoke(design, f"--p 0,1 --glitch 9 --within 30 {options}".split()).output
    assert f"It needs a clock of {clock}" in shown
