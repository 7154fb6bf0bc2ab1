"""The command `build`."""

from dataclasses import asdict
from typing import Any

import click

from fewbits.cli.numbers import RATE
from fewbits.cli.options import json_option, switch
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_fields, show_json


@click.command()
@click.argument("core")
@click.option(
    "--board",
    default="icebreaker",
    metavar="NAME",
    help="icebreaker, icestick, hx8k, tangnano9k, or ulx3s (also -25f, -45f, -85f).",
)
@click.option("-o", "--output", default="build", metavar="DIR", help="Write here.")
@click.option("--pin", metavar="PIN", help="Sample this package pin while no host is connected.")
@click.option("--rate", type=RATE, help="How often to sample it, such as 100Hz.")
@switch("--program", help="Load the board, with iceprog or openFPGALoader.")
@json_option
def build(core: str, as_json: bool, **options: Any) -> None:
    """Make a bitstream with a core, a serial link and LEDs."""
    from fewbits.verbs.build import build

    with progress():
        result = build(core, **options)
    (show_json if as_json else show_fields)(asdict(result))
