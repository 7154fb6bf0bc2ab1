"""What each exit status of `check` promises, on modules that once got the wrong one."""

import json
import math
import re
import shlex
import subprocess
import tomllib

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import fewbits
from simulators import needs
from support import ROOT

CASES = ROOT / "tests" / "verdicts"


def arguments(line):
    return [CASES / word if (CASES / word).exists() else word for word in shlex.split(line)]


def two_cases(good, bad, **top):
    return top | {"case": [{"decision": "good", **good}, {"decision": "bad", **bad}]}


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("lock.toml noreset.v", 1, "a running module can reset to lost"),
        ("latch.toml partreset.v", 1, "a running module can reset to alarm"),
        ("latch.toml noclear.v", 1, "clear does not bring back"),
        ("lock.toml leak_idle.v", 2, "level can keep changing while valid is low"),
        ("lock.toml leak_idle.v --clock-rate 1MHz", 0, ""),
        ("lock.toml leak_idle.v --clock-rate 10MHz", 1, "within for lost"),
        ("lock.toml leak_idle.v --clock-rate 500kHz", 2, "does not fit"),
        ("lock.toml outgate.v", 2, "clock_rate"),
        ("lock.toml outgate.v --clock-rate 10MHz", 1, "within for lost"),
        ("e1.toml e1_bug.v", 2, "t can keep changing"),
        ("e1.toml e1_bug.v --clock-rate 50MHz", 1, "within for exc"),
        ("wrap22.toml wrap.v", 1, "within for bad"),
        ("button_g.toml stuck.v", 1, "there is a trap"),
        ("lock_err.toml sprt.v", 1, "there is a trap"),
        pytest.param("slow.toml rsz.vhd", 1, "within for lost", marks=needs("ghdl")),
        ("tickdb.toml tickdb.v", 2, "a tick every 3"),
        ("lock.toml bucket:timer=port", 2, "the requirement has no tick"),
        ("tie.toml timed_window:thresholds=6,period=64", 0, ""),
        ("bounce.toml twice.v", 0, ""),
        ("bounce.toml lockout.v", 0, ""),
        ("bounce.toml lockout.v --param QUIET=10", 1, "bounce for released"),
        ("glitch.toml twice.v", 1, "glitch for released"),
    ],
)
def test_each_status_is_right(cli, line, status, words):
    outcome = cli("check", *arguments(line))
    assert outcome.refused(words, status=status) if status else outcome.err == ""
    assert outcome.status == status


def test_a_steady_input_has_an_exact_deadline(cli):
    bounds = json.loads(cli("check", *arguments("relay6.toml integ_hand.v --json")).out)["bounds"]
    assert [(each["got"], each["exact"], each["met"]) for each in bounds] == [
        (0, True, False),
        (524_288, True, True),
    ] * 2


def test_a_figure_does_not_depend_on_what_was_asked():
    for name in ("hiber.toml", "hiber125.toml"):
        clear, _, declare, _ = fewbits.check(CASES / name, CASES / "hiber.json").bounds
        times = [each["got_seconds"] for each in (clear, declare)]
        assert times == pytest.approx([68.8e-6, 91.2e-6], rel=1e-3)
        assert (clear["exact"], declare["exact"]) == (True, True)


def test_a_figure_that_is_only_a_bound_is_marked_everywhere(cli, tmp_path):
    asked, core = ROOT / "examples" / "serdes.toml", "bucket:sizes=7/9,word=64,period=37814602"
    result = fewbits.check(asked, core)
    assert [each["exact"] for each in result.bounds] == [False, True] * 2
    assert re.findall(r"99% +(at most)", cli("check", asked, core).out) == ["at most"] * 2
    fewbits.save(core, "core.json", result.requirement)
    header = " ".join(fewbits.verilog("core.json").replace("// |", "").split())
    assert header.count("99% at most") == 2


def test_a_deadline_beside_a_timer_is_refined_until_it_decides():
    options = {"top": "registered_tick", "param": {"N": 10**6}}

    def check(within):
        asked = two_cases({"p": 0}, {"p": 2e-5, "within": within})
        return fewbits.check(asked, ROOT / "tests" / "verilog" / "timers.sv", **options)

    bound = check(1e7).bounds[-1]["got"]
    verdicts = [check(bound * share).passed for share in (0.999, 0.98)]
    assert verdicts == [True, False]


def test_only_check_asks_for_the_tick():
    core = "bucket:timer=port"
    assert (
        fewbits.analyze(core, [0.001, 0.1]).error == fewbits.analyze("bucket", [0.001, 0.1]).error
    )


