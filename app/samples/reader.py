"""The one reader of samples. It tells a format from the start of a file, and never guesses."""

import logging
import os
import re
import string
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from pkgutil import resolve_name
from statistics import mode
from typing import Any

from fewbits.samples.plain import SEPARATORS, Data, read_data, refuse_match
from fewbits.samples.request import Chunk, Request
from fewbits.samples.streams import (
    DAMAGE,
    HEAD_BYTES,
    SIGROK_SESSION,
    InputStream,
    blocks_of,
    unpacked,
)
from fewbits.spec.errors import InputError

log = logging.getLogger(__name__)

_Step = tuple[Chunk, float | None]  # a chunk, and the progress once it is read

# The module with each format's reader, which is imported only when it is needed.
_MODULES = {"table": "table", "vcd": "waves", "waves": "waves", "sigrok": "waves"}
_FST_OR_GHW = rb"\0{7}\x01\x49|\xfe\0{3}.{5}\0{3}.{5}\x1f\x8b|GHDLwave\n"
_SIGNATURES = {"npy": rb"\x93NUMPY", "waves": _FST_OR_GHW, "sigrok": SIGROK_SESSION}
_FOREIGN = re.compile(
    rb"<SALEAE>|\x7f[\s\S]{2,8}Data save"  # Saleae's .bin and .logicdata
    rb"|TDSm|\x89HDF|MATLAB|PAR1|ARROW1|SQLite|\x80[\x04\x05]\x95"  # data
    rb"|7z\xbc\xaf|Rar!|\x04\x22\x4d\x18|LZIP|\x5d\0\0.\0|\x1f\x9d\x90|PK\x05\x06"  # archives
    rb"|%PDF|\xd0\xcf\x11\xe0|\x89PNG|\xff\xd8\xff|GIF8|RIFF|\x7fELF|\xd4\xc3\xb2\xa1|\n\r\r\n"
)
_VCD_DECLARATION = re.compile(r"^\s*\$(comment|date|scope|timescale|var|version)\s", re.MULTILINE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")
_TELLING = 16  # so many samples do not fall into a pattern by chance


class Samples:
    """A stream of samples from a path, from standard input ("-") or from data in memory.

    The `options` are the fields of `Request`. Iterating, which can be done once, yields chunks of
    up to about a million samples: `{"sample": uint8 array}`, with `"channel": uint32 array` when
    `channels` is given. Every fault is an InputError. The first chunk is read on construction, so
    most faults show before any slow work starts.

    `format` is the format in use, or "array". `path` is the file, or None. `progress` is the
    fraction consumed so far, or None for a pipe.
    """

    def __init__(self, source: str | os.PathLike[str] | Data, **options: Any) -> None:
        """Open `source`, and read its first chunk, which `__iter__` then yields first."""
        request = Request(**options)
        self.format = "array"
        self.path: Path | None = None
        self.progress: float | None = 0.0
        if isinstance(source, str | os.PathLike):
            self.path = None if source == "-" else Path(source)
            steps = _checked(self._read_file(request), self.path or "standard input")
        else:
            steps = _checked(read_data(source, request), "array")
        self._unread: Iterator[_Step] | None = chain([next(steps)], steps)

    def __iter__(self) -> Iterator[Chunk]:
        """Yield the chunks, and update and log the `progress`. A second pass is refused."""
        steps, self._unread = self._unread, None
        if steps is None:
            raise InputError("these samples have been read; make a new Samples to read them again")
        count = 0
        for chunk, self.progress in steps:
            count += len(chunk["sample"])
            share = f" ({self.progress:.0%})" if self.progress else ""
            log.info(f"Read {count:,} samples{share}")
            yield chunk
        self.progress = self.progress and 1.0

    def _read_file(self, request: Request) -> Iterator[_Step]:
        """Unpack the file, choose its format, and yield the chunks of that format's reader.

        The reader is the function `read_<format>`, whose module is imported only now. The progress
        is the position in the file as it is stored, which a pipe does not have.
        """
        with self.path.open("rb") if self.path else nullcontext(sys.stdin.buffer) as file:
            size = self.path and self.path.is_file() and self.path.stat().st_size
            self.progress = 0.0 if size else None
            source = unpacked(InputStream(blocks_of(file), self.path if size else None))
            if source.head:
                self.format = _choose_format(source, request)
                request.check_applies_to(self.format)
                module = _MODULES.get(self.format, "plain")
                read = resolve_name(f"{__package__}.{module}:read_{self.format}")
                for chunk in read(source, request):
                    yield chunk, min(file.tell() / size, 1.0) if size else None


def _checked(steps: Iterator[_Step], name: Path | str) -> Iterator[_Step]:
    """Yield the steps that have samples, refuse an empty input, and put `name` on every error.

    `DAMAGE` has the exceptions that reading or unpacking a damaged file can raise.
    """
    filled = (step for step in steps if len(step[0]["sample"]))
    try:
        yield next(filled)
        yield from filled
    except StopIteration:
        raise InputError(f"{name}: has no samples") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except DAMAGE as error:
        if cause := getattr(error, "strerror", None):
            raise InputError(f"{name}: cannot be read: {cause.lower()}") from None
        cause = " ".join(str(error).split())
        raise InputError(f"{name}: is cut short or corrupt ({cause}); get a whole copy") from None


def _choose_format(source: InputStream, request: Request) -> str:
    """Return the format that the start of `source` shows, or else the one that was asked for.

    A file's signature decides first, and then `--format`. Otherwise binary content is bytes, a VCD
    shows by its declarations, and options that only a table takes make it one. What remains is told
    apart by its text.
    """
    for format, signature in _SIGNATURES.items():
        if re.match(signature, source.head, re.DOTALL):
            if request.format not in (None, format):  # its header would be read as samples
                raise InputError(f"has a header of its own; leave out --format {request.format}")
            return format
    if request.format is not None:
        return request.format
    head = source.head_text
    # Tolerant, so that a stray byte in text is reported with its line.
    in_ascii = len(head.encode("ascii", errors="ignore"))
    # It is binary if over a tenth of it is unprintable, or under a quarter of it is ASCII.
    if not 10 * len(_UNPRINTABLE.findall(head)) <= len(head) <= 4 * in_ascii:
        if _FOREIGN.match(source.head):
            raise InputError(
                "is in another program's format; unpack it, or export it as CSV or VCD"
            )
        return "bytes"
    if _VCD_DECLARATION.search(head):
        return "vcd"
    if (
        request.ones
        or request.radix
        or request.out_of
        or request.time_unit
        or request.column is not None
    ):
        return "table"
    # A narrow or stuck source of wide samples can have only printable values, but then no lines.
    has_rows = re.search(r"[\r\n]|0x", head) or set(head) <= set(string.digits + ".-" + SEPARATORS)
    if request.alphabet > max(source.head) and not has_rows:
        return "bytes"
    if request.channels or request.alphabet > 10:
        return "table"
    whole_lines = head if len(source.head) < HEAD_BYTES else head.rsplit("\n", 1)[0]
    return _kind_of_text(whole_lines, request.alphabet)


def _kind_of_text(text: str, alphabet: int) -> str:
    """Return whether `text` is "text", "hex" or a "table", and refuse what is ambiguous.

    Nothing but the alphabet's digits and separators is text. Words of one length that use at least
    eight different hex digits, with a letter among them, are hex. The rest is a table, unless half
    its lines are runs of bits or it is a single line of several words.
    """
    rows = [re.split(r"\s*[,;]\s*|\s+", line) for line in re.findall(r"\S(?:.*\S)?", text)]
    if set(text) <= set(string.digits[:alphabet] + SEPARATORS):
        _refuse_if_columns(rows)
        _refuse_if_numbers(text, alphabet)
        return "text"
    # Words of one length with many different digits are neither numbers nor bits with a typo.
    words = re.findall(r"(?:0x)?([^\s,;]+)", text)
    digits = "".join(set("".join(words)))
    is_hex = re.fullmatch(r"(?!\d+$)[0-9a-fA-F]{8,}", digits)
    if is_hex and alphabet == 2 and len(set(map(len, words))) == 1:
        return "hex"
    # Either a table, or text with a stray symbol that the text reader will point out.
    runs = re.findall(r"(?m)^ *[01]{2,} *$", text)
    return "text" if 2 * len(runs) >= len(rows) or len(rows) == 1 < len(words) else "table"


def _refuse_if_columns(rows: list[list[str]]) -> None:
    """Refuse digits in a grid, which may be one wrapped stream or several side by side.

    It is a grid if most rows have the same number of cells, unless a short last row under more than
    three columns shows wrapping. It is refused if some column has only single digits.
    """
    width = mode([len(row) for row in rows] or [0])
    full = [row for row in rows if len(row) == width]
    is_grid = len(rows) > 1 and 2 * len(full) > len(rows) and not len(rows[-1]) < width > 3
    # A trailing comma on each line of one value leaves a second column that is empty.
    columns = [column for column in zip(*full, strict=True) if any(column)]
    if is_grid and len(columns) > 1 and any(max(map(len, column)) == 1 for column in columns):
        raise InputError(
            f"may be one stream or {len(columns)} columns; pass --format text to read every "
            "digit, or --column with a column's number"
        )


def _refuse_if_numbers(text: str, alphabet: int) -> None:
    """Refuse runs of digits that may be numbers: among lone digits, 12 is hardly two symbols.

    Nor are 10 and 01 where no run of bits is longer, as in counts or in bytes written in hex.

    `numbers` are all the runs, and `long` those of two digits or more. The text is refused if the
    long ones are a minority, or are many pairs that all begin with 0. Among bits, a minority counts
    only if none is longer than a pair.
    """
    numbers, long = re.findall(r"\d+", text), re.findall(r"\d\d+", text)
    pairs_at_most = len(numbers) > 2 and all(len(number) == 2 for number in long)
    among_lone = 2 * len(long) < len(numbers) and (alphabet > 2 or pairs_at_most)
    in_hex = pairs_at_most and len(long) >= _TELLING and all(number[0] == "0" for number in long)
    if among_lone or in_hex:
        fault = (
            "may be one number or several; "
            "pass --format text to read every digit, or --format table to read numbers"
        )
        refuse_match(r"\d{2,60}", text, 1, fault)
