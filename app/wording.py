"""Puts cases, bounds and their readings into words."""

import math

from fewbits.spec.bounds import Bound, CaseBound, Reading, Within
from fewbits.spec.numbers import LOG_RANGE
from fewbits.spec.requirement import Requirement
from fewbits.units import LONGEST_SHOWN, format_duration, format_power, format_time


def decision_of(bound: Bound, requirement: Requirement) -> str | None:
    """Return the name of the decision that `bound` is about, unless it is about them all."""
    if isinstance(bound, CaseBound):
        return requirement.decisions[requirement.cases[bound.case].decision]
    return None


def named(bound: Bound, requirement: Requirement) -> str:
    """Name a bound, such as `within for good`."""
    return f"{bound.key} for {decision_of(bound, requirement) or 'all'}"


def needed(bound: Bound, rate: float | None, brief: bool = False) -> str:
    """Write what a bound needs, such as `at most 2.8 s, at 99%`."""
    side = "at most" if bound.sign > 0 else "at least"
    odds = f", at {bound.confidence * 100:.12g}%" if isinstance(bound, Within) else ""
    return f"{side} {amount(bound, math.log10(bound.needed), rate, brief)}{odds}"


def got(reading: Reading, rate: float | None, brief: bool = False) -> str:
    """Write a reading's figure, such as `2.6 s`, or `at most 2.6 s` if it is only a bound.

    A bound's `sign` is positive for an upper limit. A figure beyond `LOG_RANGE` was held at that,
    so the true one is at least as large.
    """
    if reading.log == math.inf and reading.bound.sign < 0:
        return "no limit"
    figure = amount(reading.bound, reading.log, rate, brief)
    is_upper = reading.bound.sign > 0 and reading.log < LOG_RANGE
    if reading.exact or figure.startswith(("at ", "under" if is_upper else "over")):
        return figure
    # An upper bound that is over 1e9 years does not show that the true figure is.
    if reading.log == math.inf or figure.startswith(("over", "under")):
        return "not known"
    return f"{'at most' if is_upper else 'at least'} {figure}"


def amount(bound: Bound, log10: float, rate: float | None, brief: bool) -> str:
    """Write a figure in the unit of `bound`.

    A bound that itself needs over 1e9 years is never brief, since only samples then tell a miss.
    """
    if bound.unit != "samples":
        return format_power(log10, 3)
    return format_duration(
        log10, rate, brief and not (rate and bound.needed > rate * LONGEST_SHOWN)
    )


def setting(bound: Bound, samples: float, requirement: Requirement) -> str:
    """Write a value for `bound` as it would be typed, such as `within = 2.4 s for good`.

    `samples` is in the bound's own unit, and is written as a time if that is samples and the rate
    is known.
    """
    rate, decision = requirement.rate, decision_of(bound, requirement)
    value = f"{samples:.12g}"
    # Half a percent is added, so that rounding the time to three digits never lowers it.
    if rate and bound.unit == "samples" and (seconds := samples * 1.005 / rate) < LONGEST_SHOWN:
        value = format_time(math.log10(seconds)).replace("µ", "u").replace(",", "")
    return f"{bound.key} = {value}" + (f" for {decision}" if decision else "")
