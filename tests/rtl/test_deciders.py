"""Deciders' hardware against their models."""

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.pace import random_pace
from fewbits import Block, Counter, load
from fewbits.exact.tables import machine
from fewbits.rtl import counter
from fewbits.rtl.decider import streamed
from fewbits.rtl.logic import at_least, nudge
from fewbits.rtl.rule import Inputs, rule
from fewbits.sim.compiled import CompiledSimulator
from fewbits.sim.interpreted import InterpretedSimulator
from strategies import DECIDERS, deciders
from support import drifting, first_mismatch


def evaluate(m, bench):
    simulator = Simulator(m)
    simulator.add_testbench(bench)
    simulator.run()


def follow_every_transition(core):
    """Pairs each reachable register value with its model state, and returns the pairs."""
    moore, logic, m = machine(core).whole(), rule(core), Module()
    width = core.lfsr.width if core.lfsr else 0
    state, sample = Signal(logic.layout, init=logic.start), Signal(core.inputs["sample"])
    draw, decision = Signal(width), Signal(core.outputs["decision"])
    successor = logic.successor(m, state, Inputs(sample, draw))
    m.d.comb += decision.eq(logic.decide(state))
    events = moore.events(np.arange(1 << width, dtype=np.uint32), width)
    pairs = [(state.as_value().init, moore.start)]

    async def bench(context):
        seen = set(pairs)
        for code, twin in pairs:
            context.set(state.as_value(), code)
            assert context.get(decision) == moore.decisions[twin]
            for symbol, drawn in np.ndindex(core.alphabet, 1 << width):
                context.set(sample, symbol)
                context.set(draw, drawn)
                letter = symbol if moore.letters is None else moore.letters[symbol]
                pair = context.get(successor.as_value()), moore.moves[twin, letter, events[drawn]]
                if pair not in seen:
                    seen.add(pair)
                    pairs.append(pair)

    evaluate(m, bench)
    assert logic.layout.size == core.register_bits
    return pairs


@pytest.mark.parametrize("kind", DECIDERS)
@settings(max_examples=25)
@given(st.data())
def test_every_reachable_transition_matches(kind, data):
    core = data.draw(DECIDERS[kind])
    twins = {twin for _, twin in follow_every_transition(core)}
    assert len(twins) == machine(core).whole().reachable().states


@pytest.mark.parametrize(("up", "down"), [(2, 1), (2, 2), (7, 1), (1, 7), (6, 4), (3, 6)])
def test_the_block_counter_has_the_papers_substates(up, down):
    codes = {code for code, _ in follow_every_transition(Block(superstates=3, up=up, down=down))}
    assert len(codes) == 3 * 3 * (max(up, down) - 1)


@settings(max_examples=25)
@given(deciders, st.integers(0, 99))
def test_random_parameters_match_under_stalls_and_a_reset(core, seed):
    device = InterpretedSimulator(streamed(core), random_pace(seed))
    samples = drifting(240, core.alphabet, seed, stretch=40)
    assert first_mismatch(core, device, samples[:70], samples[70:120]) is None
    device.exchange(samples[:1], wanted=0)
    device.reset()
    assert first_mismatch(core, device, samples[120:]) is None


@pytest.mark.parametrize(
    "text",
    [
        "counter:states=101",
        "block:superstates=5,up=3,down=6,mirrored=true",
        "star",
        "steps:states=5000,up=17.3,down=1.002,hysteresis=900",
        "randomized:up=3,down_chance=0.3,leave_bottom=0.5,leave_top=0.5",
    ],
)
def test_long_streams_match_under_stalls_and_a_reset(text):
    core = load(text)
    device = CompiledSimulator(streamed(core), random_pace(1))
    samples = drifting(400_000, stretch=6000)
    assert first_mismatch(core, device, *np.array_split(samples, 3)) is None
    device.exchange(samples[:77], wanted=76)
    device.reset()
    assert first_mismatch(core, device, samples[::-1]) is None


@pytest.mark.parametrize("simulator", [CompiledSimulator, InterpretedSimulator])
def test_a_counter_that_saturates_early_is_caught_at_the_right_sample(simulator, monkeypatch):
    monkeypatch.setattr(
        counter, "nudge", lambda level, rising, top: nudge(level, rising=rising, top=top - 1)
    )
    samples = np.array([1] * 20 + [0] * 20, np.uint8)
    mismatch = first_mismatch(Counter(), simulator(streamed(Counter())), samples)
    assert str(mismatch) == "after sample 27 the hardware's decision is 1 and the model's is 0"


def test_at_least_is_greater_or_equal():
    value, m = Signal(5), Module()
    m.d.comb += Signal().eq(value)

    async def bench(context):
        for number in range(32):
            context.set(value, number)
            found = [context.get(at_least(value, bound)) for bound in range(-1, 35)]
            assert found == [number >= bound for bound in range(-1, 35)]

    evaluate(m, bench)
