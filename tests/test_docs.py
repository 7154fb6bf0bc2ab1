"""The manual's examples run, its diagrams are true, and its links and tables lead somewhere."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from amaranth.sim import Simulator

import fewbits
from benchmarks.__main__ import all_figures
from support import ROOT, real_data

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
CORE_PAGES = sorted((ROOT / "docs" / "cores").glob("*.md"))
OPTIONAL_TOOLS = {"iverilog", "ghdl"}
MOST_WORDS = 3000
LABEL, CLOCK = 16, 3
"""The characters that a timing diagram has for a port's name, and for each clock."""
LEVELS = ["_" * CLOCK, "‾" * CLOCK]


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/").removesuffix(".md")


pages = pytest.mark.parametrize("page", PAGES, ids=name_of)
core_pages = pytest.mark.parametrize("page", CORE_PAGES, ids=name_of)


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def readings():
    """A walk is read whole, and a page for look-up a section at a time."""
    for page in PAGES:
        text = page.read_text()
        is_walk = page.parent in (ROOT, ROOT / "docs" / "tutorials")
        for part in [text] if is_walk else text.split("\n## "):
            if any(language in ("sh", "python") for language, _ in blocks(part)):
                heading = part.lstrip("# ").partition("\n")[0]
                yield pytest.param(part, id=f"{name_of(page)}: {heading}")


def words(text):
    return " ".join(re.sub(r"─+", "", text).split())