def test_a_core_is_judged_on_both_sides_of_a_tick_that_is_not_whole():
    core = "streak:rise=9,fall=9,period=2,timer=port"

    def check(within):
        bounds = {"within": within}
        return fewbits.check(two_cases({"p": 0, **bounds}, {"p": 1, **bounds}, tick=2.4), core)

    assert (check(27).passed, check(27).bounds[0]["exact"], check(17).passed) == (
        True,
        False,
        False,
    )
    with pytest.raises(fewbits.InputError, match="rounded to whole samples"):
        check(22)


def test_a_core_must_have_the_synchronizer_that_is_asked_for():
    asked = two_cases({"p": 0, "within": 9}, {"p": 1, "within": 9}, synchronize=True)
    assert fewbits.check(asked, "streak:rise=3,fall=3,synchronize=true").passed
    with pytest.raises(fewbits.InputError, match="synchronize = true"):
        fewbits.check(asked, "streak:rise=3,fall=3")


def test_a_long_watchdog_gives_a_pulse():
    found = fewbits.audit(CASES / "long_bark.v", [0.9999999, 1])
    assert found.pulses
    assert found.false_alarm_every[0] == pytest.approx(2.20255e11, rel=1e-5)
    assert found.first_alarm[1] == pytest.approx(100_000_002, abs=0.01)


def test_remembering_an_alarm_is_no_false_start(cli):
    shown = cli("audit", CASES / "last_cause.v", "--p=0.01,0.99", "--no-design").out
    assert "the first false alarm comes after 1.0101e+08 samples" in shown.replace(
        "101,010,100", "1.0101e+08"
    )
    assert fewbits.audit(CASES / "last_cause.v", [0.01, 0.99]).false_start is None


def test_changes_that_are_both_all_but_impossible_keep_their_ratio():
    found = fewbits.analyze("streak:rise=6,fall=6,period=100000,timer=port", [0.01, 0.99])
    assert found.error == pytest.approx(1e-120)
    assert found.log.log_reaction == pytest.approx(-500_000 * math.log10(0.99), abs=6)


@settings(max_examples=12)
@given(
    length=st.integers(40, 700),
    bits=st.integers(4, 6),
    limit=st.integers(2, 5),
    ends=st.tuples(st.floats(0, 1), st.floats(0, 1)),
    margin=st.sampled_from([0.97, 1.03]),
)
def test_a_window_whose_count_wraps_has_the_verdict_of_its_closed_form(
    length, bits, limit, ends, margin
):
    low, high = sorted(10 / length + (1 - 10 / length) * end for end in ends)
    assume(high - low > 1e-3)
    counts, rates = np.arange(length + 1), np.linspace(low, high, 4001)[:, np.newaxis]
    worst = binom.pmf(counts[counts % 2**bits < limit], length, rates).sum(axis=1).max()
    assume(1e-100 < worst < 0.9)
    asked = two_cases({"p": 0}, {"p": f"{low!r}..{high!r}", "error": worst * margin})
    result = fewbits.check(
        asked, CASES / "wrap.v", param={"W": length, "BITS": bits, "LIMIT": limit}
    )
    # Ones without end must also raise the alarm, or that is a trap.
    has_trap = high == 1 and length % 2**bits < limit
    assert result.passed == (margin > 1 and not has_trap)
    assert result.bounds[-1]["got"] == pytest.approx(worst, rel=0.02)


def test_an_end_of_a_range_is_not_the_worst_for_the_time_between_false_alarms():
    asked = {"case": [{"decision": "one", "p": "0.1..0.95", "wrong_every": 5, "error": 0.95}]}
    spacing = fewbits.check(asked, "counter:states=2").bounds[0]
    assert (spacing["got"], spacing["met"]) == (pytest.approx(4), False)


MODULE = """
module it(input clk, rst, valid, sample{ports}, output decision);
  reg [7:0] level = 0;
  reg alarm = 0, v = 0, s = 0, odd = 0;
  reg [19:0] time_ = 0;
  function [7:0] stepped(input one);
    stepped = one ? (level > 250 ? 255 : level + 5) : level - (level != 0);
  endfunction
  {body}
endmodule
"""
LOCK, LATCH = CASES / "lock.toml", CASES / "latch.toml"
PLAIN = "always @(posedge clk) if (rst) level <= 0; else if ({valid}) level <= stepped({sample});"
PIPELINE = "always @(posedge clk) begin v <= valid && !rst; s <= sample; end "
TOP_BIT = "assign decision = level[7];"
ALARM = """
  always @(posedge clk)
    if (rst) {{{reset}}} <= 0;
    else if ({clear}) {{{cleared}}} <= {value};
    else if (valid && !odd) begin level <= stepped(sample); alarm <= alarm || level[7]; end
  assign decision = alarm;"""


