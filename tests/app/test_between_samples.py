"""Verdicts that depend on what happens on the clocks between two samples, or after a clear."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import fewbits

AT_100_CLOCKS = {"rate": "1MHz", "clock_rate": "100MHz"}


def verdict(folder, body, good, bad, **top):
    """Give `check`'s exit status, and its bounds unless that is 2."""
    ports = "".join(f", {name}" for name in ("valid", "clear", "tick") if name in body)
    path = folder / "dut.v"
    path.write_text(
        f"module dut(input clk, rst, sample{ports}, output reg decision);{body}\nendmodule"
    )
    asked = top | {"case": [{"decision": "good", **good}, {"decision": "bad", **bad}]}
    try:
        result = fewbits.check(asked, path)
    except fewbits.InputError as error:
        assert "cannot tell" in str(error)  # noqa: PT017
        return 2, None
    return int(not result.passed), result.bounds


@settings(max_examples=8)
@given(st.integers(101, 199), st.sampled_from([0.01, 0.1]), st.sampled_from([0.98, 1.02, 2.1]))
def test_the_error_counts_every_clock(tmp_path_factory, length, p, room):
    body = f"""reg [7:0] left;
        always @* decision = left != 0;
        always @(posedge clk) left <= rst ? 0 : valid && sample ? {length} : left - (left != 0);"""
    error = p + (length - 100) / 100 * p * (1 - p)
    good, bad = {"p": p, "error": error * room}, {"p": 1, "within": 10}
    status, bounds = verdict(tmp_path_factory.mktemp("stretch"), body, good, bad, **AT_100_CLOCKS)
    assert status in {0.98: (1, 2), 1.02: (0, 2), 2.1: (0,)}[room]
    assert status or bounds[0]["got"] >= error


@pytest.mark.parametrize(
    ("clear", "loaded", "status"),
    [
        pytest.param("clear", "", 0, id="sound"),
        pytest.param("late", "", 0, id="a clock late"),
        pytest.param("late && valid", "", 1, id="lost in a gap"),
        pytest.param("clear && !stages[1]", "", 1, id="lost behind a pipeline"),
        pytest.param("clear", "blind <= 255;", 1, id="then blind for too long"),
        pytest.param("clear", "blind <= 3;", 0, id="then blind for a moment"),
        pytest.param("clear", "limit <= 0;", 1, id="then too eager"),
    ],
)
def test_the_bounds_hold_after_a_clear(tmp_path, clear, loaded, status):
    body = f"""reg [2:0] run, limit; reg [7:0] blind; reg late, alarm; reg [1:0] stages;
        always @(posedge clk) begin
          late <= clear && !rst;
          stages <= rst ? 0 : {{stages[0], valid}};
          decision <= alarm && !rst;
          if (rst) begin run <= 0; alarm <= 0; blind <= 0; limit <= 3; end
          else if ({clear}) begin run <= 0; alarm <= 0; {loaded} end
          else if (valid) begin
            if (blind != 0) blind <= blind - 1;
            else if (!sample) run <= 0;
            else if (run == limit) alarm <= 1;
            else run <= run + 1;
          end
        end"""
    good, bad = {"p": 1e-3, "wrong_every": 1e6}, {"p": 1, "within": 10}
    assert verdict(tmp_path, body, good, bad, latch=True, **AT_100_CLOCKS)[0] == status


def test_a_window_has_its_own_samples_at_a_ratio_that_is_not_whole(tmp_path):
    body = """reg [8:0] time_; reg [7:0] ones;
        wire [7:0] more = ones + (valid && sample && ones <= 130);
        always @(posedge clk)
          if (rst) {time_, ones, decision} <= 0;
          else if (time_ == 499) begin {time_, ones} <= 0; decision <= more < 70 || more > 130; end
          else begin time_ <= time_ + 1; ones <= more; end"""
    good, bad = {"p": 0.5, "error": 1e-3}, {"p": 0.1, "error": 1e-3}
    status, bounds = verdict(tmp_path, body, good, bad, rate="40MHz", clock_rate="100MHz")
    assert status == 0
    assert math.isclose(bounds[0]["got"], 2 * binom.cdf(69, 200, 0.5), rel_tol=0.01)


