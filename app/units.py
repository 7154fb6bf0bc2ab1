"""Reads and writes rates, times and figures as people type and read them."""

import math
import re
from decimal import Decimal

from fewbits.spec.errors import InputError
from fewbits.spec.numbers import LOG_RANGE, parse_number

_YEAR = 365.25 * 86400
_SHOWN_UNITS = {
    "years": _YEAR, "days": 86400, "h": 3600, "min": 60, "s": 1,
    "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "ps": 1e-12,
}  # fmt: skip
# Without regard to case, and each also with a plural s.
_SECONDS = {
    name: size
    for names, size in {
        "year yr y": _YEAR, "month": _YEAR / 12, "week wk": 7 * 86400, "day d": 86400,
        "hour hr h": 3600, "minute min": 60, "second sec s": 1, "millisecond msec ms": 1e-3,
        "microsecond usec μsec us μs": 1e-6, "nanosecond nsec ns": 1e-9, "picosecond ps": 1e-12,
    }.items()
    for name in names.split()
}  # fmt: skip
_SAMPLES, _CLOCKS = ("", "sample", "bit"), ("cycle", "clock", "clk", "word")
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
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"rate must be positive, not {rate:g}")
    return rate


def parse_samples(text: str, rate: float | None, word: int = 1, remedy: str = "--rate") -> float:
    """Read a number of samples from a bare number, from clocks of a `word` each, or from a time.

    A time needs the `rate`, and `remedy` is how the user would give one. Units may be in any case,
    but Ms is refused rather than read as milliseconds.
    """
    number, unit = _split_unit(text)
    # The unit is tried as it is written and without a plural s. A lone s stays seconds.
    names = (unit.casefold(), unit.casefold().removesuffix("s") or "s")
    if names[0] in _SAMPLES or names[1] in _SAMPLES:
        return number
    if names[1] in _CLOCKS:
        return number * word
    seconds = _SECONDS.get(names[0]) or _SECONDS.get(names[1])
    if seconds is None or unit == "Ms":
        raise InputError(f"{text!r} is neither a number of samples nor a time such as 25us or 5min")
    if rate is None:
        raise InputError(f"{text!r} is a time, so it needs {remedy}")
    return float(f"{number * seconds * rate:.15g}")  # or 200us at 1MHz would be 199.99... samples


def has_grouped_digits(text: str) -> bool:
    """Tell whether the commas in `text` can be those of one number, as in 20,000."""
    return bool(_GROUPED.fullmatch(text))


def format_power(log10: float, digits: int = 6) -> str:
    """Write the number 10^log10, even where no float could hold it.

    Beyond 10^±300, the logarithm's fraction gives the digits and its whole part the exponent.
    """
    if abs(log10) < 300 or math.isinf(log10):
        return f"{_bound_mark(log10)}{10**log10:,.{digits}g}" if log10 < math.inf else "∞"
    return f"{Decimal(10) ** Decimal(log10 % 1):.{digits}g}e{math.floor(log10):+}"


def format_time(log10_seconds: float, digits: int = 3) -> str:
    """Write 10^log10_seconds seconds, in the largest unit of which it is at least one.

    Exactly one year or day loses its plural s, and anything under a picosecond is in ps.
    """
    in_units = {unit: log10_seconds - math.log10(size) for unit, size in _SHOWN_UNITS.items()}
    unit = next((unit for unit, log10 in in_units.items() if log10 >= -1e-9), "ps")
    number = format_power(in_units[unit], digits)
    return f"{number} {unit.removesuffix('s') if number == '1' and len(unit) > 2 else unit}"


def format_duration(log10_samples: float, rate: float | None, brief: bool = False) -> str:
    """Write a number of samples and, at a known rate, their time. If `brief`, write just one."""
    if log10_samples == math.inf:
        return "never"
    unit = "" if brief else " samples" if log10_samples else " sample"
    # A count such as 2,000,002 keeps all its digits.
    samples = format_power(log10_samples, 10 if _is_whole(log10_samples) else 6) + unit
    if rate is None or log10_samples == -math.inf:
        return samples
    time = format_time(log10_samples - math.log10(rate))
    return _bound_mark(log10_samples) + time if brief else f"{samples} ({time})"


def _bound_mark(log10: float) -> str:
    """Mark a figure that the analysis has held at the end of its range."""
    return ("at least " if log10 > 0 else "at most ") * math.isclose(abs(log10), LOG_RANGE)


def _is_whole(log10: float) -> bool:
    return 0 <= log10 < 10 and math.isclose(10**log10, round(10**log10), rel_tol=1e-14)


def _split_unit(text: str) -> tuple[float, str]:
    """Split text into its number and the letters at its end, which are its unit."""
    text = text.replace(",", "") if has_grouped_digits(text) else text
    unit = re.split(r"[^A-Za-zµμ/]", text.strip())[-1]
    return parse_number(text.strip().removesuffix(unit) or text), unit
