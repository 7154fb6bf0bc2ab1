"""`fewbits compare`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import repeat
from os import cpu_count
from typing import Any, Unpack

from fewbits.golden.model import Columns, model
from fewbits.samples import Samples
from fewbits.samples.request import FileOptions, file_options
from fewbits.spec.errors import InputError
from fewbits.spec.predictor import MAX_CONTEXTS, Predictor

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
    **reading: Unpack[FileOptions],
) -> list[Entry]:
    """Score a predictor for each rule, order and width on `samples`, least memory first.

    The scores are the models', in one pass over the samples; `run` checks a core's hardware.

    Args:
        samples: A path or an array.
        orders: The lengths of context to try. By default, those of `ORDERS` that fit.
        rules: The rules to try. By default, all that take the alphabet.
        widths: The counters' widths to try. By default, each rule's usual one.
        alphabet: The number of symbols.
        reading: How to read a file, such as `format` or `column`.
    """
    cores = _candidates(orders, rules, widths, alphabet)
    models = {core: model(core) for core in cores}
    tallies = {core: each.tally() for core, each in models.items()}

    def feed(core: Predictor, inputs: Columns) -> None:
        tallies[core].add(inputs, models[core].feed(inputs))

    with ThreadPoolExecutor(cpu_count()) as pool:
        for chunk in Samples(samples, alphabet=alphabet, **file_options(reading)):
            list(pool.map(feed, cores, repeat(chunk)))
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