def alarm(reset="alarm, level, odd", clear="clear", cleared="alarm, level", value="0"):
    return ALARM.format(reset=reset, clear=clear, cleared=cleared, value=value)


def written(folder, body):
    ports = "".join(f", {name}" for name in ("clear", "tick") if name in body)
    (path := folder / "it.v").write_text(MODULE.format(ports=ports, body=body))
    return path


@pytest.mark.parametrize(
    ("asked", "body", "statuses"),
    [
        pytest.param(
            LOCK, PIPELINE + PLAIN.format(valid="v", sample="s") + TOP_BIT, (0, 0, 0), id="pipeline"
        ),
        pytest.param(
            LOCK,
            PIPELINE + PLAIN.format(valid="valid", sample="s") + TOP_BIT,
            (2, 0, 1),
            id="the sample is late for valid",
        ),
        pytest.param(
            LOCK,
            """always @(posedge clk) if (rst) level <= 0;
               else case ({valid, sample}) 0: level <= level; 1: level <= level;
                 2: level <= stepped(0); 3: level <= stepped(1); endcase """
            + TOP_BIT,
            (0, 0, 0),
            id="it only seems to read the sample in a gap",
        ),
        pytest.param(
            LOCK,
            PLAIN.format(valid="valid || !sample && level == 3", sample="sample") + TOP_BIT,
            (2, 0, 2),
            id="it reads the sample in a gap, and no harm is found",
        ),
        pytest.param(LATCH, alarm(), (0, 0, 0), id="a sound latch"),
        pytest.param(LATCH, alarm(clear="clear && valid"), (2, 0, 1), id="clear needs valid"),
        pytest.param(LATCH, alarm(clear="clear && !valid"), (1, 1, 1), id="a sample hides clear"),
        pytest.param(LATCH, alarm(cleared="alarm"), (0, 0, 0), id="a quiet run has emptied it"),
        pytest.param(
            LATCH, alarm(cleared="alarm, odd", value="1"), (1, 1, 1), id="clear disarms it"
        ),
        pytest.param(
            LATCH, alarm(reset="alarm, odd"), (1, 1, 1), id="reset leaves the level to alarm again"
        ),
    ],
)
def test_gaps_reset_and_clear(cli, tmp_path, asked, body, statuses):
    clocks = (), ("--clock-rate=1MHz",), ("--clock-rate=12.5MHz",)
    outcomes = [cli("check", asked, written(tmp_path, body), *clock) for clock in clocks]
    assert tuple(each.status for each in outcomes) == statuses, [each.err for each in outcomes]


TIMED = """
  always @(posedge clk) begin
    time_ <= time_ == 99_999 || {reset_timer} ? 0 : time_ + 1;
    if (rst) {{alarm, level}} <= 0;
    else if (time_ == 99_999) begin level <= 0; alarm <= alarm || {bad}; end
    else if (valid && sample == {counted} && level < 5) level <= level + 1;
  end
  assign decision = alarm;"""


@pytest.mark.parametrize(
    ("reset_timer", "counted", "bad", "passes"),
    [("0", 1, "level == 5", True), ("rst", 0, "level < 5", True), ("0", 0, "level < 5", False)],
)
def test_a_timer_that_outlives_reset_is_taken_at_its_worst_phase(
    tmp_path, reset_timer, counted, bad, passes
):
    """A window of good samples that reset cuts short raises a false alarm at once."""
    body = TIMED.format(reset_timer=reset_timer, counted=counted, bad=bad)
    good, worst = {"p": 1e-8, "wrong_every": 1e9}, {"p": 1, "within": 3e5}
    asked = two_cases(good, worst, latch=True, rate=1e6, clock_rate=1e6)
    assert fewbits.check(asked, written(tmp_path, body)).passed == passes


