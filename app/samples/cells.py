"""Reads the value in a table's cell: a symbol, a count, or whether it meets `--ones`."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unicodedata import normalize

from fewbits.samples.layout import NUMBER, WORDS
from fewbits.samples.request import Request
from fewbits.samples.signals import Signal
from fewbits.spec.errors import InputError

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne,
}  # fmt: skip


def cell_reader(
    field: str, column: Signal, radix: int | None, request: Request
) -> Callable[[str], int | None]:
    """Return a function from a cell to its value, or to None unless that is surely in range.

    With `--ones`, a sample is 1 if its cell meets that condition, compared as text unless the
    condition has a number. Otherwise the cell must be a whole number. `column.bit` picks one bit of
    it, and a column with several `indices` is a bus, whose radix must be known.

    `field` is what the column is for, such as "sample" or "channel", and its values must stay below
    `request.limit`.
    """
    limit, condition = request.limit(field), field == "sample" and request.ones
    # A condition without a sign splits into its word alone, and means equality.
    *_, sign, word = "", *re.split(r"^([<>!=]=|[<>=])\s*", _folded(str(condition)))
    compare: Callable[[Any, Any], bool] = _COMPARISONS.get(sign, operator.eq)
    bound = _number(word)
    if not word or (bound is None and re.match("[<>]", sign)):
        raise InputError(f"--ones {condition!r} is no condition such as '>1.65', BAD or '!=OK'")

    def read(cell: str) -> int | None:
        cell = cell.strip().lower()
        if condition and bound is None:
            return int(compare(_folded(cell), word)) if cell else None
        if column.indices[1:] and not radix and not re.fullmatch(r"0x\w+|\d", cell):
            raise InputError(f"does not state the radix of {column.name}; give --radix")
        # Digits after a leading zero, such as 01, may be several samples and not one number.
        may_be_several = field != "channel" and not radix and re.fullmatch(r"0\d+", cell)
        value: Any = _number(cell, radix) if condition else whole_number(cell, limit, radix)
        if may_be_several or value is None:
            return None
        value = value if column.bit is None else int(value) >> column.bit & 1
        value = int(compare(value, bound)) if condition else value
        return value if 0 <= value < limit else None

    return read


def whole_number(cell: str, limit: int, radix: int | None = None) -> int | None:
    """Return the whole number that a cell in lower case surely stands for, or None.

    Without a radix, `WORDS` such as true and no count too. A cell such as 1.000 is refused if it
    could mean a thousand below `limit`, and so is a number too large for a float to hold exactly.
    """
    number = _number(cell, radix)
    if not isinstance(number, float):
        return number if radix else WORDS.get(cell, number)
    may_be_thousands = re.fullmatch(r"[1-9]\d{,2}[.,]\d{3}", cell) and number * 1000 < limit
    is_whole = number.is_integer() and abs(number) < 2**53
    return int(number) if is_whole and not may_be_thousands else None


def _folded(text: str) -> str:
    """Return a word without the differences that a log's writer would not mean."""
    return normalize("NFKC", text).lower().strip().rstrip(".")


def _number(cell: str, radix: int | None = None) -> float | None:
    """Parse an int in `radix` or after `0x`, or else a float with either decimal mark, or None."""
    with suppress(ValueError):
        if radix or cell.startswith("0x"):
            return int(cell, radix or 16)
        if re.fullmatch(NUMBER, cell):
            return float(cell.replace(",", "."))
    return None
