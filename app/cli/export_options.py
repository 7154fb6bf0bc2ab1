"""The house rules, for every command that exports a core or reads the export."""

import click

from fewbits.cli.tables import option_group
from fewbits.hdl.style import RESETS

export_options = option_group(
    click.option(
        "--reset",
        type=click.Choice(RESETS),
        default="sync",
        show_default=True,
        help="An active-low reset's port is rst_n.",
    ),
    click.option("--registered", is_flag=True, help="Drive the decision straight from flip-flops."),
)
