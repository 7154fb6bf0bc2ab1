"""What Yosys and nextpnr find in the deciders."""

import csv
import math
from typing import get_args, get_type_hints

import pytest

from fewbits import ToolError, load, report, verilog
from fewbits.spec.requirement import Requirement
from fewbits.synth import tools
from fewbits.synth.cache import cached
from fewbits.synth.targets import DEVICES, ICE40
from fewbits.synth.tools import Tool, yosys


def bits(values):
    return math.ceil(math.log2(values))


@pytest.mark.parametrize("states", [2, 3, 16, 17, 100])
def test_a_counter_has_exactly_its_bits(states):
    counts = report(f"counter:states={states}")
    assert (counts.flip_flops, counts.state_bits, counts.memory_bits) == (bits(states),) * 2 + (0,)


@pytest.mark.parametrize(("superstates", "up", "down"), [(16, 7, 1), (5, 6, 2), (4, 2, 11)])
def test_a_block_counter_needs_only_the_papers_substates(superstates, up, down):
    counts = report(f"block:superstates={superstates},up={up},down={down}")
    assert 0 < counts.flip_flops <= bits(superstates) + bits(3 * (max(up, down) - 1))


@pytest.mark.parametrize("kind", ["star", "steps", "ladder", "table", "window", "randomized"])
def test_there_is_no_flip_flop_beyond_the_state(kind):
    counts = report(kind)
    assert (counts.flip_flops, counts.memory_bits, counts.brams) == (load(kind).state_bits, 0, 0)
    assert 0 < counts.luts <= counts.gates


@pytest.mark.parametrize(
    ("core", "most"), [("counter", 9), ("counter:states=64", 12), ("block", 18), ("star", 36)]
)
def test_the_papers_machines_stay_small(core, most):
    assert ICE40.size(verilog(core)).cells <= most


def test_several_cores_make_one_table(cli):
    assert [row["flip_flops"] for row in cli("report", "counter", "star", "--json").json] == [4, 17]
    rows = list(csv.DictReader(cli("report", "block", "star", "--csv").out.splitlines()))
    assert [row["core"] for row in rows] == ["block:superstates=16,up=7,down=1", "star"]
    assert "| star | 17 | 17 | 0 |" in cli("report", "star", "--markdown").out


@pytest.mark.parametrize(("device", "least"), [("hx8k", 150), ("up5k", 50), ("ecp5", 200)])
def test_a_device_adds_the_clock(cli, device, least):
    assert cli("report", "counter", "--device", device, "--json").json["fmax_mhz"] > least


def test_xc7_and_asic_have_a_size_only(cli):
    """A plain flip-flop is 16 transistors, and the gates around each are several times that."""
    xc7, asic = (cli("report", "counter", "--device", d, "--json").json for d in ("xc7", "asic"))
    assert (0 < xc7["luts"] <= 8, xc7["brams"], xc7["transistors"]) == (True, 0, None)
    assert (2 * 4 * 16 < asic["transistors"] < 6 * 4 * 16, asic["luts"]) == (True, None)
    assert {xc7["fmax_mhz"], xc7["cells"], asic["fmax_mhz"], asic["cells"]} == {None}


@pytest.mark.parametrize(
    ("edges", "body", "transistors"),
    [
        ("", "q <= d;", 16),
        ("", "q <= !(d && e);", 20),
        (" or posedge e", "if (e) q <= 0; else q <= d;", None),
    ],
)
def test_transistors_of_known_circuits(edges, body, transistors):
    text = f"module m(input c, d, e, output reg q); always @(posedge c{edges}) {body} endmodule"
    found = DEVICES["asic"].size(text).transistors
    assert found == transistors if transistors else found > 16


def test_a_requirement_names_the_same_devices():
    assert set(get_args(get_type_hints(Requirement)["device"])) == {*DEVICES, None}


def test_refusals(cli):
    assert cli("report", "counter", "--device", "xc9").refused("hx8k", "asic")
    assert cli("report", "bank:channels=65536", "--device", "hx8k").refused("64 block", status=1)


def test_a_failed_or_missing_tool_says_why(tmp_path):
    with pytest.raises(ToolError, match="No such command: frobnicate"):
        yosys("frobnicate", tmp_path)
    with pytest.raises(ToolError, match=r'pip install "\.\[ecp5\]"'):
        Tool("nextpnr-ecp5", "not-installed", "ecp5").run(folder=tmp_path)


def test_an_interrupted_build_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    def interrupted(folder):
        (folder / "result").write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setenv("FEWBITS_CACHE", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached("result", ["a"], interrupted)
    assert not list(tmp_path.iterdir())
    for text in ("whole", "ignored"):
        entry = cached(
            "result", ["a"], lambda folder, text=text: (folder / "result").write_text(text)
        )
        assert entry.read_text() == "whole"


def test_a_product_that_a_full_disk_cut_short_is_never_cached(cli, tmp_path, monkeypatch):
    def on_a_full_disk(script, folder):
        yosys(script, folder)
        for path in folder.glob("*.json"):
            path.write_bytes(path.read_bytes()[:-40])

    monkeypatch.setenv("FEWBITS_CACHE", str(tmp_path / "cache"))
    with monkeypatch.context() as patch:
        patch.setattr(tools, "yosys", on_a_full_disk)
        outcome = cli("report", "counter")
    assert (outcome.status, outcome.out, "cut short" in outcome.err) == (1, "", True)
    assert cli("report", "counter").status == 0
