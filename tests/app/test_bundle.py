import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import fewbits
from fewbits.sim.latency import Clocks, measure_clocks
from fewbits.sim.vectors import vectors_for
from fewbits.spec.kinds import KINDS
from fewbits.spec.requirement import Requirement
from support import ROOT

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="Icarus is not installed")
needs_verilator = pytest.mark.skipif(not shutil.which("verilator"), reason="no Verilator")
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


def call(folder, command):
    result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
    return result.returncode, (result.stdout + result.stderr).strip()


def icarus(folder, generation="2005"):
    assert call(folder, f"iverilog -g{generation} -o bench dut_tb.v dut.v") == (0, "")
    return call(folder, "vvp -n bench")


def passed(outcome):
    return outcome[0] == 0 and outcome[1].startswith("PASS: ")


def rewrite(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count
    path.write_text(text)


@needs_icarus
@every_kind
@pytest.mark.parametrize("generation", ["2005", "2012"])
def test_the_bench_passes(folder, generation):
    assert passed(icarus(folder, generation))


@needs_verilator
@every_kind
def test_the_module_is_clean_with_two_waivers(folder):
    assert call(folder, "verilator --lint-only -Wall dut.v") == (0, "")
    assert (folder / "dut.v").read_text().count("lint_off") == 2


@needs_icarus
@every_kind
def test_reset_works_from_any_initial_values(folder):
    bits = random.Random(1).getrandbits
    initial = r"(?m)^(  (?:output )?reg .* = )(\d+)'h\w+"
    rewrite(folder / "dut.v", initial, lambda at: f"{at[1]}{at[2]}'d{bits(int(at[2]))}")
    module = folder / "dut.v"
    module.write_text(module.read_text().replace(" = 0;\n", " = $random;\n"))  # the RAM
    assert passed(icarus(folder))


@needs_icarus
@pytest.mark.parametrize(
    ("core", "right", "wrong", "complaint"),
    [
        ("counter", r"decision = ~", "decision = ", "wrong output, at vector 1 of round 1"),
        ("counter", r"= valid \?", "= 1 ?", "wrong output"),
        ("counter", r"= rst \?", "= 0 ?", "of round 2"),
        ("counter", r"assign decision = .*", "", "got z"),
        (SMALL_PREDICTOR, r"(?m)(assign .*)\bout_ready\b", r"\g<1>1'b1", "FAIL"),
        (SMALL_PREDICTOR, r"assign out_valid = .*", "assign out_valid = 0;", "no output comes"),
        (SMALL_PREDICTOR, r"assign out_valid = .*", "assign out_valid = 1;", "without an input"),
        ("monitor", r"(?m)(assign .*)\bclear\b", r"\g<1>1'b0", "wrong alarm"),
        (SMALL_PREDICTOR, r"assign in_ready = .*", "", "handshake is unknown"),
    ],
)
def test_a_planted_bug_fails_the_bench(folder, right, wrong, complaint):
    rewrite(folder / "dut.v", right, wrong)
    status, said = icarus(folder)
    assert status != 0
    assert complaint in said
    assert "PASS" not in said


@needs_icarus
@pytest.mark.parametrize("core", ["counter"])
def test_the_bench_fails_without_its_vectors(folder):
    (folder / "dut_vectors.hex").unlink()
    status, said = icarus(folder)
    assert status != 0
    assert "the vectors were not read" in said


@every_kind
def test_the_vectors_move_the_output(core):
    assert vectors_for(fewbits.load(core)).changes >= 4


@every_kind
def test_the_datasheet_explains_every_port_and_no_file_has_a_local_path(core, folder):
    rows = re.findall(r"\| `(\w+)` \| \w+put \| \d+ \| (.*) \|", (folder / "dut.md").read_text())
    declared = re.findall(r"(?:input|output) .*?(\w+)(?: =.*)?,?\n", module_of(folder))
    assert [port for port, meaning in rows if meaning] == declared
    for path in folder.iterdir():
        assert not re.search(rf"{re.escape(str(ROOT))}|\.py\b", path.read_text())
    assert fewbits.load(folder / "dut_spec.json") == fewbits.load(core)


def module_of(folder):
    return (folder / "dut.v").read_text().partition("module dut(")[2].partition(");")[0]


def test_clocks_are_measured():
    assert measure_clocks(fewbits.load("counter")) == Clocks(clearing=0, latency=1, interval=1)
    predictor = measure_clocks(fewbits.load("predictor:order=5,width=6"))
    assert (predictor.clearing, predictor.interval) == (32, 1)


def test_header_and_datasheet_state_the_saved_requirements_figures(cli):
    fewbits.save("counter:states=4", "saved.json", Requirement(p=(0.75, 0.25), error=0.2))
    outcome = cli("verilog", "saved.json", "--name", "lock", "--bundle", "out")
    assert sorted(outcome.out.split()) == sorted(map(str, Path("out").iterdir()))
    # The states weigh 1, 3, 9 and 27, so the wrong half has 4/40.
    for name in ("lock.v", "lock.md"):
        assert "Error: 0.1," in Path("out", name).read_text()
    assert "Flip-flops: 2." in Path("out/lock.v").read_text()
    assert "Error: 0.1," in cli("verilog", "counter:states=4", "--p", "0.75,0.25").out


def test_two_bundles_share_a_folder(cli):
    for name in ("one", "other"):
        assert cli("verilog", "counter", "--name", name, "--bundle", "out").status == 0
    assert len(list(Path("out").iterdir())) == 12


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--name", "../escape"], "cannot name a module"),
        (["-o", "x.v"], "leave out"),
        (["--p", "0.1,0.5,0.9"], "needs 2 entries"),
    ],
)
def test_a_refused_bundle_writes_nothing(cli, options, word):
    assert cli("verilog", "counter", "--bundle", "out", *options).refused(word)
    assert not list(Path().iterdir())
