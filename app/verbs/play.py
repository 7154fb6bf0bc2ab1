"""`fewbits play`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fewbits.files import CoreLike, load
from fewbits.golden.model import Columns, tally
from fewbits.sim.check import Comparison, simulator
from fewbits.spec.errors import CheckError, InputError
from fewbits.spec.predictor import Predictor
from fewbits.verbs.run import with_random_draws


@dataclass(frozen=True)
class Round:
    """One sample, and the `guess` made before it, which is None until there is a whole context."""

    sample: int
    guess: int | None
    score: float
    envelope: float
    guarantee: float


def play(core: CoreLike, samples: Iterable[int]) -> Iterator[Round]:
    """Play `samples` against a predictor's simulated hardware, one at a time.

    Each sample is drawn only after the round before it, and its guess shows only after it.

    `Comparison` checks each output against the model, and counts the samples. The first `order` of
    them only fill the context, so they have no guess.
    """
    spec = load_predictor(core)
    figures, hidden = tally(spec), 0
    with simulator(spec) as hardware:
        comparison = Comparison(spec, hardware)
        for inputs in with_random_draws(spec, _singly(spec, samples)):
            outputs = comparison.check(inputs)
            if comparison.first_mismatch:
                raise CheckError(str(comparison.first_mismatch))
            figures.add(inputs, outputs)
            # `hidden` is the guess that the hardware gave after the sample before.
            guess = hidden if comparison.samples > spec.order else None
            yield Round(int(inputs["sample"][0]), guess, **figures.figures())
            hidden = int(outputs["guess"][0])


def load_predictor(core: CoreLike) -> Predictor:
    """Load `core`, and refuse it unless it is a predictor."""
    spec = load(core)
    if not isinstance(spec, Predictor):
        raise InputError(f"only a predictor can play, and this is a {spec.kind}")
    return spec


def _singly(core: Predictor, samples: Iterable[int]) -> Iterator[Columns]:
    for sample in samples:
        if sample not in range(core.alphabet):
            raise InputError(f"a sample must be from 0 to {core.alphabet - 1}, not {sample!r}")
        yield {"sample": np.array([sample], np.uint8)}
