import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from scipy.stats import binom

import fewbits
from fewbits.exact.structure import Flips, Stuck, Trap
from support import ROOT

VERILOG = ROOT / "tests" / "verilog"
RUN_FILTER = VERILOG / "run_filter.v"
RUN_FILTER_FIGURES = pytest.approx((3.95693575e-15, 43.9659527735), rel=1e-8, abs=0)
LINK_MONITOR = (
    ROOT / "examples" / "link_monitor.v",
    *("--reset=!rst_n", "--valid=word_valid", "--sample=word_error", "--decision=link_bad"),
)


def figures(result):
    return result.error, result.reaction


def same_figures(core, p):
    return pytest.approx(figures(fewbits.analyze(core, p)), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("core", "p"),
    [
        ("counter:states=256", [0.9, 0.1]),
        ("block", [0.9, 0.7]),
        ("star", [0.75, 0.4, 0.2]),
        ("steps:states=50,up=2.3,hysteresis=3", [0.45, 0.2]),
        ("steps:votes=-1/0/1", [[0.2, 0.3, 0.5], [0.5, 0.3, 0.2]]),
        ("ladder", [0.75, 0.4, 0.2]),
        ("table", [0.2, 0.9]),
        ("window", [0.7, 0.3]),
    ],
)
def test_our_own_verilog_gives_what_analyze_gives(core, p, tmp_path):
    fewbits.verilog(core, output=tmp_path / "core.v")
    audit, analysis = fewbits.audit(tmp_path / "core.v", p), fewbits.analyze(core, p)
    assert audit.flip_flops == fewbits.load(core).state_bits
    assert (audit.states, audit.limit, audit.notes) == (
        analysis.states,
        analysis.limit,
        analysis.notes,
    )
    for name in ("errors", "reaction", "false_alarm_every"):
        assert getattr(audit, name) == pytest.approx(getattr(analysis, name), rel=1e-9, abs=0)


def test_the_run_filter():
    audit = fewbits.audit(RUN_FILTER, [0.1, 0.9])
    assert (figures(audit), audit.flip_flops) == (RUN_FILTER_FIGURES, 5)
    assert audit.structure.stuck == (Stuck(0, (0,), 16, None, 16), Stuck(1, (1,), 16, None, 16))
    assert audit.structure.fewest_to_flip == Flips(16, 16)


def test_a_synchronizer_only_delays_and_statistics_add_no_states():
    ports = {"clock": "clk_i", "reset": "!rst_ni", "sample": "!button_n", "decision": "pressed"}
    audit = fewbits.audit([VERILOG / "debouncer.v", RUN_FILTER], [0.1, 0.9], **ports)
    assert (audit.error, audit.reaction - 2) == RUN_FILTER_FIGURES
    assert (audit.flip_flops, audit.deciding_flip_flops, audit.states) == (39, 7, 128)


def test_a_shift_register_without_reset_is_the_run_filter():
    audit = fewbits.audit(VERILOG / "shift_filter.v", [0.1, 0.9])
    assert (figures(audit), audit.states) == (RUN_FILTER_FIGURES, 75)
    assert "no reset or initial value for decision, history" in audit.notes[-1]


def test_a_power_up_value_that_matters_is_not_guessed(tmp_path):
    (tmp_path / "sticky.v").write_text("""module it(input clk, sample, output reg decision);
        always @(posedge clk) decision <= decision ^ sample & 1'b0; endmodule""")
    with pytest.raises(fewbits.InputError, match="no reset or initial value for decision"):
        fewbits.audit(tmp_path / "sticky.v", [0.1, 0.9])


@pytest.mark.parametrize(
    ("p", "samples"), [(0.01, 29248.6), (0.02, 951.7), (0.025, 526.6), (0.1, 65.7)]
)
def test_the_cusum(cli, p, samples):
    ports = "--clock=aclk", "--reset=!aresetn", "--sample=error", "--decision=alarm"
    settings = "--set=threshold=320", "--param=GAIN=60", "--no-design", "--json"
    found = cli("audit", VERILOG / "cusum.sv", f"--p=0.001,{p}", *ports, *settings).json
    assert found["reactions"] == [None, pytest.approx(samples, abs=0.05)]
    assert [(trap["decision"], trap["inputs"]) for trap in found["traps"]] == [(0, [1] * 6)]


def test_the_leaky_bucket():
    ports = {"sample": "header", "values": ["2'b01", "2'b11"], "decision": "!status[2]"}
    audit = fewbits.audit(VERILOG / "leaky_bucket.v", [0.05, 0.4], **ports)
    bucket = fewbits.Steps(states=40, up=4, threshold=20, decisions=(0, 1), start=0)
    assert (figures(audit), audit.states) == (same_figures(bucket, [0.05, 0.4]), 40)


