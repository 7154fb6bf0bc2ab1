"""The options that say how a user's module is read and driven."""

import click

from fewbits.cli.numbers import RATE
from fewbits.cli.tables import Command


def assignments(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    found = {}
    for text in texts:
        name, _equals, value = map(str.strip, text.partition("="))
        if not (name and value):
            raise click.BadParameter(f"expected NAME=VALUE, not {text!r}")
        if name in found:
            raise click.BadParameter(f"{name} is given twice")
        found[name] = value
    return found


def module_options(command: Command) -> Command:
    """The options of `ModuleOptions`, with --clock-rate, --include and --witness."""
    ports = {
        "--clock": "[default: clk]",
        "--reset": "[default: rst or !rst_n, if there is one]",
        "--valid": "The enable.  [default: valid, if there is one]",
        "--tick-port": "A strobe at fixed times.  [default: tick, if there is one]",
        "--sample": "[default: sample]",
        "--decision": "An output or an inner signal.  [default: decision]",
    }
    tables = {
        "--set": ("PORT=VALUE", "Hold another input."),
        "--chance": ("PORT=P", "Another input that is high at random; P0,P1 by decision."),
        "--param": ("NAME=VALUE", "Set a parameter or a generic."),
    }
    options = [
        click.option("--top", metavar="NAME", help="The module, if several are at the top."),
        *(click.option(name, metavar="PORT", help=text) for name, text in ports.items()),
        click.option(
            "--values",
            metavar="A,B",
            callback=lambda _, __, text: text.split(",") if text else None,
            help="What a wider sample port carries for 0 and for 1.",
        ),
        *(
            click.option(name, metavar=form, multiple=True, callback=assignments, help=text)
            for name, (form, text) in tables.items()
        ),
        click.option("--clock-rate", type=RATE, help="The clock, if samples come more slowly."),
        click.option("-I", "--include", metavar="DIR", multiple=True, help="For included files."),
        click.option("--witness", metavar="DIR", help="Write the input for each fault here."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
