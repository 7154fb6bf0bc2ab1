"""What differs on Windows, as far as another system can imitate it."""

import io
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from fewbits.cli import main
from support import ROOT

# The packages of others are loaded first, since they look at the platform themselves.
IMPORT_ALL = """
import importlib, pathlib, sys
import fewbits, filelock, numba, pyarrow, scipy.special
for name in "fcntl grp pty pwd resource termios tty".split():
    sys.modules[name] = None
for name in sys.argv[1:]:
    importlib.import_module(name)
"""


@pytest.fixture
def crlf(monkeypatch):
    """Text files get CRLF, unless they ask for something else."""
    usual = io.open

    def opened(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **others):
        if newline is None and "w" in mode and "b" not in mode:
            newline = "\r\n"
        return usual(file, mode, buffering, encoding, errors, newline, **others)

    monkeypatch.setattr(io, "open", opened)


@pytest.mark.parametrize(
    "command",
    [
        "verilog counter -o out",
        "vhdl counter -o out",
        "verilog counter --bundle ip",
        "health --entropy 1 --smallest -o out",
        "design --p 0.1,0.9 --error 0.01 --minimize bits -o out",
    ],
)
def test_files_have_lf_line_ends(cli, crlf, command):
    assert cli(*command.split()).status == 0
    contents = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    assert contents
    assert all(b"\n" in each and b"\r" not in each for each in contents)


def test_an_export_to_standard_output_has_them_too(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, newline="\r\n"))
    with pytest.raises(SystemExit):
        main(["verilog", "counter"])
    assert written.getvalue().endswith(b"endmodule\n")


def test_virtual_refuses(cli, monkeypatch):
    monkeypatch.setattr("fewbits.verbs.virtual.sys", type("Windows", (), {"platform": "win32"}))
    assert cli("virtual", "counter").refused("Windows")


def test_only_the_pseudo_terminal_imports_what_windows_lacks():
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    names = {
        ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts])
        for package, folder in folders["package-dir"].items()
        for path in (ROOT / folder).rglob("[!_]*.py")
    }
    assert len(names) > 100
    subprocess.run(
        [sys.executable, "-c", IMPORT_ALL, *names - {"fewbits.boards.terminal"}], check=True
    )


def test_pywellen_is_left_out():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for lines in (listed, (ROOT / "requirements.lock").read_text().splitlines()):
        (marker,) = (Requirement(each).marker for each in lines if each.startswith("pywellen"))
        assert [marker.evaluate({"sys_platform": it}) for it in ("win32", "linux")] == [False, True]
