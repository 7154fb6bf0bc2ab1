"""Modules of the kinds that standards dictate, against answers from other solvers."""

import math
import signal
import subprocess
import sys

import pytest
from amaranth import DomainRenamer, Elaboratable, Module, Signal
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from fewbits.exact.figures import chain_of
from fewbits.requirements.values import hypotheses
from fewbits.spec.sources import Independent
from fewbits.subjects.opening import open_module
from simulators import needs
from support import ROOT

MODULES = ROOT / "tests" / "standards"


def audit(name, *p, **options):
    return fewbits.audit(MODULES / name, list(p), **options)


def share(result):
    return result.as_dict()["shares"][1]


def written(tmp_path, text, name="it.v"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def near(expected):
    return pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "p", "options", "expected"),
    [
        ("ddeg.v", 0.29, {}, 4.51825e-11),
        ("symbol_errors.v", 1.2e-3, {"word": 544, "input": "count"}, 1.84524e-3),
        ("marker.v", 0.5, {"param": {"N": 32, "TOL": 3, "WORD": "32'h1ACFFC1D"}}, 1.27801e-6),
        ("marker.v", 0.5, {"param": {"N": 64, "WORD": "64'h034776C7272895B0"}}, 2081 / 2**64),
        ("symbol_run.v", (1 / 16,) * 16, {}, 16**-10),
        ("armed_by_write.v", 0.5, {"set": {"limit": 20, "write": 0}}, 2**-20),
        ("stale_lanes.v", 0.1, {}, 0.612580),
        ("idle_crossing.v", 0.1, {"set": {"host_clk": 0, "ask": 0, "allow": 0}}, 1e-5),
        ("idle_crossing.v", 0.1, {"set": {"allow": 0}}, 1e-5),
    ],
)
def test_the_share_of_time_in_alarm(name, p, options, expected):
    assert share(audit(name, p, **options)) == near(expected)


def test_twelve_bad_windows_in_a_row():
    result = audit("bad_windows.v", 0.048, 0.054)
    assert result.errors == near([6.32600e-13, 1 - 0.936232])
    assert result.false_alarm_every[0] == near(3.49829e16)


def test_a_degrade_counter_meets_its_deadlines_and_no_tighter_ones():
    result = fewbits.check(MODULES / "ddeg.toml", MODULES / "ddeg.v")
    deadlines = [each["got_seconds"] for each in result.bounds if each["bound"] == "within"]
    assert result.passed
    assert deadlines == pytest.approx([7.95, 7.9], abs=0.05)
    cases = [{"decision": "ok", "p": 0}, {"decision": "deg", "p": 0.35, "within": 61_000}]
    assert fewbits.check({"case": cases}, MODULES / "ddeg.v").failed


def test_a_count_of_many_ticks(tmp_path):
    path = written(
        tmp_path,
        """module it(input clk, rst, sample, output decision);
        reg [16:0] slow; reg [11:0] ticks; assign decision = ticks == 3000;
        always @(posedge clk) begin
          slow <= rst || slow == 99999 ? 0 : slow + 1;
          ticks <= rst || !sample ? 0 : ticks + (slow == 99999 && !decision);
        end endmodule""",
    )
    cases = [{"decision": "low", "p": 0, "glitch": 2999e5}]
    cases.append({"decision": "high", "p": 1, "within": 3000e5})
    assert fewbits.check({"case": cases}, path).passed
    # It has been high for 2,999 whole periods and the part of one since the tick before those.
    rare = 1e-9
    expected = math.exp(-2999e5 * rare) * -math.expm1(-1e5 * rare) / (1e5 * rare)
    assert share(fewbits.audit(path, [1 - rare])) == near(expected)


def test_a_count_without_a_limit_cannot_outgrow_its_window(tmp_path):
    path = written(
        tmp_path,
        """module it(input clk, rst, sample, output reg decision);
        integer phase, errors;
        always @(posedge clk)
          if (rst) begin phase <= 0; errors <= 0; decision <= 0; end
          else if (phase == 5000) begin phase <= 0; errors <= 0; decision <= errors > 2500; end
          else begin phase <= phase + 1; errors <= errors + sample; end
        endmodule""",
    )
    tie = math.comb(5000, 2500) / 2**5000
    assert share(fewbits.audit(path, [0.5])) == near((1 - tie) / 2)


