"""Reads the times in a table: numbers, numbers with a unit, and clock times."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from fewbits.samples.layout import Layout
from fewbits.samples.request import Request
from fewbits.samples.signals import Signal

_HEADING = re.compile(r"(?i)((date)?time(stamp)?s?|t|zeit|\w*seconds)([\W_].*)?")

_UNIT = re.compile(r"(?:\b|_)(|[munpf]|milli|nano|pico)s(?:ec|econds?)?\W*$")
_PREFIXES = {"": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_AS_EXPONENTS = {" ": "", "ms": "e-3", "us": "e-6", "ns": "e-9", "s": ""}
_ANY_DAY = "1970-01-01T"


def seconds_in(label: str | None) -> float:
    """Return the unit in a label such as `ns`, `Time [s]` or `microseconds`, or 0 for none."""
    found = _UNIT.search(re.sub("micro|µ|μ", "u", str(label).lower()))
    return _PREFIXES[found[1][:1]] if found else 0


def time_of(cell: str) -> Decimal | None:
    """Return a bare number as it is, and any other time in seconds, or None if it is no time.

    A number may have a unit, spaces and a decimal comma. Anything else is tried as an ISO date and
    time, in UTC by default, and a time of day gets a fixed date. An unknown unit makes `Decimal`
    raise, and so gives None.
    """
    with suppress(ValueError, ArithmeticError):
        if found := re.fullmatch(r"([-+]?[\d.,\s]+(?:[eE][-+]?0*\d\d?)?)\s*([^\W\d]+)?", cell):
            number = Decimal(re.sub(r"\s", "", found[1]).replace(",", "."))
            return number * Decimal(str(seconds_in(found[2]) or None)) if found[2] else number
        moment = datetime.fromisoformat(re.sub(r"^(?=\d\d:\d\d:)", _ANY_DAY, cell))
        # A datetime keeps only microseconds, so the fraction is taken from the text.
        fraction = Decimal("0." + "".join(re.findall(r":\d\d[.,](\d+)", cell)))
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) + fraction
    return None


def parsed_times(cells: Any, origin: int) -> Any:
    """Do for a pyarrow array what `time_of` does for a cell, and count clock times from `origin`.

    A rarer form raises ArrowInvalid.

    Text that pyarrow left unparsed is either times of day, which get a date, or numbers with units,
    which are rewritten as exponents.
    """
    if cells.type == "string":
        import pyarrow.compute as pc

        if ":" in str(cells[0]):
            cells = pc.binary_join_element_wise(_ANY_DAY, cells, "").cast("timestamp[ns]")
        else:
            for unit, exponent in _AS_EXPONENTS.items():
                cells = pc.replace_substring(cells, unit, exponent)
            cells = cells.cast("double")
    times = cells.to_numpy(zero_copy_only=False)
    is_clock = times.dtype.kind == "M"
    return (times - np.datetime64(origin, "s")) / np.timedelta64(1, "s") if is_clock else times


def time_rank(column: Signal, layout: Layout) -> int:
    """Return 2 for a column that says that it holds times, 1 for one that only rises, or else 0.

    Times that cannot be read count too. To ignore them would take a list of changes for samples.

    A column says so by its heading or by the form of its cells, and must not fall unless it is the
    first. Only the first column can have rank 1.
    """
    cells, is_first = layout.cells(column.key), column.key == 0
    times = [time for time in map(time_of, cells) if time is not None]
    least_step = min((later - time for time, later in pairwise(times)), default=0)
    if cells and (_HEADING.fullmatch(column.name) or layout.usual[column.key] == "time"):
        return 2 * (is_first or least_step >= 0)
    # Where spaces separate columns, the units of the first make up the second.
    has_units = layout.delimiter == " " and any(map(seconds_in, layout.cells(1)))
    return is_first and (has_units or (len(times) > 2 and least_step > 0))


def time_scale(column: Signal, layout: Layout, request: Request) -> tuple[float, float]:
    """Return the seconds in a unit of the times, or 0, and the units that they were rounded to.

    The unit is a second for cells that have their own, or else is from the heading or from
    `--time-unit`. The rounding is the finest decimal place in the first rows. If sigrok's times are
    all multiples of its truncated period, the unit is stretched to make that period exact.
    """
    times = [time_of(cell) or Decimal() for cell in layout.cells(column.key)]
    has_own_unit = layout.usual[column.key] == "time"
    unit = has_own_unit or seconds_in(column.name) or seconds_in(request.time_unit)
    if unit and layout.sigrok_rate:
        # Up to 0.5.2, libsigrok adds up a truncated period: 41, 82, 123 ns at 24 MHz.
        # Later versions start at 0 and round each time on its own.
        period = round(1 / unit) // round(layout.sigrok_rate) or 1
        if times[0] and not any(time % period for time in times):
            unit = 1 / (layout.sigrok_rate * period)
    return unit, 10.0 ** min(0, *(int(time.as_tuple().exponent) for time in times))
