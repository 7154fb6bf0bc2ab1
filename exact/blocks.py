"""Computes the figures of a window, a block counter or a star under independent bits.

Each of them moves once in a block of samples. So it is a small machine that reads the outcomes of
blocks, whose chances are binomial, and the length of a block costs nothing.

`truth` is the decision that is right. A source's `distribution` has the chances of a 0 and of a 1,
which a `mirrored` core swaps. A chain's `word` is the samples in one of its steps.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, singledispatch
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, betaincc

from fewbits.exact.chain import Chain
from fewbits.exact.deadline import Deadline, log_samples
from fewbits.exact.figures import chain_of
from fewbits.exact.solving import floats
from fewbits.exact.tables import machine
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block
from fewbits.spec.line import Steps
from fewbits.spec.sources import Chances, Independent, Source
from fewbits.spec.star import Star
from fewbits.spec.table import Table
from fewbits.spec.window import Window

_MOST_POSITIONS = 1000
"""The worst state is sought at so many positions within a block."""


@dataclass(frozen=True)
class Blockwise:
    """The figures of the chain `blocks`, whose word is a block, with states in mid-block too.

    The worst states are part-way through a block: with `rests[n]` samples to go, and the chances
    `outcomes[n]` for how it ends. That lengthens times. Long-run figures are those of `blocks`.
    """

    blocks: Chain
    rests: NDArray[np.int64]
    outcomes: Chances

    other_closed_sets = ()

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("blocks"), name)

    @cached_property
    def log_reaction(self) -> float:
        """Return the mean time until the decision is first right, from the worst state.

        `waits` has the mean blocks until right from each state, and `onward` those after each
        outcome of a block, from each wrong state. The time from mid-block is the rest of that block
        plus the mean of `onward` over its outcomes. With no wait, or one of over 10^200 blocks,
        which is more than `floats` keeps, the figure for whole blocks serves.
        """
        blocks = self.blocks
        if not -math.inf < blocks.log_reaction_clocks < 200:
            return blocks.log_reaction
        waits = floats(blocks.exit_times(blocks.wrong))
        onward = np.unique(waits[blocks.moves[blocks.wrong]], axis=0)
        return math.log10((self.rests + blocks.word * onward @ self.outcomes.T).max())

    def deadline(self, confidence: float, wanted: float = math.inf) -> Deadline | None:
        """Bound the deadline, as if the block under way were lost."""
        found = self.blocks.deadline(confidence)
        return found and Deadline(found.samples + self.word - 1, exact=self.word == 1)

    def log_deadline(self, confidence: float, wanted: float = math.inf) -> float:
        """Return the logarithm of `deadline`, which is quick enough to be its own estimate."""
        return log_samples(self.deadline(confidence))

    log_rough_deadline = log_deadline

    def log_deadline_error(self, wanted: float) -> float:
        """Return the error as it counts against any deadline, which is in full."""
        return self.blocks.log_error

    def is_exact(self, log_figure: float) -> bool:
        """Say that figures of any size are exact."""
        return True

    def is_late(self, confidence: float, wanted: float) -> bool:
        """Tell whether `wanted` samples are surely too few, even with one more block."""
        return self.blocks.is_late(confidence, wanted + self.word)


@singledispatch
def blockwise(core: Decider, source: Source, truth: int) -> Blockwise | Chain:
    """Return the chain of `core` under `source`, by blocks if its kind has them."""
    return chain_of(machine(core), source, truth)


@blockwise.register
def _block(core: Block, source: Source, truth: int) -> Blockwise:
    """Analyze a block counter as a counter whose symbols are a block's moves: down, none and up.

    It climbs if a block begins with `up` ones, and descends if with `down` zeros. The worst state
    in mid-block is one sample in, with a block that can no longer move it.
    """
    tails, heads = source.distribution[:: -1 if core.mirrored else 1]
    up, down = heads**core.up, tails**core.down
    outcomes = np.array([(down, max(1 - up - down, 0), up), (0, 1, 0)])  # afresh, or already mixed
    small = Steps(states=core.superstates, votes=(-1, 0, 1))
    return _of_blocks(small, core.length - np.arange(2), outcomes, truth)


@blockwise.register
def _window(core: Window, source: Source, truth: int) -> Blockwise:
    """Analyze a window as a machine whose state is the band of the last block's count.

    The thresholds `cuts` divide the counts into bands, and `verdicts` has each band's decision.
    From every state, symbol k leads to state k.
    """
    bands = len(core.verdicts)
    small = Table(moves=(tuple(range(bands)),) * bands, decisions=core.verdicts)
    return _counting(small, core.length, core.cuts, source.distribution[1 - core.mirrored], truth)


@blockwise.register
def _star(core: Star, source: Source, truth: int) -> Blockwise:
    """Analyze a star as one whose symbols are the bands of a block's count.

    A star has a leg of `depth` states for each hypothesis, and moves along them once in each block.
    This one must give its bands as `thresholds`, with the leg for each in `decisions`.
    """
    cuts = core.thresholds or ()
    small = Star(depth=core.depth, alphabet=len(cuts) + 1, decisions=core.decisions)
    return _counting(small, core.length, cuts, source.distribution[1], truth)


def _counting(
    small: Decider, length: int, cuts: tuple[int, ...], p: float, truth: int
) -> Blockwise:
    """Analyze `small` on the bands of a block's count. The worst blocks begin all 0 or all 1.

    Up to `_MOST_POSITIONS` numbers of samples `seen` are tried, each with no ones so far and with
    all ones. The ones so far lower the cuts for the rest. Entry 0 is a whole block.
    """
    seen = np.unique(np.linspace(0, length - 1, _MOST_POSITIONS, dtype=int))
    rests = length - np.r_[seen, seen]
    ones = np.r_[0 * seen, seen]
    return _of_blocks(small, rests, band_chances(p, rests, cuts - ones[:, None]), truth)


def _of_blocks(
    small: Decider, rests: NDArray[np.int64], outcomes: Chances, truth: int
) -> Blockwise:
    """Run `small` on whole blocks, which the first of `rests` and of `outcomes` describe."""
    blocks = chain_of(machine(small), Independent(p=tuple(outcomes[0])), truth)
    return Blockwise(replace(blocks, word=int(rests[0])), rests, outcomes)


def band_chances(p: float, length: ArrayLike, cuts: ArrayLike) -> Chances:
    """Return the chances that the ones in `length` samples fall below, between or past the `cuts`.

    The cuts lie along the last axis. Each chance comes from the tail that keeps its digits.

    The regularized incomplete beta function gives the binomial chance that the count has `reached`
    each edge, and its complement that it is `below`. A band above the mean is a difference of the
    first, and any other of the second.
    """
    length = np.expand_dims(length, -1)
    edges = np.insert(np.array(cuts, float), [0, np.shape(cuts)[-1]], [0, np.inf], axis=-1)
    is_possible = (edges > 0) & (edges <= length)
    tail = (edges, length - edges + 1, p)
    reached = np.where(is_possible, betainc(*tail), edges <= 0)
    below = np.where(is_possible, betaincc(*tail), edges > 0)
    return np.where(edges[..., :-1] > p * length, -np.diff(reached), np.diff(below)).clip(0, 1)