def test_a_sync_word_in_front_of_a_frame_counter():
    assert audit("marker_hunt.v", 0.5).first_change == near(2.81491e14)


def test_ten_of_the_last_twenty():
    result = audit("sliding.v", 0.1, 0.7)
    assert result.errors == near([7.15090e-6, 0.0171448])
    assert result.false_alarm_every[0] == near(344_956)


HUNTER = """module it(input clk, rst, valid, sample, output reg decision);
    reg [7:0] past; reg [3:0] flips; reg [{width}:0] run; reg [3:0] left;
    wire seen = {registered} ? flips <= {slack} : $countones(past ^ 8'd{word}) <= {slack};
    always @(posedge clk) begin
      if (valid) begin
        past <= {{past, sample}};
        flips <= $countones(past ^ 8'd{word});
        run <= !sample ? 0 : run + !(&run);
        left <= left > 1 ? left - 1 : seen ? {frame} : 0;
        if (left == 1) decision <= seen || run >= 5;
      end
      if (rst) {{ {cleared} flips, run, left, decision}} <= 0;
    end endmodule"""


@settings(max_examples=6)
@given(
    st.fixed_dictionaries(
        {
            "word": st.integers(0, 255),
            "slack": st.integers(0, 2),
            "frame": st.integers(2, 15),
            "registered": st.integers(0, 1),
            "cleared": st.sampled_from(["", "past,"]),
            "width": st.sampled_from([2, 11]),
        }
    )
)
def test_merging_while_searching_changes_no_figure(tmp_path_factory, keys):
    path = written(tmp_path_factory.mktemp("hunter"), HUNTER.format(**keys))
    merged, whole = (open_module(path, hypotheses([0.3, 0.6])) for _ in range(2))
    vars(whole)["netlist"] = merged.netlist
    machines = [merged.scenarios.first.least]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fewbits.verify.extract.questions._LEAST_REGISTERS", 99)
        machines.append(whole.scenarios.first.least)
    assert merged.scenarios.first.machine.states < whole.scenarios.first.machine.states
    assert machines[0].states == machines[1].states
    ours, theirs = (chain_of(each, Independent(p=0.4), 0) for each in machines)
    for name in ("log_error", "log_reaction", "log_wrong_every", "log_first_change"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=1e-9), name


def test_a_cut_asks_about_the_framer_alone():
    result = audit("framer.v", 0.03, sample="missed", valid="due", decision="lost")
    assert result.first_change == near(1_272_749)
    assert "cut at missed, due" in result.notes[0]


def test_a_cut_that_nothing_reads_is_refused(tmp_path):
    text = """module it(input clk, rst, sample, output reg decision, output spare);
        wire idle = !sample; assign spare = idle;
        always @(posedge clk) decision <= !rst && sample; endmodule"""
    with pytest.raises(fewbits.InputError, match="idle cannot be cut"):
        fewbits.audit(written(tmp_path, text), [0.1], set={"idle": 0})


def test_a_second_clock_that_matters_is_refused():
    with pytest.raises(fewbits.InputError, match="asked is clocked by host_clk"):
        audit("idle_crossing.v", 0.1, set={"allow": 1, "ask": 1})


def test_figures_from_reset_say_that_they_depend_on_the_start():
    level, lanes = audit("stale_level.v", 0.01), audit("stale_lanes.v", 0.1)
    assert (level.first_change, lanes.first_change) == (2, None)
    assert "no reset or initial value for level" in " ".join(level.notes)
    assert share(level) == near(1 - (1 - 0.99e-8) ** 1e7)


@pytest.mark.parametrize(
    ("bounds", "status"),
    [({"error": 0.01}, 0), ({"error": 1e-4}, 1), ({"reaction": 100}, 2), ({"glitch": 1}, 1)],
)
def test_an_output_that_is_x_at_first_passes_only_what_that_cannot_change(bounds, status):
    cases = [{"decision": "ok", "p": 1e-4, **bounds}, {"decision": "bad", "p": 0.5}]
    try:
        found = int(fewbits.check({"case": cases}, MODULES / "stale_lanes.v").failed)
    except fewbits.InputError:
        found = 2
    assert found == status


def test_no_glitch_bound_passes_while_the_output_can_be_x():
    cases = [{"decision": "ok", "p": 1e-4}, {"decision": "bad", "p": 0.9, "glitch": 1}]
    with pytest.raises(fewbits.InputError, match="cannot tell"):
        fewbits.check({"case": cases}, MODULES / "stale_lanes.v")


