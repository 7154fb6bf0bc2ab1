"""`run` and `report` on a user's own module."""

import subprocess

import numpy as np
import pytest

import fewbits
from simulators import needs
from support import ROOT, drifting

EXAMPLES, VERILOG = ROOT / "examples", ROOT / "tests" / "verilog"
SERDES = {"sample": "err", "decision": "alarm", "word": 64, "param": {"PERIOD": 9}}
BENCH = """
module bench;
  reg clk = 0, rst_n = 0;
  reg [63:0] words [0:{last}], err = 0;
  wire alarm;
  integer n;
  serdes_bucket #(.PERIOD(9)) it(clk, rst_n, err, alarm);
  initial begin
    $readmemb("words.txt", words);
    #1 clk = 1; #1 clk = 0; rst_n = 1;
    for (n = 0; n <= {last}; n = n + 1) begin
      err = words[n]; #1 clk = 1; #1 clk = 0; $write("%b", alarm);
    end
  end
endmodule
"""


@needs("iverilog")
def test_run_agrees_with_icarus(tmp_path):
    rates = np.repeat([1e-4, 0.01, 0, 0.002, 1e-4, 0.5], 64 * 400)
    samples = (np.random.default_rng(0).random(len(rates)) < rates).astype(np.uint8)
    words = ["".join(map(str, word[::-1])) for word in samples.reshape(-1, 64)]
    (tmp_path / "words.txt").write_text("\n".join(words))
    (tmp_path / "bench.v").write_text(BENCH.format(last=len(words) - 1))
    module = EXAMPLES / "serdes_bucket.v"
    subprocess.run(["iverilog", "-g2012", "bench.v", module], cwd=tmp_path, check=True)
    printed = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True)
    found = fewbits.run(module, samples, **SERDES)
    assert "".join(map(str, found.outputs["decision"])) == printed
    assert (found.changes >= 3, found.mismatches) == (True, None)


@pytest.mark.parametrize("language", ["verilog", pytest.param("vhdl", marks=needs("ghdl"))])
@pytest.mark.parametrize(
    ("core", "options"),
    [
        ("steps:states=40,up=3", {}),
        (
            "bucket:word=5,input=count,period=7,timer=port",
            {"word": 5, "input": "count", "tick": 35},
        ),
    ],
)
def test_an_export_runs_and_is_sized_as_its_core(tmp_path, language, core, options):
    path = tmp_path / ("it.v" if language == "verilog" else "it.vhd")
    getattr(fewbits, language)(core, output=path, reset="async-low")
    samples = drifting(20_000)
    own, read = fewbits.run(core, samples), fewbits.run(path, samples, **options)
    assert (read.outputs["decision"] == own.outputs["decision"]).all()
    assert read.figures == own.figures
    own, read = fewbits.report(core, reset="async-low"), fewbits.report(path)
    assert read.flip_flops == read.state_bits == own.flip_flops
    assert read.luts == pytest.approx(own.luts, rel=0.3)


def test_an_output_that_depends_on_the_sample_is_read_before_the_edge():
    found = fewbits.run(VERILOG / "timers.sv", np.uint8([1, 1, 0, 1, 0]), top="early")
    assert found.outputs["decision"].tolist() == [0, 0, 0, 1, 1]


def test_the_commands_take_a_module(cli, tmp_path):
    (tmp_path / "bits.txt").write_text("1" * 8 + "0" * 600)
    ports = (
        "--reset=!rst_n",
        "--valid-port=word_valid",
        "--sample=word_error",
        "--decision=link_bad",
    )
    line = "run", EXAMPLES / "link_monitor.v", "bits.txt", *ports
    assert cli(*line, "--json").json["first_change"] == 512
    assert cli(*line, "--vcd=waves.vcd").refused("for a core")
    assert cli("run", VERILOG / "shift_filter.v", "bits.txt").refused("is x on clock 1")
    assert cli("run", "counter", "bits.txt", "--word=8").refused("word is for a module")
    assert cli("report", "counter", "--top=it").refused("top is for a module")


@pytest.mark.parametrize("rule", ["--reset=async-low", "--registered"])
def test_report_takes_house_rules_only_for_a_core(cli, rule):
    module = EXAMPLES / "link_monitor.v"
    assert cli("report", module, rule).refused("are for a core")
    assert len(cli("report", module, "counter", rule, "--json").json) == 2


@pytest.mark.parametrize(
    ("path", "flip_flops"),
    [
        (EXAMPLES / "serdes_bucket.v", 32),
        pytest.param(VERILOG / "three_equal.vhd", 3, marks=needs("ghdl")),
    ],
)
def test_report_times_a_module(cli, path, flip_flops):
    found = cli("report", path, "--device=hx8k", "--json").json
    assert found["state_bits"] == flip_flops
    assert 50 < found["fmax_mhz"] < 700
    assert found["cells"] > found["luts"] > 0
