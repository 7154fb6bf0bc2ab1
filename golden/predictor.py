"""Runs the predictor on samples: one small game of guessing for each context."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.contexts import Contexts
from fewbits.golden.lfsr import Draws
from fewbits.golden.model import Columns, model
from fewbits.golden.score import ScoreTally
from fewbits.loops import compiled
from fewbits.spec.predictor import Predictor

Counters = NDArray[np.int32]
_RULES = ("blackwell", "hannan", "counter", "majority")
BLACKWELL, HANNAN, COUNTER, MAJORITY = range(len(_RULES))


class Game(NamedTuple):
    """A rule and its sizes, in a form that numba takes."""

    rule: int
    width: int
    draw_bits: int

    @classmethod
    def of(cls, core: Predictor) -> "Game":
        """Return the game that `core` plays in each context."""
        return cls(_RULES.index(core.rule), core.width, core.draw_bits)


def fresh_counters(core: Predictor) -> Counters:
    """Return the counters of one context after reset.

    `counter` starts just above its middle and `majority` just below. The other rules start at 0.
    """
    middle = 1 << (core.width - 1)
    start = {"counter": middle, "majority": middle - 1}.get(core.rule, 0)
    return np.full(core.counters, start, np.int32)


@compiled(inline="always")
def guess_from(game: Game, counters: Counters, draw: int) -> int:
    """Return the guess of one context for a random draw. It never rises with the draw.

    The draw is a number of `draw_bits` bits. Blackwell's rule has a counter for each symbol's
    regret. Hannan's has two: the lead of ones over zeros, and the visits. The others have one
    level.
    """
    if game.rule == BLACKWELL:
        # Each symbol has odds in proportion to its positive regret. With none, the guess is 0.
        total = 0
        for symbol in range(len(counters)):
            total += max(counters[symbol], 0)
        # The shares lie end to end from the last symbol down, and the draw points into one. Its
        # symbol is the number of shares, but for symbol 0's, that end beyond the point.
        point = draw * total >> game.draw_bits
        guess = share = 0
        for symbol in range(len(counters) - 1, 0, -1):
            share += max(counters[symbol], 0)
            guess += point < share
        return guess
    if game.rule == HANNAN:
        # The symbol in the lead, after uniform noise that grows as the root of the visits.
        lead, visits, reach = counters[0], counters[1], 1
        while reach * reach <= visits:
            reach *= 2
        noise = (2 * reach * draw >> game.draw_bits) - reach
        return int(noise < lead)
    if game.rule == COUNTER:
        # The draw has one bit more than the level, so the chance of a 1 is (level + ½) / 2^width.
        return int(draw < 2 * counters[0] + 1)
    # The upper half, after noise that is centred on zero. With no draw there is none.
    noise = draw - (1 << game.draw_bits >> 1)
    return int(counters[0] - noise >= 1 << game.width - 1)


@compiled(inline="always")
def learn(game: Game, counters: Counters, sample: int, guess: int) -> None:
    """Move the counters of one context, once `sample` has answered `guess`.

    Every counter saturates at its `width` bits. Regrets and Hannan's lead are signed.
    """
    half = 1 << (game.width - 1)
    if game.rule == BLACKWELL:
        # A symbol's regret is how often it came, less the hits.
        for symbol in range(len(counters)):
            regret = counters[symbol] + int(symbol == sample) - int(guess == sample)
            counters[symbol] = max(-half, min(regret, half - 1))
    elif game.rule == HANNAN:
        # The lead of ones over zeros, and then the visits.
        counters[0] = max(-half, min(counters[0] + 2 * sample - 1, half - 1))
        counters[1] = min(counters[1] + 1, 2 * half - 1)
    else:
        counters[0] = max(0, min(counters[0] + 2 * sample - 1, 2 * half - 1))


@model.register(Predictor)
class PredictorModel:
    """The predictor, with each context's counters in `table`. Its first guess is 0."""

    def __init__(self, core: Predictor) -> None:
        """Give every context fresh counters. `_pending` is the guess for the next sample."""
        self.table = np.tile(fresh_counters(core), (core.contexts, 1))
        self._core, self._game = core, Game.of(core)
        self._contexts = Contexts(core)
        self._draws = Draws(core.lfsr) if core.lfsr else None
        self._pending = 0

    def feed(self, inputs: Columns) -> Columns:
        """Return, after each of the next samples, the guess for the one that follows.

        The draws come from the LFSR, or else from the input `random`, or are 0 for a rule that
        needs none.

        `follow` gives the context before each sample and after the last, and how many of the first
        samples come too soon after reset to have one.
        """
        samples = np.ascontiguousarray(inputs["sample"], np.uint8)
        if self._draws:
            draws = self._draws.take(len(samples))
        else:
            given = inputs["random"] if self._game.draw_bits else 0
            draws = np.full(len(samples), given, np.uint32)
        contexts, lacking = self._contexts.follow(samples)
        guesses = np.empty_like(samples)
        self._pending = _play(
            self._game, self.table, contexts, lacking, samples, draws, self._pending, guesses
        )
        return {"guess": guesses}

    def tally(self) -> ScoreTally:
        """Return an empty tally of the score."""
        return ScoreTally(self._core)


# Without numba's reference counts, a row of the table costs nothing to take.
@compiled(_nrt=False)
def _play(
    game: Game,
    table: Counters,
    contexts: NDArray[np.uint16],
    lacking: int,
    samples: NDArray[np.uint8],
    draws: NDArray[np.uint32],
    pending: int,
    guesses: NDArray[np.uint8],
) -> int:
    """Learn from each sample, write the guess for the next into `guesses`, and return the last.

    `contexts[index]` comes before sample `index`, and the next entry after it. `pending` is the
    guess that a sample answers. The first `lacking` samples have no whole context, and teach
    nothing.
    """
    for index, sample in enumerate(samples):
        if index >= lacking:
            learn(game, table[contexts[index]], int(sample), pending)
        pending = guess_from(game, table[contexts[index + 1]], int(draws[index]))
        guesses[index] = pending
    return pending
