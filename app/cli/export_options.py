"""The house rules, for every command that exports a core or reads the export."""

import click

from fewbits.cli.options import option_group, switch

export_options = option_group(
    click.option(
        "--reset",
        metavar="sync|sync-low|async|async-low",
        default="sync",
        help="An active-low reset's port is rst_n.",
    ),
    switch("--registered", help="Drive the decision straight from flip-flops."),
)
