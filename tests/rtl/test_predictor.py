"""The predictor's hardware against its model."""

import numpy as np
import pytest
from amaranth import Const, Mux
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.pace import random_pace
from benchmarks.plain_predictor import PlainPredictor
from fewbits import Predictor, component, load
from fewbits.golden.model import model
from fewbits.rtl import guessing, lookahead, many_symbols, regrets
from fewbits.rtl.predictor import predictor_latency
from fewbits.sim.compiled import CompiledSimulator
from fewbits.sim.device import FULL_PACE, pack
from fewbits.sim.interpreted import InterpretedSimulator
from support import coin, drifting, first_mismatch


def inputs_for(core, count, seed=0, stretch=300):
    draws = np.random.default_rng(seed).integers(1 << core.draw_bits, size=count)
    samples = drifting(count, core.alphabet, seed, stretch)
    return {"sample": samples, "random": draws.astype(np.uint32)}


@pytest.mark.parametrize(
    "keys",
    [
        "order=8",
        "order=0,width=6,seed=77",
        "order=1,width=3,random_bits=1",
        "order=3,width=24,random_bits=32",
        "order=16,width=2",
        "order=2,width=5,alphabet=3",
        "order=1,width=4,alphabet=8,random=port",
        "order=0,width=12,alphabet=4",
        "order=0,width=3,alphabet=7,random_bits=1",
        "order=2,rule=hannan,width=7",
        "order=3,rule=counter,horizon=1000",
        "order=2,rule=majority,width=2",
        "order=3,rule=majority,width=5,random_bits=3,lfsr_bits=17,flip_flops=true",
    ],
)
def test_it_matches_at_full_rate_under_stalls_and_after_a_reset_in_mid_stream(keys):
    core, count = load(f"predictor:{keys}"), 200_000
    hardware = component(core)
    steady = CompiledSimulator(hardware)
    assert first_mismatch(core, steady, inputs_for(core, count)) is None
    assert steady.clocks == (0 if core.flip_flops else core.contexts) + count + predictor_latency(
        core
    )
    for seed, (offer, accept) in enumerate([(0.7, 0.7), (1, 0.4), (0.2, 1)]):
        stalled = CompiledSimulator(component(core), random_pace(seed, offer, accept))
        stalled.exchange(pack(inputs_for(core, 500), core.inputs), wanted=499)
        stalled.reset()
        chunks = [inputs_for(core, size, seed) for size in (1, 2, count // 4)]
        assert first_mismatch(core, stalled, *chunks) is None


@st.composite
def small_predictors(draw):
    rule = draw(st.sampled_from(["blackwell", "blackwell", "hannan", "counter", "majority"]))
    keys = {"order": draw(st.integers(0, 3)), "width": draw(st.integers(2, 5)), "rule": rule}
    if rule == "hannan":
        keys["width"] += 2
    if rule == "blackwell":
        keys["random_bits"] = draw(st.integers(1, 9))
        keys["alphabet"] = draw(st.sampled_from([2, 2, 2, 3, 4]))
    if rule == "majority":
        keys["random_bits"] = draw(st.none() | st.integers(1, keys["width"] - 1))
    if rule != "majority" or keys["random_bits"]:
        keys |= draw(st.sampled_from([{}, {"random": "port"}, {"lfsr_bits": 13}]))
    return Predictor(**keys, flip_flops=keys["order"] < 3 and draw(st.booleans()))


@settings(max_examples=30)
@given(small_predictors(), st.sampled_from([component, PlainPredictor]), st.integers(0, 99))
def test_random_small_cores_match(core, build, seed):
    device = InterpretedSimulator(build(core), random_pace(seed, 0.9, 0.9))
    device.exchange(pack(inputs_for(core, 20, seed), core.inputs), wanted=19)
    device.reset()
    assert first_mismatch(core, device, inputs_for(core, 200, seed, stretch=25)) is None


@pytest.mark.parametrize("build", [component, PlainPredictor])
def test_full_width_regrets_saturate_at_both_ends(build):
    """A source that chooses the draws as well can force misses, and so reach the top."""
    core = Predictor(order=0, random="port")
    device, witness = CompiledSimulator(build(core)), model(core)
    draws = np.random.default_rng(0).integers(4096, size=20_000, dtype=np.uint32)

    def regrets_after(samples, draws):
        inputs = {"sample": samples, "random": draws}
        guesses = device.exchange(pack(inputs, core.inputs))
        assert (guesses == witness.feed(inputs)["guess"]).all()
        return witness.table[0].tolist()

    alternating = np.resize(np.uint8([1, 0]), 6000)
    assert regrets_after(alternating, np.uint32(4095) * (1 - alternating)) == [2047, 2047]
    assert min(regrets_after(coin(0.5, 20_000), draws)) > 1500
    assert regrets_after(np.ones(20_000, np.uint8), draws) == [-2048, 2047]
    assert regrets_after(np.zeros(20_000, np.uint8), draws)[1] == -2048


@pytest.mark.parametrize("width", [2, 3, 4])
def test_narrow_regrets_turn_round_at_every_end(width):
    """Extreme draws choose the guess, so a regret comes and goes at the top, zero and bottom."""
    core, count = Predictor(order=0, width=width, random="port"), 100_000
    draws = (coin(0.5, count) * ((1 << width) - 1)).astype(np.uint32)
    inputs = {"sample": drifting(count, stretch=20, seed=width), "random": draws}
    assert first_mismatch(core, CompiledSimulator(component(core)), inputs) is None


def test_a_reset_empties_a_pipeline_that_is_full_and_stalled():
    core = Predictor(order=0, width=4)
    hardware = component(core)
    device = InterpretedSimulator(hardware)
    device.exchange(np.ones(predictor_latency(core) + 1, np.uint8), wanted=0)
    device.reset()
    assert first_mismatch(core, device, coin(0.3, 100)) is None


def test_a_code_past_the_alphabet_counts_as_its_last_symbol():
    core, codes = Predictor(order=2, width=5, alphabet=3), drifting(5000, alphabet=4)
    expected = model(core).feed({"sample": np.minimum(codes, 2)})["guess"]
    assert (CompiledSimulator(component(core)).exchange(codes) == expected).all()


def wrapping(name, counter, rising):
    return (counter + Mux(rising, 1, -1))[: len(counter)]


@pytest.mark.parametrize(
    ("alphabet", "module", "name", "bug"),
    [
        (2, regrets, "_foresee", lambda *_: (Const(0), Const(0))),
        (2, lookahead, "_correction", lambda *_: Const(0)),
        (3, guessing, "step", wrapping),
        (3, many_symbols, "masked", lambda value, keep: value & 0),
    ],
)
def test_a_planted_bug_is_found(monkeypatch, alphabet, module, name, bug):
    core = Predictor(order=0, width=4, alphabet=alphabet)
    samples = drifting(300, alphabet, stretch=40, seed=1)
    assert first_mismatch(core, InterpretedSimulator(component(core), FULL_PACE), samples) is None
    monkeypatch.setattr(module, name, bug)
    mismatch = first_mismatch(core, InterpretedSimulator(component(core), FULL_PACE), samples)
    assert mismatch.field == "guess"
    assert mismatch.hardware != mismatch.model
