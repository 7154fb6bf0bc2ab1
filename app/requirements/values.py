"""Reads numbers, ranges, lists and sources, whether they are given as such or as text."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from fewbits.spec.cases import Case, cases_of
from fewbits.spec.core import MAX_HYPOTHESES
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.numbers import parse_number
from fewbits.spec.sources import Distribution, Independent, Range, Value

Numbers = str | Iterable[float | str]
Hypotheses = str | Iterable[float | str | Iterable[float]]
"""What callers pass as `p`: for each decision, P(sample = 1), a range or a whole distribution."""

_RANGE = re.compile(r"\.\.\.?|…|–|\sto\s|(?<=[\d%])\s*-\s*(?=[\d.])")


def number(given: Any) -> float:
    """Read one number, or refuse what is none."""
    if isinstance(given, str):
        return parse_number(given)
    if isinstance(given, bool) or not isinstance(given, Real):
        raise InputError(f"{given!r:.60} is not a number")
    return given  # type: ignore[return-value]


def listed(given: Any) -> list[Any]:
    """Return the entries of a list, or of text with commas. Anything else is one entry."""
    if isinstance(given, str):
        return given.split(",")
    return (
        list(given) if isinstance(given, Iterable) and not isinstance(given, Mapping) else [given]
    )


def value(given: Any, read: Any = number) -> Value:
    """Read a number, or a range such as `0..1e-12`.

    `read` reads each number. A range such as `1..5%` is refused, since its low end may or may not
    be a percentage, unless that end is 0.
    """
    if isinstance(given, str) and len(parts := _RANGE.split(given)) == 2:
        if parts[1].strip().endswith("%") and "%" not in parts[0] and read(parts[0]):
            raise InputError(f"{given!r} can be read two ways; put a % on both ends or on neither")
        low, high = map(read, parts)
        return float(low) if low == high else Range(low=low, high=high)
    return float(read(given))


def chance(given: Any) -> Value | Distribution:
    """Read a case's `p`. A distribution is a list, or is written `0.2/0.3/0.5`."""
    if isinstance(given, str) and "/" in given:
        given = given.split("/")
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(float(number(each)) for each in given)
    return value(given)


def hypotheses(p: Hypotheses, priors: Numbers | None = None, fewest: int = 2) -> tuple[Case, ...]:
    """Make a case of independent samples for each entry of `p`, with its index as its decision."""
    try:
        chances = [chance(each) for each in listed(p)]
    except InputError as error:
        raise InputError(f"p cannot be {p!r:.60}: {error}") from None
    require_range("the number of hypotheses in p", len(chances), fewest, MAX_HYPOTHESES)
    weights = None if priors is None else [number(each) for each in listed(priors)]
    return cases_of([Independent(p=each) for each in chances], weights)
