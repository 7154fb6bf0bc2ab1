"""Where samples come from. A source turns a machine into a Markov chain."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import fsum, isclose
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.core import MAX_ALPHABET
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters

Distribution = tuple[float, ...]
Chances = NDArray[np.float64]
MAX_LENGTH = 1e30


class Range(Parameters):
    """Every value from `low` to `high`."""

    low: float
    high: float

    def validate(self) -> None:
        """Refuse a range that falls."""
        if not self.low <= self.high:
            raise InputError(f"a range must rise: write {_format(self.high)}..{_format(self.low)}")

    def __str__(self) -> str:
        return f"{_format(self.low)}..{_format(self.high)}"


Value = float | Range


def ends(value: Value) -> tuple[float, ...]:
    """Return both ends of a range, or a single value alone."""
    return (value.low, value.high) if isinstance(value, Range) else (value,)


class Source(Parameters, ABC):
    """Samples from a Markov chain of one or two states.

    Any of its `values` may be a range, and it then stands for each choice within them. Only a
    source without ranges has a `process`.
    """

    kind: ClassVar[str]

    @property
    @abstractmethod
    def values(self) -> tuple[Value, ...]:
        """The source's chances and mean lengths, each of which may be a range."""

    @abstractmethod
    def at(self, values: Sequence[float]) -> Self:
        """Return the same kind of source with other `values`."""

    @cached_property
    @abstractmethod
    def process(self) -> Chances:
        """The chance of each symbol and next state, as `process[state, symbol, next]`."""

    @cached_property
    def corners(self) -> list[Self]:
        """The sources at each choice of the ranges' ends, from the fewest ones to the most."""
        choices = dict.fromkeys(product(*map(ends, self.values)))
        return sorted(map(self.at, choices), key=lambda corner: corner.ones)

    @cached_property
    def settled(self) -> Chances:
        """The long-run share of each state."""
        moves = self.process.sum(axis=1)
        # With two states, each one's share is in proportion to the chance of entering it.
        inflows = np.array([moves[1, 0], moves[0, 1]]) if len(moves) > 1 else np.ones(1)
        return np.asarray(inflows / inflows.sum())

    @cached_property
    def distribution(self) -> Chances:
        """The long-run share of each symbol."""
        return np.asarray(self.settled @ self.process.sum(axis=2))

    @property
    def ones(self) -> float:
        """The long-run share of ones or, in a larger alphabet, of the last symbol."""
        return float(self.distribution[-1])

    @property
    def has_memory(self) -> bool:
        """Whether a sample can depend on earlier ones."""
        return len(self.corners[0].process) > 1

    def overlaps(self, other: "Source") -> bool:
        """Tell whether some one source is among both this and the `other`.

        Two of the same kind overlap if all their ranges do, and beside a chance of a one, a
        distribution counts as its own. Any others are compared only by their first corners.
        """
        if self.kind != other.kind or not (self.values or other.values):
            return np.array_equal(self.corners[0].process, other.corners[0].process)
        pairs = zip(*(map(ends, each.values or [each.ones]) for each in (self, other)), strict=True)
        return all(ours[0] <= theirs[-1] and theirs[0] <= ours[-1] for ours, theirs in pairs)


class Independent(Source):
    """Independent samples. `p` is the chance of a one, or a whole distribution over the symbols."""

    kind = "independent"

    p: Value | Distribution

    def validate(self) -> None:
        """Refuse a p that is no probability or distribution."""
        if isinstance(self.p, tuple):
            require_range("the number of symbols", len(self.p), 2, MAX_ALPHABET)
            require_distribution("each distribution in p", self.p)
        else:
            _require("p", self.p, 0, 1)

    @property
    def values(self) -> tuple[Value, ...]:
        """The chance of a one, unless p is a distribution."""
        return () if isinstance(self.p, tuple) else (self.p,)

    def at(self, values: Sequence[float]) -> Self:
        """Return the source with another chance of a one."""
        return replace(self, p=values[0]) if values else self

    @cached_property
    def process(self) -> Chances:
        """The distribution of the symbols, in the source's one state."""
        chances = self.p if isinstance(self.p, tuple) else (1 - _one(self.p), _one(self.p))
        return np.reshape(chances, (1, -1, 1))

    def __str__(self) -> str:
        return f"p = {_format(self.p)}"


