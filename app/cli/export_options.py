"""The house rules, for every command that exports a core or reads the export."""

import click

from fewbits.cli.tables import Command
from fewbits.hdl.style import RESETS


def export_options(command: Command) -> Command:
    """Add the options that set the house rules of an export."""
    reset = click.option(
        "--reset",
        type=click.Choice(RESETS),
        default="sync",
        show_default=True,
        help="An active-low reset's port is rst_n.",
    )
    registered = click.option(
        "--registered", is_flag=True, help="Drive the decision straight from flip-flops."
    )
    return reset(registered(command))
