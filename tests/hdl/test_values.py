"""Random Amaranth expressions, printed in both languages, against Amaranth's own simulator."""

import numpy as np
from amaranth import Const, Module, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st

from expressions import expression
from fewbits import Table
from fewbits.hdl.benches.bench import Bench, Row
from fewbits.hdl.benches.verilog import verilog_bench
from fewbits.hdl.benches.vhdl import vhdl_bench
from fewbits.hdl.flatten import flatten
from fewbits.hdl.style import Style
from fewbits.hdl.verilog import Verilog
from fewbits.hdl.vhdl import Vhdl
from simulators import ghdl, icarus, lint, needs, passed


class Registered(wiring.Component):
    """With the ports of a decider of 256 symbols and decisions."""

    valid: In(1)
    sample: In(8)
    decision: Out(8)

    def __init__(self, seed):
        self.seed = seed
        super().__init__()

    def elaborate(self, platform):
        m, generator = Module(), np.random.default_rng(self.seed)
        values = [expression(self.sample, generator, depth) for depth in (1, 2, 2, 3, 3, 3)]
        padded = (
            value | Const(0, signed(2) if value.shape().signed else unsigned(2)) for value in values
        )
        with m.If(self.valid):
            m.d.sync += self.decision.eq(sum(padded))
        return m


class Shaped(Table):
    inputs = property(lambda self: {"sample": 8})
    outputs = property(lambda self: {"decision": 8})


def simulated(hardware):
    rows = []

    async def bench(context):
        context.set(hardware.valid, 1)
        for sample in range(256):
            context.set(hardware.sample, sample)
            await context.tick()
            rows.append(Row(1, sample, context.get(hardware.decision)))

    simulator = Simulator(hardware)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return rows


@needs("iverilog", "ghdl", "verilator")
@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_any_expression_keeps_its_value_and_has_exact_widths(tmp_path_factory, seed):
    folder, module = tmp_path_factory.mktemp("value"), flatten(Registered(seed), "dut")
    bench = Bench(Shaped(), Verilog(module, Style()), simulated(Registered(seed)), 0, {})
    (folder / "dut.v").write_text(bench.syntax.text())
    (folder / "dut.vhd").write_text(Vhdl(module, Style()).text())
    (folder / "dut_tb.v").write_text(verilog_bench(bench))
    (folder / "dut_tb.vhd").write_text(vhdl_bench(bench))
    (folder / bench.vector_file).write_text(bench.vector_text())
    assert "%Warning-WIDTH" not in (lint(folder) or "")
    assert passed(icarus(folder))
    assert passed(ghdl(folder))
    assert passed(ghdl(folder, "08"))