BUCKET = """reg [3:0] level; {registers}
    always @(posedge clk)
      if (rst) {{level, decision}} <= 0;
      else begin
        if ({fills}) level <= level + ({sample} && level != 15);
        if ({leaks}) level <= level - (level != 0);
        if (level == 0 || level == 15) decision <= level[0];
      end"""
QUIET, NOISY = {"p": "0..1e-5", "within": "100ms"}, {"p": "0.01..1", "within": "100ms"}


@pytest.mark.parametrize(
    ("leaks", "status"), [("tick", 0), ("tick && valid", 2), ("tick && !valid", 2)]
)
def test_without_a_clock_rate_a_tick_may_come_in_a_gap(tmp_path, leaks, status):
    body = BUCKET.format(registers="", fills="valid", sample="sample", leaks=leaks)
    assert verdict(tmp_path, body, QUIET, NOISY, rate="1MHz", tick="1ms")[0] == status


@pytest.mark.parametrize(("busy", "status"), [("0", 0), ("left == 1", 2)])
def test_a_period_may_end_long_after_a_sample(tmp_path, busy, status):
    registers = """reg [3:0] left; reg held; reg [16:0] time_;
        always @(posedge clk) begin
          time_ <= rst || time_ == 99999 ? 0 : time_ + 1;
          left <= rst ? 0 : valid ? 12 : left - (left != 0);
          held <= !rst && (valid ? sample : held);
        end"""
    leaks = f"time_ == 99999 && !({busy})"
    body = BUCKET.format(registers=registers, fills="left == 1", sample="held", leaks=leaks)
    assert verdict(tmp_path, body, QUIET, NOISY, **AT_100_CLOCKS)[0] == status


@pytest.mark.parametrize(("rate", "status"), [("160MHz", 1), ("161MHz", 0)])
def test_the_first_sample_may_come_on_any_clock(tmp_path, rate, status):
    body = """reg [6:0] time_; reg [2:0] run;
        always @(posedge clk)
          if (rst) {time_, run, decision} <= 0;
          else begin
            time_ <= time_ == 79 ? 0 : time_ + 1;
            if (valid && time_ != 79) begin
              run <= sample == decision ? 0 : run + 1;
              if (run == 7) decision <= sample;
            end
          end"""
    levels = ({"p": p, "within": 20} for p in (0, 1))
    assert verdict(tmp_path, body, *levels, rate="1MHz", clock_rate=rate)[0] == status


def test_an_input_that_idles_high_is_high_during_reset(tmp_path):
    body = """reg [1:0] synchronizer, run;
        always @(posedge clk) begin
          synchronizer <= {synchronizer[0], sample};
          if (rst) {decision, run} <= 0;
          else if (synchronizer[1]) run <= 0;
          else if (run == 1) decision <= 1;
          else run <= run + 1;
        end"""
    locked, lost = {"p": 0.999999, "wrong_every": 1e9}, {"p": 0, "within": 10}
    status, bounds = verdict(tmp_path, body, locked, lost, latch=True)
    assert (status, bounds[0]["got"]) == (0, pytest.approx(1e12, rel=1e-3))


@pytest.mark.parametrize(("raised", "least"), [("1", 1e6), ("!decision", 5e5)])
def test_a_tick_that_undoes_a_sample_ends_an_episode(tmp_path, raised, least):
    """Nearly every one is an alarm. The bound is halved only if samples can lower the alarm too."""
    body = f"""always @(posedge clk)
        if (rst) decision <= 0;
        else if (valid && sample) decision <= {raised};
        else if (tick) decision <= 0;"""
    good, bad = {"p": 1e-6, "wrong_every": 1e5}, {"p": 1e-2, "error": 0.9}
    _, bounds = verdict(tmp_path, body, good, bad, rate="1MHz", clock_rate="4MHz", tick="50us")
    assert bounds[0]["got"] == pytest.approx(least, rel=1e-3)
