"""The command `compare`."""

from dataclasses import asdict
from typing import Any

import click

from fewbits.cli.options import style_options
from fewbits.cli.progress import progress
from fewbits.cli.sample_options import sample_options
from fewbits.cli.tables import show_table
from fewbits.spec.numbers import parse_number


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str) -> list[float]:
    return list(map(parse_number, _words(text)))


@click.command()
@click.argument("file")
@click.option("--orders", type=_numbers, metavar="K,...", help="[default: 0,1,2,4,8,12]")
@click.option(
    "--rules", type=_words, metavar="RULE,...", help="Of blackwell, hannan, counter, majority."
)
@click.option(
    "--widths", type=_numbers, metavar="BITS,...", help="[default: a usual one for each rule]"
)
@click.option("--alphabet", default=2, metavar="Q", help="The samples are the symbols 0 to Q−1.")
@sample_options
@style_options
def compare(file: str, style: str | None, **options: Any) -> None:
    """Tabulate the predictors' scores on a file against their memory.

    A row is best if no other scores as much with as little memory.
    """
    from fewbits.verbs.compare import compare

    with progress():
        rows = list(map(asdict, compare(file, **options)))
    if style:
        show_table(rows, style)
    else:
        show_table([row | {"core": row["core"].removeprefix("predictor:")} for row in rows])
        click.echo("\nA row is best if no other scores as much with as little memory.")
