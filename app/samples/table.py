"""Reads tables, with a row for each sample or for each change.

The csv module defines what a table means and words every error. pyarrow is many times faster but
knows no line numbers, so it only gets to read blocks that are long and flawless.
"""

import csv
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TextIO

import numpy as np

from fewbits.samples.cells import cell_reader
from fewbits.samples.columns import choose_columns
from fewbits.samples.layout import Layout, split_rows, trimmed
from fewbits.samples.request import CHUNK_SAMPLES, RADIXES, Chunk, Request
from fewbits.samples.sampling import evenly_timed, take_counts, take_samples
from fewbits.samples.streams import InputStream
from fewbits.samples.times import parsed_times, time_of, time_scale
from fewbits.spec.errors import InputError

_BLOCK_CHARACTERS = 2 * CHUNK_SAMPLES  # the shortest row is a digit and a line end
_WORTH_IMPORTING_ARROW = 1 << 17  # characters
_HINTS = {"sample": "; --ones says which cells are ones, and fit --out-of takes counts"}


def read_table(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read the samples in a table, whose first lines show its layout and its columns.

    With `out_of` the rows are counts. Otherwise each is a sample, provided that any times are even,
    unless a clock or a sample rate says where to take them.

    `unit` is the seconds in a unit of the times, or 0 if that is not known. So `evenly_timed` gets
    any rate that sigrok stated in samples per unit, and otherwise 0.
    """
    top = source.text.read(CHUNK_SAMPLES) + source.text.readline()
    layout = Layout(top, request)
    table = _Table(layout, request)
    blocks, times = table.read(top, source.text), table.columns.get("time")
    if request.out_of is not None:
        return take_counts(blocks, request)
    if not times:
        return take_samples(blocks, request)
    unit, resolution = time_scale(times, layout, request)
    if request.sample_rate is None:
        blocks = evenly_timed(blocks, layout.sigrok_rate * unit)
    return take_samples(blocks, request, unit, resolution)


class _Table:
    """Turns the text of a table into the values of its chosen `columns`, by field."""

    def __init__(self, layout: Layout, request: Request) -> None:
        self._layout, self._request = layout, request
        self.columns = choose_columns(layout, request)
        self._interpreters = {field: self._interpreter(field) for field in self.columns}

    def read(self, top: str, text: TextIO) -> Iterator[Chunk]:
        """Yield the values in blocks of rows: of the lines `top`, and then of `text`.

        A block is whole lines. A long one goes to pyarrow first, and to the csv module if that
        fails.

        `layout.rows` is keyed by line, so its least key is where the data starts.
        """
        line = min(self._layout.rows)
        block = top.split("\n", line)[-1]
        while block:
            if '"' in block and block.count('"') % 2:  # a quoted cell may run on past the block
                block += "".join(text.readlines(CHUNK_SAMPLES // 16))
            is_long = len(block) >= _WORTH_IMPORTING_ARROW
            yield (is_long and self._read_flawless(block)) or self._read_rows(block, line)
            line += block.count("\n")
            block = text.read(_BLOCK_CHARACTERS) + text.readline()

    def _interpreter(self, field: str) -> Any:
        """Return a function from a cell of this `field` to its value, or to None if it has none.

        Its cache holds a cell for each channel of the largest bank.

        For the times it also sets `_origin`, which is the first one's whole seconds if they are
        clock times, and else 0. A radix that the file states wins over `--radix`, which is only for
        the samples and for a column of which one bit is read.
        """
        column, request = self.columns[field], self._request
        if field == "time":
            # A date counts from the first, since a float would blur its fraction of a second.
            first = "".join(self._layout.cells(column.key)[:1])
            self._origin = int(":" in first and (time_of(first) or 0))
            return lambda cell: None if (t := time_of(cell)) is None else float(t - self._origin)
        radix = self._layout.radixes.get(column.key)
        if field == "sample" or column.bit is not None:
            radix = radix or RADIXES.get(str(request.radix))
        return lru_cache(1 << 17)(cell_reader(field, column, radix, request))

    def _read_rows(self, block: str, lines_above: int) -> Chunk:
        """Read `block` with the csv module, and refuse the first flaw with its line.

        Blank rows are skipped. A row needs `least_width` cells, and may pass `width` only by empty
        ones, which `trimmed` drops.
        """
        values: dict[str, list[float]] = {field: [] for field in self.columns}
        rows = split_rows(block.split("\n"), self._layout.delimiter, strict=True)
        line = lines_above
        try:
            for row in filter(trimmed, rows):
                line = lines_above + rows.line_num
                cells = dict(enumerate(trimmed(row)))
                if len(row) < self._layout.least_width or len(cells) > self._layout.width:
                    raise InputError(f"line {line}: does not have {self._layout.width} column(s)")
                for field, column in self.columns.items():
                    cell = cells.get(column.key, "")
                    if (value := self._interpreters[field](cell)) is None:
                        raise InputError(
                            f"line {line}, column {column.key + 1}: {cell[:60]!r} is not "
                            f"{self._request.expected(field)}{_HINTS.get(field, '')}"
                        )
                    values[field].append(value)
        except csv.Error as error:
            raise InputError(f"line {line + 1}: {error}; check its quotes") from None
        return {field: np.array(values[field]) for field in values}

    def _read_flawless(self, block: str) -> Chunk | None:
        """Read `block` with pyarrow, or return None if anything in it is unusual.

        A cell without a value shows as an array that is not numeric, or not finite. `mark` is the
        decimal mark that the first rows' times use.
        """
        import pyarrow as pa
        from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

        if self._layout.delimiter == " ":  # pyarrow takes each space for a delimiter
            block = block.replace("\t", " ")
            while "  " in block:
                block = block.replace("  ", " ")
            block = block.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        names = list(map(str, range(self._layout.width)))
        used = {field: names[column.key] for field, column in self.columns.items()}
        # A column has few different cells, so each is interpreted once. Times have their own type.
        types = {used[f]: pa.dictionary(pa.int32(), pa.string()) for f in used if f != "time"}
        mark = "," if "," in "".join(self._layout.cells(int(used.get("time", 0)))) else "."
        try:
            table = read_csv(
                pa.py_buffer(block.encode()),
                ReadOptions(use_threads=False, block_size=4 * len(block), column_names=names),
                ParseOptions(delimiter=self._layout.delimiter),
                ConvertOptions(
                    column_types=types, include_columns=set(used.values()), decimal_point=mark
                ),
            )
            chunk = {}
            for field, name in used.items():
                cells = table[name].chunk(0)
                if field == "time":
                    chunk[field] = parsed_times(cells, self._origin)
                else:
                    values = list(map(self._interpreters[field], cells.dictionary.to_pylist()))
                    chunk[field] = np.take(values, cells.indices)
        except pa.ArrowInvalid:
            return None
        # An open quote makes pyarrow take the lines after it for part of a cell, and say nothing.
        if '"' in block and (block.count('"') % 2 or len(table) <= block.rstrip().count("\n")):
            return None
        is_whole = all(v.dtype.kind in "if" and np.isfinite(v).all() for v in chunk.values())
        return chunk if is_whole else None
