"""Takes samples from blocks of rows, each with the values that hold from its "time" on.

A block maps each field, such as "sample", "clock" or "valid", to an array with an entry for each
row. A signal's name that begins with `!` is active low, or for a clock means its falling edge.
"""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fewbits.samples.request import CHUNK_SAMPLES, DTYPES, Chunk, Request
from fewbits.samples.signals import UNKNOWN
from fewbits.spec.errors import InputError
from fewbits.spec.numbers import parse_number
from fewbits.units import samples_per_second

log = logging.getLogger(__name__)

_JITTER = 0.1  # of a step. Even times differ by less when they are rounded
_MOST_STEPS = 1e12  # more than this is a mistaken rate or unit, and would take hours


def take_samples(
    blocks: Iterable[Chunk], request: Request, unit: float = 0, resolution: float = 1
) -> Iterator[Chunk]:
    """Yield the samples in `blocks` of rows: at a clock's edges, at an even rate, or each row.

    Times are in `unit`s of so many seconds, and were rounded to `resolution` of those.

    Rows that are not valid are then dropped, and so are unknown samples at the start. Any later one
    that is unknown, or past the alphabet, is refused.
    """
    blocks = _checked_for_triggers(blocks)
    if request.clock:
        blocks = _at_edges(blocks, request.clock)
    elif rate := samples_per_second(request.sample_rate):
        if not unit:
            raise InputError(
                "does not state the unit of its times; give --time-unit s, ms, us, ns or ps"
            )
        blocks = _at_rate(blocks, rate * unit, resolution)
    has_begun, skipped = False, 0
    for block in blocks:
        if request.valid:
            block = rows_at(block, block["valid"] == (0 if request.valid.startswith("!") else 1))
        if not has_begun:  # a simulation's signals are unknown until its reset
            first: Any = np.append(block["sample"] != UNKNOWN, True).argmax()
            block, skipped = rows_at(block, slice(first, None)), skipped + first
            has_begun = len(block["sample"]) > 0
        is_wrong = (block["sample"] == UNKNOWN) | (block["sample"] >= request.alphabet)
        refuse(block, is_wrong, f"the signal's value is not {request.expected()}")
        yield {field: block[field].astype(DTYPES[field]) for field in DTYPES if field in block}
    if skipped and not has_begun:
        raise InputError("the signal is always unknown, which is not a sample; check --signal")
    if skipped:
        log.warning("Skipped %d unknown sample(s) at the start", skipped)


def take_counts(blocks: Iterable[Chunk], request: Request) -> Iterator[Chunk]:
    """Yield the ones of each row as "sample", and its number of samples as "out_of".

    Sizes that rise on every row, to over twice the first, are refused as running totals.

    `request.out_of` names a column, which the blocks then have, or else is one number for all rows.
    Rows of no samples are dropped.
    """
    for block in blocks:
        if "out_of" not in block:
            block["out_of"] = np.full(len(block["sample"]), int(parse_number(str(request.out_of))))
        sizes = block["out_of"]
        if np.any(block["sample"] > sizes):
            raise InputError("a row has more ones than samples; check --column and --out-of")
        if len(sizes) > 2 and np.diff(sizes).min() > 0 and sizes[-1] > 2 * sizes[0]:
            raise InputError("its counts are running totals; keep only the last row")
        yield rows_at(block, sizes > 0)


