"""The options that say how a user's module is read and driven."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from fewbits.cli.numbers import clock_rate_option
from fewbits.cli.options import option_group, time_option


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


table_option = partial(click.option, multiple=True, callback=assignments)
"""An option that is repeated, and whose values make a table."""
_port_option = partial(click.option, metavar="PORT")

# These say which module the files make.
elaboration_options = option_group(
    click.option("--top", metavar="NAME", help="The module, if several are at the top."),
    table_option("--param", metavar="NAME=VALUE", help="Set a parameter or a generic."),
    click.option("-I", "--include", metavar="DIR", multiple=True, help="For included files."),
)


def port_options(clock: str, valid: str) -> Callable[[Any], Any]:
    """Return the options that give each port its role, with these names for two of them."""
    return option_group(
        elaboration_options,
        _port_option(clock, help="[default: clk]"),
        _port_option(valid, help="The enable.  [default: valid, if there is one]"),
        _port_option("--reset", help="[default: rst or !rst_n, if there is one]"),
        _port_option(
            "--tick-port", help="A strobe at fixed times.  [default: tick, if there is one]"
        ),
        _port_option("--sample", help="[default: sample]"),
        _port_option("--decision", help="An output or an inner signal.  [default: decision]"),
        click.option(
            "--values",
            metavar="A,B",
            callback=lambda _, __, text: text.split(",") if text else None,
            help="What a wider sample port carries for 0 and for 1.",
        ),
        table_option("--set", metavar="PORT=VALUE", help="Hold another input."),
    )


# All the fields of `Wiring`, with --clock-rate and --include.
module_options = option_group(
    port_options("--clock", "--valid"),
    table_option(
        "--chance",
        metavar="PORT=P",
        help="Another input that is high at random; P0,P1 by decision.",
    ),
    clock_rate_option,
)

# The keys of a requirement that say what a module is fed, for a command without one.
feeding_options = option_group(
    click.option("--word", type=int, help="A module's samples on each clock."),
    click.option("--input", metavar="flags|count", help="A word's form."),
    time_option("--tick", help="How often a module's strobe comes."),
)

witness_option = click.option(
    "--witness", metavar="DIR", help="Write the input for each fault here."
)


def hardware(files: tuple[str, ...]) -> str | tuple[str, ...] | None:
    """Take a command's arguments as one core or file, or as the several files of a module."""
    return files[0] if len(files) == 1 else files or None
