"""The usual machines that a design is compared with, and Hellman's among them.

A baseline is sized for the bounds on accuracy alone, however slow that makes it. Equation numbers
are those of Hellman (1972), as in docs/papers.md.
"""

import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fewbits.design.axis import LEAST_CHANCE, bit_evidence
from fewbits.design.family import Candidate, MachineFamily
from fewbits.design.goal import Goal, Trial
from fewbits.exact.blocks import blockwise
from fewbits.exact.figures import Figures
from fewbits.exact.tables import machine
from fewbits.spec.bounds import AverageError, Bound, Errors
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError
from fewbits.spec.sources import Chances
from fewbits.spec.star import MAX_STAR_BLOCK, Star

_STAR_DEPTHS = (1, 2, 4, 8, 16, 32, 64)
_LOG_RAREST_MOVE = -460
"""A block that moves the counter more seldom than e^this is past a float's range."""


class Baseline(MachineFamily):
    """A usual construction. In a bit budget it is sized for the least error that others reached."""

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield the smallest machine that is accurate enough, if there is one.

        In a bit budget, the bounds are replaced by one on the average error: the least among the
        machines in `tried` that meet the goal. Samples that are not bits get no baseline.
        """
        self._bounds: Sequence[Bound] = goal.requirement.bounds
        if goal.bit_budget and (found := [each.figures.log_error for each in tried if each.met]):
            # The limits keep the bound within a float's range, and below 1.
            self._bounds = [AverageError(needed=10 ** min(max(min(found), -300), -0.01))]
        with suppress(InputError):  # past the limits of its kind, or of the analysis
            if goal.is_binary and (trial := self.smallest(goal, tried)):
                yield trial

    @abstractmethod
    def smallest(self, goal: Goal, tried: Sequence[Candidate]) -> Trial | None:
        """Size and evaluate the machine, for samples that are bits."""

    def accurate(self, errors: Errors, episode: Any) -> Any:
        """Tell which rows of `errors` meet the bounds, given a wrong `episode`'s samples."""
        return np.all([each.allows(errors, self.goal.cases, episode) for each in self._bounds], 0)


def has_closed_forms(goal: Goal) -> bool:
    """Tell whether samples are plain independent bits, as `evaluate_blockwise` needs."""
    asked = goal.requirement
    return goal.takes_single_samples and not (goal.has_bursts or asked.latch or asked.synchronize)


def evaluate_blockwise(goal: Goal, core: Decider) -> Trial:
    """Evaluate a machine that moves once in each block of samples, however long the blocks are.

    `blockwise` gives a chain that takes one step for each block, with binomial chances.
    `Figures` calls it for each source, and builds the table of moves only if a figure needs that.
    """
    chains: Any = cache(partial(blockwise, core))
    bits = core.register_bits
    figures = Figures(chains, partial(machine, core), goal.cases, bits, probes=goal.probes)
    return goal.evaluate(core, figures)


def likelihood_thresholds(pairs: Iterable[Sequence[float]], length: int) -> tuple[int, ...] | None:
    """For each pair of chances, find the count in `length` samples that favours the higher one.

    The result is None if two pairs get the same threshold.

    A pair has its lower chance first. With `up` nats for a one and `down` for a zero, the count is
    the least k for which k·up > (length − k)·down, but at most `length`.
    """
    evidence = (bit_evidence(*_short_of_certainty(pair)) for pair in pairs)
    cuts = [min(math.floor(length * down / (up + down or 1)) + 1, length) for up, down in evidence]
    return tuple(cuts) if len(set(cuts)) == len(cuts) else None


def _short_of_certainty(chances: Sequence[float]) -> Chances:
    return np.clip(chances, LEAST_CHANCE, 1 - 1e-16)


