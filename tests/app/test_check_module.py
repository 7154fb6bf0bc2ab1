"""`check` and `audit` on users' modules: verdicts, other inputs, constants and witnesses."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits.design.constants import ConstantSearch
from fewbits.judging.witness import write_witnesses
from simulators import needs
from support import ROOT

VERILOG = ROOT / "tests" / "verilog"
SERDES = ROOT / "examples" / "serdes.toml"
BUCKET = ROOT / "examples" / "serdes_bucket.v", "--sample=err", "--decision=alarm"


def two_cases(good, bad, **top):
    return top | {"case": [{"decision": "good", **good}, {"decision": "bad", **bad}]}


def test_a_bucket_by_hand_passes_and_with_twice_its_period_fails(cli):
    found = cli("check", SERDES, *BUCKET, "--json").json
    own = fewbits.check(SERDES, "bucket:sizes=7/9,word=64,period=37814602")
    assert found["passed"]
    assert [each["got"] for each in found["bounds"]] == pytest.approx(
        [each["got"] for each in own.bounds]
    )
    doubled = cli("check", SERDES, *BUCKET, "--param=PERIOD=75629204")
    assert doubled.refused("misses", "within for good", status=1)


def test_the_search_finds_a_period_that_passes(cli):
    options = "--param=PERIOD=75629204", "--find=PERIOD=1e6..1e9"
    found = cli("check", SERDES, *BUCKET, *options, "--json").json
    period = found["search"]["parameters"]["PERIOD"]
    assert fewbits.check(SERDES, f"bucket:sizes=7/9,word=64,period={period}").passed


def test_the_search_says_which_bound_no_value_meets(cli, tmp_path):
    (tmp_path / "need.toml").write_text("""
        [[case]]
        decision = "up"
        p = 0
        glitch = 9
        within = 10
        [[case]]
        decision = "down"
        p = 1
    """)
    outcome = cli("check", "need.toml", VERILOG / "long_debounce.v", "--find=HOLD=8..10")
    assert outcome.refused(
        "none of the 3 choices meets glitch for up together with within for up", status=1
    )


@given(st.integers(10**4, 10**8), st.integers(4, 40))
def test_the_search_follows_a_thin_ridge(period, level):
    def measure(values):
        time = math.log10(values[0] * values[1] / period / level)
        return np.array([time - 0.01, -time - 0.01, (level - values[1]) / 20])

    search = ConstantSearch([range(10**3, 10**9), range(2, 64)], measure)
    search.run()
    assert measure(search.nearest).max() <= 0


@pytest.mark.parametrize(
    "core",
    [
        "bucket:sizes=7/9,word=64,period=37814602",
        "bucket:sizes=7/9,word=64,period=37814602,input=count",
        "timed_window:thresholds=8,word=64,period=161133,timer=port,divider=1000",
    ],
)
def test_our_own_export_has_the_figures_of_its_core(core, tmp_path):
    asked = two_cases(
        {"p": "0..1e-12", "within": "2.8s", "wrong_every": "100years", "glitch": 5},
        {"p": "1e-9..1", "reaction": "2s"},
        **{"rate": "10.3125Gb/s", "word": 64, "tick": "1ms", "clock_rate": 10.3125e9 / 64},
        input="count" if "count" in core else "flags",
    )
    fewbits.verilog(core, output=tmp_path / "core.v", reset="async-low")
    own, read = (fewbits.check(asked, each).bounds for each in (core, tmp_path / "core.v"))
    assert [each["got"] for each in read] == pytest.approx([each["got"] for each in own], rel=1e-6)


def test_the_ports_may_be_keys_of_the_file_and_options_go_before_them(cli, tmp_path):
    (tmp_path / "rtl").mkdir()
    shutil.copy(VERILOG / "bucket.v", tmp_path / "rtl")
    (tmp_path / "rtl" / "need.toml").write_text("""
        module = "bucket.v"
        sample = "err"
        decision = "alarm"
        param = { PW = 26, SET = 8 }
        [[case]]
        decision = "good"
        p = 4e-10
        wrong_every = 1e24
        [[case]]
        decision = "bad"
        p = 4e-8
    """)
    found = cli("check", "rtl/need.toml", "--json").json
    assert found["bounds"][0]["got"] == pytest.approx(6e24, rel=0.5)
    assert cli("check", "rtl/need.toml", "--param=SET=5").refused("wrong_every", status=1)


@pytest.mark.parametrize(("glitch", "status"), [(1_999_999, 0), (2_000_000, 1)])
def test_the_long_debouncer_rejects_all_but_its_own_length(glitch, status):
    bounds = {"glitch": glitch, "within": 2_000_002}
    asked = two_cases({"p": "0..1e-9", **bounds}, {"p": 1, **bounds})
    assert fewbits.check(asked, VERILOG / "long_debounce.v").passed == (status == 0)


def test_a_deadline_too_near_to_tell_is_neither_met_nor_missed():
    exact = math.log(0.01) / math.log1p(-2e-7)
    options = {"top": "watchdog", "param": {"N": 10**8}, "decision": "!decision"}

    def check(within):
        asked = two_cases({"p": 2e-7, "within": within}, {"p": 0})
        return fewbits.check(asked, VERILOG / "timers.sv", **options)

    assert (check(exact * 1.002).passed, check(exact * 0.998).passed) == (True, False)
    with pytest.raises(fewbits.InputError, match="cannot tell"):
        check(exact + 2)


def test_a_latch_must_latch(tmp_path):
    asked = two_cases({"p": 0.1, "wrong_every": 1e3}, {"p": 0.9, "within": 100}, latch=True)
    core = "steps:states=16,start=0,decisions=0/1,latch=true"
    fewbits.verilog(core, output=tmp_path / "core.v")
    own, read = (fewbits.check(asked, each).bounds for each in (core, tmp_path / "core.v"))
    assert [each["got"] for each in read] == pytest.approx([each["got"] for each in own])
    with pytest.raises(fewbits.InputError, match="alarm can fall"):
        fewbits.check(asked, VERILOG / "run_filter.v")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "give the core or the module"),
        (("counter", "--sample=err"), "sample is for a module"),
        ((BUCKET[0],), "no input sample"),
        ((*BUCKET, "--find=PERIOD=7"), "range of whole numbers"),
        ((*BUCKET, "--find=LENGTH=1..1000"), "no parameter LENGTH to find; it has PERIOD"),
        ((*BUCKET, "--chance=rst_n=1,0,1"), "one chance, or 2"),
    ],
)
def test_what_cannot_be_told_has_status_2(cli, arguments, words):
    assert cli("check", SERDES, *arguments).refused(words)


def test_an_inner_signal_as_the_decision():
    found = fewbits.audit(VERILOG / "inner_signal.v", [0.1, 0.9], decision="level")
    assert found.errors == pytest.approx([0.3439, 1e-4])
    with pytest.raises(fewbits.InputError, match="inner signal such as level"):
        fewbits.audit(VERILOG / "inner_signal.v", [0.1, 0.9], decision="levle")


def test_two_random_inputs_under_one_hypothesis(cli):
    arguments = "audit", VERILOG / "two_inputs.v", "--sample=bad", "--decision=lost"
    found = cli(*arguments, "--p=0.1", "--chance=marker=10%", "--json").json
    assert (found["first_change"], *found["stays"]) == pytest.approx((11110, 11110, 100 / 9))
    shown = cli(*arguments, "--p=0.01", "--set=marker=1").out
    assert "first change  101,010,100 samples" in shown


def test_another_input_may_have_a_chance_under_each_decision():
    ports = {"sample": "bad", "decision": "lost", "chance": {"marker": [0.5, 1e-3]}}
    found = fewbits.audit(VERILOG / "two_inputs.v", [0.1, 0.5], **ports)
    regain = np.array([1 / (0.5 * 0.9), 1 / (1e-3 * 0.5)])
    lost = regain / (regain + np.array([11110, 30]))
    assert found.errors == pytest.approx([lost[0], 1 - lost[1]])


def test_one_case_can_be_checked_but_not_designed_for():
    asked = {"case": [{"decision": "locked", "p": "0..1%", "wrong_every": 1e8}]}
    ports = {"sample": "bad", "decision": "lost", "set": {"marker": 1}}
    assert fewbits.check(asked, VERILOG / "two_inputs.v", **ports).bounds[0][
        "got"
    ] == pytest.approx(101_010_101, rel=1e-7)
    with pytest.raises(fewbits.InputError, match="two different decisions"):
        fewbits.design_core(asked)


def replayed(bench, module, old=None, new=None):
    """Whether the bench shows its fault, with `new` in place of `old`."""
    bench.write_text(bench.read_text().replace(old or "", new or ""))
    program = bench.with_suffix(".vvp")
    subprocess.run(
        ["iverilog", "-g2012", "-s", bench.stem, "-o", program, bench, module], check=True
    )
    return (
        "The fault shows" in subprocess.run(["vvp", program], capture_output=True, text=True).stdout
    )


@needs("iverilog")
@pytest.mark.parametrize(
    ("fault", "names"),
    [("sticks", ["trap_0", "glitch_0"]), ("wraps", ["wrap_1", "glitch_0", "glitch_1"])],
)
def test_a_witness_shows_its_fault_and_not_once_that_is_mended(fault, names, tmp_path):
    module = VERILOG / "faulty_counter.v"
    found = fewbits.audit(module, [0.2, 0.8], param={"FAULT": f'"{fault}"'}, witness=tmp_path)
    assert [path.stem for path in found.witnesses[::2]] == names
    assert all(replayed(bench, module) for bench in found.witnesses[1::2])
    assert not replayed(found.witnesses[1], module, fault, "none")


@needs("iverilog")
@pytest.mark.parametrize(
    "top", ["faulty", "registered_tick", "press_release", "early", "pipelined", "counted"]
)
@pytest.mark.parametrize("deadline", [0, 5000])
def test_witnesses_hold_across_a_long_count(top, deadline, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "fewbits.subjects.opening.replace", lambda module, **_: replace(module, whole_up_to=1)
    )
    monkeypatch.setattr(
        "fewbits.verbs.audit.write_witnesses", partial(write_witnesses, deadline=deadline)
    )
    options = {
        "pipelined": {"word": 16, "param": {"N": 1500}},
        "counted": {"word": 16, "input": "count", "tick": "1500 clocks"},
    }
    source = VERILOG / ("words.sv" if top in options else "timers.sv")
    text = next(each for each in source.read_text().split("endmodule") if f"module {top}" in each)
    module = tmp_path / "module.sv"
    module.write_text(
        text.replace("$countones(flags)", " + ".join(f"flags[{n}]" for n in range(16)))
        + "endmodule"
    )
    found = fewbits.audit(
        module, [1e-5, 0.01], witness=tmp_path, **options.get(top, {"param": {"N": 1500}})
    )
    assert found.module.nominal.machine.period
    assert len(found.witnesses) == (6 if top == "faulty" else 4) + 2 * (top in ("faulty", "early"))
    assert all(replayed(bench, module) for bench in found.witnesses[1::2])


@needs("iverilog")
def test_a_witness_leaves_a_mended_module_its_deadline(tmp_path):
    debouncer, bounds = (VERILOG / "long_debounce.v").read_text(), {"glitch": 50, "within": 90}
    short, mended = tmp_path / "short.v", tmp_path / "mended.v"
    short.write_text(re.sub(r"HOLD = [\d_]+", "HOLD = 20", debouncer))
    mended.write_text(re.sub(r"HOLD = [\d_]+", "HOLD = 70", debouncer))
    asked = two_cases({"p": 0, **bounds}, {"p": 1, **bounds})
    benches = fewbits.check(asked, short, witness=tmp_path).witnesses[1::2]
    assert fewbits.check(asked, mended).passed
    assert [replayed(bench, short) for bench in benches] == [True, True]
    assert [replayed(bench, mended) for bench in benches] == [False, False]


def test_a_terminal_without_unicode_changes_no_verdict():
    line = [
        sys.executable,
        "-m",
        "fewbits",
        "check",
        "examples/lock.toml",
        "examples/lock_bucket.v",
    ]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = subprocess.run(line, cwd=ROOT, env=ascii_only, capture_output=True, text=True)
    assert (result.returncode, "Every bound is met" in result.stdout) == (0, True), result.stderr


def test_check_writes_only_the_glitch_that_is_too_short(cli, tmp_path):
    asked = two_cases({"p": 0.01, "glitch": 20}, {"p": 0.99, "glitch": 19})
    found = fewbits.check(asked, VERILOG / "long_debounce.v", param={"HOLD": 20}, witness="out")
    assert found.witnesses == (Path("out/glitch_0.vcd"), Path("out/glitch_0_tb.v"))
    samples = cli(
        "fit", "out/glitch_0.vcd", "--signal=sample", "--clock=clk", "--valid=!rst", "--json"
    )
    assert (json.loads(samples.out)["samples"], json.loads(samples.out)["ones"]) == (22, 20)


VHDL = """
library ieee; use ieee.std_logic_1164.all;
entity sticky is
  generic (LIMIT : positive := 3; STICKS : boolean := true);
  port (clk, rst_n, tick : in std_logic; sample : in std_logic_vector(3 downto 0);
        step : in natural range 0 to 3; status : out std_logic_vector(2 downto 1));
