"""The usual machines are sized for the bounds on accuracy alone. The paper's are among them."""

import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fewbits.design.family import Family, takes_single_samples
from fewbits.design.goal import Goal, Trial
from fewbits.exact.blocks import blockwise
from fewbits.exact.figures import Figures
from fewbits.exact.tables import machine
from fewbits.spec.bounds import AverageError, Bound, Errors, Spell
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError
from fewbits.spec.star import MAX_STAR_BLOCK, Star

_TINY = 1e-30
_DEEPEST_LEG = 64
_LOG_RAREST_MOVE = -460
"""A block that moves the counter more seldom than e^this is past a float's range."""


class Baseline(Family):
    """With a bit budget it is sized for the least error found."""

    def search(self, goal: Goal, tried: Sequence[Trial]) -> Iterator[Trial]:
        self._bounds: Sequence[Bound] = goal.requirement.bounds
        if goal.budget and (found := [trial.figures.log_error for trial in tried if trial.met]):
            self._bounds = [AverageError(needed=10 ** min(max(min(found), -300), -0.01))]
        if goal.cases[0].alphabet == 2:
            with suppress(InputError):  # past the limits of its kind, or of the analysis
                yield from self.sized(goal)

    @abstractmethod
    def sized(self, goal: Goal) -> Iterator[Trial]:
        """The smallest that is accurate enough, however slow, if there is one."""

    def accurate(self, errors: Errors, spell: Spell) -> NDArray[np.bool_]:
        allowed = [bound.allows(errors, self.goal.cases, spell) for bound in self._bounds]
        return np.asarray(np.logical_and.reduce(allowed))

    @property
    def takes_plain_bits(self) -> bool:
        """Whether `exact.blocks` can analyze a machine for it."""
        requirement = self.goal.requirement
        is_independent = not any(case.source.has_memory for case in requirement.cases)
        is_plain = not (requirement.latch or requirement.synchronize)
        return is_independent and takes_single_samples(self.goal) and is_plain


def judged_blockwise(goal: Goal, core: Decider) -> Trial:
    behave: Any = partial(blockwise, core)
    return goal.judge(
        core,
        Figures(behave, partial(machine, core), goal.cases, core.register_bits, probes=goal.probes),
    )


def crossings(ones: Sequence[tuple[float, float]], length: int) -> tuple[int, ...] | None:
    """For each pair of chances, the count from which the higher is likelier, if all differ."""
    cuts = []
    for low, high in np.clip(ones, _TINY, 1 - 1e-16):
        up, down = math.log(high / low), math.log1p(-low) - math.log1p(-high)
        cuts.append(min(math.floor(length * down / (up + down or 1)) + 1, length))
    return tuple(cuts) if len(set(cuts)) == len(cuts) else None


class Papers(Baseline):
    """Hellman's counter or block counter for two hypotheses, and his star for more."""

    role = "paper"

    def sized(self, goal: Goal) -> Iterator[Trial]:
        is_one_to_one = (
            len(goal.cases) == len(goal.requirement.decisions) == sum(map(len, goal.probes))
        )
        if is_one_to_one and self.takes_plain_bits:
            core = self._counter() if len(goal.cases) == 2 else self._star()
            if core:
                yield judged_blockwise(goal, core)

    @cached_property
    def ones(self) -> NDArray[np.float64]:
        return np.array([source.ones for (source,) in self.goal.probes]).clip(_TINY, 1 - 1e-16)

    def _counter(self) -> Decider | None:
        """By eqs. 21 and 22: `drift` is the log of a move's odds of being the right way."""
        mirrored = bool(self.ones[0] < self.ones[1])
        longest_for_their_bits = (1 << np.arange(2, 25)) // 3 + 1
        lengths = np.union1d(np.geomspace(1, 1 << 22, 250).round(), longest_for_their_bits)
        up, down = (grid.reshape(-1, 1) for grid in np.meshgrid(lengths, lengths))
        log_heads, log_tails = (np.log(self.ones), np.log1p(-self.ones))[:: -1 if mirrored else 1]
        climbs, falls = up * log_heads, down * log_tails
        drift = (climbs - falls) * (1, -1)
        usable = ((drift > 0) & (np.maximum(climbs, falls) > _LOG_RAREST_MOVE)).all(axis=1)
        drift, up, down = drift[usable], up[usable, 0], down[usable, 0]
        block = np.maximum(up, down)
        substate_bits = np.ceil(np.log2(np.maximum(3 * (block - 1), 1)))
        for bits in range(1, 49):
            half = 2 ** (np.clip(bits - substate_bits, 0, 24) - 1)
            fits = (half >= 1) & self.accurate(expit(-drift * half[:, np.newaxis]), block)
            if fits.any():
                best = np.flatnonzero(fits)[block[fits].argmin()]
                break
        else:
            return None

        def suffices(depth: int) -> bool:
            return bool(self.accurate(expit(-drift[best] * depth), block[best]))

        states = 2 + 2 * bisect_left(range(1, int(half[best]) + 1), True, key=suffices)
        if block[best] == 1:
            return Counter(states=states, mirrored=mirrored)
        return Block(superstates=states, up=int(up[best]), down=int(down[best]), mirrored=mirrored)

    def _star(self) -> Decider | None:
        """On blocks of 2^n bits."""
        stars, order = list[Star](), tuple(np.argsort(self.ones).tolist())
        for length in (1 << n for n in range(1, MAX_STAR_BLOCK.bit_length())):
            if cuts := crossings(list(pairwise(np.sort(self.ones))), length):
                depths = (1 << n for n in range(_DEEPEST_LEG.bit_length()))
                deeper = (
                    Star(depth=n, block=length, thresholds=cuts, decisions=order) for n in depths
                )
                stars += islice(filter(self._is_accurate, deeper), 1)
        return min(stars, key=lambda star: star.state_bits, default=None)

    def _is_accurate(self, star: Star) -> bool:
        each = [
            blockwise(star, source, k).log_error for k, (source,) in enumerate(self.goal.probes)
        ]
        return bool(self.accurate(10 ** np.array(each), star.length))