@pytest.mark.parametrize("text", list(readings()))
def test_examples_run_and_print_what_is_shown(text, cli, tmp_path, monkeypatch):
    """A command ends with status 0, unless a comment beside it gives another."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed, missing = "", set()
    for language, code in blocks(text):
        if language == "python":
            exec(code, {})
        elif language == "toml" and (name := re.match(r"# (\S+)\n", code)):
            Path(name[1]).write_text(code)
        elif language == "verilog":
            assert any(code in path.read_text() for path in tmp_path.rglob("*.v"))
        elif language == "console":
            assert all(words(line) in words(printed) for line in code.splitlines()), printed
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                status = int(stated[1]) if (stated := re.search(r"# status (\d)", line)) else 0
                if program == "fewbits":
                    outcome = cli(*arguments)
                    assert outcome.status == status, (line, outcome.err)
                    printed += outcome.out
                elif absent := {t for t in OPTIONAL_TOOLS if t in line and not shutil.which(t)}:
                    missing |= absent
                else:
                    done = subprocess.run(line, shell=True, check=False, capture_output=True)
                    assert done.returncode == status, (line, done.stdout, done.stderr)
                    printed += done.stdout.decode()
    if missing:
        pytest.skip(f"all ran but the commands that need {', '.join(sorted(missing))}")


@pages
def test_no_page_is_too_long(page):
    assert len(page.read_text().split()) <= MOST_WORDS


def test_the_index_leads_to_every_page():
    index = ROOT / "docs" / "index.md"
    linked = {index.parent / name for name in re.findall(r"\]\(([^)#]*)", index.read_text())}
    assert set(index.parent.rglob("*.md")) - linked == {index}


@core_pages
def test_the_pages_of_cores_have_one_shape(page):
    assert re.findall(r"^## (.*)", page.read_text(), re.MULTILINE)[:3] == [
        "Ports",
        "Keys",
        "Timing",
    ]


def port(component, name):
    """Return the signal that an export calls `name`."""
    side, _, field = name.partition("_")
    if side not in ("in", "out"):
        return getattr(component, name)
    stream = getattr(component, side[0])
    return getattr(stream if field in ("valid", "ready") else stream.payload, field)


def simulated(diagram):
    """Return the diagram with its outputs drawn by the hardware, which starts from reset.

    Its first line is the core and its second the clocks. The inputs follow, and then the outputs
    after an empty line. A stream's payload is left blank while it is not valid.
    """
    head, _, tail = diagram.partition("\n\n")
    core, clocks, *inputs = head.splitlines()
    component = fewbits.component(core)
    outputs = {line.split()[0]: "" for line in tail.splitlines()}

    async def bench(context):
        for column in range(LABEL, len(clocks), CLOCK):
            for line in inputs:
                cell = line[column : column + CLOCK]
                value = LEVELS.index(cell) if cell in LEVELS else int(cell.strip() or 0)
                context.set(port(component, line.split()[0]), value)
            for name in outputs:
                signal = port(component, name)
                value = context.get(signal)
                if name.startswith("out_") and name != "out_valid":
                    cell = str(value) if context.get(component.o.valid) else ""
                else:
                    cell = LEVELS[value] if len(signal) == 1 else str(value)
                outputs[name] += cell.ljust(CLOCK)
            await context.tick()

    simulator = Simulator(component)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    rows = [f"{name:{LABEL}}{row}".rstrip() for name, row in outputs.items()]
    return "\n".join([head, "", *rows, ""])


@core_pages
def test_timing_diagrams_are_those_of_the_hardware(page):
    diagrams = [code for language, code in blocks(page.read_text()) if language == "wave"]
    assert diagrams
    for diagram in diagrams:
        assert diagram == simulated(diagram)


@pytest.mark.parametrize(
    ("page", "name"),
    [
        ("README.md", "lock.toml"),
        ("docs/tutorials/link-alarm.md", "serdes.toml"),
        ("docs/tutorials/hold-band.md", "band.toml"),
    ],
)
def test_a_quoted_requirement_is_the_example(page, name):
    quoted = dict(blocks((ROOT / page).read_text()))["toml"]
    assert tomllib.loads(quoted) == tomllib.loads((ROOT / "examples" / name).read_text())


@pages
def test_links_and_named_files_exist(page):
    text = page.read_text()
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((.*?)\)", text)):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
    for name, test in re.findall(
        r"`((?:app|benchmarks|boards|design|exact|golden|hdl|rtl|sim|spec|synth|tests|verify)/[\w/.]*)(?:::(\w+))?`",
        text,
    ):
        assert (ROOT / name).exists()
        assert not test or f"def {test}(" in (ROOT / name).read_text()


def test_each_measured_table_stands_once_and_is_filled():
    text = "".join(page.read_text() for page in PAGES)
    assert sorted(re.findall(r"<!-- figures: (\S+) -->\n\|", text)) == sorted(all_figures())


@pytest.fixture
def example(capsys, tmp_path, monkeypatch):
    """Runs an example in an empty folder, and returns the numbers on each line that it prints."""

    def run(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name))
        lines = capsys.readouterr().out.replace(",", "").splitlines()
        return [[float(n) for n in re.findall(r"\b\d[\d.]*(?:e-\d+)?", line)] for line in lines]

    return run


def test_the_noise_monitor_catches_the_fault_and_not_before(example):
    (_, years), (ones,), (delay,) = example("noise_monitor.py")
    assert (years > 100, ones, 0 < delay < 3000) == (True, 50, True)


def test_the_link_alarm_beats_the_window_in_every_figure(example, tmp_path):
    window, designed = example("link_alarm.py")
    assert all(ours < theirs for ours, theirs in zip(designed, window, strict=True))
    assert "module link_alarm" in (tmp_path / "link_alarm.v").read_text()


def test_the_glitch_filter_leaves_one_pulse_a_second(example):
    _, (before,), (after,) = example("glitch_filter.py")
    assert (before > 5000, after) == (True, 1800)


def test_the_glitch_filter_removes_most_extra_pulses_of_a_real_receiver(example):
    _, (before,), (after,) = example("glitch_filter.py", real_data("dcf77_1800s_100Hz.txt"))
    assert before == 2124
    assert 1770 <= after < 1900


def test_the_own_design_locks_on_the_pattern_alone(example):
    assert example("own_design.py") == [[0], [1], [0]]
