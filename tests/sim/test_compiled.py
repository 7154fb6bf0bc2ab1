"""The compiled simulator against Amaranth's, and what it keeps between commands."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from amaranth import Cat, ClockSignal, Const, Instance, Signal
from amaranth.lib import memory
from hypothesis import given, settings
from hypothesis import strategies as st
from through_yosys import through_yosys

from expressions import Logic, expression
from fewbits import CheckError, load
from fewbits.rtl.decider import streamed
from fewbits.sim.compiled import CompiledSimulator
from fewbits.sim.device import FULL_PACE
from fewbits.sim.interpreted import InterpretedSimulator
from support import ROOT, coin

BYTES = np.random.default_rng(0).permutation(512).astype(np.uint8)


def agree(build, written=lambda hardware: hardware):
    compiled = CompiledSimulator(written(Logic(build)))
    interpreted = InterpretedSimulator(Logic(build))
    interpreted.reset()
    return compiled.exchange(BYTES).tolist() == interpreted.exchange(BYTES).tolist()


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_any_expression_has_amaranths_value(seed):
    def build(m, sample):
        generator = np.random.default_rng(seed)
        return Cat(expression(sample, generator, depth)[:4] for depth in (1, 1, 2, 3) * 4)

    assert agree(build)


def test_shifts_may_pass_the_width():
    def build(m, sample):
        shifted = [sample >> sample[:4], (sample << sample[4:])[:8], sample.bit_select(sample, 2)]
        return Cat(*shifted, Const(3**80, 128).bit_select(sample, 9))

    assert agree(build, through_yosys)


@pytest.mark.parametrize("start", [[5] * 8, [3, 1, 4, 1, 5, 9, 2, 6]])
def test_a_memory_starts_as_given_and_takes_two_writes_at_once(start):
    def build(m, sample):
        m.submodules.ram = ram = memory.Memory(shape=8, depth=8, init=start)
        low, high, read = (
            ram.write_port(granularity=4),
            ram.write_port(granularity=4),
            ram.read_port(),
        )
        m.d.comb += [low.addr.eq(sample), low.data.eq(sample), low.en.eq(sample[7])]
        m.d.comb += [high.addr.eq(sample[1:]), high.data.eq(~sample), high.en.eq(sample[6] << 1)]
        m.d.comb += read.addr.eq(sample[3:])
        return read.data

    assert agree(build, through_yosys)


def test_what_starts_partly_unknown_starts_with_zeros_there():
    partly = """
    module partly (input clk, input [1:0] at, output [7:0] both);
      reg [3:0] held = 4'b1x1x, words [0:3];
      initial begin words[0] = 4'bxx11; words[2] = 4'b01xx; end
      always @(posedge clk) if (at == 3) {held, words[held[1:0]]} <= ~both;
      assign both = {held, words[at]};
    endmodule"""

    def build(m, sample):
        both = Signal(8)
        m.submodules += Instance("partly", i_clk=ClockSignal(), i_at=sample[:2], o_both=both)
        return both

    simulator = CompiledSimulator(through_yosys(Logic(build)) + partly)
    assert simulator.exchange([0, 1, 2]).tolist() == [0xA3, 0xA0, 0xA4]


@pytest.mark.parametrize("pace", [FULL_PACE, np.array([3, 0, 1, 1, 2, 3, 3], np.uint8)])
def test_both_take_the_same_clocks_however_the_stream_is_cut(pace):
    core, samples, results = load("predictor:order=2,width=4"), coin(0.7, 90), []
    interpreted = InterpretedSimulator(streamed(core), pace)
    interpreted.reset()
    for simulator in (CompiledSimulator(core, pace), interpreted):
        cuts = [(samples[:1], 1), (samples[1:50], 45), (samples[:0], 2), (samples[50:], 42)]
        results.append([(simulator.exchange(*cut).tolist(), simulator.clocks) for cut in cuts])
    assert results[0] == results[1]


def test_hardware_that_never_answers_is_reported():
    with pytest.raises(CheckError, match="no transfer"):
        CompiledSimulator(Logic(lambda m, sample: sample, ready=0)).exchange(BYTES)


def test_a_second_command_spares_amaranth_until_the_hardware_is_edited(tmp_path):
    package = shutil.copytree(ROOT / "app", tmp_path / "fewbits")
    for folder in ("golden", "hdl", "rtl", "sim", "spec", "synth"):
        shutil.copytree(ROOT / folder, package / folder)
    program = """
import sys, fewbits
from fewbits.sim.compiled import CompiledSimulator
print(CompiledSimulator(fewbits.load("counter")).exchange([1, 1]), "amaranth" in sys.modules)
"""

    def output():
        environment = os.environ | {"FEWBITS_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    assert [output(), output()] == ["[0 0] True", "[0 0] False"]
    source = package / "rtl" / "counter.py"
    source.write_text(source.read_text().replace("~at_least(state.level", "at_least(state.level"))
    assert output() == "[1 1] True"
