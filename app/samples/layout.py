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
        body = _bottom(rows.values())
        self._filled_width = mode([len(row) for row in body] or [1])
        if not any(kind_of(cell) in _VALUES for row in body for cell in row):
            body = list(rows.values())  # such as a signal that turned to x and stayed there
        self._value_kinds: dict[int, Kind] = {}  # by column
        self._nameless: set[int] = set()  # columns of values, dates, addresses and the like
        for column in range(width):
            kinds = [kind_of(row[column]) for row in body if column < len(row) and row[column]]
            values = [kind for kind in kinds if kind in _VALUES]
            if values and len(values) >= kinds.count(Kind.NAME):
                self._value_kinds[column] = mode(values)
            if column in self._value_kinds or (kinds and Kind.NAME not in kinds):
                self._nameless.add(column)

    def find_header(self, names: Collection[str]) -> tuple[Row, int, bool]:
        """The header, the number of lines above the data, and whether that is certain."""
        if not self._value_kinds:  # nothing here is data
            return [], max(self._rows, default=0) + 1, True
        top = dict(takewhile(lambda item: not self._is_data(item[1]), self._rows.items()))
        for number, row in top.items():
            cells = _uncommented(row)
            if self._is_full(cells) and any(cell.lower() in names for cell in cells):
                return cells, number + 1, True
        if self._is_pandas_default(list(self._rows.values())[:2]):
            return self._rows[min(self._rows)], min(self._rows) + 1, True

        headers = [number for number, row in top.items() if self._is_header(_uncommented(row))]
        if headers:
            last = headers[-1]
            while last - 1 in headers and not self._may_be_title(top[last - 1]):
                last -= 1
            header = _uncommented(top[last])
            doubts = [n for n, row in top.items() if n < last and self._is_damaged_data(row)]
        else:
            last, header = max(top, default=-1), []
            doubts = [number for number, row in top.items() if not self._is_title(row)]
        return ([], doubts[0], False) if doubts else (header, last + 1, True)

    def _has_value(self, row: Row) -> bool:
        kinds = enumerate(map(kind_of, row))
        return any(self._value_kinds.get(column) is kind for column, kind in kinds)

    def _has_name(self, row: Row) -> bool:
        """Whether it has a name where the rows below have none."""
        kinds = enumerate(map(kind_of, row))
        return any(column in self._nameless and kind is Kind.NAME for column, kind in kinds)

    def _is_full(self, row: Row) -> bool:
        return self._filled_width <= len(row) <= self._width

    def _is_data(self, row: Row) -> bool:
        return self._has_value(row) and not self._has_name(row) and not _is_remark(row)

    def _is_damaged_data(self, row: Row) -> bool:
        return any(row) and self._is_full(row) and not self._has_name(row) and not _is_remark(row)

    def _is_header(self, row: Row) -> bool:
        return self._is_full(row) and self._has_name(row) and not self._has_value(row)

    def _is_title(self, row: Row) -> bool:
        return _is_remark(row) or (self._has_name(row) and not self._has_value(row))

    def _may_be_title(self, row: Row) -> bool:
        """For the upper of two headers. If it may not, the lower one is damaged data."""
        is_phrase = self._delimiter == " " and len(self._value_kinds) > 1
        return is_phrase or _is_remark(row) or any(" " in cell for cell in row)

    def _is_pandas_default(self, rows: list[Row]) -> bool:
        """Unnamed columns are headed 0, 1, ... after an index that has no head and starts at 0."""
        numbered = ["", *map(str, range(self._width - 1))]
        return len(rows) == 2 and self._width > 1 and rows[0] == numbered and rows[1][0] == "0"


def _is_remark(row: Row) -> bool:
    """A comment, a ruler, or Excel's note of the delimiter."""
    return _uncommented(row) != row or re.fullmatch(r"\W{3,}|sep=.?", "".join(row)) is not None


def _uncommented(row: Row) -> Row:
    """numpy.savetxt writes its header behind a #."""
    first = row[0]
    if not first.startswith("#") or (first != "#" and kind_of(first) is Kind.DOUBTFUL):
        return row
    name = first.lstrip("# ")
    return [name, *row[1:]] if name else row[1:]
