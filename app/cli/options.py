"""The kinds of option, and the options that several commands share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

switch = partial(click.option, is_flag=True)
time_option = partial(click.option, metavar="TIME")
file_option = partial(click.option, metavar="FILE")
output_option = partial(file_option, "-o", "--output")

json_option = switch("--json", "as_json", help="Print the result as JSON.")
save_option = output_option(help="Save the core as JSON, for every other verb.")
setting_option = click.option(
    "--setting", type=int, help="Which of a programmable core's; the first is 0."
)


def option_group(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Return a decorator that adds all of click's `options`, which the help lists in that order."""

    def add(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


style_options = option_group(
    click.option("--json", "style", flag_value="json", help="Print it as JSON."),
    click.option("--csv", "style", flag_value="csv", help="Print it as CSV."),
    click.option("--markdown", "style", flag_value="markdown", help="Print it as Markdown."),
)
