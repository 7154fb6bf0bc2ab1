"""The monitor: a predictor's model, whose hits feed a decider's."""

import numpy as np

from fewbits.golden.model import Columns, Tally, model
from fewbits.spec.monitor import Monitor


@model.register(Monitor)
class MonitorModel:
    """Feeds a decider with whether each sample equals the guess that came before it."""

    def __init__(self, core: Monitor) -> None:
        """Start both models. `_pending` is the guess for the next sample, and the first is 0."""
        self._predictor = model(core.predictor)
        self._decider = model(core.decider)
        self._pending = np.zeros(1, np.uint8)

    def feed(self, inputs: Columns) -> Columns:
        """Return the decision after each of the next samples."""
        # Each guess is for the next sample, so the last one waits for the next chunk.
        guesses = np.concatenate([self._pending, self._predictor.feed(inputs)["guess"]])
        self._pending = guesses[-1:]
        hits = guesses[:-1] == inputs["sample"]
        return self._decider.feed({"sample": hits.view(np.uint8)})

    def tally(self) -> Tally:
        """Return an empty tally of the decider's decisions."""
        return self._decider.tally()
