"""Reads and writes rates, times and figures as people type and read them."""

import math
import re
from decimal import Decimal

from fewbits.spec.errors import InputError
from fewbits.spec.numbers import LOG_RANGE, parse_number
from fewbits.spec.timing import require_rate

_YEAR = 365.25 * 86400
LONGEST_SHOWN = 1e9 * _YEAR
"""The seconds beyond which a time is only said to be over 1e9 years."""
_SHOWN_UNITS = {
    "years": _YEAR, "days": 86400, "h": 3600, "min": 60, "s": 1,
    "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "ps": 1e-12,
}  # fmt: skip
# Without regard to case, and each also with a plural s.
_SECONDS = {
    "year|yr|y": _YEAR, "month": _YEAR / 12, "week|wk": 7 * 86400, "day|d": 86400,
    "hour|hr|h": 3600, "minute|min": 60, "second|sec|s": 1, "millisecond|msec|ms": 1e-3,
    "microsecond|usec|μsec|us|μs": 1e-6, "nanosecond|nsec|ns": 1e-9, "picosecond|ps": 1e-12,
}  # fmt: skip
# Nothing here happens a thousandth of a time a second, so a small m is mega too.
_RATE = re.compile(r"(?i)([kmgt]?)(|hz|bps|sps|baud|bd|(?:bits?|b|t|sa|s|samples?)(?:/s|/sec))")
_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}(,\d{3})+(\.\d*)?(?![\d,])[^,]*")


def parse_rate(text: str) -> float:
    """Read samples per second from `156.25MHz`, `10Gb/s`, `100MSPS` or a bare number.

    The prefix is applied in decimal arithmetic, so that the product has no binary rounding.

    A small m is mega, except alone or in mHz, which are refused.
    """
    number, unit = _split_unit(text)
    if re.search(r"B(/s|ps)$", unit):
        raise InputError(f"{text!r} is in bytes; give bits, with a small b, as in 10Gb/s")
    found = _RATE.fullmatch(unit)
    if not found or number <= 0 or unit in ("m", "mHz"):
        raise InputError(f"{text!r} is not a rate such as 100Hz, 156.25MHz or 10Gb/s")
    return float(Decimal(str(number)) * Decimal(_PREFIXES[found[1].lower()]))


def samples_per_second(rate: float | str | None) -> float | None:
    """Read a rate that a caller gave as a number or as text, if any."""
    if isinstance(rate, str):
        return parse_rate(rate)
    require_rate(rate)
    return rate


def parse_samples(text: str, rate: float | None, word: int = 1, remedy: str = "--rate") -> float:
    """Read a number of samples from a bare number, from clocks of a `word` each, or from a time.

    A time needs the `rate`, and `remedy` is how the user would give one. Units may be in any case,
    but Ms is refused rather than read as milliseconds.
    """
    number, unit = _split_unit(text)

    def is_among(names: str) -> bool:
        return bool(re.fullmatch(f"({names})s?", unit.casefold()))

    if not unit or is_among("sample|bit"):
        return number
    if is_among("cycle|clock|clk|word"):
        return number * word
    seconds = next((size for names, size in _SECONDS.items() if is_among(names)), None)
    if seconds is None or unit == "Ms":
        raise InputError(f"{text!r} is neither a number of samples nor a time such as 25us or 5min")
    if rate is None:
        raise InputError(f"{text!r} is a time, so it needs {remedy}")
    return float(f"{number * seconds * rate:.15g}")  # or 200us at 1MHz would be 199.99... samples


def has_grouped_digits(text: str) -> bool:
    """Tell whether the commas in `text` can be those of one number, as in 20,000."""
    return bool(_GROUPED.fullmatch(text))


def format_power(log10: float, digits: int = 6) -> str:
    """Write the number 10^log10. Beyond 10^±300, only say that it is beyond.

    A figure that the analysis has held at the end of its range, `LOG_RANGE`, is marked as a bound.
    """
    if 300 <= abs(log10) < math.inf:
        return "over 1e300" if log10 > 0 else "under 1e-300"
    mark = "at least " if log10 > 0 else "at most "
    figure = f"{10**log10:,.{digits}g}".replace("inf", "∞")
    return mark + figure if math.isclose(abs(log10), LOG_RANGE) else figure


def format_time(log10_seconds: float) -> str:
    """Write 10^log10_seconds seconds to three digits, in the largest unit of which it is at least
    1.

    It is rounded first, so 999.7 µs are 1 ms. One year or day loses its plural s, and anything
    under a picosecond is in ps.
    """
    if log10_seconds > math.log10(LONGEST_SHOWN):
        return "over 1e9 years"
    for unit, size in _SHOWN_UNITS.items():  # noqa: B007
        if (number := float(f"{10**log10_seconds / size:.3g}")) >= 1:
            break
    return f"{number:,.10g} {unit.removesuffix('s') if number == 1 and len(unit) > 2 else unit}"


def format_duration(log10_samples: float | None, rate: float | None, brief: bool = False) -> str:
    """Write a number of samples and, at a known rate, their time. If `brief`, write just one.

    None stands for a time from reset that an unset register decides.
    """
    if log10_samples is None or log10_samples == math.inf:
        return "never" if log10_samples else "depends on the start"
    unit = "" if brief else " samples" if log10_samples else " sample"
    # A count such as 2,000,002 keeps all its digits.
    is_whole = 0 <= log10_samples < 10 and math.isclose(
        10**log10_samples, round(10**log10_samples), rel_tol=1e-14
    )
    samples = format_power(log10_samples, 10 if is_whole else 6) + unit
    if rate is None or log10_samples == -math.inf:
        return samples
    time = format_time(log10_samples - math.log10(rate))
    return time if brief else f"{samples} ({time})"


def _split_unit(text: str) -> tuple[float, str]:
    """Split text into its number and the letters at its end, which are its unit."""
    text = text.replace(",", "") if has_grouped_digits(text) else text
    unit = re.split(r"[^A-Za-zµμ/]", text.strip())[-1]
    return parse_number(text.strip().removesuffix(unit) or text), unit
