"""The options that say how a user's module is read and driven."""

from collections.abc import Callable
from typing import Any

import click

from fewbits.cli.numbers import RATE
from fewbits.cli.tables import Command, with_options


def assignments(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    """Read the values of a repeated option that is written NAME=VALUE."""
    found = {}
    for text in texts:
        name, _equals, value = map(str.strip, text.partition("="))
        if not (name and value):
            raise click.BadParameter(f"expected NAME=VALUE, not {text!r}")
        if name in found:
            raise click.BadParameter(f"{name} is given twice")
        found[name] = value
    return found


def _table_option(name: str, form: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, metavar=form, multiple=True, callback=assignments, help=text)


_PORTS = {
    "--reset": "[default: rst or !rst_n, if there is one]",
    "--tick-port": "A strobe at fixed times.  [default: tick, if there is one]",
    "--sample": "[default: sample]",
    "--decision": "An output or an inner signal.  [default: decision]",
}
_CLOCK, _VALID = "[default: clk]", "The enable.  [default: valid, if there is one]"


def elaboration_options(command: Command) -> Command:
    """Add the options that say which module the files make."""
    options = [
        click.option("--top", metavar="NAME", help="The module, if several are at the top."),
        _table_option("--param", "NAME=VALUE", "Set a parameter or a generic."),
        click.option("-I", "--include", metavar="DIR", multiple=True, help="For included files."),
    ]
    return with_options(command, options)


def port_options(command: Command, suffix: str = "-port") -> Command:
    """Add the options that give each port its role. --clock and --valid get a `suffix`."""
    ports = {f"--clock{suffix}": _CLOCK, f"--valid{suffix}": _VALID} | _PORTS
    options = [
        *(click.option(name, metavar="PORT", help=text) for name, text in ports.items()),
        click.option(
            "--values",
            metavar="A,B",
            callback=lambda _, __, text: text.split(",") if text else None,
            help="What a wider sample port carries for 0 and for 1.",
        ),
        _table_option("--set", "PORT=VALUE", "Hold another input."),
    ]
    return elaboration_options(with_options(command, options))


def module_options(command: Command) -> Command:
    """Add all the options of `Wiring`, with --clock-rate and --include."""
    options = [
        _table_option(
            "--chance", "PORT=P", "Another input that is high at random; P0,P1 by decision."
        ),
        click.option("--clock-rate", type=RATE, help="The clock, if samples come more slowly."),
    ]
    return port_options(with_options(command, options), suffix="")


def feeding_options(command: Command) -> Command:
    """Add the keys of a requirement that say what a module is fed, for a command without one."""
    options = [
        click.option("--word", type=int, help="A module's samples on each clock."),
        click.option("--input", type=click.Choice(["flags", "count"]), help="A word's form."),
        click.option("--tick", metavar="TIME", help="How often a module's strobe comes."),
    ]
    return with_options(command, options)


witness_option = click.option(
    "--witness", metavar="DIR", help="Write the input for each fault here."
)


def hardware(files: tuple[str, ...]) -> str | tuple[str, ...] | None:
    """Take a command's arguments as one core or file, or as the several files of a module."""
    return files[0] if len(files) == 1 else files or None
