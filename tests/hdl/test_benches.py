"""Both languages against the model, in Icarus and GHDL, and both benches against dead modules."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fewbits import ImpossibleError, Table, load
from fewbits.hdl.benches.verilog import verilog_bench
from fewbits.hdl.benches.vhdl import vhdl_bench
from fewbits.hdl.export import printer
from fewbits.hdl.style import RESETS, Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.sim.vectors import bench_for, vectors_for
from simulators import call, ghdl, icarus, lint, needs, passed, rewrite
from strategies import deciders, timed_deciders

pytestmark = needs("iverilog", "ghdl", "verilator")
styles = st.builds(Style, st.sampled_from(RESETS), st.booleans())


def written(folder, core, style=Style()):
    verilog = printer(core, "dut", style)
    bench = bench_for(core, verilog, vectors_for(core), clearing=0)
    (folder / "dut.v").write_text(verilog.text())
    (folder / "dut.vhd").write_text(Vhdl(verilog.module, style).text())
    (folder / "dut_tb.v").write_text(verilog_bench(bench))
    (folder / "dut_tb.vhd").write_text(vhdl_bench(bench))
    (folder / bench.vector_file).write_text(bench.vector_text())
    return folder


@settings(max_examples=30)
@given(deciders | timed_deciders, styles)
def test_any_decider_in_any_style_is_clean_and_right(tmp_path_factory, core, style):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fewbits.sim.vectors._PATIENT", 1000)
        try:
            folder = written(tmp_path_factory.mktemp("any"), core, style)
        except ImpossibleError:
            assume(False)
    assert lint(folder) is None
    assert passed(icarus(folder))
    assert passed(ghdl(folder))
    assert call(folder, "ghdl --synth --std=93 --out=none dut")[0] == 0


@pytest.mark.parametrize(
    "keys", ["width=3,random_bits=1", "alphabet=3,random_bits=1", "alphabet=8"]
)
def test_each_pipeline_of_blackwells_rule_is_clean_and_right(tmp_path, keys):
    folder = written(tmp_path, load(f"predictor:order=1,{keys}"))
    assert lint(folder) is None
    assert passed(icarus(folder))
    assert passed(ghdl(folder))


def combination_lock(code):
    moves = [
        [state + 1 if bit == right else 0 for bit in (0, 1)] for state, right in enumerate(code)
    ]
    return Table(moves=[*moves, [0, 0]], decisions=[0] * len(code) + [1])


@pytest.mark.parametrize(
    "core",
    [
        "window:length=5000,thresholds=2000/2001,decisions=0/1/0",
        "window:length=4294967296,thresholds=2000000000/2000000001,decisions=0/1/0",
        "window:length=4000000,thresholds=4000000,decisions=0/1,mirrored=true",
        "block:up=4000000000,down=3000000000",
        "block:up=100,down=2200000000",
        "steps:states=16777216,start=0,hysteresis=100",
        "steps:states=16777216,start=0,decisions=0/1,latch=true",
        "randomized:start=0,random_bits=32,leave_bottom=1e-9",
        "star:block=5000,depth=9",
        "bucket:period=100000000000,word=100,stages=2,decisions=1/0",
        "bucket:timer=port,divider=99999999,once=true",
        "bank:channels=5,decider=timed_window,decider.period=10000000",
        combination_lock([int(bit) for bit in f"{0xC0FFEE15600D:b}"]),
    ],
    ids=str,
)
def test_however_slow_the_core_a_constant_output_fails(tmp_path, core):
    folder = written(tmp_path, load(core), Style(registered=True))
    assert passed(icarus(folder))
    assert passed(ghdl(folder))
    for level in "01":
        bits = f'"0{level}"' if load(core).outputs["decision"] > 1 else f"'{level}'"
        rewrite(folder / "dut.v", r"(assign \w*decision =)[^;]*", rf"\1 {level}")
        rewrite(folder / "dut.vhd", r"(\w*decision <=)[^;]*", rf"\1 {bits}")
        for status, said in (icarus(folder), ghdl(folder)):
            assert status != 0
            assert "wrong output" in said


def test_a_long_window_is_tested_at_its_real_length():
    core = load("window:length=200000,thresholds=8,decisions=0/1")
    vectors = vectors_for(core)
    assert (vectors.core, vectors.changes) == (core, 2)
    assert len(vectors.rows) < 2048


def test_a_core_that_never_changes_its_mind_gets_no_bench():
    with pytest.raises(ImpossibleError, match="could not tell it from a dead one"):
        vectors_for(Table(moves=[[0, 0], [0, 1]], decisions=[0, 1]))


def test_a_latch_that_ignores_clear_fails(tmp_path):
    folder = written(tmp_path, load("counter:latch=true"))
    rewrite(folder / "dut.v", r"if \(clear\)", "if (0)")
    rewrite(folder / "dut.vhd", "if clear = '1'", "if false")
    for _, said in (icarus(folder), ghdl(folder)):
        assert "wrong output, at vector 1 of round 4" in said
