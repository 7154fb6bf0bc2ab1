"""The manual's examples run, and its links and tables lead somewhere."""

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

from benchmarks.__main__ import all_figures
from support import ROOT, real_data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOR_LOOK_UP = ("reference", "deciders", "exports", "health-and-monitors", "modules", "sample-files")
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(text):
    return re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def readings():
    """A walk is read whole, and a page for look-up a section at a time."""
    for page in PAGES:
        text = page.read_text()
        for part in text.split("\n## ") if page.stem in FOR_LOOK_UP else [text]:
            if any(language in ("sh", "python") for language, _ in blocks(part)):
                yield pytest.param(part, id=part.lstrip("# ").partition("\n")[0])


def words(text):
    return " ".join(re.sub(r"─+", "", text).split())


@pytest.mark.parametrize("text", list(readings()))
def test_examples_run_and_print_what_is_shown(text, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed = ""
    for language, code in blocks(text):
        if language == "python":
            exec(code, {})
        elif language == "toml" and (name := re.match(r"# (\S+)\n", code)):
            Path(name[1]).write_text(code)
        elif language == "verilog":
            assert any(code in path.read_text() for path in tmp_path.glob("*.v"))
        elif language == "console":
            assert all(words(line) in words(printed) for line in code.splitlines()), printed
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "fewbits":
                    outcome = cli(*arguments)
                    assert outcome.status == 0, (line, outcome.err)
                    printed += outcome.out
                else:
                    subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize(
    ("page", "name"), [("README.md", "lock.toml"), ("docs/link-alarm.md", "serdes.toml")]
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
