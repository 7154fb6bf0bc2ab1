"""Chooses the columns of a table that hold the samples, their channels and their times.

A *probe* here is a signal that a logic analyser recorded.
"""

import logging
import re

from fewbits.samples.cells import whole_number
from fewbits.samples.layout import Layout
from fewbits.samples.request import FIELDS, Request
from fewbits.samples.signals import Signal, choices, declare, find
from fewbits.samples.times import time_rank
from fewbits.spec.errors import InputError

log = logging.getLogger(__name__)

_CHANNEL = re.compile(r"(?i)channel|chan|ch")
_PLACE = re.compile(r"(?i)channel|chan|ch|lane|port|id")
_TOTAL = re.compile(
    r"(?i)(bit|sample|symbol|word|block|frame|packet|trial)(s|.?count)"
    r"|total|sent|received|tested|^rx$"
)
# A number of ten or more, in plain digits, with grouped thousands or with an exponent.
_MANY = re.compile(r"[1-9]\d*(\d(\.0+)?|([,.\s']\d{3})+|([.,]\d+)?[eE]\+?0*[1-9]\d*)")
_ADDED_BY_VIVADO = ["Sample in Buffer", "Sample in Window", "TRIGGER"]


def choose_columns(layout: Layout, request: Request) -> dict[str, Signal]:
    """Return the column of each field, such as "sample" or "time". Its key counts from 0.

    The columns that the user named, by heading or by position, are found first. Among the rest,
    `time_rank` rates those that may hold times, and the samples default to the one other column
    that plainly has them. For a rate, rows that look like counts are refused, and Vivado's trigger
    column is read too.

    `request.names` has the user's name for each option. `for_rate` says that the samples will
    estimate a rate, and `channels` that they are for a bank. Times are not read for a bank, or
    where a clock says when to sample.
    """
    headings = (layout.header + [""] * layout.width)[: layout.width]
    columns = [declare(heading or str(key + 1), key) for key, heading in enumerate(headings)]
    names, chosen = request.names, {}
    if request.channels:
        headed = " and ".join(filter(_CHANNEL.fullmatch, headings))
        names.setdefault("channel_column", headed or "channel")
    for option, name in names.items():
        # Only --signal takes a number for a heading, as logic analysers head their channels.
        is_position = option != "signal" and re.fullmatch(r"!?\d+(\[\d+\])?", name)
        known = [c._replace(name=str(c.key + 1)) for c in columns] if is_position else columns
        chosen[FIELDS[option]] = column = find(known, name, option)
        if is_position and column.name in set(headings) - {headings[column.key]}:
            log.warning(
                "Read position %s. Another column has that heading, which --signal takes",
                column.name,
            )
    free = [c for c in columns if c.key not in [each.key for each in chosen.values()]]
    times = {c: rank for c in free if layout.width > 1 and (rank := time_rank(c, layout))}
    is_per_row = not request.every_row and request.out_of is None
    if request.for_rate and is_per_row and not (request.sample_rate or request.clock):
        _refuse_if_counts(free, layout, is_named="sample" in chosen)
    if "sample" not in chosen:
        others = [c for c in free if c not in times and layout.cells(c.key)]
        chosen["sample"] = _plain(others, layout, request)
    if len({(column.key, column.bit) for column in chosen.values()}) < len(chosen):
        raise InputError("one column cannot serve twice; name two different columns")
    if request.for_rate and is_per_row and {"Sample in Window", "TRIGGER"} <= set(headings):
        chosen["trigger"] = columns[headings.index("TRIGGER")]
    if times and is_per_row and not (request.channels or request.clock):
        chosen["time"] = max(times, key=times.__getitem__)
    elif request.sample_rate is not None:
        raise InputError("has no column of rising times; leave out --sample-rate")
    return chosen


def _plain(columns: list[Signal], layout: Layout, request: Request) -> Signal:
    """Return the one of `columns` that plainly holds the samples, or refuse to guess.

    A few bad cells do not rule a column out, or a typo would pick another.

    A column is possible if at least half its cells are symbols, or if it has just two values. The
    only possible one is taken, unless it is constant beside others or is headed like a channel.
    """
    probes = [column for column in columns if column.name not in _ADDED_BY_VIVADO]
    alphabet, possible = request.alphabet, []
    for column in probes:
        cells = layout.cells(column.key)
        samples = sum(whole_number(cell.lower(), alphabet) in range(alphabet) for cell in cells)
        # Two values of any kind may be samples, as ok and bad are.
        has_samples = 2 * samples >= len(cells) or len(set(cells)) == 2 < len(cells)
        if has_samples and not (column.is_vector and alphabet == 2):
            possible.append(column)
    if len(columns) == 1:
        return columns[0]
    match possible:
        # Any column may be meant where its cells are not samples as they stand.
        case [only] if not (request.ones or request.out_of or _PLACE.fullmatch(only.name)):
            if probes == possible or len(set(layout.cells(only.key))) > 1:
                return only
    raise InputError(
        "no one column plainly holds the samples; give --column a name or position, "
        f"with [N] for a bit of a bus: {choices(columns)}"
    )


def _refuse_if_counts(columns: list[Signal], layout: Layout, is_named: bool) -> None:
    """Refuse a log in which one of `columns` may give the samples that each row stands for.

    A constant may be any setting, so it counts only where the user has not named the samples.
    A bus is a probe, and never counts.

    A column is suspect if its heading names a total or it is constant, and all its cells are ten or
    more. `indices` are a bus's bits.
    """
    for column in columns:
        cells = set(layout.cells(column.key))
        is_suspect = _TOTAL.search(column.name) or (len(cells) == 1 and not is_named)
        if is_suspect and cells and not column.indices and all(map(_MANY.fullmatch, cells)):
            raise InputError(
                f"its rows may be counts, each out of {column.name!r}; give --column and "
                "--out-of, or --every-row if each row is one sample"
            )
