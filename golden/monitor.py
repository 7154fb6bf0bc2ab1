"""The monitor: a predictor's model, whose hits feed a decider's."""

import numpy as np

from fewbits.golden.model import Columns, model, tally
from fewbits.spec.monitor import Monitor


@model.register(Monitor)
class MonitorModel:
    def __init__(self, core: Monitor) -> None:
        self._predictor = model(core.predictor)
        self._decider = model(core.decider)
        self._pending = np.zeros(1, np.uint8)

    def feed(self, inputs: Columns) -> Columns:
        guesses = np.concatenate([self._pending, self._predictor.feed(inputs)["guess"]])
        self._pending = guesses[-1:]
        hits = guesses[:-1] == inputs["sample"]
        return self._decider.feed({"sample": hits.view(np.uint8)})


tally.register(Monitor, lambda core: tally(core.decider))
