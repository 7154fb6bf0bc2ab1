"""The options of every command that reads a sample file. They are keywords of `Samples`."""

from collections.abc import Callable
from typing import TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., object])

_OPTIONS = (
    click.option(
        "--format",
        # Spelled out because importing the reader, and numpy with it, would slow --help.
        type=click.Choice(["text", "table", "bytes", "packed", "npy", "vcd"]),
        help="Format of the sample file, where its content leaves a doubt.",
    ),
    click.option("--column", metavar="NAME|N", help="Table column of samples; N counts from 1."),
    click.option("--channel-column", metavar="NAME|N", help="Table column of a bank's channels."),
    click.option("--signal", metavar="NAME", help="VCD signal to sample."),
    click.option("--clock", metavar="NAME", help="VCD clock; each rising edge takes a sample."),
    click.option("--lsb-first", is_flag=True, help="Packed bytes start at their lowest bit."),
)


def sample_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
