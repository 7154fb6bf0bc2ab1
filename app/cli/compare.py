from dataclasses import asdict
from typing import Any

import click

from fewbits.cli.progress import progress
from fewbits.cli.sample_options import sample_options
from fewbits.cli.tables import show_table, style_options


def _words(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [word.strip() for word in text.split(",")]


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    words = _words(context, option, text)
    return None if words is None else [click.INT.convert(word, option, context) for word in words]


@click.command()
@click.argument("file")
@click.option("--orders", callback=_numbers, metavar="K,...", help="[default: 0,1,2,4,8,12]")
@click.option(
    "--rules", callback=_words, metavar="RULE,...", help="Of blackwell, hannan, counter, majority."
)
@click.option(
    "--widths", callback=_numbers, metavar="BITS,...", help="[default: a usual one for each rule]"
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
        entries = compare(file, **options)
    show_table([asdict(entry) for entry in entries], style)
