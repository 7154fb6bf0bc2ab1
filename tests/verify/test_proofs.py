"""Each proof fails for a planted bug. That sound cores pass is in tests/app/test_prove.py."""

import re
from dataclasses import replace

import pytest

from fewbits import load
from fewbits.hdl.export import export, printer
from fewbits.hdl.style import Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.sim.latency import measure_clocks
from fewbits.verify.proofs.claim import proof_of
from fewbits.verify.proofs.vhdl import prove_vhdl
from simulators import needs

COUNTER = """
module counter(input clk, rst, valid, sample, output decision);
  reg [2:0] level = 3;
  always @(posedge clk)
    if (rst) level <= 3;
    else if (valid && sample && level < 5) level <= level + 1;
    else if (valid && !sample && level > 0) level <= level - 1;
  assign decision = level < 3;
endmodule
"""
RANDOMIZED = load("randomized:random_bits=32,leave_top=0.3")
PREDICTOR = "predictor:order=1,width=2,rule=counter"


def failures(claims):
    return {claim.name: claim.failure for claim in claims if not claim.proved}


def prove_decider(core, verilog, style=Style()):
    return proof_of(core, verilog, style).claims()


def stream_proof(core, plant):
    core = load(core)
    proof = proof_of(core, plant(export(core)), Style())
    assert proof.latency == measure_clocks(core).latency
    return proof


def driven(verilog, register, value):
    """`verilog` with another next value for each register whose name ends so."""
    planted, count = re.subn(rf"\b(\w*{register}) <= ([^;]*);", rf"\1 <= {value};", verilog)
    assert count
    return planted


@pytest.mark.parametrize(
    ("sound", "bug", "expected"),
    [
        ("", "", {}),
        ("if (rst)", "if (rst && level != 7)", {"reset": "not so for level"}),
        ("valid && !sample", "!sample", {"hold": "level can move when state is 0x"}),
        ("level < 5", "level < 6", {"machine": "the decision differs after the samples 1×3 0×3"}),
        ("level < 3", "level < 3 && valid", {"machine": "depends on an input", "recovery": ""}),
        ("posedge", "negedge", {"machine": "not on the rising edge"}),
        ("level > 0", "level > 0 && level < 7", {"recovery": "value 0x7 it never comes back"}),
    ],
)
def test_a_bug_in_a_decider_fails_its_claim_alone(sound, bug, expected):
    core = load("counter:states=6")
    found = failures(prove_decider(core, COUNTER.replace(sound, bug)))
    assert found.keys() == expected.keys()
    assert all(expected[name] in found[name] for name in found)


def test_odds_that_are_off_by_one_draw_in_four_billion():
    nearly = replace(RANDOMIZED, leave_top=0.3 + 2**-32)
    assert "machine" in failures(prove_decider(RANDOMIZED, export(nearly)))


@pytest.mark.parametrize(
    ("sound", "bug", "failure"),
    [
        (r"(lfsr_state <= {.*);", r"\1 ^ (&lfsr_state[5:2]) << 40;", "bit 40 steps wrongly"),
        (
            r"if \(valid\)",
            "if (!valid) lfsr_state[7] <= 0; else",
            "bit 7 moves with valid low",
        ),
        (r"<= LFSR_SEED", "<= 1", "it does not start from its seed"),
    ],
)
def test_a_bug_in_the_lfsr(sound, bug, failure):
    verilog = re.sub(sound, bug, export(RANDOMIZED), count=1)
    assert failures(prove_decider(RANDOMIZED, verilog)) == {"lfsr": failure}


@pytest.mark.parametrize(
    ("core", "register", "value", "proof", "claim"),
    [
        ("predictor:order=1,width=2", r"correction_age\d+", "0", "plain", "plain"),
        (PREDICTOR, "table_missed", "0", "plain", "plain"),
        (PREDICTOR, "table_target", r"rst ? 0 : \2", "plain", "plain"),
        ("bank:channels=3", "table_missed", "0", "plain", "plain"),
        ("monitor:predictor.order=0,predictor.rule=majority", "pending", "0", "plain", "plain"),
        (f"{PREDICTOR},flip_flops=true", "entry", "counters_0", "plain", "plain"),
        (PREDICTOR, "spare", "0", "rules", "steady"),
        (PREDICTOR, "valid_ago", r"(\2) | (in_valid && !rst)", "rules", "latency"),
        (PREDICTOR, "moving", r"(\2) && (rst || !out_valid)", "rules", "rate"),
    ],
)
def test_a_bug_in_a_stream_core(core, register, value, proof, claim):
    planted = stream_proof(core, lambda verilog: driven(verilog, register, value))
    assert failures(getattr(planted, proof)())[claim].startswith("it can fail on clock")


def test_a_register_that_runs_on_in_a_stall():
    def plant(verilog):
        return re.sub(r"(?s)(.*)if \(moving\) begin", r"\1if (1) begin", verilog)

    assert failures(stream_proof(PREDICTOR, plant).stalls())["stalls"].startswith("it can fail")


def test_a_register_that_only_its_initial_value_keeps_harmless():
    def plant(verilog):
        jam = "reg jam = 0; always @(posedge clk) jam <= jam; always @(posedge clk)"
        return driven(verilog, "guess", r"(\2) ^ jam").replace("always @(posedge clk)", jam, 1)

    assert failures(stream_proof(PREDICTOR, plant).plain())["plain"].startswith("it can fail")


def test_a_core_that_never_answers_proves_nothing():
    silent = stream_proof(PREDICTOR, lambda verilog: driven(verilog, "table_ready", "0"))
    claims = [*silent.plain(), *silent.stalls(), *silent.rules()]
    assert failures(claims).keys() == {"plain", "stalls", "steady", "latency", "rate"}
    assert claims[0].failure == "no input was found that puts it to the test"


def test_when_induction_fails_the_claim_has_a_depth():
    without_a_lemma = stream_proof(PREDICTOR, lambda text: text.replace("history_", "past_"))
    (claim,) = without_a_lemma.plain()
    assert claim.proved
    assert claim.depth > 10


@pytest.mark.parametrize(("printed", "claimed"), [("sync", "async"), ("async-low", "sync-low")])
def test_a_reset_of_the_wrong_kind(printed, claimed):
    core = load("counter")
    claims = prove_decider(core, export(core, style=Style(printed)), Style(claimed))
    assert "a flip-flop's reset is not" in failures(claims)["reset"]


@needs("ghdl")
@pytest.mark.parametrize(
    ("core", "reset", "sound", "bug", "failure"),
    [
        (
            "counter:states=11",
            "sync",
            "decision <= ",
            "decision <= (level(0) and level(1) and level(2) and level(3)) or ",
            "can differ",
        ),
        ("counter", "sync", ":= MIDDLE", ':= "0111"', "start differently"),
        ("counter", "sync", "rising_edge", "falling_edge", "do not pair off"),
        ("counter", "async-low", "<= MIDDLE", '<= "0111"', "can differ"),
        ("bucket:period=100000000000", "sync", "(timer and LAST)", "timer", "can differ"),
        (
            "bank:channels=3",
            "async",
            "moving = '1' and table_writing",
            "table_writing",
            "can differ",
        ),
    ],
)
def test_a_bug_in_the_vhdl_alone(core, reset, sound, bug, failure):
    style = Style(reset)
    verilog = printer(load(core), None, style)
    vhdl = Vhdl(verilog.module, style).text()
    assert prove_vhdl(core, verilog, verilog.text(), vhdl).proved
    assert failure in prove_vhdl(core, verilog, verilog.text(), vhdl.replace(sound, bug)).failure
