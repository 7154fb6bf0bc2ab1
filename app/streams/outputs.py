"""Writes a run's outputs as they come, in the format that the file's name asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fewbits.golden.model import Columns
from fewbits.sim.device import payload_type
from fewbits.spec.errors import InputError

Watcher = Callable[[Columns, Columns], object]
"""A function that is given each chunk of a run, as its inputs and its outputs."""


@contextmanager
def output_writer(path: Path, widths: dict[str, int]) -> Iterator[Watcher]:
    """Yield a function that appends a chunk of outputs, with fields of these `widths`, to `path`.

    `.npy` is an array, `.bin` a byte each, `.csv` a table, and all else a line each.
    """
    suffix = path.suffix.lower()
    if suffix in (".gz", ".bz2", ".xz"):
        raise InputError(f"outputs are not compressed; name the file without {suffix}")
    if suffix == ".bin" and len(widths) > 1:
        raise InputError(f"each output has {' and '.join(widths)}, so save them as .csv or .npy")
    with path.open("wb") as file:
        if suffix == ".npy":
            yield from _array_writer(file, widths)
        elif suffix == ".bin":
            yield lambda _, outputs: file.writelines(column.data for column in outputs.values())
        else:
            if suffix == ".csv" or len(widths) > 1:
                file.write(",".join(widths).encode() + b"\n")
            yield lambda _, outputs: file.write(_lines(outputs, widths))


def _array_writer(file: BinaryIO, widths: dict[str, int]) -> Iterator[Watcher]:
    """Yield a writer of a `.npy` file, and then write its header again with the true length."""
    fields = [(name, payload_type(width)) for name, width in widths.items()]
    dtype = np.dtype(fields if len(fields) > 1 else fields[0][1])

    def write_header(length: int) -> int:
        # numpy pads the header so that the length can grow in place.
        file.seek(0)
        header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": (length,)}
        npy.write_array_header_1_0(file, header)
        return file.tell()

    start = write_header(0)
    yield lambda _, outputs: file.write(np.rec.fromarrays(list(outputs.values()), fields).tobytes())
    write_header((file.tell() - start) // dtype.itemsize)


def _lines(outputs: Columns, widths: dict[str, int]) -> bytes:
    """Format the outputs as lines with commas, without a loop over them.

    Each value's text is looked up in a table of strings of one size. Those are laid side by side,
    and the zero bytes that pad them are removed.
    """
    *_, last = widths
    cells = [
        _cells(width, "\n" if name == last else ",")[outputs[name]]
        for name, width in widths.items()
    ]
    return np.rec.fromarrays(cells).tobytes().replace(b"\0", b"")


@cache
def _cells(width: int, end: str) -> NDArray[np.bytes_]:
    return np.array([f"{value}{end}" for value in range(1 << width)], np.bytes_)
