"""Chooses the columns of a table that hold the samples and the channels."""

from collections.abc import Sequence

from fewbits.samples.cells import value_of
from fewbits.samples.layout import Layout
from fewbits.samples.request import Request
from fewbits.spec.errors import InputError

_CHANNEL_NAMES = ("channel", "chan", "ch")
_MOST_CHOICES = 12


def choose_columns(layout: Layout, request: Request) -> dict[str, int]:
    """The column, counted from 0, of each field of a chunk."""
    if request.channels is None:
        return {"sample": _sample_column(layout, request, taken=None)}
    channel = _channel_column(layout, request)
    sample = _sample_column(layout, request, taken=channel)
    if sample == channel:
        raise InputError("a bank needs two different columns for --column and --channel-column")
    return {"sample": sample, "channel": channel}


def likely_sample_columns(layout: Layout, alphabet: int) -> list[int]:
    """The columns that hold samples in half or more of their first cells.

    A few bad cells do not rule a column out, or a typo would switch to its neighbour.
    """
    likely = []
    for column in range(layout.width):
        cells = [row[column] for row in layout.rows if column < len(row) and row[column]]
        samples = sum(value_of(cell, "sample", alphabet) is not None for cell in cells)
        counts_rows = len(cells) > alphabet and cells in (
            [str(first + index) for index in range(len(cells))] for first in (0, 1)
        )
        if samples and 2 * samples >= len(cells) and not counts_rows:
            likely.append(column)
    return likely


def _sample_column(layout: Layout, request: Request, taken: int | None) -> int:
    if request.column is not None:
        return _find(layout, request.column, "--column")
    others = [column for column in range(layout.width) if column != taken]
    likely = [
        column for column in likely_sample_columns(layout, request.alphabet) if column != taken
    ]
    if len(likely or others) == 1:
        return (likely or others)[0]
    if likely:
        raise InputError(
            f"{len(likely):,} columns may hold the samples; give --column one of "
            f"{_choices(layout, likely)}"
        )
    raise InputError(
        f"no column holds {request.expected()} in most rows; give --column one of "
        f"{_choices(layout, others)}"
    )


def _channel_column(layout: Layout, request: Request) -> int:
    if request.channel_column is not None:
        return _find(layout, request.channel_column, "--channel-column")
    named = [column for column, name in enumerate(layout.header) if name.lower() in _CHANNEL_NAMES]
    if len(named) != 1:
        choices = _choices(layout, range(layout.width))
        raise InputError(f"a bank needs channels; give --channel-column one of {choices}")
    return named[0]


def _find(layout: Layout, wanted: str, flag: str) -> int:
    """A number is always a position, even where the header has numbers for names."""
    if wanted.isdecimal():
        matches = [int(wanted) - 1]
    else:
        header = list(enumerate(layout.header))
        matches = [column for column, name in header if name == wanted] or [
            column for column, name in header if name.lower() == wanted.lower()
        ]
    if len(matches) == 1 and 0 <= matches[0] < layout.width:
        return matches[0]
    count = "several columns" if len(matches) > 1 else "no column"
    choices = _choices(layout, range(layout.width))
    raise InputError(f"has {count} {wanted!r}; give {flag} one of {choices}")


def _choices(layout: Layout, columns: Sequence[int]) -> str:
    def describe(column: int) -> str:
        name = "".join(layout.header[column : column + 1])
        example = "".join(layout.rows[0][column : column + 1])
        return f"{column + 1} ({name})" if name else f"{column + 1} (starts {example[:24]!r})"

    more = ", ..." if len(columns) > _MOST_CHOICES else ""
    return ", ".join(map(describe, columns[:_MOST_CHOICES])) + more
