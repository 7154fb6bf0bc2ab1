"""Streaks and synchronizers: hardware, model, figures and proofs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.pace import random_pace
from driving import decisions, driven
from fewbits import Bank, InputError, Streak, TimedWindow, analyze, load, prove, report
from fewbits.exact.minimal import minimized
from fewbits.exact.tables import machine
from fewbits.golden.model import model
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.rtl.decider import streamed
from fewbits.sim.interpreted import InterpretedSimulator
from fewbits.sim.vectors import vectors_for
from fewbits.verify.proofs.claim import proof_of
from strategies import streaks, synchronized
from support import drifting, first_mismatch

LONG = Streak(rise=(1 << 24) + 1, fall=3_000_000, synchronize=True)
TICKED = Streak(rise=6, fall=3, period=1000, timer="port")


def test_only_samples_in_a_row_change_the_decision():
    samples = [1, 1, 0, 1, 1, 1, 0, 1, 0, 0]
    assert decisions(Streak(rise=3, fall=2), samples) == [0, 0, 0, 0, 0, 1, 1, 1, 1, 0]


def test_with_a_period_any_sample_that_agrees_restarts_the_count():
    core = Streak(rise=2, period=3)
    assert decisions(core, [0, 0, 1, 1, 1, 1]) == [0, 0, 0, 0, 0, 1]
    assert decisions(core, [1, 1, 1, 0, 1, 1, 1, 1, 1]) == [0] * 8 + [1]


def test_a_word_that_is_neither_empty_nor_full_restarts_the_count():
    core = Streak(rise=2, fall=2, word=2, cap=None)
    assert decisions(core, [3, 1, 3, 3, 0, 2, 0, 0]) == [0, 0, 0, 1, 1, 1, 1, 0]


def test_a_tick_between_samples_takes_the_latest_one():
    one, tick = {"valid": 1, "sample": 1}, {"tick": 1}
    core = Streak(rise=2, fall=1, period=9, timer="port")
    assert driven(core, [tick | {"sample": 1}] * 3) == [0, 0, 0]
    assert driven(core, [one, tick, {}, tick, tick, tick]) == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("rise", "fall", "p"), [(5, 3, 0.3), (2, 9, 0.6), (5000, 7, 0.999)])
def test_the_error_is_that_of_the_waiting_times_for_runs(rise, fall, p):
    up, down = (p**-rise - 1) / (1 - p), ((1 - p) ** -fall - 1) / p
    found = analyze(Streak(rise=rise, fall=fall), p=[p, 1]).log
    assert 10 ** found.log_errors[0] == pytest.approx(down / (up + down))
    assert 10 ** found.log_reactions[1] == pytest.approx(rise)


@settings(max_examples=20)
@given(streaks())
def test_a_count_taken_as_a_timer_is_the_same_machine(core):
    core = core.changed(period=None, timer="own", divider=1)
    table = minimized(machine(core).reachable())[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fewbits.exact.tables._LONGEST_TABULATED", 0)
        timed = machine(core)
    assert core.longest == 1 or not timed.is_free  # A streak of one has no count.
    generator, whole = np.random.default_rng(0), timed.whole()
    states = table.start, whole.start
    letters = generator.choice([0, 0, 1, table.alphabet - 1], 60).repeat(
        generator.integers(1, 45, 60)
    )
    for letter in letters:
        states = table.moves[states[0], letter, 0], whole.moves[states[1], letter, 0]
        assert table.decisions[states[0]] == whole.decisions[states[1]]


def test_a_bank_of_streaks_matches_its_model():
    core = Bank(channels=3, decider=Streak(rise=3, fall=2, period=2))
    channels = np.random.default_rng(0).integers(3, size=600).astype(np.uint32)
    inputs = {"sample": drifting(600, stretch=60), "channel": channels}
    assert first_mismatch(core, InterpretedSimulator(streamed(core)), inputs) is None


@settings(max_examples=30)
@given(synchronized(), st.integers(0, 99))
def test_a_synchronized_core_matches_its_model_under_stalls(core, seed):
    inputs = {"sample": drifting(160, seed=seed, stretch=20)}
    if "tick" in core.inputs:
        inputs["tick"] = np.uint8(np.arange(160) % 3 == 0)
    device = InterpretedSimulator(streamed(core), random_pace(seed))
    assert first_mismatch(core, device, inputs, inputs) is None


@pytest.mark.parametrize(
    "text", ["streak:rise=1", "steps:states=4,up=3,down=3", "counter:states=2"]
)
@pytest.mark.parametrize("flipped", [False, True])
def test_a_synchronizer_adds_two_samples_and_raises_no_alarm_at_reset(text, flipped):
    turn = {"votes": (1, -1)} if "steps" in text else {"mirrored": True}
    plain = load(text).changed(**(turn if flipped else {}))
    core, quiet = plain.changed(synchronize=True), int(("streak" in text) == flipped)
    samples = np.uint8([quiet] * 4 + [1 - quiet] * 9)
    before, after = (model(each).feed({"sample": samples})["decision"] for each in (plain, core))
    assert after.tolist() == [0, 0, *before[:-2]]
    sooner, later = (analyze(each, p=[quiet, 1 - quiet]).log.log_reaction for each in (plain, core))
    assert 10**later == pytest.approx(10**sooner + 2)


@pytest.mark.parametrize(
    "text",
    [
        "streak:word=2,synchronize=true",
        "star:alphabet=3,synchronize=true",
        "bank:decider.synchronize=true",
        "monitor:decider.synchronize=true",
        "health:synchronize=true",
    ],
)
def test_what_cannot_be_synchronized_is_refused(text):
    with pytest.raises(InputError, match="synchronize"):
        load(text)


@pytest.mark.parametrize(
    "core", [LONG, TICKED, TimedWindow(word=9, cap=None, period=None)], ids=str
)
def test_the_state_bits_are_the_flip_flops(core):
    assert report(core).flip_flops == core.state_bits


def test_a_long_streak_has_a_quick_bench():
    vectors = vectors_for(LONG)
    assert vectors.changes >= 2
    assert vectors.core.longest < 10


@pytest.mark.parametrize(
    "core",
    [
        LONG,
        TICKED,
        Streak(rise=5000, fall=1, word=3, cap=2, stages=1, latch=True),
        TICKED.changed(word=3, cap=None, mirrored=True, divider=3, latch=True),
        Streak(period=1 << 30, mirrored=True, synchronize=True, latch=True),
        load("randomized:states=4,random_bits=4,synchronize=true"),
        load("programmable:synchronize=true"),
    ],
    ids=str,
)
def test_the_gates_are_proved(core):
    proof = prove(core)
    assert [claim.failure for claim in proof.claims if not claim.proved] == []
    assert ("synchronizer" in [claim.name for claim in proof.claims]) == core.synchronize


@pytest.mark.parametrize(
    ("core", "right", "wrong", "claim"),
    [
        (LONG, "'d2999999", "'d2999998", "machine"),
        (LONG, "ends || agrees", "ends", "machine"),
        (LONG, "ends || agrees", "ends", "recovery"),
        (LONG, "assign decision = verdict", "assign decision = !verdict", "machine"),
        (LONG, "sample_sync <= sample_meta", "sample_sync <= sample", "synchronizer"),
        (TICKED, "latest <= held", "latest <= !held", "tick"),
        (TICKED, "(valid || tick) &&", "valid &&", "tick"),
    ],
)
def test_a_planted_fault_fails_its_claim(core, right, wrong, claim):
    verilog = export(core)
    assert right in verilog
    claims = proof_of(core, verilog.replace(right, wrong), Style()).claims()
    failed = {each.name for each in claims if not each.proved}
    assert claim in failed
