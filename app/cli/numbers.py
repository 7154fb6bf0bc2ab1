"""Options whose values are numbers as people type them: 0.01, 1e-2 or 1%."""

from collections.abc import Callable
from typing import Any

import click

from fewbits.spec.errors import InputError
from fewbits.spec.numbers import parse_number
from fewbits.units import parse_rate


class Parsed(click.ParamType[Any]):
    """A type of option whose text a function of ours reads."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Read `value`, and turn a refusal into click's usage error."""
        try:
            return self._parse(value) if isinstance(value, str) else value
        except InputError as error:
            self.fail(str(error), param, ctx)


NUMBER = Parsed("number", parse_number)
NUMBERS = Parsed("a,b,...", lambda text: [parse_number(item) for item in text.split(",")])
RATE = Parsed("rate", parse_rate)

SOURCES_HELP = (
    "P(sample = 1) under each hypothesis: a number, a range A..B or a distribution a/b/c."
)
priors_option = click.option(
    "--priors", metavar="A,B,...", help="Their weights in the average error."
)
rate_option = click.option("--rate", type=RATE, help="Samples per second, such as 156.25MHz.")
