"""What `check` says of `holds`, for modules with registers on the way in, gaps and flicker."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from fewbits import InputError
from fewbits.judging.judge import judge
from fewbits.requirements.file import load_requirement
from fewbits.spec.wiring import Wiring
from fewbits.subjects.module import ModuleSubject
from fewbits.subjects.subject import Conditions
from fewbits.verify.extract.sources import Sources

IN_A_ROW = """
module it(input clk, rst, sample, output reg decision);
  reg [1:0] sync;
  reg [15:0] count;
  always @(posedge clk)
    if (rst) begin sync <= 0; count <= 0; decision <= 0; end
    else begin
      sync <= {{sync[0], sample}};
      count <= sync[1] == decision || count == {length} - 1 ? 0 : count + 1;
      if (count == {length} - 1) decision <= sync[1];
    end
endmodule
"""
LEAKY = """
module it(input clk, rst, sample, output reg decision);
  reg [1:0] sync, level;
  reg [15:0] timer;
  reg tick;
  wire one = {one};
  always @(posedge clk)
    if (rst) begin sync <= 0; level <= 0; timer <= 0; tick <= 0; decision <= 0; end
    else begin
      sync <= {{sync[0], sample}};
      tick <= timer == 49999;
      timer <= timer == 49999 ? 0 : timer + 1;
      if (one && level != 3) level <= level + 1;
      else if (!one && tick && level != 0) level <= level - 1;
      if (level == 3) decision <= 1;
      else if (level == 0) decision <= 0;
    end
