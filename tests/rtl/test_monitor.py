"""The monitor: its hardware against its model, and its promises on good and bad sources."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from benchmarks.pace import random_pace
from fewbits import Counter, Monitor, Predictor, analyze, component, design_core, load, run
from fewbits.golden.model import model
from fewbits.samples import Samples
from fewbits.sim.compiled import CompiledSimulator
from support import coin, drifting, first_mismatch, real_data


@pytest.fixture(scope="module")
def monitor():
    return design_core([0.5, 0.6], error=1e-15, predictor="predictor:order=3").core


@pytest.mark.parametrize(
    "text",
    [
        "monitor",
        "monitor:predictor.rule=majority,predictor.random_bits=4,predictor.flip_flops=true",
        "monitor:predictor.rule=counter,predictor.order=0,decider=randomized,decider.votes=1/-1",
        "monitor:predictor.alphabet=3,predictor.order=1,decider=counter,decider.mirrored=true",
    ],
)
def test_hardware_matches_under_stalls_and_a_reset(text):
    core = load(text)
    device = CompiledSimulator(component(core), random_pace(2))
    samples = drifting(100_000, core.alphabet, stretch=3000)
    assert first_mismatch(core, device, samples[:1], samples[1:]) is None
    device.exchange(samples[:50], wanted=49)
    device.reset()
    assert first_mismatch(core, device, samples[::-1]) is None


def test_the_alarm_sticks_until_it_is_cleared_on_a_good_source():
    predictor = Predictor(order=0, rule="majority", width=1)  # guesses the last sample
    hardware = component(Monitor(predictor=predictor, decider=Counter(states=8, mirrored=True)))

    async def feed(context, samples, clear=0):
        context.set(hardware.clear, clear)
        for sample in samples:
            context.set(hardware.i.payload.sample, sample)
            await context.tick()
        return context.get(hardware.decision), context.get(hardware.alarm)

    async def bench(context):
        context.set(hardware.i.valid, 1)
        context.set(hardware.o.ready, 1)
        assert await feed(context, [1, 0] * 15, clear=1) == (0, 0)
        assert await feed(context, [1] * 30) == (1, 1)
        assert await feed(context, [1] * 5, clear=1) == (1, 1)
        assert await feed(context, [0, 1] * 15) == (0, 1)
        assert await feed(context, [0], clear=1) == (0, 0)
        assert await feed(context, [1, 0] * 5) == (0, 0)

    simulator = Simulator(hardware)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_counters_are_narrow_unless_a_width_is_given():
    assert Monitor(predictor=Predictor(order=2)).predictor.width == 5
    assert load("monitor:predictor.order=2").predictor.width == 5
    assert load("monitor:predictor.rule=counter,predictor.horizon=1e5").predictor.width == 8
    assert Monitor(predictor=Predictor(width=12)).predictor.width == 12


def test_false_alarms_come_at_the_exact_rate():
    core = load("monitor:decider.states=64,decider.hysteresis=32")
    count = 40_000_000
    expected = count / analyze(core, [0.5, 0.6]).false_alarm_every[0]
    alarms = run(core, coin(0.5, count), keep=False).changes / 2
    assert expected > 2000
    assert alarms == pytest.approx(expected, abs=4 * expected**0.5)


@pytest.mark.parametrize(
    ("name", "format"), [("infnoise_raw.bin", "packed"), ("ringOsc-nist.bin", None)]
)
@pytest.mark.parametrize("good_bits", [0, 1_000_000])
def test_it_flags_predictable_noise_sources(monitor, name, format, good_bits):
    bad = next(iter(Samples(real_data(name), format=format)))["sample"][:3000]
    decisions = model(monitor).feed({"sample": np.append(coin(0.5, good_bits), bad)})["decision"]
    assert not decisions[:good_bits].any()
    assert decisions[good_bits:].any()


@pytest.mark.parametrize("name", ["truerand_1bit.bin", "data.e"])
def test_it_stays_silent_on_good_sources(monitor, name):
    assert run(monitor, real_data(name)).occupancy == [1, 0]
