import gc
import json
import os
import re
import subprocess
import sys

import pytest
from amaranth import Signal
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import InputError
from fewbits.hdl.drivers import Drivers
from fewbits.hdl.export import export, printer, with_header
from fewbits.hdl.names import is_verilog_keyword
from fewbits.hdl.style import Style
from fewbits.hdl.verilog import Verilog
from fewbits.hdl.vhdl import Vhdl
from fewbits.spec.core import Decider
from fewbits.spec.kinds import KINDS
from fewbits.synth.tools import yosys
from simulators import call, lint, needs
from support import ROOT

COUNTER = fewbits.load("counter")
PREDICTOR = "predictor:order=2,width=3,random=port"


def test_clock_and_reset_come_first_and_inputs_before_outputs():
    ports = printer(fewbits.load("star"), None, Style("async-low")).ports
    assert [(port.name, port.kind, port.width) for port in ports] == [
        ("clk", "input", 1),
        ("rst_n", "input", 1),
        ("valid", "input", 1),
        ("sample", "input", 1),
        ("decision", "output", 2),
    ]


def test_the_header_has_the_parameters_that_the_text_form_leaves_out():
    assert '// Parameters: {"kind": "counter", "states": 16, "mirrored": false}' in export(COUNTER)


@given(st.text(max_size=12) | st.from_regex(r"[a-z_]\w{0,8}", fullmatch=True))
def test_a_name_is_refused_or_names_the_module(name):
    if name.isascii() and name.isidentifier() and not is_verilog_keyword(name):
        assert f"module {name} (" in export(COUNTER, name)
    else:
        with pytest.raises(InputError, match="cannot name a module"):
            export(COUNTER, name)


@pytest.mark.parametrize("name", ["module", "a; shell ls", "a\n", "1a", "", "bool", "wreal"])
def test_keywords_and_commands_cannot_be_names(cli, name):
    assert cli("verilog", "counter", "--name", name).refused("cannot name a module")


def test_a_ports_name_draws_a_warning(cli):
    outcome = cli("verilog", "counter", "--name", "decision")
    assert "module decision (" in outcome.out
    assert "also a port's name" in outcome.err


@needs("verilator")
def test_no_signal_hides_the_module(tmp_path):
    text = fewbits.verilog("counter", "level")
    (tmp_path / "dut.v").write_text("// verilator lint_off DECLFILENAME\n" + text)
    assert lint(tmp_path) is None


@pytest.mark.parametrize(
    "name", ["_a", "a_", "a__b", "Signal", "UNSIGNED", "work", "boolean", "1a", "é"]
)
def test_vhdl_has_its_own_rules_for_names(cli, name):
    assert cli("vhdl", "counter", "--name", name).refused("cannot name an entity")
    assert cli("vhdl", "counter", "--name", name, "--bundle", "ip").refused("cannot name an entity")


def test_a_verilog_keyword_can_name_an_entity(cli):
    assert "entity always is" in cli("vhdl", "counter", "--name", "always").out


def code(text):
    """Its lines, without comments and blanks."""
    lines = (re.sub("(//|--).*", "", line).rstrip() for line in text.splitlines())
    return [line for line in lines if line]


@pytest.mark.parametrize(
    ("core", "most"),
    [
        ("steps:states=100,up=2.5,hysteresis=20", 45),
        ("steps:hold=true,hysteresis=9", 45),
        ("star", 70),
    ],
)
def test_the_verilog_is_short(core, most):
    assert len(code(fewbits.verilog(core))) <= most


@pytest.mark.parametrize("language", [fewbits.verilog, fewbits.vhdl])
@pytest.mark.parametrize("kind", KINDS)
def test_it_reads_as_if_written_by_hand(kind, language):
    text = language(kind)
    assert max(map(len, text.splitlines())) <= 100
    assert not re.search(r"lint_off|'[bdh]\w*[xz]|\b_\d+_|_(sum|now|reg|value)_\d", text)
    assert all(line.count(";") <= 1 for line in code(text) if not re.search("for |function", line))
    if isinstance(fewbits.load(kind), Decider):
        assert len(re.findall(r"always @|process \(", text)) == 1
        assert "unused" not in text


@pytest.mark.parametrize(
    "kind", ["steps", "table", "bucket", "ladder", "monitor", "bank", "predictor"]
)
def test_a_registered_output_is_wired_straight_to_a_register(kind):
    module = printer(fewbits.load(kind), None, Style(registered=True)).module
    ports = {port.name: port for port in module.ports}
    port = ports.get("decision") or ports.get("out_decision") or ports["out_guess"]
    assert port.value.net.kind == "register"