def _checked_for_triggers(blocks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Refuse an ILA's windows, if the rows have a "trigger": it chose them for what they hold.

    A single window is taken for one recording, unless the trigger caught its only one.
    """
    at_triggers, ones = [], 0
    for block in blocks:
        if "trigger" in block:
            at_triggers += block["sample"][block["trigger"] == 1].tolist()
            ones += block["sample"].sum()
        yield block
    # `at_triggers` has the sample at each trigger. The second test is for a single trigger, on the
    # only one in the whole capture.
    if len(at_triggers) > 1 or at_triggers == [ones] == [1]:
        raise InputError(
            f"has {len(at_triggers)} window(s) around a trigger: no fair sample of a rate; "
            "pass --every-row if the trigger is unrelated to the samples"
        )
    if any(at_triggers):
        log.warning("The trigger is on a one. If it waited for that, the rate is too high")


def evenly_timed(blocks: Iterable[Chunk], rate: float) -> Iterator[Chunk]:
    """Pass on `blocks`, and refuse uneven times, since the rows may then be changes.

    So they may if a step is two samples long at the `rate` that the file states, which may be 0.

    Each step is compared with the one before, so two times are carried over from the last block.
    """
    times: Any = []
    for block in blocks:
        times = np.concatenate([times[-2:], block["time"]])
        steps = np.diff(times)
        is_uneven = abs(np.diff(steps)) > _JITTER * steps[1:]
        if rate:
            is_uneven |= steps[1:] * rate > 2 - _JITTER
        for time in times[1:-1][is_uneven][:1]:
            raise InputError(
                f"its times are uneven at {time:.12g}; pass --sample-rate or --clock if its rows "
                "are changes, or else --every-row"
            )
        yield block


def _at_edges(blocks: Iterable[Chunk], clock: str) -> Iterator[Chunk]:
    """Yield the rows just before the clock's edges, which is what a flip-flop would see.

    An edge is a row at the idle level whose next row has the other. After the first edge, a clock
    that comes back from an unknown level is refused.
    """
    idle = 1 if clock.startswith("!") else 0
    has_begun = False
    for block in _overlapping(blocks):
        level, following = block["clock"][:-1], block["clock"][1:]
        is_edge = (level == idle) & (following == 1 - idle)
        is_later = has_begun | np.logical_or.accumulate(is_edge)
        is_gap = is_later & (level == UNKNOWN) & (following != UNKNOWN)
        refuse(block, is_gap, f"{clock} is unknown, which may hide edges")
        has_begun |= bool(is_edge.any())
        yield rows_at(block, np.flatnonzero(is_edge))
    if not has_begun:
        raise InputError(f"has no samples, since {clock} has no edge; check --clock")


def _at_rate(blocks: Iterable[Chunk], rate: float, resolution: float) -> Iterator[Chunk]:
    """Yield the rows that hold at even steps, from the first time to just before the last.

    `rate` is in samples per unit of time, and a *tick* here is the file's `resolution`. `firsts`
    has, for each row, the number of the first sample at or after its time. So each row is repeated
    by the difference to the next, in chunks of bounded size.
    """
    # Where the steps fall between a file's ticks, a change on a step was rounded to beside it.
    ticks = 1 / (rate * resolution)
    # So a change up to one tick after a step counts as on it.
    slack = 1 / ticks if ticks > 2 and abs(ticks - round(ticks)) > 1e-6 else 0
    origin = None
    for block in _overlapping(blocks):
        times = block["time"]
        origin = times[0] if origin is None else origin
        refuse(block, np.diff(times) < 0, "the next time is earlier")
        # Times since 1970 would make this allowance several samples long.
        float_error = (1e-15 * rate * (abs(origin) + abs(times))).clip(0, 0.5)
        firsts = np.ceil((times - origin) * rate - slack - float_error).clip(0)
        if firsts[-1] > _MOST_STEPS:
            raise InputError("would give over 10^12 samples; lower --sample-rate, or save less")
        for start in range(int(firsts[0]), int(firsts[-1]), CHUNK_SAMPLES):
            counts = np.diff(firsts.clip(start, start + CHUNK_SAMPLES)).astype(int)
            yield {field: values[:-1].repeat(counts) for field, values in block.items()}


def _overlapping(blocks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Yield each block that has rows, with the last row of the one before in front of it."""
    last: Chunk = {}
    for block in blocks:
        if len(block["sample"]):
            yield {key: np.concatenate([last[key], block[key]]) for key in last} or block
            last = rows_at(block, [-1])


def rows_at(block: Chunk, rows: Any) -> Chunk:
    """Return the `rows` of `block`, which are a mask, a slice or positions."""
    return {field: values[rows] for field, values in block.items()}


def refuse(block: Chunk, is_wrong: Any, fault: str) -> None:
    """Refuse the first row of `block` that `is_wrong`, with its time and the `fault`."""
    for row in np.flatnonzero(is_wrong):
        raise InputError(f"time {block['time'][row]}: {fault}; save a stretch without that")