def test_an_x_that_a_steady_input_never_flushes_is_refused():
    with pytest.raises(fewbits.InputError, match=r"nothing ever gives .*clean"):
        fewbits.check({"case": [{"decision": "ok", "p": 0}]}, MODULES / "stale_lanes.v")


@needs("ghdl")
def test_a_generic_of_a_physical_type():
    assert audit("own_units.vhd", 0, 1, param={"CLOCK": "2.5MHz"}).reaction == 2500
    with pytest.raises(fewbits.InputError, match="one of the units hz, khz, mhz"):
        audit("own_units.vhd", 0, 1, param={"CLOCK": 100})


@needs("ghdl")
def test_a_field_of_a_record_is_named_and_can_be_cut():
    with pytest.raises(fewbits.InputError, match=r"r.quiet \(17\), r.shown \(16\)"):
        audit("two_fields.vhd", 0.9999)
    assert audit("two_fields.vhd", 0.5, set={"r.shown": 1}).first_change == 1


def test_a_renamed_domain():
    class Triple(Elaboratable):
        def __init__(self):
            self.sample, self.decision = Signal(), Signal()

        def elaborate(self, platform):
            m, last = Module(), Signal(3)
            m.d.rx += last.eq(last << 1 | self.sample)
            m.d.comb += self.decision.eq(last.all())
            return m

    assert fewbits.audit(DomainRenamer({"rx": "sync"})(Triple()), [0.1]).error == near(0.001)


