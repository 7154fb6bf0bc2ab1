"""The command `virtual`."""

import signal
from contextlib import suppress

import click

from fewbits.cli.progress import progress


@click.command()
@click.argument("core")
@click.option("--board", default="icebreaker", metavar="icebreaker|icestick|hx8k")
def virtual(core: str, board: str) -> None:
    """Simulate a whole board, gate by gate, behind a serial port.

    It prints the port's path, for `fewbits run --port`, and serves until interrupted.
    """
    from fewbits.verbs.virtual import virtual

    with progress():
        opening = virtual(core, board)
    with opening as port, suppress(KeyboardInterrupt):
        click.echo(port)
        click.echo("The virtual board is running. Ctrl-C stops it.", err=True)
        signal.pause()
