"""Options whose values are numbers as people type them: 0.01, 1e-2 or 1%."""

import click
from click.types import FuncParamType

from fewbits.spec.numbers import parse_number
from fewbits.units import parse_rate

# These turn a ValueError, such as our InputError, into a usage error.
NUMBER, RATE = FuncParamType(parse_number), FuncParamType(parse_rate)
NUMBER.name, RATE.name = "number", "rate"  # for the help

SOURCES_HELP = (
    "P(sample = 1) under each hypothesis: a number, a range A..B or a distribution a/b/c."
)
priors_option = click.option(
    "--priors", metavar="A,B,...", help="Their weights in the average error."
)
rate_option = click.option("--rate", type=RATE, help="Samples per second, such as 156.25MHz.")
clock_rate_option = click.option(
    "--clock-rate", type=RATE, help="The clock, if samples come more slowly."
)