def test_registered_adds_no_flip_flop_where_the_decision_has_one(cli):
    assert fewbits.verilog("star", registered=True) == fewbits.verilog("star")
    assert cli("report", "steps:threshold=21", "--registered", "--json").json["flip_flops"] == 7


def test_an_unknown_reset_is_refused():
    with pytest.raises(InputError, match="async-low"):
        fewbits.vhdl("counter", reset="low")


def test_another_process_with_an_empty_cache_exports_the_same_text(tmp_path):
    changed = {"FEWBITS_CACHE": str(tmp_path), "PYTHONHASHSEED": "7"}
    expected = fewbits.verilog(PREDICTOR)
    command = [sys.executable, "-m", "fewbits", "verilog", PREDICTOR]
    assert subprocess.check_output(command, env=os.environ | changed, text=True) == expected


@needs("verilator")
def test_two_exports_live_in_one_design_whose_own_warnings_stay_on(tmp_path):
    design = """
        module both(input clk, rst, valid, sample, forgotten, output [2:0] decisions);
          one first(clk, rst, valid, sample, decisions[0]);
          other second(clk, rst, valid, sample, decisions[2:1]);
        endmodule
    """
    exports = fewbits.verilog("counter", "one") + fewbits.verilog("star", "other")
    (tmp_path / "both.v").write_text(exports + design.strip() + "\n")
    command = ["verilator", "--lint-only", "-Wall", "-Wno-DECLFILENAME", "both.v"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    (warning,) = [line for line in said.splitlines() if line.startswith("%Warning")]
    assert "forgotten" in warning


def test_every_driven_signal_outlives_the_printing():
    drivers = Drivers(fewbits.component(PREDICTOR))
    gc.collect()
    assert set(drivers.scopes) <= {
        id(each) for each in gc.get_objects() if isinstance(each, Signal)
    }


@needs("ghdl")
@pytest.mark.parametrize("style", [Style(), Style("async-low", registered=True)], ids=str)
@pytest.mark.parametrize("core", [*KINDS, "hosted_bank:bus=wishbone", "hosted_bank:bus=axi4-lite"])
def test_the_vhdl_is_valid_as_93_and_as_2008(tmp_path, core, style):
    spec = fewbits.load(core)
    if spec.kind == "monitored_health":  # It has no registered form.
        style = Style(style.reset)
    text = export(spec, "dut", style=style, language=Vhdl)
    (tmp_path / "dut.vhd").write_text(text)
    for standard in ("93", "08"):
        assert call(tmp_path, f"ghdl -a --std={standard} dut.vhd") == (0, "")
    for process in re.findall(r"process \(.*?end process", text, re.DOTALL):
        assert " when " not in process


DIRECTIVES = [
    "synthesis translate_off",
    "synopsys translate_off",
    "pragma translate_off",
    "verilator lint_off nothing",
    "psl assert never true;",
    "*/ /* synthesis translate_off */",
    "\n\f\x00`error",
]


def noted(notes, language, name=None):
    return with_header(printer(COUNTER, name, Style(), language), COUNTER, notes)


@given(st.lists(st.text() | st.sampled_from(DIRECTIVES)), st.sampled_from([Verilog, Vhdl]))
def test_no_line_of_a_header_begins_with_a_note(words, language):
    plain = export(COUNTER, language=language).split("\n")
    for line in noted([" ".join(words)], language).split("\n"):
        if line not in plain:
            assert re.fullmatch(rf"{language.comment} \|( [ -~]*)?", line)
            assert not re.search(r"translate[_ ]off|/[*/]|\*/", line[2:])


@needs("ghdl", "verilator")
def test_the_tools_find_no_directive_wherever_a_note_wraps(tmp_path):
    notes = [f"{'x' * length} {each}" for each in DIRECTIVES for length in range(0, 100, 3)]
    (tmp_path / "dut.v").write_text(noted(notes, Verilog, "dut"))
    (tmp_path / "dut.vhd").write_text(noted(notes, Vhdl, "dut"))
    assert "translate_off" not in yosys("read_verilog dut.v; hierarchy -top dut", tmp_path)
    assert lint(tmp_path) is None
    assert call(tmp_path, "ghdl --synth --std=08 -fpsl --out=none dut.vhd -e dut") == (0, "")


def test_a_decisions_name_is_no_directive(tmp_path):
    saved = json.loads((ROOT / "tests/spec/saved/3/clocked.json").read_text())
    saved["requirement"]["decisions"][0] = "x" * 70 + " synthesis translate_off"
    (tmp_path / "core.json").write_text(json.dumps(saved))
    assert "// |   synthesis translate?off)" in fewbits.verilog(tmp_path / "core.json")
