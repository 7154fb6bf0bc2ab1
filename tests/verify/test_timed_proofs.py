"""Cores with a timer are proved at their real size, and each claim fails for a planted bug."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from fewbits.hdl.export import export
from fewbits.hdl.style import RESETS, Style
from fewbits.verify.proofs.claim import proof_of
from strategies import programmables, timed_deciders

LANE = fewbits.load(
    "bucket:word=512,stages=1,sizes=3/3,timer=port,period=10,divider=1e11,latch=true"
)
LANE_VERILOG = """
module lane(input clk, rst, valid, tick, clear, input [511:0] sample, output decision);
  reg [2:0] level = 0;
  reg [36:0] timer = 0;
  reg stage1_part0 = 0;
  wire error = valid && stage1_part0;
  wire due = timer >= 37'd99999999999;
  wire leak = tick && due;
  wire [3:0] target = level + 2 * error - (leak && (error || level != 0));
  always @(posedge clk)
    if (rst || clear) begin
      level <= 0; timer <= 0; stage1_part0 <= 0;
    end else if (!decision) begin
      if (valid) stage1_part0 <= |sample;
      if (tick) timer <= due ? 0 : timer + 1;
      level <= target >= 3 ? 5 : target;
    end
  assign decision = level >= 3;
endmodule
"""

TUNED = fewbits.load("programmable:periods=1e6/1e11,thresholds=4/6,tops=7/11,downs=2")
TUNED_VERILOG = """
module tuned(input clk, rst, valid, sample, input [36:0] period, input [2:0] threshold,
             input [3:0] top, output decision);
  reg [3:0] level = 0;
  reg [36:0] timer = 1;
  reg upper = 0;
  wire due = timer >= period;
  wire [4:0] target = level + 2 * sample < 2 * due ? 0 : level + 2 * sample - 2 * due;
  wire high = target >= threshold;
  always @(posedge clk)
    if (rst) begin
      level <= 0; timer <= 1; upper <= 0;
    end else if (valid) begin
      timer <= due ? 1 : timer + 1;
      level <= high != upper ? (high ? top : 0) : target > top ? top : target;
      upper <= high;
    end
  assign decision = upper;
