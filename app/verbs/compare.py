"""`fewbits compare`."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from os import cpu_count
from typing import Any

from fewbits.golden.model import Columns, model
from fewbits.samples import Samples
from fewbits.spec.errors import InputError
from fewbits.spec.predictor import MAX_CONTEXTS, Predictor

log = logging.getLogger(__name__)

ORDERS = (0, 1, 2, 4, 8, 12)
USUAL_WIDTHS = {"blackwell": 12, "hannan": 12, "counter": 8, "majority": 2}


@dataclass(frozen=True)
class Entry:
    """One predictor's result. It is `best` if no other scores as much with as little memory."""

    core: str
    memory_bits: int
    score: float
    envelope: float
    guarantee: float
    best: bool


def compare(
    samples: Any,
    *,
    orders: Sequence[int] | None = None,
    rules: Sequence[str] | None = None,
    widths: Sequence[int] | None = None,
    alphabet: int = 2,
    format: str | None = None,
    column: str | int | None = None,
    channel_column: str | int | None = None,
    signal: str | None = None,
    clock: str | None = None,
    valid: str | None = None,
    sample_rate: float | str | None = None,
    every_row: bool = False,
    lsb_first: bool = False,
    ones: str | None = None,
    time_unit: str | None = None,
    radix: str | None = None,
) -> list[Entry]:
    """Score a predictor for each rule, order and width on `samples`, least memory first.

    The scores are the models', in one pass over the samples; `run` checks a core's hardware.

    Args:
        samples: A path or an array. The keywords from `format` on say how to read it.
        orders: The lengths of context to try. By default, those of `ORDERS` that fit.
        rules: The rules to try. By default, all that take the alphabet.
        widths: The counters' widths to try. By default, each rule's usual one.
        alphabet: The number of symbols.
        format: The file's format, where its content does not show it.
        column: The column of a table that has the samples, by name or number.
        channel_column: The column that has each sample's channel, for a bank.
        signal: The signal of a waveform that has the samples.
        clock: The signal whose rising edges take the samples, or with "!" its falling ones.
        valid: The signal that is 1 for the samples to keep, or with "!" 0.
        sample_rate: The rate at which to sample a waveform that has no clock.
        every_row: Whether each row of a table with times is one sample all the same.
        lsb_first: Whether the bits of a byte or a word come lowest first.
        ones: What counts as a one, as for `--ones`.
        time_unit: The unit of a table's times, where it names none.
        radix: The base of a table's values: "bin", "oct", "dec" or "hex".
    """
    cores = _candidates(orders, rules, widths, alphabet)
    models = {core: model(core) for core in cores}
    tallies = {core: each.tally() for core, each in models.items()}
    source = Samples(
        samples,
        alphabet=alphabet,
        format=format,
        column=column,
        channel_column=channel_column,
        signal=signal,
        clock=clock,
        valid=valid,
        sample_rate=sample_rate,
        every_row=every_row,
        lsb_first=lsb_first,
        ones=ones,
        time_unit=time_unit,
        radix=radix,
    )

    def feed(core: Predictor, inputs: Columns) -> None:
        tallies[core].add(inputs, models[core].feed(inputs))

    with ThreadPoolExecutor(cpu_count()) as pool:
        for chunk in source:
            list(pool.map(feed, cores, repeat(chunk)))
            log.info("Comparing%s", "" if source.progress is None else f" ({source.progress:.0%})")
    results = {core: each.figures() for core, each in tallies.items()}
    entries, record = [], -1.0
    for core in sorted(cores, key=lambda core: (core.memory_bits, -results[core]["score"])):
        score = results[core]["score"]
        entries.append(Entry(str(core), core.memory_bits, **results[core], best=score > record))
        record = max(record, score)
    return entries


def _candidates(
    orders: Sequence[int] | None,
    rules: Sequence[str] | None,
    widths: Sequence[int] | None,
    alphabet: int,
) -> list[Predictor]:
    """List a predictor for each rule, order and width, with the defaults for any that is None.

    Only Blackwell's rule takes more than two symbols. An unknown rule gets a width of 0, and
    `Predictor` then refuses it.
    """
    # Making a predictor checks the alphabet.
    alphabet = Predictor(order=0, alphabet=alphabet).alphabet
    if orders is None:
        orders = [order for order in ORDERS if alphabet**order <= MAX_CONTEXTS]
    if rules is None:
        rules = list(USUAL_WIDTHS) if alphabet == 2 else ["blackwell"]
    cores = {
        Predictor(order=order, width=width, rule=rule, alphabet=alphabet): None
        for rule in rules
        for order in orders
        for width in ([USUAL_WIDTHS.get(rule, 0)] if widths is None else widths)
    }
    if not cores:
        raise InputError("there is nothing to compare; give at least one rule, order and width")
    return list(cores)