end;
architecture rtl of sticky is
  signal level : natural range 0 to LIMIT + 3;
begin
  status <= "10" when level >= LIMIT else "00";
  process (clk, rst_n) begin
    if rst_n = '0' then level <= 0;
    elsif rising_edge(clk) then
      if sample /= "0000" and level < LIMIT then level <= level + step;
      elsif tick = '1' and level > 0 and not (STICKS and level >= LIMIT) then level <= level - 1;
      end if;
    end if;
  end process;
end;
"""


@needs("ghdl")
def test_a_witness_in_vhdl(cli, tmp_path):
    def shows(name, *generics):
        for step in (
            ("-a", "--std=08", "sticky.vhd", f"{name}.vhd"),
            ("--elab-run", "--std=08", name, *generics),
        ):
            result = subprocess.run(["ghdl", *step], capture_output=True, text=True)
        assert "The fault" in result.stdout, result.stderr
        return "The fault shows" in result.stdout

    (tmp_path / "sticky.vhd").write_text(VHDL)
    options = {"word": 4, "tick": "50 clocks", "set": {"step": 1}, "decision": "status[2]"}
    fewbits.audit("sticky.vhd", [1e-4, 0.1], param={"LIMIT": 5}, witness=".", **options)
    assert [shows("trap_0_tb"), shows("glitch_0_tb"), shows("trap_0_tb", "-gSTICKS=false")] == [
        True,
        True,
        False,
    ]
