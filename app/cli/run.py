"""The command `run`."""

from typing import Any

import click

from fewbits.cli.loading import loading
from fewbits.cli.module_options import feeding_options, hardware, port_options
from fewbits.cli.options import file_option, json_option, output_option, setting_option
from fewbits.cli.progress import progress
from fewbits.cli.sample_options import sample_options
from fewbits.cli.tables import show_fields, show_json


@click.command()
@click.argument("cores", nargs=-1, metavar="CORE | MODULE.v ...")
@click.argument("file")
@sample_options
@output_option(help="Save the outputs: .txt, .csv, .bin or .npy.")
@file_option("--vcd", help="Record waveforms, with the slower simulator.")
@file_option("--plot", help="Draw the score or decision: .png, .svg or .pdf.")
@click.option("--port", metavar="DEVICE", help="Use the board on this serial port.")
@setting_option
@feeding_options
@port_options("--clock-port", "--valid-port")
@json_option
def run(cores: tuple[str, ...], file: str, as_json: bool, **options: Any) -> None:
    """Simulate a core on a file and check it against its model, or simulate your own module.

    FILE may be compressed, or - for standard input.
    """
    if not cores:  # Click gives a lone argument to `file`.
        raise click.UsageError("give a core or a module, and then a FILE of samples")
    with loading():
        from fewbits.verbs.run import MismatchError, run

    show = show_json if as_json else show_fields
    try:
        with progress():
            result = run(hardware(cores), file, **options)
    except MismatchError as error:
        show(error.run.as_dict())
        raise
    show(result.as_dict())
