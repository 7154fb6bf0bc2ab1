"""Results on standard output: for people, or as JSON, CSV or Markdown."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence

import click

from fewbits.documents.texts import is_numeric, markdown_table

Row = Mapping[str, object]

_LONGEST_LIST = 16


def show_json(value: object) -> None:
    """Print `value` as JSON."""
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def show_fields(fields: Row) -> None:
    """Print a name and its value on each line, and leave out empty values."""
    shown = {name: value for name, value in fields.items() if value is not None}
    width = max(map(len, shown))
    for name, value in shown.items():
        click.echo(f"{click.style(name.replace('_', ' ').ljust(width), bold=True)}  {cell(value)}")


def show_table(rows: Sequence[Row], style: str | None = None) -> None:
    """Print `rows` in a `style`, or else for people, without columns that are empty throughout."""
    match style:
        case "json":
            show_json(rows)
        case "csv":
            writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        case "markdown":
            click.echo(markdown(rows))
        case _:
            _show_aligned(_cells(rows))


def markdown(rows: Sequence[Row]) -> str:
    """Write `rows` as a table in Markdown."""
    columns = _cells(rows)
    return markdown_table(columns, zip(*columns.values(), strict=True))


def cell(value: object) -> str:
    """Write a value for people, with digits grouped and long lists cut short."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.6g}"
        case [*items] if rest := items[_LONGEST_LIST:]:
            return f"{cell(items[:_LONGEST_LIST])} and {len(rest):,} more"
        case [*items]:
            return ", ".join(map(cell, items))
        case _:
            return str(value)


def _cells(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Turn rows into columns of text by their headings, and leave out those that are all empty."""
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = {key.replace("_", " "): [cell(row.get(key)) for row in rows] for key in keys}
    return {name: cells for name, cells in columns.items() if any(cells)}


def _show_aligned(columns: dict[str, list[str]]) -> None:
    """Print columns as a table, with numbers on the right.

    Output that is no terminal gets a width at which nothing folds. Each column takes 2 characters
    beside its text.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    crowded = (
        sum(max(map(len, [name, *cells])) + 2 for name, cells in columns.items()) > console.width
    )
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, cells in columns.items():
        numeric = is_numeric(cells)
        # A narrow terminal folds the words; it never cuts a number.
        width = max(map(len, cells + name.split())) if numeric and crowded else None
        table.add_column(name, justify="right" if numeric else "left", overflow="fold", width=width)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    console.print(table)
