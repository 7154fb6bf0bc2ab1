"""Running other people's tools on an exported `dut`."""

import re
import shutil
import subprocess

import pytest


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def call(folder, command):
    result = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
    return result.returncode, (result.stdout + result.stderr).strip()


def icarus(folder, generation="2005"):
    assert call(folder, f"iverilog -g{generation} -o bench dut_tb.v dut.v") == (0, "")
    return call(folder, "vvp -n bench")


def ghdl(folder, standard="93"):
    assert call(folder, f"ghdl -a --std={standard} dut.vhd dut_tb.vhd") == (0, "")
    return call(folder, f"ghdl --elab-run --std={standard} dut_tb --ieee-asserts=disable-at-0")


def lint(folder):
    """What Verilator objects to."""
    status, said = call(folder, "verilator --lint-only -Wall dut.v")
    return said if status or "%" in said else None


def passed(outcome):
    return outcome[0] == 0 and outcome[1].startswith("PASS: ")


def rewrite(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count
    path.write_text(text)
