"""Tells a file's format from its start, and refuses to choose between two readings."""

import re
import string
from statistics import mode

import numpy as np
from numpy.lib.format import MAGIC_PREFIX

from fewbits.samples.columns import likely_sample_columns
from fewbits.samples.layout import find_layout
from fewbits.samples.request import Request
from fewbits.samples.source import Source
from fewbits.samples.text import SEPARATORS
from fewbits.spec.errors import InputError

_VCD_DECLARATION = re.compile(r"^\s*\$(comment|date|scope|timescale|var|version)\s", re.MULTILINE)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")
_BETWEEN_FIELDS = re.compile(r"\s*[,;]\s*|\s+")
_TELLING = 16
"""So many samples do not fall into a pattern by chance."""


def choose_format(source: Source, request: Request) -> str:
    if source.head.startswith(MAGIC_PREFIX):
        if request.format not in (None, "npy"):  # its header would be read as samples
            raise InputError(f"is a .npy file; leave out --format {request.format}")
        return "npy"
    if request.format is not None:
        return request.format
    if not _is_text(source.head_text):
        _refuse_if_wider(source.head)
        return "bytes"
    if _VCD_DECLARATION.search(source.head_text):
        return "vcd"
    if request.column or request.channels or request.alphabet > 10:
        return "table"
    return _text_or_table(source.head_lines, request.alphabet)


def _is_text(head: str) -> bool:
    """Tolerant, so that a stray byte in text is reported with its line."""
    ascii_characters = len(head.encode("ascii", errors="ignore"))
    return 10 * len(_UNPRINTABLE.findall(head)) <= len(head) <= 4 * ascii_characters


def _text_or_table(lines: list[str], alphabet: int) -> str:
    symbols = "".join(lines).translate(dict.fromkeys(map(ord, SEPARATORS)))
    digits = sum(map(symbols.count, string.digits[:alphabet]))
    if digits == len(symbols):
        _refuse_if_columns([_BETWEEN_FIELDS.split(line.strip()) for line in lines if line.strip()])
        _refuse_if_numbers(lines, alphabet)
        return "text"
    # Either a table, or text with a stray symbol that the text reader will point out.
    layout = find_layout(lines)
    columns = likely_sample_columns(layout, alphabet)
    full_rows = sum(len(row) == layout.width for row in layout.rows)
    has_columns = len(columns) == 1 or (len(columns) > 1 and full_rows > 1)
    looks_like_text = 2 * digits > len(symbols) and not layout.header
    return "text" if looks_like_text and not has_columns else "table"


def _refuse_if_columns(rows: list[list[str]]) -> None:
    """Digits in a grid may be one wrapped stream, or several streams side by side."""
    if len(rows) < 2:
        return
    width = mode(map(len, rows))
    full = [row for row in rows if len(row) == width]
    is_wrapped = len(rows[-1]) < width and width > 3
    is_grid = width > 1 and 2 * len(full) > len(rows) and not is_wrapped
    # A trailing comma on each line of one value leaves a second column that is empty.
    columns = [column for column in zip(*full, strict=True) if any(column)]
    if is_grid and len(columns) > 1 and any(max(map(len, column)) == 1 for column in columns):
        raise InputError(
            f"may be one stream or {len(columns)} columns; pass --format text to read every "
            f"digit, or --column with a number from 1 to {len(columns)}"
        )


def _refuse_if_numbers(lines: list[str], alphabet: int) -> None:
    """Among lone digits, 12 is more likely a symbol out of range than two symbols.

    So are 10 and 01 where no run of bits is longer, as in counts or in bytes written in hex.
    """
    numbers = [
        (line, number) for line, text in enumerate(lines, 1) for number in re.findall(r"\d+", text)
    ]
    long = [(line, number) for line, number in numbers if len(number) > 1]
    pairs_at_most = len(numbers) > 2 and all(len(number) == 2 for _, number in long)
    among_lone = 2 * len(long) < len(numbers) and (alphabet > 2 or pairs_at_most)
    in_hex = pairs_at_most and all(number[0] == "0" for _, number in long)
    if long and (among_lone or (in_hex and len(long) >= _TELLING)):
        line, number = long[0]
        raise InputError(
            f"line {line}: {number[:60]!r} may be one number or several samples; correct it, "
            "or pass --format text to read every digit or --format table to read numbers"
        )


def _refuse_if_wider(head: bytes) -> None:
    """Integers of several bytes have their samples in one byte of each, and zeros in the rest."""
    places = np.flatnonzero(np.frombuffer(head, np.uint8))
    # Evenly spaced ones are a pattern, such as 0101, and say nothing about the width.
    if len(places) >= _TELLING and max(head) == 1 and np.ptp(gaps := np.diff(places)):
        width = int(np.gcd.reduce(gaps))
        if width in (2, 4, 8):
            raise InputError(
                f"may hold integers of {width} bytes; save them with numpy.save or as uint8, "
                "or pass --format bytes to read each byte as a sample"
            )
