"""Text with one digit per sample, and any white space, commas or semicolons between."""

import re
import string
from collections.abc import Iterator

import numpy as np

from fewbits.samples.request import CHUNK_SAMPLES, Chunk, Request
from fewbits.samples.source import Source
from fewbits.spec.errors import InputError

SPACES = string.whitespace + "\N{NO-BREAK SPACE}"
SEPARATORS = SPACES + ",;"

_SEPARATOR_BYTES = SEPARATORS.encode("latin-1")
_BLANK_BYTES = SPACES.replace("\n", "").encode("latin-1")
_COMMAS = bytes.maketrans(b";", b",")


def read_text(source: Source, request: Request) -> Iterator[Chunk]:
    line = 1
    last_mark = b""  # an empty cell can straddle two blocks
    while text := source.text.read(CHUNK_SAMPLES):
        block = text.encode("latin-1", errors="replace")
        samples = np.frombuffer(block.translate(None, _SEPARATOR_BYTES), np.uint8) - ord("0")
        if samples.max(initial=0) >= request.alphabet:
            raise _stray_symbol(text, line, request)
        if request.format is None and (b"," in block or b";" in block):
            _refuse_empty_cell(last_mark + block.translate(_COMMAS, _BLANK_BYTES), line)
        last_mark = block.rstrip(_BLANK_BYTES)[-1:].translate(_COMMAS) or last_mark
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        yield {"sample": samples}


def _stray_symbol(text: str, line: int, request: Request) -> InputError:
    stray = next(re.finditer(f"[^0-{request.alphabet - 1}{SEPARATORS}]", text))
    line += text.count("\n", 0, stray.start())
    return InputError(
        f"line {line}: {stray[0]!r} is not {request.expected()}; "
        "correct it, or pass --format table if the file has columns"
    )


def _refuse_empty_cell(marks: bytes, line: int) -> None:
    is_comma = np.frombuffer(marks, np.uint8) == ord(",")
    if (is_comma[1:] & is_comma[:-1]).any():
        line += marks.count(b"\n", 0, marks.index(b",,"))
        raise InputError(
            f"line {line}: a cell is empty; fill it in, or pass --format text to skip such cells"
        )
