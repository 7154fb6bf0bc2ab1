"""Counters whose steps are chosen for the question."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, NamedTuple, Self

from fewbits.spec.bands import require_decisions
from fewbits.spec.core import MAX_ALPHABET, MAX_LEVELS, Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_SECTIONS = 256
PLACES = bits_for(MAX_LEVELS)
"""The most binary places that a step can have."""


class Section(NamedTuple):
    """The levels `first` to `last`, their mean steps and their decision."""

    first: int
    last: int
    up: Fraction
    down: Fraction
    decision: int


class Odds(NamedTuple):
    """The number of random draws for which each move is taken: those below its entry."""

    up: int
    down: int
    up_from_bottom: int
    down_from_top: int


class Line(Decider):
    """A level that steps up or down and stops at both ends.

    `votes` says for each symbol whether it moves the level up (1), down (−1) or not at all (0).

    A step need not be whole. A mean step s is a step of ⌊(i + 1)·s⌋ − ⌊i·s⌋ from level i, so
    the fraction costs no state. It is rounded to as many binary places as the level has bits, and
    to at least six.

    With `hysteresis` h, a move that would change the decision instead lands h levels past the
    nearest level that has the neighbouring decision, or on the farthest such level.

    With `hold`, a step that would leave the line is not taken, which needs no clamp in hardware.

    It resets to `start`, by default the lowest level that decides H0.
    """

    votes: tuple[int, ...] = (-1, 1)
    hysteresis: int = 0
    hold: bool = False
    start: int | None = None

    @property
    @abstractmethod
    def sections(self) -> tuple[Section, ...]:
        """The sections of the line, from the bottom up."""

    @abstractmethod
    def reshaped(self, sizes: Sequence[int], up: Sequence[float], down: Sequence[float]) -> Self:
        """Return the same kind of counter, with these values for its sections."""

    def validate(self) -> None:
        """Check the votes, the levels, the start, and what `hold` needs."""
        require_range("the number of votes", len(self.votes), 2, MAX_ALPHABET)
        if not {-1, 1} <= set(self.votes) <= {-1, 0, 1}:
            raise InputError("votes must each be -1, 0 or 1, with at least one -1 and one 1")
        require_range("the number of states", self.levels, 2, MAX_LEVELS)
        require_range("hysteresis", self.hysteresis, 0, self.levels)
        require_range("start", self.first_level, 0, self.levels - 1)
        steps = (max(each.up, each.down) for each in self.sections)
        if self.hold and (self.levels.bit_count() > 1 or 2 * max(steps) > self.levels):
            raise InputError(
                "hold needs a number of states that is a power of two, and no step may be longer "
                "than half the states"
            )

    @property
    def alphabet(self) -> int:
        """The number of symbols, each of which has a vote."""
        return len(self.votes)

    @property
    def odds(self) -> Odds:
        """The odds of each move. Without an LFSR every draw is 0, so every move is taken."""
        return Odds(1, 1, 1, 1)

    @property
    def levels(self) -> int:
        """The number of levels."""
        return self.sections[-1].last + 1

    @property
    def first_level(self) -> int:
        """The level after reset."""
        if self.start is not None:
            return self.start
        return next(section.first for section in self.sections if section.decision == 0)

    @property
    def hypotheses(self) -> int:
        """The number of different decisions."""
        return max(section.decision for section in self.sections) + 1

    @property
    def register_bits(self) -> int:
        """The bits of the level."""
        return bits_for(self.levels)

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one.

        They are the sections' decisions, in the direction that a one moves the level. One more
        entry follows: the lowest decision at which endless ones can leave it.
        """
        rising = self.votes[1] > 0
        sections = self.sections if rising else self.sections[::-1]
        # With `hold` it may stop anywhere within one step of the end.
        stops = [
            each.decision
            for each in sections
            if self.hold
            and (each.last + each.up > self.levels - 1 if rising else each.first < each.down)
        ]
        return [*(each.decision for each in sections), min([sections[-1].decision, *stops])]


class Steps(Line):
    """A counter with unequal steps. `decisions` are those below `threshold` and from it up."""

    kind = "steps"
    headline: ClassVar[tuple[str, ...]] = ("states", "up", "down")

    states: int = 64
    up: float = 1
    down: float = 1
    threshold: int | None = None
    decisions: tuple[int, ...] = (1, 0)

    def validate(self) -> None:
        """Check the two sections, and then the line."""
        require_range("states", self.states, 2, MAX_LEVELS)
        if self.threshold is not None:
            require_range("threshold", self.threshold, 1, self.states - 1)
        require_decisions(self.decisions, 2)
        super().validate()

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The sections below the threshold and from it up."""
        lower = self.threshold or self.states // 2
        return _stack(
            (lower, self.states - lower), (self.up,) * 2, (self.down,) * 2, self.decisions
        )

    def reshaped(self, sizes: Sequence[int], up: Sequence[float], down: Sequence[float]) -> Self:
        """Return the counter with these two sizes, and the first of each list of steps."""
        return replace(self, states=sum(sizes), threshold=sizes[0], up=up[0], down=down[0])


class Ladder(Line):
    """A counter in sections, each with its own size, steps and decision, from the bottom up.

    Steps that balance one pair of hypotheses after another tell any number of them apart. With
    no arguments it does so for the three coins of Hellman (1972).
    """

    kind = "ladder"
    headline = ("sizes", "up", "down", "decisions")

    sizes: tuple[int, ...] = (64, 64, 64, 64)
    up: tuple[float, ...] = (2.5, 2.5, 1, 1)
    down: tuple[float, ...] = (1, 1, 1.375, 1.375)
    decisions: tuple[int, ...] = (2, 1, 1, 0)

    def validate(self) -> None:
        """Check that the lists describe the same sections, and then the line."""
        count = len(self.sizes)
        require_range("the number of sizes", count, 2, MAX_SECTIONS)
        require_range("each size", min(self.sizes), 1, MAX_LEVELS)
        if not len(self.up) == len(self.down) == count:
            raise InputError(f"up and down must each have {count} entries, as sizes has")
        require_decisions(self.decisions, count)
        super().validate()

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        """The sections that the keys describe, from the bottom up."""
        return _stack(self.sizes, self.up, self.down, self.decisions)

    def reshaped(self, sizes: Sequence[int], up: Sequence[float], down: Sequence[float]) -> Self:
        """Return the ladder with these values for its sections."""
        return self.changed(sizes=sizes, up=up, down=down)


def _stack(
    sizes: tuple[int, ...],
    ups: tuple[float, ...],
    downs: tuple[float, ...],
    decisions: tuple[int, ...],
) -> tuple[Section, ...]:
    """Lay sections of these sizes end to end from level 0, with their steps as exact fractions.

    A step is rounded to as many binary places as the level has bits, and to at least six.
    """
    parts = 1 << max(bits_for(sum(sizes)), 6)

    def mean(name: str, step: float) -> Fraction:
        require_range(name, step, 1, MAX_LEVELS)
        return Fraction(round(step * parts), parts)

    rows = zip(accumulate(sizes), sizes, ups, downs, decisions, strict=True)
    return tuple(
        Section(end - size, end - 1, mean("up", up), mean("down", down), decision)
        for end, size, up, down, decision in rows
    )
