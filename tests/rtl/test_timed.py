"""Words, timers and latches: the hardware against the model, and both against worked examples."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.pace import random_pace
from driving import decisions, driven
from fewbits import Bank, Bucket, Counter, TimedWindow
from fewbits.rtl.decider import streamed
from fewbits.rtl.rule import rule
from fewbits.sim.interpreted import InterpretedSimulator
from strategies import timed_deciders
from support import first_mismatch


def inputs_for(core, count, seed):
    """Stretches of words that are empty, sparse or full, with ticks at random."""
    generator = np.random.default_rng(seed)
    density = np.repeat(generator.choice([0, 0, 0.03, 0.3, 1], count // 20), 20)
    flags = generator.random((count, core.word)) < density[:, np.newaxis]
    weights = 1 << np.arange(core.word) if core.input == "flags" else np.ones(core.word, int)
    words = np.minimum(flags @ weights, (1 << core.inputs["sample"]) - 1)  # a count saturates
    inputs = {"sample": words.astype(np.uint16)}
    if core.timer == "port":
        inputs["tick"] = (generator.random(count) < 0.4).astype(np.uint8)
    return inputs


@settings(max_examples=80)
@given(timed_deciders, st.integers(0, 99))
def test_any_parameters_match_the_model_under_stalls(core, seed):
    device = InterpretedSimulator(streamed(core), random_pace(seed))
    assert (
        first_mismatch(core, device, inputs_for(core, 200, seed), inputs_for(core, 40, 0)) is None
    )
    assert rule(core).layout.size == core.state_bits


def test_a_bank_keeps_a_timer_and_stages_for_each_channel():
    core = Bank(channels=3, decider=Bucket(word=4, cap=3, stages=2, period=5, sizes=(3, 3)))
    channels = np.random.default_rng(0).integers(3, size=600).astype(np.uint32)
    inputs = inputs_for(core.decider, 600, 1) | {"channel": channels}
    assert first_mismatch(core, InterpretedSimulator(streamed(core)), inputs) is None


def test_a_bucket_jumps_to_the_far_end_and_leaks_on_the_tick():
    core = Bucket(sizes=(3, 2), up=2, period=3)
    # The levels are 2, 4, 3, 3, 3, 0.
    assert decisions(core, [1, 1, 0, 0, 0, 0]) == [0, 1, 1, 1, 1, 0]


def test_once_counts_a_burst_as_one():
    core = Bucket(sizes=(2, 2), up=1, period=3, once=True)
    assert decisions(core, [1, 1, 1, 0, 1, 0]) == [0, 0, 0, 0, 0, 1]


def test_a_timed_window_rises_at_once_and_falls_on_a_tick():
    core = TimedWindow(word=2, cap=None, thresholds=(3,), period=3)
    assert decisions(core, [3, 1, 0, 1, 2, 0, 0]) == [0, 1, 1, 1, 1, 0, 0]


def test_a_tick_acts_while_valid_is_low_and_the_sample_does_not():
    core = Bucket(sizes=(1, 2), up=1, timer="port")
    idle_tick = {"tick": 1, "sample": 1}
    assert driven(core, [{"valid": 1, "sample": 1}, {}, idle_tick, idle_tick]) == [1, 1, 1, 0]


def test_a_latch_holds_its_alarm_until_it_is_cleared():
    zero, one = {"valid": 1}, {"valid": 1, "sample": 1}
    clocks = [zero, one, one, {"clear": 1, **zero}, one, zero, zero]
    assert driven(Counter(states=4, latch=True), clocks) == [1, 1, 1, 0, 0, 0, 1]
