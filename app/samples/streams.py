"""Streams the content of a file, and unpacks it from any compression or archive.

A packed file gives all that its own tool would give, or an error.
"""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fewbits.spec.errors import InputError

HEAD_BYTES = 1 << 16
SIGROK_SESSION = rb"PK\x03\x04.{22}(\x07\0..version|\x08\0..metadata|.\0..logic-1)"
DAMAGE = (
    OSError, EOFError, ValueError, RuntimeError,
    zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile,
)  # fmt: skip

_NO_CONTENT = re.compile(r"/$|(^|/)(\._|\.DS_Store$)")  # folders, and what macOS adds
_NOT_ONE_FILE = "is an archive, but not of one file; unpack the samples, or export them as CSV"


class InputStream(io.RawIOBase):
    """A stream of `blocks`, to be read as `bytes` or as `text`, whose `head` can be seen first.

    `path` is a file that holds just those bytes, if there is one.
    """

    def __init__(self, blocks: Iterator[bytes], path: Path | None = None) -> None:
        """Read the head from `blocks`, and set up both views to begin with it.

        `json.detect_encoding` tells UTF-8 from UTF-16 and UTF-32. `head_text` is the head, decoded.
        """
        self._path, self._blocks = path, filter(None, blocks)
        self.head = b""  # kept for a look before reading, because a pipe cannot seek back
        while len(self.head) < HEAD_BYTES and (block := next(self._blocks, None)):
            self.head += block
        self._block = io.BytesIO(self.head)
        self.bytes = io.BufferedReader(self)
        # A byte that does not decode is harmless in a title, and is refused as a sample.
        encoding = json.detect_encoding(self.head)
        self.text = io.TextIOWrapper(self.bytes, encoding, errors="replace")
        self.head_text = io.TextIOWrapper(io.BytesIO(self.head), encoding, errors="replace").read()

    def readable(self) -> bool:
        """Return True, as `io.RawIOBase` asks of a stream that can be read."""
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill `buffer` from the current block, and return the count, or 0 at the end."""
        if count := self._block.readinto(buffer):
            return count
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(buffer)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Yield a file with the stream's content, for a format that must seek in it.

        That is the stream's own file if it has one, and otherwise a temporary copy.
        """
        with TemporaryDirectory() as folder, Path(folder, "copy").open("wb", buffering=0) as copy:
            copy.writelines([] if self._path else blocks_of(self.bytes))
            yield self._path or Path(copy.name)


def blocks_of(stream: Any, size: int = HEAD_BYTES) -> Iterator[bytes]:
    """Return the rest of a binary `stream` in blocks of `size` bytes."""
    return iter(partial(stream.read, size), b"")


def unpacked(source: InputStream) -> InputStream:
    """Return the content of `source`, inside however many layers of compression and archive."""
    for signature, unpack in _UNPACKERS.items():
        if re.match(signature, source.head, re.DOTALL):
            return unpacked(InputStream(unpack(source)))
    return source


def _streams(source: InputStream, start: Callable[[], Any]) -> Iterator[bytes]:
    """Decompress concatenated streams, each with a new decompressor from `start`.

    `bz2.open` and `lzma.open` would take padding, or damage in a later stream, for the end.

    Each call gives a bounded piece, so it is repeated until the decompressor needs input. At a
    stream's end, the unused bytes less any zero padding begin the next.
    """
    stream = start()
    for block in blocks_of(source.bytes):
        while block or not (stream.needs_input or stream.eof):
            if stream.eof and (block := block.lstrip(b"\0")):
                stream = start()
            if not stream.eof:
                yield stream.decompress(block, HEAD_BYTES)
                block = stream.unused_data
    if not stream.eof:
        raise EOFError("it ends inside a stream")


def _zstd(source: InputStream) -> Iterator[bytes]:
    import pyarrow

    return blocks_of(pyarrow.CompressedInputStream(source.bytes, "zstd"))


def _zip(source: InputStream) -> Iterator[bytes]:
    """Yield the content of a zip archive's one file, and refuse an archive of several."""
    with source.on_disk() as path, zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not _NO_CONTENT.search(name)]
        if "waveform.csv" in names:  # Vivado's .ila has its samples there, among other files
            names = ["waveform.csv"]
        if len(names) != 1:
            raise InputError(_NOT_ONE_FILE)
        yield from blocks_of(archive.open(names[0]))


def _tar(source: InputStream) -> Iterator[bytes]:
    """Yield the content of a tar archive's one file, and refuse it on coming to a second."""
    # Reading on past the end mark reaches the checksum of a compressed archive.
    with tarfile.open(fileobj=source.bytes, mode="r|", ignore_zeros=True) as archive:
        items = (item for item in archive if item.isfile() and not _NO_CONTENT.search(item.name))
        for earlier, item in enumerate(items):
            if earlier:
                raise InputError(_NOT_ONE_FILE)
            yield from blocks_of(archive.extractfile(item))


# The signatures are as long as each format allows, since packed bits can start with anything.
_UNPACKERS: dict[bytes, Callable[[InputStream], Iterator[bytes]]] = {
    rb"\x1f\x8b\x08": lambda source: blocks_of(gzip.GzipFile(fileobj=source.bytes)),
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": lambda source: _streams(source, bz2.BZ2Decompressor),
    rb"\xfd7zXZ\x00": lambda source: _streams(source, lzma.LZMADecompressor),
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": _zstd,
    rb"(?!%b)PK\x03\x04" % SIGROK_SESSION: _zip,
    rb".{257}ustar": _tar,
}
