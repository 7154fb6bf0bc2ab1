"""Ordinary ways of writing Verilog and Amaranth. VHDL is in test_vhdl_modules.py."""

from pathlib import Path

import pytest
from amaranth import Cat, ClockDomain, Elaboratable, Module, Signal
from amaranth.lib import wiring
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import InputError
from fewbits.synth.tools import Tool
from fewbits.verify.extract.circuit import ONE, UNKNOWN, ZERO, trits
from fewbits.verify.extract.elaboration import elaborate, parameter_defaults
from fewbits.verify.extract.lowering import latch_remarks, lower
from fewbits.verify.extract.rewriting import rewritten
from fewbits.verify.extract.sources import Sources
from support import ROOT

VERILOG = ROOT / "tests" / "verilog"
THREE_EQUAL = pytest.approx((0.00333785, 3.71742), rel=2e-6)


def figures(module, **options):
    audit = fewbits.audit(module, [0.1, 0.9], **options)
    return audit.error, audit.reaction


def circuit_of(netlist, output, inputs):
    (clock,) = netlist.wires["clk"]
    nets = [bit for name in inputs for bit in netlist.wires[name]]
    return lower(netlist, clock=clock, inputs=nets, outputs=netlist.wires[output])


def trace(circuit, rows):
    """The output before each clock, with the lowest bit of each row for the first input."""
    state, seen = circuit.initial, ""
    for row in rows:
        state, ((output,),) = circuit.step(state, trits(row, circuit.inputs))
        seen += {ZERO: "0", ONE: "1", UNKNOWN: "x"}[output]
    return seen


@pytest.mark.parametrize("file", ["ternary_reset.v", "initial_nonblocking.v"])
def test_three_equal_samples(file):
    assert figures(VERILOG / file) == THREE_EQUAL


RESETS = {
    "outermost": "always @(posedge clk or posedge rst) if (rst) Q <= 1; else if (a) Q <= ~Q;",
    "ternary": "always @(posedge clk, posedge rst) Q <= rst ? 1'b1 : Q ^ a;",
    "last": "always @(posedge rst or\n posedge clk) begin if (a) Q <= ~Q; if (rst) Q <= 1; end",
    "gate": "always_ff @(posedge clk or negedge rst_n) Q <= ~rst_n | (Q ^ a);",
    "case_": "always @(posedge clk, negedge rst_n) case (rst_n) 0: Q <= 1; 1: Q <= Q ^ a; endcase",
    "inverse": "always @(posedge clk, posedge rst) if (!rst) Q <= Q ^ a; else Q <= 1;",
    "other_name": "always @(posedge clk, negedge rst_n) if (rst) Q <= 1; else Q <= Q ^ a;",
    "macro": "`FLOP(Q, Q ^ a, clk, rst_n)",
}
OTHERS = """
    reg merged = 0, both = 0, kept = 0, unreset = 0, twice = 0, vague = 0;
    always @(posedge clk, negedge rst_n) if (!rst_n || b) merged <= 1; else merged <= merged ^ a;
    always @(posedge clk, posedge rst, posedge b)
      if (rst) both <= 1; else if (b) both <= 0; else both <= both ^ a;
    always @(posedge clk, posedge rst) begin unreset <= a; if (!rst) kept <= kept ^ a; end
    always @(posedge clk, posedge b) twice <= a;
    always @(posedge clk, posedge rst) vague <= rst ? 1'bx : a;
"""
ROWS = st.lists(st.integers(0, 7), min_size=1, max_size=30)


@pytest.fixture(scope="module")
def resets():
    blocks = (f"reg {name} = 0; {text.replace('Q', name)}" for name, text in RESETS.items())
    macro = "`define FLOP(q, d, c, r) always @(posedge (c) or negedge (r)) q <= (r) ? (d) : 1;"
    head = "module it(input clk, rst, a, b); wire rst_n = !rst;"
    return elaborate(Sources.of_text("\n".join([macro, head, *blocks, OTHERS, "endmodule"])))


@pytest.mark.parametrize("name", [*RESETS, "merged", "both", "kept"])
@given(rows=ROWS)
def test_an_asynchronous_reset_acts_at_once_however_it_is_written(resets, name, rows):
    value, expected = 0, ""
    for rst, a, b in ((row & 1, row >> 1 & 1, row >> 2) for row in rows):
        cleared = name == "both" and b
        if name != "kept":
            value = 1 if rst else 0 if cleared else value
        expected += str(value)
        if not (rst or cleared):
            value = 1 if name == "merged" and b else value ^ a
    assert trace(circuit_of(resets, name, ["rst", "a", "b"]), rows) == expected


def test_a_reset_to_x_stays_x(resets):
    assert trace(circuit_of(resets, "vague", ["rst", "a"]), [2, 0, 1, 0, 0]) == "01xx0"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unreset", ":17: unreset is not reset by rst"),
        ("twice", ":18: twice changes on edges of clk and b"),
    ],
)
def test_an_edge_that_resets_nothing_is_a_second_clock(resets, name, message):
    with pytest.raises(InputError, match=message):
        circuit_of(resets, name, ["rst", "a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        "initial q @ 0; always @(posedge c) q <= 1;",
        "initial begin : start for (i = 0; i <= 3; i = i + 1) m[i] @ i <= 1; {a, b} @ 0; end",
        "initial if (N <= 2) q @ 0; else q @ 1; assign y = a <= b;",
        "initial case (N) 1: q @ 0; default: begin q @ 1; end endcase always @* q <= 0;",
        '// initial q <= 0;\nlocalparam S = "initial q <= 0;";',
        "initial begin a <= 1; b <= a; end",
        "initial begin a <= 1; a = 0; end",
    ],
)
def test_only_a_start_value_that_means_the_same_with_a_plain_assignment_gets_one(text):
    written, read = (text.replace(" @ ", operator) for operator in (" <= ", "  = "))
    assert rewritten(written, events=False) == read