class Papers(Baseline):
    """Hellman's counter or block counter for two hypotheses, and his star for more."""

    role = "paper"

    def smallest(self, goal: Goal, tried: Sequence[Candidate]) -> Trial | None:
        """Size Hellman's machine, if each decision has just one source to try.

        It is also left out unless the samples are plain independent bits.
        """
        ones = _short_of_certainty([source.ones for sources in goal.probes for source in sources])
        if len(ones) != len(goal.requirement.decisions) or not has_closed_forms(goal):
            return None
        core = self._counter(ones) if len(ones) == 2 else self._star(ones)
        return evaluate_blockwise(goal, core) if core else None

    def _counter(self, ones: NDArray[np.float64]) -> Decider | None:
        """Choose the runs N1 and N2 that step up and down, and the depth, by eqs. 21 and 22.

        `drift` is the logarithm of a move's odds of being the right way, under each hypothesis.

        `ones` has the chance of a one under H0 and H1, which are also the columns of the arrays.
        Each row is a pair of run lengths from a grid. Here `depth` is half the superstates, and the
        error is 1/(1 + e^(drift·depth)). The search takes the fewest bits in which some pair is
        accurate, then the shortest block among those, and then the least depth by bisection.
        """
        mirrored = bool(ones[0] < ones[1])
        # A block of N samples has 3(N − 1) substates, so these are the longest that fit in 2 to 24
        # bits. They join a geometric grid of lengths.
        longest_for_their_bits = (1 << np.arange(2, 25)) // 3 + 1
        lengths = np.union1d(np.geomspace(1, 1 << 22, 250).round(), longest_for_their_bits)
        up, down = np.reshape(np.meshgrid(lengths, lengths), (2, -1))
        log_heads, log_tails = (np.log(ones), np.log1p(-ones))[:: -1 if mirrored else 1]
        climbs, falls = np.outer(up, log_heads), np.outer(down, log_tails)
        drift = (climbs - falls) * (1, -1)
        usable = ((drift > 0) & (np.maximum(climbs, falls) > _LOG_RAREST_MOVE)).all(axis=1)
        drift = drift[usable]
        up = up[usable]
        down = down[usable]
        block = np.maximum(up, down)
        substate_bits = np.ceil(np.log2(np.maximum(3 * (block - 1), 1)))
        for bits in range(1, 49):
            # The superstates get the bits that the substates leave, up to the 24 of any counter.
            deepest = 2 ** ((bits - substate_bits).clip(0, 24) - 1)
            fits = (deepest >= 1) & self.accurate(expit(-drift * deepest[:, None]), block)
            if fits.any():
                break
        else:
            return None
        best = np.where(fits, block, np.inf).argmin()

        def suffices(depth: int) -> Any:
            return self.accurate(expit(-drift[best] * depth), block[best])

        states = 2 * bisect_left(range(int(deepest[best])), True, lo=1, key=suffices)
        if block[best] == 1:
            return Counter(states=states, mirrored=mirrored)
        return Block(superstates=states, up=int(up[best]), down=int(down[best]), mirrored=mirrored)

    def _star(self, ones: NDArray[np.float64]) -> Decider | None:
        """Find the accurate star with the fewest bits, whose block and depth are powers of two.

        `ones` has each hypothesis's chance of a one, and `depth` is the states in a leg. Each block
        length gets the thresholds at which neighbouring likelihoods cross. The stars are then
        analyzed from the smallest, until one is accurate.
        """

        def is_accurate(star: Star) -> Any:
            """Tell whether the star's errors meet the bounds, if a wrong episode lasts a block."""
            chains = (blockwise(star, source, k) for k, (source,) in enumerate(self.goal.probes))
            return self.accurate(np.power(10, [each.log_error for each in chains]), star.length)

        stars = (
            Star(depth=depth, block=1 << n, thresholds=cuts, decisions=ones.argsort().tolist())
            for n in range(1, MAX_STAR_BLOCK.bit_length())
            if (cuts := likelihood_thresholds(pairwise(sorted(ones)), 1 << n))
            for depth in _STAR_DEPTHS
        )
        return next(filter(is_accurate, sorted(stars, key=attrgetter("state_bits"))), None)