@pytest.mark.parametrize(("gate", "status"), [("tick", 0), ("tick && valid", 2)])
def test_a_tick_may_come_on_any_clock(cli, tmp_path, gate, status):
    body = f"""always @(posedge clk) if (rst) level <= 0;
        else if (valid && sample) level <= level + (level < 15);
        else if ({gate} && level != 0) level <= level - 1;
        assign decision = level >= 8;"""
    (tmp_path / "need.toml").write_text("""
        rate = "1MHz"
        clock_rate = "50MHz"
        tick = "1ms"
        case = [{decision = "a", p = "0..1e-5", within = "12ms"}, {decision = "b", p = "0.1..1"}]
    """)
    assert cli("check", "need.toml", written(tmp_path, body)).status == status


@pytest.mark.parametrize("hold", [5_000, 600_000])
def test_held_samples_at_a_faster_clock(hold):
    """The button is looked at 100 times in each of the debouncer's times."""

    def check(glitch, within):
        bounds = {"glitch": glitch, "within": within}
        asked = two_cases({"p": 0, **bounds}, {"p": 1, **bounds}, rate=1e3, clock_rate=10 * hold)
        ports = {"sample": "button", "decision": "pressed", "param": {"HOLD": hold}}
        return fewbits.check(asked, ROOT / "examples" / "debouncer.v", **ports).passed

    assert [check(98, 103), check(102, 103), check(98, 98)] == [True, False, False]


def test_lone_pulses_keep_their_spacing_at_any_clock(tmp_path):
    body = """always @(posedge clk) begin
        if (rst) level <= 0; else if (valid) level <= sample && level < 3 ? level + 1 : 0;
        alarm <= !rst && valid && sample && level == 3; end assign decision = alarm;"""
    asked = {"rate": 1e6, "case": [{"decision": "quiet", "p": 0.1, "wrong_every": 1e4}]}
    for clock_rate in (None, 1e6, 4e7):
        result = fewbits.check(asked, written(tmp_path, body), clock_rate=clock_rate)
        assert (result.passed, result.bounds[0]["got"]) == (True, pytest.approx(11110))


def test_audit_and_the_search_take_the_clock_rate(cli):
    options = "--p=0.02,0.35", "--rate=1MHz", "--no-design", "--json"
    slow, fast = (
        cli("audit", CASES / "leak_idle.v", *options, f"--clock-rate={rate}").json
        for rate in ("1MHz", "10MHz")
    )
    assert (slow["errors"][1] < 1e-9, fast["errors"][1]) == (True, 1)
    line = "bounce.toml lockout.v --param QUIET=10 --find QUIET=20..250 --json"
    need = CASES / "bounce.toml"
    timed = {"rate": 1e6, "clock_rate": 5e6} | tomllib.loads(need.read_text())
    found = fewbits.check(timed, CASES / "lockout.v", find={"QUIET": "20..250"})
    assert found.passed
    assert 70 <= found.search.parameters["QUIET"] <= 225
    assert cli("check", *arguments(line)).json["search"]["parameters"]["QUIET"] < 45


def test_a_fault_that_reset_does_not_lead_to_counts(tmp_path):
    """After any zero, endless ones make the output blink."""
    body = """always @(posedge clk) if (rst) {v, odd, alarm} <= 0; else if (valid) begin
        v <= v || !sample; odd <= !odd; alarm <= sample && !(v && odd); end
        assign decision = alarm;"""
    error = fewbits.check(two_cases({"p": 0}, {"p": 1}), written(tmp_path, body)).bounds[1]
    assert (error["got"], error["met"]) == (0.5, False)


def test_a_latch_whose_gate_can_glitch_gets_no_pass(tmp_path):
    body = PLAIN.format(valid="valid", sample="sample") + (
        "always @* if (level[7] == level[6]) alarm = level[7]; assign decision = alarm;"
    )
    with pytest.raises(fewbits.InputError, match="latch whose gate can glitch"):
        fewbits.check(two_cases({"p": 0}, {"p": 1}), written(tmp_path, body))


def test_a_fault_of_our_own_is_no_miss(cli, monkeypatch):
    monkeypatch.setattr("fewbits.subjects.core.machine", lambda core: 1 / 0)
    assert cli("check", LOCK, "counter").status == 2


def test_exporting_a_core_that_misses_its_requirement_warns(cli):
    fewbits.save(
        "steps:decisions=0/1,start=0", "core.json", fewbits.check(LOCK, "steps").requirement
    )
    outcome = cli("verilog", "core.json")
    assert (outcome.status, "does not meet its own requirement" in outcome.err) == (0, True)


def shows(bench, module):
    program = bench.with_suffix(".vvp")
    subprocess.run(
        ["iverilog", "-g2012", "-s", bench.stem, "-o", program, bench, module], check=True
    )
    printed = subprocess.run(["vvp", program], capture_output=True, text=True).stdout
    assert "The fault" in printed
    return "The fault shows" in printed