def test_planted_faults_in_a_counter_are_exposed():
    sound, wraps, sticks = (
        fewbits.audit(VERILOG / "faulty_counter.v", [0.2, 0.8], param={"FAULT": f'"{fault}"'})
        for fault in ("none", "wraps", "sticks")
    )
    assert figures(sound) == same_figures("counter", [0.8, 0.2])
    assert sound.structure.traps == wraps.structure.traps == ()
    assert wraps.structure.stuck[1] == Stuck(1, (0, 1), None, 16, 1)
    assert wraps.errors[1] > 0.5
    assert sticks.structure.traps == (Trap(decision=0, states=1, inputs=(1,) * 15),)
    assert (sticks.errors, sticks.reaction) == ([1, 0], np.inf)


@pytest.mark.parametrize("levels", [40, 100])
def test_many_flip_flops_with_few_states(levels):
    audit = fewbits.audit(VERILOG / "one_hot.v", [0.4, 0.6], param={"N": levels})
    assert (audit.flip_flops, audit.states) == (levels, levels)
    assert figures(audit) == same_figures(f"counter:states={levels}", [0.6, 0.4])


def test_a_window_whose_count_wraps(cli):
    found = cli("audit", *LINK_MONITOR, "--p=0.002,0.04", "--no-design", "--json").json
    counts = np.arange(513)
    flagged = counts % 32 >= 8
    errors = binom.pmf(counts[flagged], 512, 0.002), binom.pmf(counts[~flagged], 512, 0.04)
    assert found["errors"] == pytest.approx([each.sum() for each in errors], rel=1e-9)
    assert found["stuck"][1]["decisions"] == [0]


def test_a_window_of_625_000_states():
    audit = fewbits.audit(ROOT / "benchmarks" / "ber_monitor.v", [1e-4, 2e-3])
    assert (audit.flip_flops, audit.states) == (20, 624_784)
    # The flag is up if the last window ended with it up, or this one has had 16 errors already.
    for truth, p in enumerate([1e-4, 2e-3]):
        early = binom.sf(15, range(19532), p)
        rises, stays = binom.sf(15, 19532, p), binom.sf(14, 19531, p)
        carried = rises / (1 - stays + rises)
        up = carried + (1 - carried) * early.mean()
        assert audit.errors[truth] == pytest.approx(1 - up if truth else up, rel=1e-6, abs=0)


def test_an_amaranth_component():
    class Filter(wiring.Component):
        noisy: In(1)
        clean: Out(1)

        def elaborate(self, platform):
            m = Module()
            run = Signal(4)
            m.d.sync += run.eq((run + 1) * (self.noisy != self.clean))
            with m.If(run == 15):
                m.d.sync += self.clean.eq(self.noisy)
            return m

    audit = fewbits.audit(Filter(), [0.1, 0.9], sample="noisy", decision="clean")
    assert figures(audit) == RUN_FILTER_FIGURES


def test_it_takes_the_options_of_analyze(cli):
    options = "--p=0.75,0.4", "--priors=0.9,0.1", "--rate=1MHz", "--burst=5", "--steps=300"
    fewbits.verilog("counter", output="counter.v")
    audit = cli("audit", "counter.v", *options, "--no-design", "--json").json
    analysis = cli("analyze", "counter", *options, "--json").json
    assert audit.keys() > analysis.keys()
    for key in ("error", "limit", "reaction_seconds", "within_99"):
        assert audit[key] == pytest.approx(analysis[key])
    assert audit["burst"]["error"] == pytest.approx(analysis["burst"]["error"])


def test_it_finds_and_saves_a_smaller_machine_that_is_as_good(cli):
    arguments = "audit", VERILOG / "shift_filter.v", "--p=0.1,0.9", "--param=N=6"
    found = cli(*arguments, "-o", "better.json", "--json").json
    saved = cli("analyze", "better.json", "--json").json
    assert found["design"]["state_bits"] < found["flip_flops"] == 6
    assert saved["error"] <= found["error"]
    assert saved["reaction"] <= found["reaction"]
    shown = cli(*arguments).out
    assert found["design"]["core"] in shown
    assert "settles at 1 within 6 samples; then 6 samples can flip it" in shown


def test_it_says_when_it_found_no_machine(cli):
    arguments = "audit", VERILOG / "pulse_alarm.v", "--p=0.5,0.99"
    assert "Found no designed machine" in cli(*arguments).out
    assert cli(*arguments, "--json").json["design"] is None
    assert cli(*arguments, "-o", "none.json").refused("nothing was saved", status=1)


