"""A predictor's score beside the Bayes envelope: eqs. 13 and 14 of Cover and Shenhar (1977).

The score is the share of right guesses. The envelope is the share that the commonest symbol after
each context would have got right, in hindsight.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.contexts import Contexts
from fewbits.golden.guarantee import guarantee
from fewbits.golden.model import Columns
from fewbits.loops import compiled
from fewbits.spec.predictor import Predictor


class ScoreTally:
    """The tally of a predictor. Until a sample has a whole context, score and envelope are 0."""

    def __init__(self, core: Predictor) -> None:
        """Start with no samples.

        `_followers[context, symbol]` counts how often the symbol came after the context. `_pending`
        is the guess for the next sample, and the first is 0.
        """
        self._core = core
        self._contexts = Contexts(core)
        self._followers = np.zeros((core.contexts, core.alphabet), np.int64)
        self._pending = np.zeros(1, np.uint8)
        self._samples = self._hits = 0

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Count the hits, and the symbols that follow each context."""
        samples = np.ascontiguousarray(inputs["sample"], np.uint8)
        contexts, lacking = self._contexts.follow(samples)
        # Each guess is for the next sample, so the last one waits for the next chunk. The first
        # `lacking` samples have no whole context, and do not count.
        guesses = np.concatenate([self._pending, outputs["guess"]])
        _count(self._followers, contexts[lacking:], samples[lacking:])
        self._hits += int(np.count_nonzero(guesses[lacking:-1] == samples[lacking:]))
        self._pending = guesses[-1:]
        self._samples += len(samples)

    def figures(self) -> dict[str, Any]:
        """Return the score, the envelope and the guarantee so far.

        The first `order` samples have no context. The score counts them as misses, and the envelope
        leaves them out. The guarantee is how far the expected score can fall short of the envelope.
        """
        best = int(self._followers.max(axis=1).sum())
        return {
            "score": self._hits / max(self._samples, 1),
            "envelope": best / max(self._samples - self._core.order, 1),
            "guarantee": guarantee(self._core, self._samples),
        }


@compiled()
def _count(
    followers: NDArray[np.int64], contexts: NDArray[np.uint16], samples: NDArray[np.uint8]
) -> None:
    """Count each sample in its context's row of `followers`. Spare `contexts` are ignored."""
    for index, sample in enumerate(samples):
        followers[contexts[index], sample] += 1
