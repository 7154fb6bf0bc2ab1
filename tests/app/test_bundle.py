import random
import re
import shutil
from pathlib import Path

import pytest

import fewbits
from fewbits.requirements.flags import from_flags
from fewbits.sim.latency import Clocks, measure_clocks
from fewbits.sim.vectors import vectors_for
from fewbits.spec.kinds import KINDS
from simulators import ghdl, icarus, lint, needs, passed, rewrite
from support import ROOT

needs_icarus, needs_ghdl = needs("iverilog"), needs("ghdl")
SMALL_PREDICTOR = "predictor:order=2,width=3,random=port"
every_kind = pytest.mark.parametrize("core", [*KINDS, SMALL_PREDICTOR])


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    return {}


@pytest.fixture
def folder(core, bundles, tmp_path_factory, tmp_path):
    """A copy of the bundle for `core`, whose module is `dut`."""
    if core not in bundles:
        bundles[core] = fewbits.bundle(core, tmp_path_factory.mktemp("bundle"), "dut")[0].parent
    return shutil.copytree(bundles[core], tmp_path / "bundle")


@needs_icarus
@every_kind
@pytest.mark.parametrize("generation", ["2005", "2012"])
def test_the_bench_passes(folder, generation):
    assert passed(icarus(folder, generation))


@needs_ghdl
@every_kind
@pytest.mark.parametrize("standard", ["93", "08"])
def test_the_vhdl_bench_passes(folder, standard):
    assert passed(ghdl(folder, standard))


@needs("verilator")
@every_kind
def test_the_module_is_clean_with_no_waiver(folder):
    assert lint(folder) is None
    assert "verilator" not in (folder / "dut.v").read_text()


@needs("iverilog", "ghdl", "verilator")
@pytest.mark.parametrize("reset", ["sync-low", "async", "async-low"])
@pytest.mark.parametrize("core", ["bank:channels=5", "monitor:predictor.rule=majority"])
def test_a_stream_core_follows_the_house_rules(cli, core, reset):
    options = ["--name", "dut", "--reset", reset, "--registered", "--bundle", "."]
    assert cli("vhdl", core, *options).status == 0
    assert passed(icarus(Path()))
    assert passed(ghdl(Path()))
    assert lint(Path()) is None
    page = Path("dut.md").read_text()
    assert ("| `rst_n` |" in page, "asynchronous" in page) == ("low" in reset, "async" in reset)
    assert core.startswith("monitor") or "Latency: 5 clocks" in page


@needs_icarus
@every_kind
def test_reset_works_from_any_initial_values(folder):
    bits = random.Random(1).getrandbits
    module = folder / "dut.v"
    widths = {
        name: int(top or 0) + 1
        for top, name in re.findall(r"reg (?:\[(\d+):0] )?(\w+)", module.read_text())
    }
    initial = r"(?m)^(    |  initial )(\w+) = [\w']+;"
    rewrite(
        module,
        initial,
        lambda at: f"{at[1]}{at[2]} = 'd{bits(widths[at[2]])};" if at[2] in widths else at[0],
    )
    module.write_text(module.read_text().replace("] = 0;\n", "] = $random;\n"))  # the RAM
    assert passed(icarus(folder))


@needs_icarus
@pytest.mark.parametrize(
    ("core", "right", "wrong", "complaint"),
    [
        ("counter", r"decision = !", "decision = ", "wrong output, at vector 1 of round 1"),
        ("counter", r"\(valid &&", "(1 &&", "wrong output"),
        ("counter", r"if \(rst\)", "if (0)", "of round 2"),
        ("counter", r"assign decision = .*", "", "got z"),
        (SMALL_PREDICTOR, r"(<= .*)\bout_ready\b", r"\g<1>1'b1", "FAIL"),
        (SMALL_PREDICTOR, r"assign out_valid = .*", "assign out_valid = 0;", "no output comes"),
        (SMALL_PREDICTOR, r"assign out_valid = .*", "assign out_valid = 1;", "without an input"),
        ("monitor", r"(<= .*)\bclear\b", r"\g<1>1'b0", "wrong alarm"),
        (SMALL_PREDICTOR, r"assign in_ready = .*", "", "handshake is unknown"),
    ],
)
def test_a_planted_bug_fails_the_bench(folder, right, wrong, complaint):
    rewrite(folder / "dut.v", right, wrong)
    status, said = icarus(folder)
    assert status != 0
    assert complaint in said
    assert "PASS" not in said