def test_no_output_replaces_a_source(cli, tmp_path):
    (tmp_path / "top.v").write_text('`include "part.svg"')
    (tmp_path / "part.svg").write_text(RUN_FILTER.read_text())
    for option in ("-o", "--plot"):
        assert cli("audit", "top.v", "--p=0.1,0.9", option, "part.svg").refused("is an input")
    assert (tmp_path / "part.svg").read_text() == RUN_FILTER.read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((RUN_FILTER,), "give --p"),
        (("gone.v", "--p=0.1,0.9"), "gone.v: No such file"),
        ((RUN_FILTER, "--p=0.1,0.9", "--set=valid"), "expected NAME=VALUE"),
        ((RUN_FILTER, "--p=0.1,0.5,0.9"), "2 decisions"),
        ((*LINK_MONITOR[:-1], "--p=0.1,0.9"), "give --decision one of link_bad"),
    ],
)
def test_bad_usage(cli, arguments, words):
    assert cli("audit", *arguments).refused(words)


def test_a_reset_under_the_enable_is_applied_and_noted(tmp_path):
    (tmp_path / "gated.v").write_text("""
        module gated(input clk, rst, valid, sample, output decision);
          reg [2:0] n = 0;
          always @(posedge clk) if (valid)
            if (rst) n <= 1;
            else if (n != 0) n <= sample ? n + (n != 7) : n - (n != 1);
          assign decision = n >= 4;
        endmodule
    """)
    result = fewbits.audit(tmp_path / "gated.v", [0.2, 0.8])
    assert figures(result) == same_figures("steps:states=7,decisions=0/1", [0.2, 0.8])
    assert any("only while valid is high" in note for note in result.notes)


@pytest.mark.parametrize(
    ("module", "options", "glitch", "delay"),
    [("delay_only.v", (), 1, 4), ("long_debounce.v", ("--param=HOLD=20",), 20, 22)],
)
def test_a_glitch_is_the_pulse_and_not_the_pipelines_delay(cli, module, options, glitch, delay):
    arguments = "audit", VERILOG / module, "--p=0.1,0.9", "--no-design", *options
    stuck = cli(*arguments, "--json").json["stuck"]
    assert [(each["fewest_to_flip"], each["settles_within"]) for each in stuck] == [
        (glitch, delay)
    ] * 2
    _, _, first, second, *_ = cli(*arguments).out.splitlines()
    assert (first.split()[0], second.split()[0]) == ("glitch", "delay")


def test_a_pulse_leads_with_its_times_to_a_false_and_a_true_alarm(cli):
    arguments = "audit", VERILOG / "pulse_alarm.v", "--p=0.5,0.99"
    found, shown = cli(*arguments, "--json").json, cli(*arguments).out
    assert found["false_alarm_every"][0] == pytest.approx(2**21)
    assert found["first_alarm"][1] == pytest.approx(22.2633, abs=1e-4)
    assert ("a pulse" in shown, "0.496" in shown, found["design"]) == (True, False, None)


def test_a_latched_alarm_does_too_and_its_rival_latches(cli):
    ports = "--clock=aclk", "--reset=!aresetn", "--sample=error", "--decision=alarm"
    settings = "--set=threshold=320", "--param=GAIN=60", "--p=0.01,0.1"
    found = cli("audit", VERILOG / "cusum.sv", *ports, *settings, "--json").json
    assert found["first_alarm"] == pytest.approx([29248.6, 65.7], abs=0.05)
    assert "latch=true" in found["design"]["core"]
    assert found["design"]["first_alarm"][0] >= found["first_alarm"][0]
    assert found["design"]["first_alarm"][1] <= found["first_alarm"][1]


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("bucket.v", {"p": [1e-4, 1e-2], "reset": "!rst_n", "sample": "err", "decision": "alarm"}),
        ("shift_filter.v", {"p": [0.1, 0.6], "burst": 2, "param": {"N": 6}}),
        ("run_filter.v", {"p": [0.9, 0.1], "decision": "!decision", "steps": 300}),
    ],
)
def test_a_machine_that_is_as_good_is_no_worse_in_anything(module, options):
    audit = fewbits.audit(VERILOG / module, **options)
    design = audit.rival.design
    again = {key: options.get(key) for key in ("burst", "steps")}
    rival = fewbits.analyze(design.core, options["p"], **again)
    for own, theirs in [
        (audit.analysis, rival),
        *[(audit.burst, rival.burst)] * ("burst" in options),
    ]:
        for key, sign in (
            ("errors", 1),
            ("reactions", 1),
            ("false_alarm_every", -1),
            ("toggles", 1),
        ):
            assert (np.divide(theirs.as_dict()[key], own.as_dict()[key]) ** sign <= 1 + 1e-8).all()
    normal = rival.log.chains[0]
    assert normal.decisions[normal.start] == ("!" in options.get("decision", ""))
