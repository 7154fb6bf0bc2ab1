"""Long exchanges, which go in rounds, against the same hardware clock by clock."""

import numpy as np
import pytest
from amaranth import Cat, Mux, Signal
from amaranth.lib import memory
from hypothesis import given, settings
from hypothesis import strategies as st
from through_yosys import through_yosys

from expressions import Logic, expression
from fewbits import load
from fewbits.rtl.pipeline import registered
from fewbits.sim.compiled import LONG_EXCHANGE, CompiledSimulator
from fewbits.sim.device import FULL_PACE
from fewbits.sim.rounds import ROUND
from support import coin

BYTES = np.random.default_rng(0).integers(256, size=LONG_EXCHANGE + 77, dtype=np.uint8)


def plan_of(hardware, *exchanges):
    """That of the last exchange, once all have given what they give clock by clock."""
    quick, plain = (CompiledSimulator(hardware(), pace) for pace in (FULL_PACE, FULL_PACE.copy()))
    for inputs in exchanges:
        assert np.array_equal(quick.exchange(inputs), plain.exchange(inputs))
        assert quick.clocks == plain.clocks
        assert np.array_equal(quick._state, plain._state)
    return quick._steady


@settings(max_examples=6)
@given(st.integers(0, 10**6))
def test_a_pipeline_with_loops_of_any_length_and_a_memory(seed):
    def build(m, sample):
        generator = np.random.default_rng(seed)
        m.submodules.ram = ram = memory.Memory(shape=8, depth=8, init=[])
        read, write, wide = ram.read_port(), ram.write_port(), Signal(70)
        stages = [Signal(8, name=f"stage{index}") for index in range(12)]
        signals = [*stages, read.data, wide[-8:], sample]

        def any_signal():
            return signals[generator.integers(len(signals))]

        for stage, before in zip(stages, [sample, *stages], strict=False):
            other = any_signal() if generator.random() < 0.4 else before
            m.d.sync += stage.eq(before + expression(other, generator, 2))
        m.d.sync += wide.eq(wide << 7 ^ any_signal())
        for port in (read.addr, write.addr, write.data, write.en):
            m.d.comb += port.eq(any_signal())
        return Cat(stages[-1], read.data, wide[-8:], any_signal())

    assert plan_of(lambda: Logic(build), BYTES, BYTES)


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_any_operation_has_the_same_value_in_rounds(seed):
    def build(m, sample):
        generator = np.random.default_rng(seed)
        rare = [
            sample.xor(),
            sample >> sample[:4],
            sample << sample[:2],
            sample[:5].as_signed() < 3,
        ]
        values = [*rare, *(expression(sample, generator, 2) for _ in range(12))]
        return Cat(registered(m, each[:4], f"value{index}") for index, each in enumerate(values))

    assert plan_of(lambda: through_yosys(Logic(build)), BYTES)


@pytest.mark.parametrize("length", [ROUND - 1, ROUND, ROUND + 1])
def test_a_loop_may_be_shorter_or_longer_than_a_round(length):
    def build(m, sample):
        total = first = Signal(8)
        for index in range(1, length):
            total = registered(m, (total * 3 + index)[:8], f"stage{index}")
        m.d.sync += first.eq(total + sample)
        return total

    assert plan_of(lambda: Logic(build), BYTES)


def test_a_predictor_goes_in_rounds():
    assert plan_of(lambda: load("predictor"), *coin(0.7, 2 * LONG_EXCHANGE).reshape(2, -1))


def test_a_bit_that_only_the_inputs_have_kept_still_is_not_taken_for_steady():
    def build(m, sample):
        seen = Signal(8)
        m.d.sync += seen.eq(seen | sample)
        return seen

    late = np.zeros_like(BYTES)
    late[[0, 5000, 9001]] = 1, 4, 32
    assert plan_of(lambda: Logic(build), late, late << 1)


def test_what_was_steady_is_checked_again_after_a_reset():
    def build(m, sample):
        alarm = Signal()
        m.d.sync += alarm.eq(alarm | sample[0])
        return alarm

    simulator, ones = CompiledSimulator(Logic(build)), np.ones_like(BYTES)
    assert simulator.exchange(ones)[1:].all()
    simulator.reset()
    assert not simulator.exchange(ones - 1).any()


def test_hardware_that_may_stall_goes_clock_by_clock():
    def hardware():
        ready = Signal(init=1)

        def build(m, sample):
            m.d.sync += ready.eq(Mux(ready, sample != 7, 1))
            return sample

        return Logic(build, ready)

    assert plan_of(hardware, BYTES) is None
