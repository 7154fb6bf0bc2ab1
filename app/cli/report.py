"""The command `report`."""

from dataclasses import asdict
from typing import Any

import click

from fewbits.cli.export_options import export_options
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json, show_table, style_options


@click.command()
@click.argument("cores", nargs=-1, required=True, metavar="CORE...")
@click.option("--device", metavar="hx8k|up5k|ecp5", help="Also place and route, for the Fmax.")
@export_options
@style_options
def report(cores: tuple[str, ...], device: str | None, style: str | None, **rules: Any) -> None:
    """Count a core's bits, gates, LUTs and block RAMs with Yosys."""
    from fewbits.files import load
    from fewbits.verbs.report import report

    specs = [load(core) for core in cores]
    with progress():
        rows = [asdict(report(spec, device, **rules)) for spec in specs]
    if style is None:  # people know a saved core by its file, and its keys can fill a screen
        rows = [row | {"core": given} for row, given in zip(rows, cores, strict=True)]
    if style == "json" and len(rows) == 1:
        show_json(rows[0])
    else:
        show_table(rows, style)
