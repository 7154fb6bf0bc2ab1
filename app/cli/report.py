"""The command `report`."""

from dataclasses import asdict
from typing import Any

import click

from fewbits.cli.export_options import export_options
from fewbits.cli.module_options import elaboration_options
from fewbits.cli.options import style_options
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json, show_table


@click.command()
@click.argument("cores", nargs=-1, required=True, metavar="CORE... | MODULE.v ...")
@click.option(
    "--device", metavar="hx8k|up5k|ecp5|xc7|asic", help="The first three also give the Fmax."
)
@export_options
@elaboration_options
@style_options
def report(cores: tuple[str, ...], device: str | None, style: str | None, **options: Any) -> None:
    """Count the bits, gates, LUTs and block RAMs of cores, or of your own module, with Yosys.

    All the files of HDL make one module.
    """
    from fewbits.files import load
    from fewbits.subjects.opening import is_a_module
    from fewbits.verbs.report import report

    # With no options to refuse, `is_a_module` only tells files of HDL from cores.
    files = tuple(each for each in cores if is_a_module(each, {}))
    specs = {each: load(each) for each in cores if each not in files}
    # These options are a module's. What stays in `options` is the style of a core's export.
    elaboration = {key: options.pop(key) for key in ("top", "param", "include")}
    is_a_module(files or None, elaboration)  # It raises if those are set without a module.
    with progress():
        # Beside cores, the style is theirs. A module alone is given it, and refuses it.
        rows = (
            [asdict(report(files, device, **elaboration, **({} if specs else options)))]
            if files
            else []
        )
        for given, spec in specs.items():
            row = asdict(report(spec, device, **options))
            # People know a saved core by its file, and its keys can fill a screen.
            rows.append(row if style else row | {"core": given})
    if style == "json" and len(rows) == 1:
        show_json(rows[0])
    else:
        show_table(rows, style)
