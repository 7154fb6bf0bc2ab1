"""Reads the inputs that hold nothing but samples: digits, bytes, packed bits and arrays."""

import re
import string
from collections.abc import Iterator, Mapping
from math import gcd, prod
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from fewbits.samples.request import CHUNK_SAMPLES, DTYPES, Chunk, Request
from fewbits.samples.streams import InputStream, blocks_of
from fewbits.spec.errors import InputError

Data = ArrayLike | Mapping[str, ArrayLike]

SEPARATORS = string.whitespace + "\N{NO-BREAK SPACE},;"
_SEPARATOR_BYTES = SEPARATORS.encode("latin-1")
_BLANK_BYTES = _SEPARATOR_BYTES.translate(None, b"\n,;")
_COMMAS = bytes.maketrans(b";", b",")
_TELLING_ODDS = 2**12  # against bytes that look like wider integers by chance
_SPACINGS_KEPT = 16


def read_bytes(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read a sample from each byte, unless the file turns out to hold wider integers.

    Those have their samples in one byte of each, which rare ones may take the whole file to show.
    Evenly spaced ones are a pattern, such as 0101, and say nothing about the width.

    `width` is the largest of 8, 4, 2 and 1 that divides every distance between non-zero bytes so
    far. n distances all have that factor by a chance of about 1 in width^n, and the file is refused
    once those odds are telling. A format that was asked for skips the test.
    """
    fix = "correct it" if request.alphabet > 2 else "if each byte holds eight, pass --format packed"
    places, width = np.empty(0, int), 1 if request.format else 8
    for number, block in enumerate(blocks_of(source.bytes, CHUNK_SAMPLES)):
        start = number * CHUNK_SAMPLES
        values = _narrow(np.frombuffer(block, np.uint8), start, "sample", request, fix)
        if width > 1:
            places = np.append(places[-_SPACINGS_KEPT:], start + np.flatnonzero(values > 0))
            spacings = np.diff(places)
            # The largest power of two that divides every spacing also divides their bitwise or.
            width = gcd(width, np.bitwise_or.reduce(spacings))
            if width ** len(spacings[:_SPACINGS_KEPT]) >= _TELLING_ODDS and np.ptp(spacings):
                raise InputError(
                    f"may hold integers of {width} bytes; save them with numpy.save or as uint8, "
                    "or pass --format bytes to read each byte"
                )
        yield {"sample": values}


def read_packed(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read eight samples from each byte."""
    while block := source.bytes.read(CHUNK_SAMPLES // 8):
        packed = np.frombuffer(block, np.uint8)
        yield {"sample": np.unpackbits(packed, bitorder="little" if request.lsb_first else "big")}


def read_text(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read a sample from each digit. Between two commas a missing one is refused.

    Separators are deleted, and the bytes that remain are digits. Any other wraps around to a value
    past the alphabet. To find an empty cell, blanks are deleted and semicolons become commas.

    An empty cell is let through if `--format text` was given.
    """
    line = 1
    last_mark = b""  # an empty cell can straddle two blocks
    while text := source.text.read(CHUNK_SAMPLES):
        block = text.encode("latin-1", errors="replace")
        samples = np.frombuffer(block.translate(None, _SEPARATOR_BYTES), np.uint8) - ord("0")
        if samples.max(initial=0) >= request.alphabet:
            fault = f"is not {request.expected()}; correct it, or pass --format table or hex"
            refuse_match(f"[^0-{request.alphabet - 1}{SEPARATORS}]", text, line, fault)
        if request.format is None and (b"," in block or b";" in block):
            marks = (last_mark + block).translate(_COMMAS, _BLANK_BYTES).decode("latin-1")
            refuse_match(
                ",,", marks, line, "means that a cell is empty; fill it, or pass --format text"
            )
        last_mark = block.rstrip(_BLANK_BYTES)[-1:] or last_mark
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        yield {"sample": samples}


def read_hex(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read four samples from each hex digit, the highest bit first.

    Comments after `//`, underscores, `0x` and separators are dropped. An odd last digit is padded
    to a byte, whose spare bits are not unpacked.
    """
    line = 1
    while text := source.text.read(CHUNK_SAMPLES // 4) + source.text.readline(CHUNK_SAMPLES):
        words = re.sub(r"//.*|_", "", text).lower()
        if len(set(map(len, re.findall(r"0x\w+", words)))) > 1:
            raise InputError("has 0x words of different lengths; write their leading zeros")
        words = words.replace("0x", "")
        refuse_match(f"[^0-9a-f{SEPARATORS}]", words, line, "is not a hex digit; correct it")
        digits = words.encode("latin-1").translate(None, _SEPARATOR_BYTES).decode()
        packed = np.frombuffer(bytes.fromhex(digits + "0" * (len(digits) % 2)), np.uint8)
        line += text.count("\n")
        yield {"sample": np.unpackbits(packed, count=4 * len(digits))}


def refuse_match(pattern: str, text: str, first_line: int, fault: str) -> None:
    """Refuse the first match of `pattern` in `text`, with its line and what its `fault` is."""
    if found := re.search(pattern, text):
        line = first_line + text.count("\n", 0, found.start())
        raise InputError(f"line {line}: {found[0]!r} {fault}")


def read_data(data: Data, request: Request) -> Iterator[tuple[Chunk, float]]:
    """Yield the chunks of an array or a mapping of arrays, each with the fraction read.

    A core with `channels` is a bank, and needs a channel for each sample.
    """
    request.check_applies_to("array")
    given = data if isinstance(data, Mapping) else {"sample": data}
    fields = ["sample", "channel"] if request.channels else ["sample"]
    if set(given) != set(fields):
        raise InputError(f"this core needs the keys {fields}, not {list(given)}")
    vectors = {field: _as_vector(given[field]) for field in fields}
    length, channels = len(vectors["sample"]), len(vectors[fields[-1]])
    if channels != length:
        raise InputError(f"has {length:,} samples and {channels:,} channels; give each one")
    for start in range(0, length, CHUNK_SAMPLES):
        end = min(start + CHUNK_SAMPLES, length)
        chunk = {key: _narrow(vectors[key][start:end], start, key, request) for key in fields}
        yield chunk, end / length


def read_npy(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read the one row or column in a file of `numpy.save`."""
    # numpy.load would hold the whole array, and cannot map a pipe or a compressed file.
    try:
        major, _ = npy.read_magic(source.bytes)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(source.bytes)
    except (ValueError, SyntaxError, TokenError):
        raise InputError("has no valid .npy header; write it with numpy.save") from None
    _check_is_vector(shape, dtype)
    length = prod(shape)
    for start in range(0, length, CHUNK_SAMPLES):
        size = min(CHUNK_SAMPLES, length - start) * dtype.itemsize
        if len(block := source.bytes.read(size)) < size:
            raise InputError(f"is cut short of its {length:,} samples; save it again")
        yield {"sample": _narrow(np.frombuffer(block, dtype), start, "sample", request)}
    if source.bytes.read(1):
        raise InputError("has data after its array; save all the samples as one array")


def _as_vector(values: ArrayLike) -> NDArray[Any]:
    """Return `values` as a flat array, and refuse all but one full row or column of numbers."""
    if np.ma.is_masked(values):
        raise InputError("has masked values; fill them in or leave them out")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("has rows of different lengths; give one flat sequence") from None
    _check_is_vector(array.shape, array.dtype)
    return array.reshape(-1)


def _check_is_vector(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Refuse an array that is not of booleans or real numbers, or is not one row or column."""
    if dtype.kind not in "biuf" or not shape or sum(size > 1 for size in shape) > 1:
        raise InputError(
            f"has the type {dtype} and the shape {shape}; give a single row or column "
            "of booleans or whole numbers, and no pickled objects"
        )


def _narrow(values: Any, start: int, field: str, request: Request, fix: str = "correct it") -> Any:
    """Return `values` in the type of their `field`, and refuse any that is out of its range.

    `start` is the index of the first in the whole input.

    A value that the cast changes, such as a negative one or a fraction, is out of range too.
    """
    with np.errstate(invalid="ignore"):
        narrow = values.astype(DTYPES[field])
    if values.dtype == narrow.dtype and narrow.max(initial=0) < request.limit(field):
        return narrow
    for index in np.flatnonzero((narrow != values) | (narrow >= request.limit(field))):
        raise InputError(
            f"index {start + index}: {values[index]} is not {request.expected(field)}; {fix}"
        )
    return narrow