def test_a_latch_behind_registers_is_analyzed_and_named():
    audit = fewbits.audit(VERILOG / "comb_latch.sv", [0.1, 0.9])
    assert [(trap.decision, trap.inputs) for trap in audit.structure.traps] == [(0, (1, 1, 1))]
    assert sum("comb_latch.sv:7: decision is a latch" in note for note in audit.notes) == 1


@pytest.fixture(scope="module")
def latches():
    return elaborate(
        Sources.of_text("""module it(input clk, a, b); reg p = 0, q = 0, star, comb, full, open;
            always @(posedge clk) {q, p} <= {b, a};
            always @* if (p) star = q;
            always_comb case ({p, q}) 2'b10: comb = 0; 2'b11: comb = 1; endcase
            wire own = p ? q : own;
            always_comb case ({a, b}) 0, 3: full = 0; 1: full = 1; 2: full = 1; endcase
            always_comb if (p) open = a;
            wire gated = a ? q : gated;
        endmodule""")
    )


@pytest.mark.parametrize(("name", "line"), [("star", 3), ("comb", 4), ("own", 5)])
def test_a_latch_holds_and_starts_unknown(latches, name, line):
    circuit = circuit_of(latches, name, "ab")
    assert trace(circuit, [0, 3, 0, 2, 1, 2, 0]) == "xx11100"
    (remark,) = latch_remarks(latches, circuit.registers)
    assert f":{line}: {name} is a latch" in remark


def test_a_case_that_covers_every_value_is_no_latch(latches):
    circuit = circuit_of(latches, "full", "ab")
    assert (circuit.registers, trace(circuit, [0, 1, 2, 3])) == ((), "0110")


@pytest.mark.parametrize(("name", "line"), [("open", 7), ("gated", 8)])
def test_a_latch_that_an_input_reaches_is_refused(latches, name, line):
    with pytest.raises(InputError, match=f":{line}: {name} is a latch that a reaches"):
        circuit_of(latches, name, "ab")


class ThreeEqual(Elaboratable):
    def __init__(self, domain=None):
        self.sample, self.decision = Signal(), Signal(name="anything")
        self._domain = domain

    def elaborate(self, platform):
        m, past, unread = Module(), Signal(2), Signal()
        if self._domain:
            m.domains.sync = self._domain
        m.d.sync += past.eq(Cat(self.sample, past[0])), unread.eq(past[1])
        with m.If(past == self.sample.replicate(2)):
            m.d.sync += self.decision.eq(self.sample)
        return m


def test_a_plain_elaboratable():
    assert figures(ThreeEqual()) == THREE_EQUAL


def test_signals_in_lists_and_interfaces_are_ports_too():
    design = ThreeEqual()
    design.alias, design.lanes = design.sample, [Signal(), Signal(2)]
    design.bus = wiring.Signature({"mask": wiring.Out(4)}).create()
    inputs = elaborate(Sources.of(design)).inputs
    assert inputs.keys() == {"clk", "rst", "sample", "lanes_0", "lanes_1", "bus_mask"}


def test_a_component_keeps_its_inner_signals_and_its_own_asynchronous_reset():
    class Outer(wiring.Component):
        sample: wiring.In(1)
        decision: wiring.Out(1)

        def elaborate(self, platform):
            m = Module()
            m.domains.sync = ClockDomain(async_reset=True)
            m.submodules.inner = inner = ThreeEqual()
            m.d.comb += inner.sample.eq(self.sample), self.decision.eq(inner.decision)
            return m

    netlist = elaborate(Sources.of(Outer()))
    assert netlist.inputs.keys() == {"clk", "rst", "sample"}
    circuit = circuit_of(netlist, "inner.unread", ["sample", "rst"])
    assert trace(circuit, [1, 1, 1, 1, 3, 1]) == "000100"


def test_parameters_cost_one_run_and_are_still_checked(monkeypatch, tmp_path):
    path = Path(tmp_path, "it.v")
    path.write_text("""module it #(parameter N = 3, parameter [7:0] M = 5, localparam L = N)
        (input clk, rst, output reg [N-1:0] q);
        initial q <= 0; always @(posedge clk, posedge rst) q <= rst ? 0 : q + M; endmodule""")
    sources = Sources.of(path)
    assert parameter_defaults(sources) == {"N": "3", "M": "8'd5"}
    elaborate(sources)
    runs, run = [], Tool.run
    monkeypatch.setattr(Tool, "run", lambda *given, **named: runs.append(1) or run(*given, **named))
    assert (len(elaborate(sources, None, {"N": 9}).wires["q"]), len(runs)) == (9, 1)
    with pytest.raises(InputError, match="'K' does not exist in it, which has N, M"):
        elaborate(sources, None, {"K": 9})