@needs_ghdl
@pytest.mark.parametrize(
    ("core", "right", "wrong", "complaint"),
    [
        ("counter", "elsif valid = '1' and", "elsif", "wrong output"),
        ("counter", "if rst = '1' then", "if false then", "of round 2"),
        (SMALL_PREDICTOR, "out_valid <= .*", "out_valid <= '0';", "no output comes"),
        (SMALL_PREDICTOR, "out_valid <= .*", "out_valid <= '1';", "without an input"),
        (SMALL_PREDICTOR, "in_ready <= .*", "", "handshake is unknown"),
        ("monitor", "not clear", "'1'", "wrong alarm"),
    ],
)
def test_a_planted_bug_fails_the_vhdl_bench(folder, right, wrong, complaint):
    rewrite(folder / "dut.vhd", right, wrong)
    status, said = ghdl(folder)
    assert status != 0
    assert complaint in said


@needs("iverilog", "ghdl")
@pytest.mark.parametrize("core", ["counter"])
@pytest.mark.parametrize("simulate", [icarus, ghdl])
def test_the_bench_fails_without_its_vectors(folder, simulate):
    (folder / "dut_vectors.hex").unlink()
    status, said = simulate(folder)
    assert status != 0
    assert "the vectors were not read" in said


@every_kind
def test_the_vectors_move_the_output(core):
    spec = fewbits.load(core)
    assert vectors_for(spec).changes >= (1 if getattr(spec, "latch", False) else 2)


@every_kind
def test_the_datasheet_explains_every_port_and_no_file_has_a_local_path(core, folder):
    rows = re.findall(r"\| `(\w+)` \| \w+put \| \d+ \| (.*) \|", (folder / "dut.md").read_text())
    declared = re.findall(r"(?:input|output) .*?(\w+)(?: =.*)?,?\n", module_of(folder))
    assert [port for port, meaning in rows if meaning] == declared
    for path in folder.iterdir():
        assert not re.search(rf"{re.escape(str(ROOT))}|\.py\b", path.read_text())
    assert fewbits.load(folder / "dut_spec.json") == fewbits.load(core)


def module_of(folder):
    return (folder / "dut.v").read_text().partition("module dut ")[2].partition(");")[0]


def test_clocks_are_measured():
    assert measure_clocks(fewbits.load("counter")) == Clocks(clearing=0, latency=1, interval=1)
    predictor = measure_clocks(fewbits.load("predictor:order=5,width=6"))
    assert (predictor.clearing, predictor.interval) == (32, 1)


def test_header_and_datasheet_state_the_saved_requirements_figures(cli):
    fewbits.save("counter:states=4", "saved.json", from_flags(p=(0.75, 0.25), error=0.2))
    outcome = cli("verilog", "saved.json", "--name", "lock", "--bundle", "out")
    assert sorted(outcome.out.split()) == sorted(map(str, Path("out").iterdir()))
    # The states weigh 1, 3, 9 and 27, so the wrong half has 4/40.
    for name in ("lock.v", "lock.md"):
        assert re.search(r"average_error +at most 0\.2 +0\.1\n", Path("out", name).read_text())
    assert "Error: 0.1," in Path("out/lock.md").read_text()
    assert "Flip-flops: 2." in Path("out/lock.v").read_text()
    assert "Error: 0.1," in cli("verilog", "counter:states=4", "--p", "0.75,0.25").out


def test_two_bundles_share_a_folder(cli):
    for name in ("one", "other"):
        assert cli("verilog", "counter", "--name", name, "--bundle", "out").status == 0
    assert len(list(Path("out").iterdir())) == 18


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--name", "../escape"], "cannot name a module"),
        (["-o", "x.v"], "leave out"),
        (["--p", "0.1,0.5,0.9"], "has 2 decisions"),
    ],
)
def test_a_refused_bundle_writes_nothing(cli, options, word):
    assert cli("verilog", "counter", "--bundle", "out", *options).refused(word)
    assert not list(Path().iterdir())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_bundle_replaces_its_own_files_whatever_git_did_to_their_line_ends(cli):
    fewbits.bundle("counter", "ip", "dut")
    for path in Path("ip").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("verilog", "table", "--name", "dut", "--bundle", "ip").status == 0
    assert fewbits.load("ip/dut_spec.json").kind == "table"
    assert cli("verilog", "ip/dut_spec.json", "--name", "dut", "--bundle", "ip").status == 0


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["dut.v", "dut_tb.vhd", "dut.md", "dut_bundle.sha256"])
def test_a_foreign_or_edited_file_is_kept_and_named(cli, name, earlier):
    Path("ip").mkdir()
    if earlier:
        fewbits.bundle("counter", "ip", "dut")
    path = Path("ip", name)
    path.write_text("// mine\n" + (path.read_text() if earlier else ""))
    before = contents("ip")
    assert cli("verilog", "table", "--name", "dut", "--bundle", "ip").refused(str(path))
    assert contents("ip") == before


def test_a_name_that_only_verilog_takes_leaves_the_vhdl_out(cli):
    outcome = cli("verilog", "counter", "--name", "signal", "--bundle", "ip")
    assert "no VHDL" in outcome.err
    assert "signal.v" in contents("ip")
    assert not any("vhd" in name or b"vhd" in text for name, text in contents("ip").items())
