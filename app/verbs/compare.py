"""`fewbits compare`."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from os import cpu_count
from typing import Any

from fewbits.golden.model import Columns, model, tally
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
    **reading: Any,
) -> list[Entry]:
    """Score a predictor for each rule, order and width on `samples`, least memory first.

    The scores are the models', in one pass over the samples; `run` checks a core's hardware.
    `reading` has the options of `Samples`.
    """
    trials = [_Trial(core) for core in _candidates(orders, rules, widths, alphabet)]
    source = Samples(samples, alphabet=alphabet, **reading)
    with ThreadPoolExecutor(cpu_count()) as pool:
        for chunk in source:
            list(pool.map(_Trial.feed, trials, repeat(chunk)))
            log.info("Comparing%s", "" if source.progress is None else f" ({source.progress:.0%})")
    results = [(trial.core, trial.tally.figures()) for trial in trials]
    results.sort(key=lambda result: (result[0].memory_bits, -result[1]["score"]))
    entries, record = [], -1.0
    for core, figures in results:
        entries.append(
            Entry(str(core), core.memory_bits, **figures, best=figures["score"] > record)
        )
        record = max(record, figures["score"])
    return entries


class _Trial:
    def __init__(self, core: Predictor) -> None:
        self.core, self.model, self.tally = core, model(core), tally(core)

    def feed(self, inputs: Columns) -> None:
        self.tally.add(inputs, self.model.feed(inputs))


def _candidates(
    orders: Sequence[int] | None,
    rules: Sequence[str] | None,
    widths: Sequence[int] | None,
    alphabet: int,
) -> list[Predictor]:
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
