"""Numbers as people type and read them."""

import math
import re
from decimal import Decimal

from fewbits.spec.errors import InputError

LOG_RANGE = 120
"""Beside a timer or a word, an error below 10^−this or a time above 10^this is only a bound."""


def parse_number(text: str) -> float:
    """Parse `0.01`, `1e-2`, `1%` or `2^-30`. A whole number stays exact, as an int."""
    digits = text.strip()
    if power := re.fullmatch(r"2(?:\^|\*\*)(-?\d{1,3}(?:\.\d+)?)", digits):
        return 2 ** parse_number(power[1])
    try:
        number = Decimal(digits.removesuffix("%")) / (100 if digits.endswith("%") else 1)
    except ArithmeticError:
        raise InputError(f"{text!r} is not a number such as 0.01, 1e-2 or 1%") from None
    if not number.is_finite() or (number and not 0 < abs(float(number)) < math.inf):
        raise InputError(f"{text!r} is outside the range of a float")
    return int(number) if number == int(number) else float(number)


def counted(number: float, noun: str) -> str:
    """Write a `number` of things, such as `1 sample` or `2,000 samples`."""
    return f"{number:,.12g} {noun}{'s' * (number != 1)}"


def as_source_text(value: object) -> str:
    """Write the value of a parameter or a port for an HDL tool, with a boolean as 0 or 1."""
    return str(int(value) if isinstance(value, bool) else value).strip()
