"""The fast way through a block of a table."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from fewbits.samples.cells import value_of
from fewbits.samples.layout import Layout
from fewbits.samples.request import DTYPES, Chunk

_SPACE, _NEWLINE = b" \n"


def read_flawless(
    block: str, layout: Layout, columns: dict[str, int], limits: dict[str, int]
) -> Chunk | None:
    """The samples of `block`, or None if any row of it needs a closer look."""
    content = _single_spaced(block.encode()) if layout.delimiter == " " else block.encode()
    # A column has few spellings, so each is interpreted once.
    types = {str(column): pa.dictionary(pa.int32(), pa.string()) for column in columns.values()}
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                column_names=[str(column) for column in range(layout.width)],
                block_size=len(content) + 1,
                use_threads=False,
            ),
            csv.ParseOptions(delimiter=layout.delimiter),
            csv.ConvertOptions(include_columns=list(types), column_types=types),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in block and not _has_whole_rows(block, table.num_rows):
        return None
    chunk = {}
    for field, column in columns.items():
        cells = table[str(column)].combine_chunks()
        values = _interpret(cells.dictionary, field, limits[field])
        if values is None:
            return None
        chunk[field] = values.take(cells.indices.to_numpy())
    return chunk


def _interpret(spellings: pa.Array, field: str, limit: int) -> NDArray[Any] | None:
    if field == "channel":  # too many for Python, and nearly always plain integers
        with suppress(pa.ArrowInvalid):
            channels: NDArray[np.uint32] = spellings.cast(pa.uint32()).to_numpy()
            return channels if channels.max(initial=0) < limit else None
    values = [value_of(cell, field, limit) for cell in spellings.to_pylist()]
    return None if None in values else np.array(values, DTYPES[field])


def _has_whole_rows(block: str, rows: int) -> bool:
    """An open quote makes pyarrow take the lines after it for part of a cell, and say nothing."""
    *earlier, last_line = block.rstrip("\n").rsplit("\n", 1)
    lines = earlier[0].count("\n") + 2 if earlier else 1
    return rows == lines and last_line.count('"') % 2 == 0


def _single_spaced(content: bytes) -> bytes:
    """One space between cells and none around them, since pyarrow takes each for a delimiter."""
    codes = np.frombuffer(b"\n" + content.replace(b"\t", b" ") + b"\n", np.uint8)
    is_space = codes == _SPACE
    padding = is_space & np.roll(is_space | (codes == _NEWLINE), -1)
    if padding.any():
        codes = codes[~padding]
    indent = (codes == _SPACE) & np.roll(codes == _NEWLINE, 1)
    return (codes[~indent] if indent.any() else codes).tobytes()
