"""Reads numbers, ranges, lists and sources, whether they are given as such or as text."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from typing import Any

from fewbits.spec.cases import Case, cases_of
from fewbits.spec.core import MAX_HYPOTHESES
from fewbits.spec.errors import InputError, about, require_range
from fewbits.spec.numbers import parse_number
from fewbits.spec.sources import Distribution, Independent, Range, Value
from fewbits.units import parse_samples, samples_per_second

GIVE_P = "give --p, the chance of a one under each hypothesis, such as 0.75,0.4"
Numbers = str | Iterable[float | str]
Hypotheses = str | Iterable[float | str | Iterable[float]]
"""What callers pass as `p`: for each decision, P(sample = 1), a range or a whole distribution."""

_RANGE = re.compile(r"\.\.\.?|…|–|\sto\s|(?<=[\d%])\s*-\s*(?=[\d.])")
_PER_TIME = re.compile(r"/[\d. ]*(?![eE][-+\d])[^\W\d]")
"""A slash and then a unit, perhaps after a number. The e of an exponent is no unit."""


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
    be a percentage, unless that end is 0. So is `1..5/day`.
    """
    if isinstance(given, str) and len(parts := _RANGE.split(given)) == 2:
        for mark, name in ("%", "a %"), ("/", "the time"):
            if mark in parts[1] and mark not in parts[0] and read(parts[0]):
                raise InputError(
                    f"{given!r} can be read two ways; put {name} on both ends or on neither"
                )
        low, high = map(read, parts)
        return float(low) if low == high else Range(low=low, high=high)
    return float(read(given))


def probability(given: Any, samples: Callable[[str], float]) -> Value:
    """Read the chance of a one, or a range of them. Either end may be events in a time, as
    `24/day`.

    `samples` counts the samples in a time.
    """

    def read(end: Any) -> float:
        if not (isinstance(end, str) and _PER_TIME.search(end)):
            return number(end)
        events, _, time = map(str.strip, end.partition("/"))
        return number(events) / (samples(f"1 {time}" if time[0].isalpha() else time) or math.nan)

    return value(given, read)


def chance(given: Any, samples: Callable[[str], float]) -> Value | Distribution:
    """Read a case's `p`. A distribution is a list, or is written `0.2/0.3/0.5`."""
    if isinstance(given, str) and "/" in given and not _PER_TIME.search(given):
        given = given.split("/")
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(float(number(each)) for each in given)
    return probability(given, samples)


def hypotheses(
    p: Hypotheses | None,
    priors: Numbers | None = None,
    fewest: int = 2,
    rate: float | str | None = None,
) -> tuple[Case, ...]:
    """Make a case of independent samples for each entry of `p`, with its index as its decision."""
    if p is None:
        raise InputError(GIVE_P)
    samples = partial(parse_samples, rate=samples_per_second(rate))
    with about(f"p cannot be {p!r:.60}"):
        chances = [chance(each, samples) for each in listed(p)]
    require_range("the number of hypotheses in p", len(chances), fewest, MAX_HYPOTHESES)
    weights = None if priors is None else list(map(number, listed(priors)))
    return cases_of([Independent(p=each) for each in chances], weights)