endmodule
"""
RANDOM = """
module it(input clk, rst, valid, sample, output decision);
  localparam [31:0] NEXT = {following};
  localparam [3:0] OUTPUTS = {outputs};
  reg [1:0] state;
  always @(posedge clk) state <= rst ? 0 : NEXT[{{valid, state, sample, 1'b0}} +: 2];
  assign decision = OUTPUTS[state];
endmodule
"""


def band(low, high, holds, **top):
    cases = [{"decision": k, "p": p, "holds": holds} for k, p in enumerate([low, high])]
    return top | {"case": cases}


def checked(tmp_path, text, keys):
    (tmp_path / "it.v").write_text(text)
    return fewbits.check(keys, tmp_path / "it.v")


@pytest.mark.parametrize(("length", "p"), [(3, 0.1), (30000, 0.9995)])
def test_a_synchronizer_holds_samples_of_the_case(tmp_path, length, p):
    result = checked(tmp_path, IN_A_ROW.format(length=length), band(p, 1 - p, 1000))
    in_a_row = (p**-length - 1) / (1 - p)
    assert [each["got"] for each in result.bounds] == pytest.approx([in_a_row] * 2, rel=1e-8)
    assert result.passed
    # Beside a long count that it restarts, the last flip-flop is taken to hold the worst sample.
    assert [each["exact"] for each in result.bounds] == [length == 3] * 2
    too_long = checked(tmp_path, IN_A_ROW.format(length=length), band(p, 1 - p, 1.001 * in_a_row))
    assert [each["met"] for each in too_long.bounds] == [False] * 2


def test_so_it_does_beside_a_free_timer(tmp_path):
    direct, delayed = (
        checked(tmp_path, LEAKY.format(one=one), band(1e-6, 1e-4, 1e6)).bounds
        for one in ("sample", "sync[1]")
    )
    assert [each["got"] for each in delayed] == pytest.approx([each["got"] for each in direct])
    assert direct[0]["got"] > 1e8


def test_a_band_asks_nothing_else_and_other_cases_may_not_overlap():
    keys = band("0..0.6", "0.4..1", 3)
    assert [each["bound"] for each in fewbits.check(keys, "streak").bounds] == ["holds"] * 2
    assert not fewbits.check(band("0..0.6", "0.4..1", 1000), "streak").passed
    keys["case"] = [case | {"reaction": 100} for case in keys["case"]]
    with pytest.raises(InputError, match=r"overlap.*no bound but holds"):
        fewbits.check(keys, "streak")


def test_a_monitor_takes_no_holds():
    with pytest.raises(InputError, match="holds"):
        fewbits.check(band(0.5, 0.9, 100), "monitor")


def clock_by_clock(following, outputs, clocks, p, truth):
    """The least mean samples that a decision stays, in the chain of every clock.

    The first result has the first sample right after reset, and the second a whole gap later.
    """
    states = np.arange(4 * clocks)
    phase, state = np.divmod(states, 4)
    moves = following.reshape(2, 4, 2)[(phase == 0) * 1, state] + (phase[:, None] + 1) % clocks * 4
    reached = {0}
    for _ in states:
        reached |= {*moves[list(reached)].ravel()}
    right = outputs[state] == truth
    matrix = np.einsum("sxt,x->st", np.eye(len(states))[moves], [1 - p, p]) * right[:, None]
    stays = right.astype(float)
    for _ in range(30):  # the sum over 2^30 clocks
        stays, matrix = stays + matrix @ stays, matrix @ matrix
    entered = [stays[s] for s in moves[[s for s in reached if not right[s]]].ravel() if right[s]]
    from_reset = stays[0] if right[0] else np.inf
    return [min([from_reset + gap, *entered]) / clocks for gap in (0, clocks - 1)]


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1).map(np.random.default_rng), st.sampled_from([2, 3, 5]))
def test_with_gaps_a_verdict_is_true_of_every_clock(random, clocks):
    following = random.integers(4, size=16)
    idle = np.where(random.random(4) < 0.6, np.arange(4), following[:4])
    following[:8] = idle.repeat(2)
    following[8::2] = np.where(random.random(4) < 0.7, np.arange(4), following[8::2])
    outputs = np.array([0, *random.permutation([1, *random.integers(2, size=2)])])
    text = RANDOM.format(
        following=int(following @ 4 ** np.arange(16)), outputs=int(outputs @ 2 ** np.arange(4))
    )
    timing = {"rate": 1, "clock_rate": clocks}
    conditions = Conditions.of(load_requirement(band(0.1, 0.1, 1, **timing)))
    subject = ModuleSubject(conditions, Sources.of_text(text), Wiring())
    for truth in (0, 1):
        low, high = clock_by_clock(following, outputs, clocks, 0.1, truth)
        for needed in np.clip([low * 0.999, high * 1.001, high + 5], 1, 1e6).tolist():
            result = judge(load_requirement(band(0.1, 0.1, needed, **timing)), subject)
            reading = result.readings[truth]
            assert not (reading.met and not result.doubt and high < needed * (1 - 1e-9))
            assert not (reading.is_missed and low >= needed)


UNRESET_TIMER = """
module it(input clk, rst, sample, output reg decision);
  reg [5:0] timer = 0, count;
  reg late;
  always @(posedge clk) timer <= timer == 36 ? 0 : timer + 1;
  always @(posedge clk)
    if (rst) begin count <= 0; late <= 0; decision <= 0; end
    else begin
      late <= sample;
      count <= timer == 36 ? 0 : count + late;
      if (timer == 36 && count >= 18) decision <= 1;
      if (timer == 36 && count < 16) decision <= 0;
    end
endmodule
"""


def test_a_timer_that_reset_leaves_running_gives_the_figures_of_the_whole_state_space():
    bounds = {"holds": 1, "wrong_every": 2, "reaction": 1e4}
    cases = [{"decision": "ok", "p": 0.15, **bounds}, {"decision": "bad", "p": 0.78, **bounds}]
    asked = load_requirement({"case": cases})
    timed, whole = (
        ModuleSubject(Conditions.of(asked), Sources.of_text(UNRESET_TIMER), Wiring(), most)
        for most in (1, 1 << 22)
    )
    assert (bool(timed.nominal.machine.period), whole.nominal.machine.period) == (True, None)
    ours, theirs = ([each.log for each in judge(asked, it).readings] for it in (timed, whole))
    assert ours == pytest.approx(theirs, abs=1e-6)