@needs("iverilog")
@pytest.mark.parametrize(
    ("line", "name", "fix"),
    [
        (
            "lock.toml noreset.v",
            "reset_0",
            ("if (valid && sample)", "if (rst) level <= 0; else if (valid && sample)"),
        ),
        (
            "latch.toml partreset.v",
            "reset_0",
            ("if (!rst &&", "if (rst) decision <= 0; if (!rst &&"),
        ),
        ("latch.toml noclear.v", "clear_0", ("if (rst)", "if (rst || clear)")),
        (
            "lock.toml leak_idle.v --clock-rate 10MHz",
            "trap_1",
            ("(level != 0)", "(valid && level != 0)"),
        ),
        ("lock.toml outgate.v --clock-rate 10MHz", "trap_1", (" & valid;", ";")),
        ("bounce.toml short.v", "bounce_1", ("QUIET = 10", "QUIET = 15")),
        ("bounce.toml short.v", "bounce_0", ("QUIET = 10", "QUIET = 15")),
        (
            "glitch.toml twice.v",
            "glitch_0",
            ("else if (left == 0)", "else if (sample == decision) left <= 0; else if (left == 0)"),
        ),
    ],
)
def test_a_witness_shows_its_fault_and_not_once_that_is_fixed(cli, tmp_path, line, name, fix):
    (tmp_path / "short.v").write_text((CASES / "lockout.v").read_text().replace("= 15", "= 10"))
    asked, module, *options = arguments(line)
    assert cli("check", asked, module, *options, "--witness=.").status == 1
    text = (tmp_path / module).read_text()
    assert fix[0] in text
    (tmp_path / "fixed.v").write_text(text.replace(*fix))
    bench = tmp_path / f"{name}_tb.v"
    assert (shows(bench, module), shows(bench, "fixed.v")) == (True, False)


def test_a_witness_replaces_its_own_files_and_no_others(cli, tmp_path):
    line = "check", *arguments("glitch.toml twice.v --witness out")
    assert [cli(*line).status, cli(*line, "--param=WAIT=18").status] == [1, 1]
    (tmp_path / "out" / "glitch_0_tb.v").write_text("mine")
    assert cli(*line).refused("glitch_0_tb.v would be lost")
    assert (tmp_path / "out" / "glitch_0_tb.v").read_text() == "mine"


def test_audit_gives_the_longest_glitch_and_bounce(cli):
    arguments = "audit", CASES / "lockout.v", "--p=0,1", "--no-design"
    assert cli(*arguments, "--json").json["levels"][1] == {"sample": 1, "glitch": 0, "bounce": 16}
    assert "a bounce of 16 samples" in cli(*arguments).out


def test_odd_input_is_taken_or_refused_in_one_line(cli, tmp_path):
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000 + "]" * 5000)
    assert cli("check", "deep.toml", "counter").refused("nested too deeply")
    steps = cli("analyze", "counter", "--p=0.9,0.1", "--rate=156.25MHz", "--steps=125us", "--json")
    assert steps.json["within_99"] < 19_531


@needs("ghdl")
def test_check_reads_vho_as_vhdl(cli, tmp_path):
    (tmp_path / "netlist.vho").write_text((CASES / "rsz.vhd").read_text())
    assert cli("check", CASES / "slow.toml", "netlist.vho").status == 1


def test_the_search_takes_the_keys_of_a_core(cli):
    core = "steps:states=256,up=2,hold=true,start=0,decisions=0/1"
    assert cli("check", LOCK, core).status == 1
    found = cli("check", LOCK, core, "--find=up=1..20", "--json").json["search"]["parameters"]
    assert fewbits.check(LOCK, core.replace("up=2", f"up={found['up']}")).passed
    window = fewbits.check(LOCK, "timed_window:period=192", find={"thresholds": "2..60"})
    assert window.passed
    assert cli("check", LOCK, core, "--find=LENGTH=1..9").refused("no parameter LENGTH", "states")


def test_analyze_takes_a_module_and_gives_the_figures_of_audit(cli):
    arguments = ROOT / "examples" / "lock_bucket.v", "--p=0.02,0.35", "--json"
    analysis, audit = cli("analyze", *arguments).json, cli("audit", *arguments, "--no-design").json
    assert analysis.items() <= audit.items()
    assert cli("analyze", "counter", "--p=0.1,0.9", "--sample=x").refused("sample is for a module")
