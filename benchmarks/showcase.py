"""One requirement, the module that comes out, and two written by hand. `make demo` shows them."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import fewbits
from benchmarks import ROOT
from benchmarks.placing import as_core
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_table
from fewbits.synth.resources import generic
from fewbits.synth.targets import ICE40
from fewbits.units import format_time

EXAMPLES = ROOT / "examples"
REQUIREMENT = EXAMPLES / "lock.toml"


def designed():
    """Its Verilog, without the header."""
    text = fewbits.verilog(fewbits.design_core(REQUIREMENT), "lock_detect")
    return text[text.index("module lock_detect") :]


def measured(label, verilog):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "module.v")).write_text(verilog)
        result = fewbits.check(REQUIREMENT, path)
    times = {(each["decision"], each["bound"]): each["got_seconds"] for each in result.bounds}
    return {
        "module": label,
        "cells": ICE40.size(verilog).cells,
        "flip-flops": generic(verilog).flip_flops,
        "MHz": round(ICE40.placed(as_core(verilog)).fmax_mhz),
        "lost within": format_time(math.log10(times["lost", "within"])),
        "locked within": format_time(math.log10(times["locked", "within"])),
        "meets it": result.passed,
    }


def rows(verilog=None):
    by_hand = {"leaky bucket, by hand": "lock_bucket.v", "window, by hand": "lock_window.v"}
    modules = {label: (EXAMPLES / name).read_text() for label, name in by_hand.items()}
    return [measured(*each) for each in ({"designed": verilog or designed()} | modules).items()]


FIGURES = {"showcase": rows}

if __name__ == "__main__":
    click.secho(f"{REQUIREMENT.relative_to(ROOT)}\n", bold=True)
    click.echo(REQUIREMENT.read_text())
    with progress():
        module = designed()
        table = rows(module)
    click.secho("The module that `fewbits design` finds for it\n", bold=True)
    click.echo(module)
    click.secho("Beside two in examples/, on iCE40 HX8K and by `fewbits check`\n", bold=True)
    show_table(table)
    click.secho("\nThe machines of the two papers\n", bold=True)