def test_a_refusal_names_a_cut_that_helps(tmp_path):
    path = written(
        tmp_path,
        """module it(input clk, rst, sample, output decision);
        reg [30:0] lfsr; reg [3:0] good; wire expected = lfsr[30] ^ lfsr[27];
        wire wrong = sample != expected; assign decision = &good;
        always @(posedge clk) begin
          lfsr <= rst ? 1 : {lfsr, decision ? expected : sample};
          good <= rst || wrong ? 0 : good + !decision;
        end endmodule""",
    )
    with pytest.raises(fewbits.InputError, match=r"lfsr \(31\).*--sample (wrong|expected)"):
        fewbits.audit(path, [0.5])
    assert share(fewbits.audit(path, [0.5], sample="wrong")) == near(2**-15)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("reg [599999:0] a; always @(posedge clk) a <= {a, sample};", "such as a, have over"),
        ("reg [4999:0] a; always @(posedge clk) a <= {a, sample};", "5,000 flip-flops"),
        ("reg a [0:999999]; always @(posedge clk) a[sample] <= sample;", "RAM that is too large"),
    ],
)
def test_a_huge_module_is_refused(tmp_path, body, cause):
    text = f"module it(input clk, sample, output decision); {body} assign decision = a[4999];"
    with pytest.raises(fewbits.InputError, match=cause):
        fewbits.audit(written(tmp_path, text + " endmodule"), [0.5])


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_ctrl_c_ends_a_command_that_is_deaf_to_it():
    program = """
import signal, sys, time
from fewbits import cli
signal.signal(signal.SIGINT, lambda *_: None)
cli.fewbits.main = lambda *_, **__: (print(flush=True), time.sleep(600))
cli.main()"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def status(requirement, path):
    try:
        return int(fewbits.check(requirement, path).failed)
    except fewbits.InputError:
        return 2


LATCHED = {
    "latch": True,
    "case": [
        {"decision": "ok", "p": 0.01, "wrong_every": 1e9},
        {"decision": "alarm", "p": 0.99, "reaction": 100},
    ],
}


def test_merging_does_not_hide_a_clear_that_leaves_the_history(tmp_path):
    text = """module it(input clk, rst, clear, sample, output reg decision);
        reg [15:0] past;
        always @(posedge clk)
          if (rst) {past, decision} <= 0;
          else begin
            if (!decision) past <= {past, sample};
            decision <= !clear && (decision || &past);
          end endmodule"""
    assert status(LATCHED, written(tmp_path, text)) == 1


def test_a_ring_that_reset_leaves_running_holds_no_other_values(tmp_path):
    text = """module it(input clk, rst, sample, output decision);
        reg [11:0] ring = 1; reg [3:0] level; assign decision = level[3];
        always @(posedge clk) begin
          ring <= {ring[10:0], ring[11]};
          level <= rst ? 0 : sample ? level + !(&level) : level - (ring[0] && level);
        end endmodule"""
    cases = [{"decision": "ok", "p": 0.001, "reaction": 400}, {"decision": "bad", "p": 0.5}]
    assert status({"case": cases}, written(tmp_path, text)) == 0


@pytest.mark.parametrize("invert", ["", "!"])
def test_an_alarm_that_can_power_up_raised_is_false_at_once(tmp_path, invert):
    text = f"""module it(input clk, sample, output decision);
        reg [3:0] run = 0; reg stored; assign decision = {invert}stored;
        always @(posedge clk) begin
          run <= sample ? run + !run[3] : 0;
          stored <= {invert}(decision || run[3]);
        end endmodule"""
    assert status(LATCHED, written(tmp_path, text)) == 1


def test_a_clear_may_leave_a_prescaler_running_below_three_levels(tmp_path):
    text = """module it(input clk, rst, clear, sample, output [1:0] decision);
        reg [2:0] slow; reg [4:0] level; assign decision = level[4] ? 2 : level[3];
        always @(posedge clk) begin
          slow <= rst ? 0 : slow + 1;
          if (rst || clear) level <= 0;
          else if (!level[4]) level <= sample ? level + 1 : level - (&slow && level);
        end endmodule"""
    cases = [{"decision": "ok", "p": 0.001, "wrong_every": 1e6}]
    cases += [{"decision": name, "p": p, "reaction": 1000} for name, p in [("b", 0.1), ("c", 0.9)]]
    assert fewbits.check({"latch": True, "case": cases}, written(tmp_path, text)).passed


def test_the_reaction_is_left_out_while_the_output_can_be_x():
    result = audit("stale_lanes.v", 0.001, "0.5..1")
    assert (result.reaction, result.as_dict()["traps"], result.rival.design) == (None, None, None)


def test_a_register_in_front_of_a_large_count_only_delays(tmp_path):
    text = """module it #(parameter STAGES = 0) (input clk, rst, sample, output reg decision);
        reg [16:0] phase; reg [10:0] errors; reg flag;
        always @(posedge clk) begin
          flag <= sample;
          if (rst) {phase, errors, decision} <= 0;
          else if (phase == 99999) {phase, errors, decision} <= errors == 2000;
          else begin
            phase <= phase + 1;
            errors <= errors + ((STAGES ? flag : sample) && errors < 2000);
          end
        end endmodule"""
    path = written(tmp_path, text)
    direct, delayed = (fewbits.audit(path, [0.019, 0.021], param={"STAGES": n}) for n in (0, 1))
    assert delayed.errors == near(direct.errors)
    assert delayed.reaction == pytest.approx(direct.reaction + 1, abs=0.01)


def test_a_copy_in_amaranth_cannot_be_cut_alone():
    class Copies(Elaboratable):
        def __init__(self):
            self.raw, self.decision = Signal(), Signal()

        def elaborate(self, platform):
            m, stored, copy = Module(), Signal(name="stored"), Signal(name="copy")
            m.d.comb += copy.eq(stored)
            m.d.sync += [stored.eq(self.raw), self.decision.eq(copy ^ self.decision & stored)]
            return m

    with pytest.raises(fewbits.InputError, match="copy and stored are one net"):
        fewbits.audit(Copies(), [0.1], sample="copy")


def test_a_degrade_counter_that_never_clears_keeps_its_timer_and_fails(tmp_path):
    module = written(
        tmp_path,
        """module it(input clk, rst, sample, output reg decision);
          reg [10:0] timer, count;
          reg [2:0] run;
          always @(posedge clk)
            if (rst) begin timer <= 0; count <= 0; run <= 0; decision <= 0; end
            else if (timer == 1999) begin
              timer <= 0; count <= 0; run <= count < 300 ? 0 : run + 1;
              if (count >= 300 && run == 6) decision <= 1;
            end else begin timer <= timer + 1; count <= count + sample; end
        endmodule""",
    )
    cases = [{"decision": "ok", "p": 0.1, "within": 18_000}, {"decision": "bad", "p": 0.2}]
    result = fewbits.check({"case": cases}, module)
    assert result.faults == ("there is a trap: under p = 0.1, some states never lead to ok",)
    assert len(result.readings[0].chain.moves) < 3000  # It has millions with the timer in them.
