"""The one reader of samples, behind every verb and the Python API."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fewbits.samples.arrays import Data, as_vectors, read_npy, read_vectors
from fewbits.samples.binary import read_bytes, read_packed
from fewbits.samples.recognition import choose_format
from fewbits.samples.request import Chunk, Request
from fewbits.samples.source import open_source
from fewbits.samples.table import read_table
from fewbits.samples.text import read_text
from fewbits.samples.vcd import read_vcd
from fewbits.spec.errors import InputError

_Step = tuple[Chunk, float | None]  # a chunk, and the progress once it is read

_READERS = {
    "text": read_text,
    "table": read_table,
    "bytes": read_bytes,
    "packed": read_packed,
    "npy": read_npy,
    "vcd": read_vcd,
}


class Samples:
    """A stream of samples from a path, from standard input ("-") or from data in memory.

    Iterating, which can be done once, yields chunks of up to about a million samples:
    `{"sample": uint8 array}`, with `"channel": uint32 array` when `channels` is given.
    Every fault is an InputError. The first chunk is read on construction, so most faults
    show before any slow work starts.

    Attributes:
        format: the format in use, or "array" for data in memory.
        path: the file, or None.
        progress: the fraction consumed so far, or None for a pipe.
    """

    format: str

    def __init__(
        self,
        source: str | os.PathLike[str] | Data,
        *,
        format: str | None = None,
        column: str | int | None = None,
        channel_column: str | int | None = None,
        signal: str | None = None,
        clock: str | None = None,
        lsb_first: bool = False,
        alphabet: int = 2,
        channels: int | None = None,
    ) -> None:
        request = Request(
            format=format,
            column=None if column is None else str(column),
            channel_column=None if channel_column is None else str(channel_column),
            signal=signal,
            clock=clock,
            lsb_first=lsb_first,
            alphabet=alphabet,
            channels=channels,
        )
        self.path: Path | None = None
        if isinstance(source, str | os.PathLike):
            self.path = None if source == "-" else Path(source)
            name, chunks = str(self.path or "standard input"), self._read_file(request)
        else:
            name, chunks = "array", self._read_data(source, request)
        chunks = _checked(chunks, name)
        first = next(chunks)
        self.progress: float | None = None if first[1] is None else 0.0
        self._unread: Iterator[_Step] | None = chain([first], chunks)

    def __iter__(self) -> Iterator[Chunk]:
        steps, self._unread = self._unread, None
        if steps is None:
            raise InputError("these samples have been read; make a new Samples to read them again")
        for chunk, progress in steps:
            self.progress = progress
            yield chunk
        if self.progress is not None:
            self.progress = 1.0

    def _read_file(self, request: Request) -> Iterator[_Step]:
        with open_source(self.path) as source:
            if not source.head:
                return
            self.format = choose_format(source, request)
            request.check_applies_to(self.format)
            for chunk in _READERS[self.format](source, request):
                yield chunk, source.progress()

    def _read_data(self, data: Data, request: Request) -> Iterator[_Step]:
        self.format = "array"
        if request.format is not None:
            raise InputError("--format does not apply to array input; leave it out")
        request.check_applies_to(self.format)
        vectors = as_vectors(data, request)
        done = 0
        for chunk in read_vectors(vectors, request):
            done += len(chunk["sample"])
            yield chunk, done / len(vectors["sample"])


def _checked(steps: Iterator[_Step], name: str) -> Iterator[_Step]:
    """Leaves out empty chunks, refuses an empty input, and puts its name on every error."""
    is_empty = True
    try:
        for chunk, progress in steps:
            if len(chunk["sample"]):
                is_empty = False
                yield chunk, progress
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if is_empty:
        raise InputError(f"{name}: has no samples")
