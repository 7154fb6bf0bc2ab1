from typing import Any

import click

from fewbits.cli.numbers import SOURCES
from fewbits.cli.progress import progress


@click.command()
@click.argument("core")
@click.option("--name", help="The module's name.  [default: fewbits_KIND]")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option(
    "--bundle",
    "folder",
    metavar="DIR",
    help="Write it here, with a datasheet, a test bench and a FuseSoC file.",
)
@click.option("--p", type=SOURCES, help="State the exact figures for these hypotheses.")
def verilog(core: str, output: str | None, folder: str | None, **options: Any) -> None:
    """Export a core as one self-contained Verilog module."""
    if folder is None:
        output = None if output == "-" else output
        from fewbits.verbs.verilog import verilog

        with progress():
            text = verilog(core, output=output, **options)
        if output is None:
            click.echo(text, nl=False)
    elif output is None:
        from fewbits.verbs.bundle import bundle

        with progress():
            paths = bundle(core, folder, **options)
        click.echo("\n".join(map(str, paths)))
    else:
        raise click.UsageError("a bundle names its own files; leave out -o or --bundle")
