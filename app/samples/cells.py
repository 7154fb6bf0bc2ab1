"""What one cell of a table means."""

import re
from enum import Enum, auto
from functools import lru_cache

_WORDS = {"true": 1, "false": 0, "t": 1, "f": 0, "n": 0}  # t and n: a branch taken or not
_DECIMAL = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_HEXADECIMAL = re.compile(r"0x[0-9a-f]+")
_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")
_DIGIT_STRING = re.compile(r"0\d+")
_MISSING = re.compile(r"[xzu]|-?(nan|inf)|n/?a|null|none|#n/a|#\S+[!?]|\W*")
_NUMBER_LIKE = re.compile(r"[-+.]?\d\S*|[0-9a-f]{6,}")


class Kind(Enum):
    NUMBER = auto()
    WORD = auto()  # a sample spelled in letters
    DOUBTFUL = auto()  # may be a missing or mistyped value: nothing, x, NaN, #N/A, 1O
    NAME = auto()


def kind_of(cell: str) -> Kind:
    cell = cell.strip().lower()
    if _DECIMAL.fullmatch(cell) or _HEXADECIMAL.fullmatch(cell):
        return Kind.NUMBER
    if cell in _WORDS:
        return Kind.WORD
    return Kind.DOUBTFUL if _MISSING.fullmatch(cell) or _NUMBER_LIKE.fullmatch(cell) else Kind.NAME


@lru_cache(maxsize=1 << 17)  # room for every channel of the largest bank
def value_of(cell: str, field: str, limit: int) -> int | None:
    """The sample or channel that `cell` spells, or None unless it is surely one below `limit`."""
    cell = cell.strip().lower()
    if field == "sample":
        if cell in _WORDS:
            return _WORDS[cell]
        if _DIGIT_STRING.fullmatch(cell):  # 0001 may be four samples
            return None
    if _THOUSANDS.fullmatch(cell) and int(re.sub("[.,]", "", cell)) < limit:  # 1 or 1000?
        return None
    if _HEXADECIMAL.fullmatch(cell):
        return int(cell, 16) if int(cell, 16) < limit else None
    if _DECIMAL.fullmatch(cell):
        number = float(cell.replace(",", "."))
        return int(number) if number.is_integer() and 0 <= number < limit else None
    return None
