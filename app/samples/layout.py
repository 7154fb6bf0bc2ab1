"""Works out a table's delimiter, its header and where its data starts, from its first lines."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import mode
from typing import TypeVar

from fewbits.samples.cells import Kind, kind_of

Row = list[str]

_Item = TypeVar("_Item")

_ROWS_EXAMINED = 1000
_VALUES = (Kind.NUMBER, Kind.WORD)


@dataclass(frozen=True)
class Layout:
    delimiter: str  # a space stands for any run of spaces and tabs
    width: int  # the cells of a row, counting empty ones at its end
    header: Row  # empty if there is none
    lines_above: int  # titles and the header
    rows: list[Row]  # the first rows of data, trimmed
    is_certain: bool  # False when the first of those may be a header after all


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[Row]:
    if delimiter == " ":
        lines = (" ".join(line.split()) for line in lines)
    lines = (line if line.strip() else "" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def trimmed(row: Row) -> Row:
    """Without padding or trailing empty cells, so that a spreadsheet's empty row has none."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells if len(row) > 1 else cells or row  # a lone "" is how pandas writes NaN


def find_layout(lines: list[str], names: Collection[str] = ()) -> Layout:
    """`names` are the columns that the user asked for, which give the header away."""
    numbered = ((number, line) for number, line in enumerate(lines) if line.strip())
    filled = dict(islice(numbered, _ROWS_EXAMINED))
    delimiter = _find_delimiter(_bottom(filled.values()))
    split = {number: _split(line, delimiter) for number, line in filled.items()}
    rows = {number: cells for number, row in split.items() if (cells := trimmed(row))}
    width = mode([len(split[number]) for number in _bottom(rows)] or [1])
    header, start, is_certain = _Top(rows, width, delimiter).find_header(names)
    data = [row for number, row in rows.items() if number >= start]
    return Layout(delimiter, width, header, start, data, is_certain)


def _bottom(items: Collection[_Item]) -> list[_Item]:
    """The lower half, which titles are unlikely to reach."""
    return list(items)[len(items) // 2 :]


def _split(line: str, delimiter: str) -> Row:
    return next(split_rows([line], delimiter))


def _find_delimiter(lines: list[str]) -> str:
    # White space after a comma or a semicolon is only padding.
    lines = [re.sub(r"([,;])\s+", r"\1", line.strip()) for line in lines]

    def splits_rows(delimiter: str) -> bool:
        return 2 * sum(len(_split(line, delimiter)) > 1 for line in lines) >= len(lines) > 0

    # Commas come late, because they are also decimal marks.
    words = [word for line in lines for word in line.split()]
    only_values = all(kind_of(word) in _VALUES for word in words)
    return next(filter(splits_rows, "\t;| ," if only_values else "\t;|, "), ",")


class _Top:
    """Tells titles, header and data apart, by how each row differs from the columns below.

    A damaged first row must not pass for a header, or its sample would vanish unreported.
    """

    def __init__(self, rows: dict[int, Row], width: int, delimiter: str) -> None:
        self._rows = rows
        self._width = width
        self._delimiter = delimiter
        self._kinds: dict[int, Kind] = {}  # of the columns that hold values
        body = _bottom(rows.values())
        for column in range(width):
            kinds = [kind_of(row[column]) for row in body if column < len(row)]
            values = [kind for kind in kinds if kind in _VALUES]
            if values and len(values) >= kinds.count(Kind.NAME):
                self._kinds[column] = mode(values)

    def find_header(self, names: Collection[str]) -> tuple[Row, int, bool]:
        """The header, the number of lines above the data, and whether that is certain."""
        top = dict(takewhile(lambda item: not self._is_data(item[1]), self._rows.items()))
        for number, row in top.items():
            if any(cell.lower() in names for cell in _uncommented(row)):
                return _uncommented(row), number + 1, True
        if self._is_pandas_default(list(self._rows.values())[:2]):
            return self._rows[min(self._rows)], min(self._rows) + 1, True

        header: Row = []
        doubtful_line = None
        for number, row in top.items():
            if self._is_header(_uncommented(row)):
                if header and not self._may_be_title(top.get(number - 1)):
                    return header, number, True
                header, doubtful_line = _uncommented(row), None
            elif not self._is_title(row):
                if header:
                    return header, number, True
                if len(row) == self._width and Kind.NAME not in map(kind_of, row):
                    return [], number if doubtful_line is None else doubtful_line, False
                # "Rate,1000" is a note if a header follows, and may be data if none does.
                doubtful_line = number if doubtful_line is None else doubtful_line
        if doubtful_line is not None:
            return [], doubtful_line, False
        return header, max(top, default=-1) + 1, True

    def _has_value(self, row: Row) -> bool:
        return any(self._kinds.get(column) is kind_of(cell) for column, cell in enumerate(row))

    def _has_name(self, row: Row) -> bool:
        """Whether it has a name where the rows below have values."""
        return any(kind_of(row[column]) is Kind.NAME for column in self._kinds if column < len(row))

    def _is_data(self, row: Row) -> bool:
        return self._has_value(row) and not self._has_name(row) and _uncommented(row) == row

    def _is_header(self, row: Row) -> bool:
        spans_values = max(self._kinds, default=0) < len(row) <= self._width
        return spans_values and Kind.NAME in map(kind_of, row) and not self._has_value(row)

    def _is_title(self, row: Row) -> bool:
        is_ruler = re.fullmatch(r"\W{3,}", "".join(row)) is not None
        is_prose = Kind.NAME in map(kind_of, row) and not self._has_value(row)
        return is_ruler or is_prose or _uncommented(row) != row

    def _may_be_title(self, row: Row | None) -> bool:
        """For the line above a second header. If it may not, that header is damaged data."""
        if row is None or _uncommented(row) != row or not self._is_header(row):
            return True
        return any(" " in cell for cell in row) or (self._delimiter == " " and len(self._kinds) > 1)

    def _is_pandas_default(self, rows: list[Row]) -> bool:
        """Unnamed columns are headed 0, 1, ... after an index that has no head and starts at 0."""
        numbered = ["", *map(str, range(self._width - 1))]
        return len(rows) == 2 and self._width > 1 and rows[0] == numbered and rows[1][0] == "0"


def _uncommented(row: Row) -> Row:
    """numpy.savetxt writes its header behind a #."""
    first = row[0]
    if not first.startswith("#") or (first != "#" and kind_of(first) is Kind.DOUBTFUL):
        return row
    name = first.lstrip("# ")
    return [name, *row[1:]] if name else row[1:]
