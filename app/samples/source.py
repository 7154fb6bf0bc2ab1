"""Opens a file or standard input, unpacks it, and lets a reader look at its start first."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from fewbits.spec.errors import InputError

HEAD_BYTES = 1 << 16

# The signatures are as long as each format allows, since packed bits can start with anything.
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_CONTAINERS = {
    rb"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    rb"(?s).{257}ustar": "a tar archive; unpack it first",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
}


class _Replay(io.RawIOBase):
    """Reads the head of a stream and gives it out again, because a pipe cannot seek back."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.head = stream.read(HEAD_BYTES)
        self._unread = io.BytesIO(self.head)
        self._rest = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._unread.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


class Source:
    """The unpacked content of a file, as `bytes` or as `text`. A reader uses one of them."""

    def __init__(self, content: _Replay, progress: Callable[[], float | None]) -> None:
        self.progress = progress
        self.head = content.head
        self.bytes = io.BufferedReader(content)
        self.text = self._decode(self.bytes)
        self.head_text = self._decode(io.BytesIO(self.head)).read()

    @property
    def head_lines(self) -> list[str]:
        """The first lines, less one that the end of the head cuts short."""
        lines = self.head_text.split("\n")
        return lines if len(self.head) < HEAD_BYTES else lines[:-1] or lines

    def _decode(self, stream: IO[bytes]) -> io.TextIOWrapper:
        # A byte that does not decode is harmless in a title, and is refused as a sample.
        return io.TextIOWrapper(stream, json.detect_encoding(self.head), errors="replace")


@contextmanager
def open_source(path: Path | None) -> Iterator[Source]:
    """Opens `path`, or standard input for None. Any failure to read becomes an InputError."""
    try:
        with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
            size = path.stat().st_size if path and path.is_file() else 0
            content = _unpack(_Replay(file))
            yield Source(content, lambda: min(file.tell() / size, 1.0) if size else None)
            # bz2 and lzma stop without a word at a damaged stream that follows a sound one.
            if path and size and file.tell() < size:
                raise EOFError("it has data after the end of its last sound stream")
    except IsADirectoryError:
        raise InputError("is a folder; name a file in it") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"cannot be read: {error.strerror.lower()}") from None
        raise InputError(f"is cut short or corrupt ({error}); get a whole copy") from None


def _unpack(content: _Replay) -> _Replay:
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, content.head):
            return _unpack(_Replay(decompress(io.BufferedReader(content))))
    for signature, advice in _CONTAINERS.items():
        if re.match(signature, content.head):
            raise InputError(f"is {advice}")
    return content