endmodule
"""


def failures(claims):
    return {claim.name: claim.failure for claim in claims if not claim.proved}


def planted(verilog, sound, bug):
    assert sound in verilog
    return verilog.replace(sound, bug)


def failures_of(core, verilog):
    return failures(proof_of(core, verilog, Style()).claims())


def assert_fails(found, expected):
    assert found.keys() == expected.keys(), found
    assert all(expected[name] in found[name] for name in found), found


@pytest.mark.parametrize(
    ("sound", "bug", "expected"),
    [
        ("", "", {}),
        ("(rst || clear)", "(rst && !tick || clear)", {"reset": "not so for level"}),
        ("if (valid) stage1", "if (valid || !tick) stage1", {"hold": "stage1", "word": "of turn"}),
        ("99999999999", "99999999998", {"timer": "miscounts when timer is 0x174876e7fe"}),
        ("timer = 0;", "timer = 1;", {"reset": "timer", "timer": "starts", "latch": "timer"}),
        ("tick && due", "tick && (due || timer == 37'h123456789)", {"timer": "0x123456789"}),
        ("tick && due", "valid && tick && due", {"tick": "acts otherwise"}),
        ("valid && stage1", "(valid || tick) && stage1", {"tick": "acts otherwise"}),
        ("|sample;", "|sample[510:0];", {"word": "rotating the word by a bit matters"}),
        ("|sample;", "|sample && sample != {16{32'h1234}};", {"word": "matters"}),
        ("valid && stage1_part0", "valid && |sample", {"word": "more than the word of 1"}),
        ("|sample;", "|sample && !(&sample);", {"machine": "after the counts 1 512"}),
        ("2 * error", "3 * error", {"machine": "the decision differs"}),
        ("due ? 0 :", "&timer ? timer : due ? 0 :", {"recovery": "timer is 0x1fffffffff"}),
        ("(rst || clear)", "(rst || clear && valid)", {"latch": "not so for level"}),
        ("(!decision)", "(!decision || level == 6 && tick)", {"latch": "can fall", "timer": ""}),
    ],
)
def test_a_bug_in_a_wide_slow_bucket_fails_its_claim(sound, bug, expected):
    assert_fails(failures_of(LANE, planted(LANE_VERILOG, sound, bug)), expected)


def test_a_stage_that_is_not_empty_after_reset():
    full = planted(planted(LANE_VERILOG, "part0 = 0", "part0 = 1"), "part0 <= 0", "part0 <= 1")
    assert_fails(failures_of(LANE, full), {"word": "not empty after reset"})


def test_a_level_that_never_drains():
    stuck = planted(LANE_VERILOG, "= level >= 3", "= level >= 3 && level != 7")
    stuck = planted(stuck, "level <= target", "level <= level == 7 ? 7 : target")
    assert_fails(failures_of(LANE, stuck), {"recovery": "value 0x7 it never comes back"})


def test_a_count_that_drops_a_carry_in_one_corner_of_the_word():
    core = fewbits.load("timed_window:word=70,cap=70,thresholds=50,period=1e11")
    verilog = planted(export(core), "sample[69]", "(sample[69] && !(&sample[40:1]))")
    assert "word" in failures_of(core, verilog)


@pytest.mark.parametrize(
    ("sound", "bug", "expected"),
    [
        ("", "", {}),
        # After a shorter period is written, this timer would go all the way round.
        ("timer >= period", "timer == period", {"timer": "miscounts", "recovery": "out of step"}),
        ("target > top ?", "target > top && level <= top ?", {"change": "stays past the top"}),
        ("upper <= high", "upper <= high || upper && threshold == 5", {"change": "decision"}),
        # With steps of 2 an odd level of the lower part is reached only by a change.
        (
            "> top ? top : target",
            "> top ? top : target == 3 && threshold == 6 ? 1 : target",
            {"change": "level 1"},
        ),
        ("(high ? top : 0)", "(high ? top & 7 : 0)", {"machine": "differs", "change": ""}),
    ],
)
def test_a_bug_in_a_programmable_bucket_fails_its_claim(sound, bug, expected):
    assert_fails(failures_of(TUNED, planted(TUNED_VERILOG, sound, bug)), expected)


@pytest.mark.parametrize(("sound", "bug"), [("!decision", "1"), ("clear", "1'b0")])
def test_a_bug_in_a_counters_latch(sound, bug):
    core = fewbits.load("counter:states=4,latch=true")
    verilog = """
    module counter(input clk, rst, valid, sample, clear, output decision);
      reg [1:0] level = 2;
      always @(posedge clk)
        if (rst || {clear}) level <= 2;
        else if (valid && {!decision}) level <= sample ? level + (level < 3) : level - (level > 0);
      assign decision = level < 2;
    endmodule
    """
    assert not failures_of(core, verilog)
    broken = planted(verilog, f"{{{sound}}}", bug)
    assert "latch" in failures_of(core, broken)


@pytest.mark.parametrize(
    ("core", "claims"),
    [
        ("bucket:word=512,stages=2,period=1e11", "timer word"),
        ("bucket:word=100,cap=100,stages=2,sizes=90/70,period=1e11", "timer word"),
        ("bucket:word=512,input=count,cap=5,timer=port,divider=9", "timer tick word"),
        ("window:length=4e9,thresholds=8/20", "timer"),
        ("star:block=60000,thresholds=8/20", "timer"),
    ],
)
def test_real_sizes(core, claims):
    proof = fewbits.prove(core)
    assert proof.unbounded, proof.claims
    names = [claim.name for claim in proof.claims]
    assert names == ["reset", "hold", *claims.split(), "machine", "recovery"]


@settings(max_examples=25)
@given(st.one_of(timed_deciders, programmables()), st.sampled_from(RESETS), st.booleans())
def test_any_parameters_in_any_style(core, reset, registered):
    assert not failures(fewbits.prove(core, reset=reset, registered=registered).claims)


def test_a_bank_of_lanes():
    proof = fewbits.prove("bank:decider=bucket,decider.word=64,decider.period=1e11")
    assert proof.unbounded
    scopes = {claim.name: claim.scope for claim in proof.claims}
    assert (scopes["word"], proof.scaled_to.word) == ("every word of 64", 4)