class Bursts(Source):
    """A share `p` of ones, where the rarer symbol comes in runs of mean length `burst`."""

    kind = "bursts"

    p: Value
    burst: Value

    def validate(self) -> None:
        """Refuse a p that is no probability, and a burst of less than one sample."""
        _require("p", self.p, 0, 1)
        _require("burst", self.burst, 1, MAX_LENGTH)

    @property
    def values(self) -> tuple[Value, ...]:
        """The share of ones, and the mean length of a burst."""
        return self.p, self.burst

    def at(self, values: Sequence[float]) -> Self:
        """Return the source with another share and length."""
        return replace(self, p=values[0], burst=values[1])

    @cached_property
    def process(self) -> Chances:
        """The chance of each symbol after each, where the state is the last sample.

        A burst ends with the chance `end`, and `begin` is the chance of starting one that gives the
        share p. The matrix is for rare ones, and is flipped for rare zeros. The identity makes the
        next state equal to the symbol.
        """
        p, end = _one(self.p), 1 / _one(self.burst)
        begin = min(p, 1 - p) / max(p, 1 - p) * end
        after = np.array([(1 - begin, begin), (end, 1 - end)])
        return np.asarray((after if p <= 0.5 else np.flip(after))[:, :, np.newaxis] * np.eye(2))

    def __str__(self) -> str:
        zeros = " with zeros" if ends(self.p)[0] > 0.5 else ""
        return f"p = {_format(self.p)}{zeros} in bursts of {_format(self.burst)}"


class Regime(Parameters):
    """A regime that gives a one with chance `p`, and then ends with a chance of 1 in `length`."""

    p: Value
    length: Value

    def validate(self) -> None:
        """Refuse a p that is no probability, and a length of less than one sample."""
        _require("a regime's p", self.p, 0, 1)
        _require("a regime's length", self.length, 1, MAX_LENGTH)


class Regimes(Source):
    """Two regimes in turn, after Gilbert and Elliott."""

    kind = "regimes"

    regimes: tuple[Regime, ...]

    def validate(self) -> None:
        """Refuse any number of regimes but two."""
        if len(self.regimes) != 2:
            raise InputError(f"regimes must have 2 entries, not {len(self.regimes)}")

    @property
    def values(self) -> tuple[Value, ...]:
        """Each regime's chance of a one and mean length, in turn."""
        return tuple(value for regime in self.regimes for value in (regime.p, regime.length))

    def at(self, values: Sequence[float]) -> Self:
        """Return the source with other chances and lengths."""
        pairs = zip(values[::2], values[1::2], strict=True)
        return replace(self, regimes=tuple(Regime(p=p, length=length) for p, length in pairs))

    @cached_property
    def process(self) -> Chances:
        """The chance of each symbol and next regime, where the state is the regime."""
        p, length = np.reshape([_one(value) for value in self.values], (2, 2)).T
        # Entry [i, j] is the chance that regime j follows i, whichever symbol came.
        following = np.where(np.eye(2), 1 - 1 / length, 1 / length).T
        return np.asarray(np.stack([1 - p, p], axis=1)[:, :, np.newaxis] * following[:, np.newaxis])

    def __str__(self) -> str:
        return ", then ".join(f"p = {_format(r.p)} for {_format(r.length)}" for r in self.regimes)


SOURCES = {kind.kind: kind for kind in (Independent, Bursts, Regimes)}


def require_distribution(name: str, chances: Distribution) -> None:
    """Refuse `chances` that are no probabilities, or do not add up to 1."""
    for chance in chances:
        require_range(f"the entries of {name}", chance, 0, 1)
    if not isclose(fsum(chances), 1, abs_tol=1e-7):
        raise InputError(f"{name} must add up to 1, not {fsum(chances):.10g}")


def rounded(value: float, digits: int) -> float:
    """Round `value` to so many `digits`, or for a chance near 1, round what it lacks of 1."""
    return 1 - float(f"{1 - value:.{digits}g}") if 0.5 < value < 1 else float(f"{value:.{digits}g}")


def _require(name: str, value: Value, least: float, most: float) -> None:
    for end in ends(value):
        require_range(name, end, least, most)


def _one(value: Value) -> float:
    """Return `value`, which must be a single number and no range."""
    if isinstance(value, Range):
        raise TypeError(f"{value} is a range, and has no one process")
    return value


def _format(value: Value | Distribution) -> str:
    """Write a value to six digits, which near 1 are those of what it lacks of 1."""
    if isinstance(value, tuple):
        return "/".join(map(_format, value))
    return (
        str(value)
        if isinstance(value, Range)
        else f"{rounded(value, 6):.{15 if value < 1 else 6}g}"
    )
