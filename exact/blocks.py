"""The figures of a window, a block counter or a star under independent bits, at any length.

Each moves once a block, so it is a small machine that reads the blocks' outcomes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc, betaincc

from fewbits.exact.behaviour import Behaviour
from fewbits.exact.chain import floats
from fewbits.exact.deadline import Deadline, log_samples
from fewbits.exact.figures import behaviour
from fewbits.exact.tables import machine
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block
from fewbits.spec.line import Steps
from fewbits.spec.sources import Chances, Independent, Source
from fewbits.spec.star import Star
from fewbits.spec.table import Table
from fewbits.spec.window import Window

_MOST_POSITIONS = 1000


@dataclass(frozen=True)
class Blockwise:
    """`blocks` takes a step every `length` samples.

    The worst states are part-way through a block: with `rests[n]` samples to go, and the chances
    `outcomes[n]` for how it ends.
    """

    blocks: Behaviour
    length: int
    rests: NDArray[np.int64]
    outcomes: Chances

    @property
    def log_error(self) -> float:
        return self.blocks.log_error

    @property
    def log_spacing(self) -> float:
        return self.blocks.log_spacing + math.log10(self.length)

    @cached_property
    def log_reaction(self) -> float:
        blocks = self.blocks
        if not -math.inf < blocks.log_reaction < 200:
            return blocks.log_reaction + math.log10(self.length)
        waits = floats(blocks.waits(blocks.wrong))
        onward = np.unique(waits[blocks.moves[blocks.wrong]], axis=0)
        return math.log10((self.rests + self.length * onward @ self.outcomes.T).max())

    def deadline(self, confidence: float, wanted: float = math.inf) -> Deadline | None:
        """The block under way may be lost."""
        found = self.blocks.deadline(confidence)
        return found and Deadline((found.samples + 1) * self.length - 1, exact=self.length == 1)

    def is_exact(self, log_figure: float) -> bool:
        return True

    def never_settles(self, confidence: float) -> bool:
        return self.blocks.never_settles(confidence)

    def is_late(self, confidence: float, wanted: float) -> bool:
        return self.blocks.is_late(confidence, wanted // self.length + 1)

    @property
    def log_least_spacing(self) -> float:
        return self.blocks.log_least_spacing + math.log10(self.length)

    @property
    def other_fates(self) -> Sequence["Blockwise"]:
        return ()

    def log_deadline(self, confidence: float, wanted: float) -> float:
        return log_samples(self.deadline(confidence))

    def log_rough_deadline(self, confidence: float) -> float:
        return self.log_deadline(confidence, math.inf)

    def log_deadline_error(self, wanted: float) -> float:
        return self.log_error

    def log_toggles_after(self, earlier: "Blockwise") -> float:
        return self.blocks.log_toggles_after(earlier.blocks)


@singledispatch
def blockwise(core: Decider, source: Source, truth: int) -> Blockwise | Behaviour:
    """The behaviour of `core`. Other kinds have no blocks."""
    return behaviour(machine(core), source, truth)


@blockwise.register
def _block(core: Block, source: Source, truth: int) -> Blockwise:
    tails, heads = source.distribution[:: -1 if core.mirrored else 1]
    up, down = heads**core.up, tails**core.down
    small = machine(Steps(states=core.superstates, votes=(-1, 0, 1)))
    blocks = behaviour(small, Independent(p=(down, max(1 - up - down, 0), up)), truth)
    outcomes = np.array([blocks.source.distribution, (0, 1, 0)])
    return Blockwise(blocks, core.length, np.array([core.length, core.length - 1]), outcomes)


@blockwise.register
def _window(core: Window, source: Source, truth: int) -> Blockwise:
    bands = len(core.verdicts)
    small = Table(moves=(tuple(range(bands)),) * bands, decisions=core.verdicts)
    return _counting(small, core.length, core.cuts, source.distribution[1 - core.mirrored], truth)


@blockwise.register
def _star(core: Star, source: Source, truth: int) -> Blockwise:
    cuts = core.thresholds or ()
    small = Star(depth=core.depth, alphabet=len(cuts) + 1, decisions=core.decisions)
    return _counting(small, core.length, cuts, source.distribution[1], truth)


def _counting(
    small: Decider, length: int, cuts: tuple[int, ...], p: float, truth: int
) -> Blockwise:
    """The worst blocks have begun with all zeros or all ones."""
    seen = np.tile(np.unique(np.linspace(0, length - 1, _MOST_POSITIONS).astype(int)), 2)
    ones = seen * (np.arange(len(seen)) >= len(seen) // 2)
    outcomes = band_chances(p, length - seen, np.array(cuts) - ones[:, np.newaxis])
    blocks = behaviour(machine(small), Independent(p=tuple(outcomes[0])), truth)
    return Blockwise(blocks, length, length - seen, outcomes)


def band_chances(p: float, length: ArrayLike, cuts: ArrayLike) -> Chances:
    """The chance that the ones in `length` samples fall below, between or from the `cuts` up.

    The cuts lie along the last axis. Each chance comes from the tail that keeps its digits.
    """
    length, cuts = np.expand_dims(length, -1), np.asarray(cuts)
    ends = np.broadcast_to(length + 1, (*cuts.shape[:-1], 1))
    edges = np.concatenate([0 * ends, cuts, ends], axis=-1).clip(0, ends)
    count, rest = np.maximum(edges, 1), np.maximum(length - edges + 1, 1)
    reached = np.where(edges == ends, 0, np.where(edges == 0, 1, betainc(count, rest, p)))
    below = np.where(edges == ends, 1, np.where(edges == 0, 0, betaincc(count, rest, p)))
    return np.where(edges[..., :-1] > p * length, -np.diff(reached), np.diff(below)).clip(0, 1)
