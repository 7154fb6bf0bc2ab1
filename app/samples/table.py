"""Tables with one sample in each row.

The csv module defines what a table means and words every error. pyarrow is many times
faster but knows no line numbers, so it only gets to read blocks that are long and flawless.
"""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from statistics import mode
from typing import TextIO

import numpy as np

from fewbits.samples.cells import Kind, kind_of, value_of
from fewbits.samples.columns import choose_columns
from fewbits.samples.layout import Layout, Row, find_layout, split_rows, trimmed
from fewbits.samples.request import CHUNK_SAMPLES, DTYPES, Chunk, Request
from fewbits.samples.source import Source
from fewbits.spec.errors import InputError

_BLOCK_CHARACTERS = 2 * CHUNK_SAMPLES  # the shortest row is a digit and a line end
_WORTH_IMPORTING_ARROW = 1 << 17  # characters


def read_table(source: Source, request: Request) -> Iterator[Chunk]:
    names = {name.lower() for name in (request.column, request.channel_column) if name}
    layout = find_layout(source.head_lines, {name for name in names if not name.isdecimal()})
    _check_has_data(layout, request)
    table = _Table(source.text, layout, request)
    while block := source.text.read(_BLOCK_CHARACTERS):
        yield table.read_block(block + source.text.readline())


def _check_has_data(layout: Layout, request: Request) -> None:
    if not layout.rows:
        raise InputError(
            f"has no row with {request.expected()}; "
            "to read its raw bytes, pass --format packed or --format bytes"
        )
    if not layout.is_certain:
        raise InputError(
            f"line {layout.lines_above + 1}: {layout.delimiter.join(layout.rows[0])[:60]!r} may be "
            "a header or a bad row; give --column one of its names, or correct it"
        )


class _Table:
    def __init__(self, text: TextIO, layout: Layout, request: Request) -> None:
        self._text = text
        self._layout = layout
        self._request = request
        self._columns = choose_columns(layout, request)
        # Empty cells at the end of a row may be left out, if most rows have them empty.
        self._least_width = min(layout.width, mode(map(len, layout.rows)))
        self._line = sum(1 for _ in islice(text, layout.lines_above))

    def read_block(self, block: str) -> Chunk:
        if len(block) >= _WORTH_IMPORTING_ARROW:
            from fewbits.samples.arrow import read_flawless

            chunk = read_flawless(block, self._layout, self._columns, self._request.limits)
            if chunk is not None:
                self._line += block.count("\n")
                return chunk
        values: dict[str, list[int]] = {field: [] for field in self._columns}
        for line, row in self._rows(block):
            for field, column in self._columns.items():
                values[field].append(self._value(row, column, field, line))
        return {field: np.array(values[field], DTYPES[field]) for field in values}

    def _rows(self, block: str) -> Iterator[tuple[int, Row]]:
        lines = io.StringIO(block).readlines()
        end = self._line + len(lines)
        # A quoted cell may run on past the block.
        rows = split_rows(
            self._counted(chain(lines, self._text)), self._layout.delimiter, strict=True
        )
        while self._line < end:
            line = self._line + 1
            try:
                row = next(rows)
            except csv.Error as error:
                raise InputError(f"line {line}: {error}; check its quotes") from None
            if cells := trimmed(row):
                if len(row) < self._least_width or len(cells) > self._layout.width:
                    raise InputError(
                        f"line {line}: {self._layout.delimiter.join(row)[:60]!r} does not have the "
                        f"table's {self._layout.width} column(s); correct it"
                    )
                yield line, cells

    def _counted(self, lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            self._line += 1
            yield line

    def _value(self, row: Row, column: int, field: str, line: int) -> int:
        cell = row[column] if column < len(row) else ""
        value = value_of(cell, field, self._request.limits[field])
        if value is not None:
            return value
        where = f"line {line}, column {column + 1}"
        if not cell:
            raise InputError(f"{where}: the cell is empty; fill it in or remove the row")
        flag = "--column" if field == "sample" else "--channel-column"
        may_be_header = row == self._layout.rows[0] and kind_of(cell) is Kind.NAME
        fix = f"give {flag} that name if it is the header" if may_be_header else f"check {flag}"
        expected = self._request.expected(field)
        raise InputError(f"{where}: {cell[:60]!r} is not {expected}; correct it, or {fix}")
