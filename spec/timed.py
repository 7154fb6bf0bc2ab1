"""Deciders for real links: a word of samples on each clock, and a timer beside a small machine.

A `polarity` is asked for only inside a monitor or behind a synchronizer, where a word is a single
bit. Its last entry must be the lowest decision that endless ones allow in the long run. H0 is
decision 0.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import count
from typing import ClassVar, Literal, Self

from fewbits.spec.bands import band_decisions, require_decisions
from fewbits.spec.core import MAX_LEVELS, Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_FLAGS = 512
MAX_COUNTED_WORD = 1 << 16
MAX_CAP = (1 << 16) - 1
MAX_STAGES = 8
MAX_PERIOD = 1 << 56


def require_word(word: int, input: str) -> None:
    """Refuse a word that is too long to arrive in that form: as "flags", or as a "count"."""
    if input == "count":
        require_range("word", word, 1, MAX_COUNTED_WORD)
    else:
        require_range('without input = "count", word', word, 1, MAX_FLAGS)


class Worded(Decider):
    """A machine that sees only the number of ones in each `word`, held at `cap`.

    A `cap` of 1 is an OR, and None is the full count. `mirrored` counts zeros. With
    `input="count"` a word arrives as its number of ones. Its port may be only `count_bits` wide,
    and then carries its largest value for any higher number. Each of the `stages` delays the count
    by a valid clock.
    """

    idle_ticks: ClassVar[str] = "count as quiet, and so clear an alarm"
    """What ticks do while `valid` is low, in a datasheet's words."""

    word: int = 1
    input: Literal["flags", "count"] = "flags"
    count_bits: int | None = None
    cap: int | None = 1
    stages: int = 0
    mirrored: bool = False

    def validate(self) -> None:
        """Check the word, its port, the cap and the stages."""
        require_word(self.word, self.input)
        require_range("cap", 1 if self.cap is None else self.cap, 1, self.word)
        if self.count_bits is not None:
            require_range("count_bits", self.count_bits, 1, MAX_COUNTED_WORD.bit_length())
            if self.input != "count" or self.mirrored:
                raise InputError("count_bits needs input=count, and cannot go with mirrored")
        require_range("stages", self.stages, 0, MAX_STAGES)

    def narrowed(self, word: int) -> Self:
        """Return the same decider for words of at most `word` samples."""
        return (
            self.changed(word=word, cap=min(self.most_counted, word)) if self.word > word else self
        )

    def with_narrowest_port(self) -> Self:
        """Return the same decider with a count port that is no wider than its cap needs.

        Zeros can be counted only from the full number of ones.
        """
        bits = self.most_counted.bit_length()
        saves = self.input == "count" and not self.mirrored and bits < self.inputs["sample"]
        return self.changed(count_bits=bits) if saves else self

    @property
    def most_on_port(self) -> int:
        """The highest number of ones that the port can tell of."""
        return min(self.word, (1 << self.count_bits) - 1) if self.count_bits else self.word

    @property
    def most_counted(self) -> int:
        """The most that one word can count."""
        return min(self.cap or self.word, self.most_on_port, MAX_CAP)

    @property
    def fan_in(self) -> int:
        """How many counts each stage adds up into one. Only flags bring more than one."""
        return next(n for n in count(1) if n**self.stages >= min(self.word, MAX_FLAGS))

    @property
    def partial_counts(self) -> list[list[int]]:
        """For each stage, the most that each of its registers can hold.

        The stages are a tree of adders. Each sums groups of `fan_in` counts from the one before,
        held at the cap, starting from the word's single bits or its one count.
        """
        counts, stages = [1] * self.word if self.input == "flags" else [self.word], []
        for _ in range(self.stages):
            groups = (counts[n : n + self.fan_in] for n in range(0, len(counts), self.fan_in))
            counts = [min(sum(group), self.most_counted) for group in groups]
            stages.append(counts)
        return stages

    @property
    def inputs(self) -> dict[str, int]:
        """The word, and any `tick`."""
        sample = self.word if self.input == "flags" else self.most_on_port.bit_length()
        return {"sample": sample} | ({"tick": 1} if self.tick_period else {})

    @property
    def register_bits(self) -> int:
        """The bits of the stages, to which each kind adds its timer's and its machine's."""
        return sum(most.bit_length() for stage in self.partial_counts for most in stage)


class Timed(Worded):
    """A machine that sees words and ticks.

    A tick comes every `period` valid clocks, from the core's `own` timer or from a `port`, and the
    machine acts on one in `divider`. Without a period it acts on every valid clock.
    """

    period: int | None = 100
    timer: Literal["own", "port"] = "own"
    divider: int = 1

    def validate(self) -> None:
        """Check the word, the period and the divider."""
        super().validate()
        require_range("period", 1 if self.period is None else self.period, 1, MAX_PERIOD)
        require_range("divider", self.divider, 1, MAX_PERIOD // (self.period or 1))
        if self.period is None and self.timer == "port":
            raise InputError("timer=port needs the period of its ticks, in clocks")

    @property
    def tick_period(self) -> int | None:
        """The valid clocks from one pulse on the port `tick` to the next, if there is that port."""
        return self.period if self.timer == "port" else None

    @property
    def interval(self) -> int:
        """The valid clocks from one tick that the machine acts on to the next."""
        return (self.period or 1) * self.divider

    @property
    def counts_every_clock(self) -> bool:
        """Whether it has neither a timer nor a `tick` port."""
        return self.timer == "own" and self.interval == 1

    @property
    def timer_counts(self) -> int:
        """What the core's own timer counts up to: clocks, or the port's ticks."""
        return self.divider if self.timer == "port" else self.interval

    @property
    def register_bits(self) -> int:
        """The bits of the stages and the timer."""
        return super().register_bits + bits_for(self.timer_counts)


class Bucket(Timed):
    """A leaky bucket: its level gains `up` for each counted one, and loses `down` on each tick.

    `sizes` and `decisions` are those of its lower and upper part. The level stops at both ends.
    With `jump`, a move into the other part goes to that part's far end. It resets to the far end
    of the part that decides H0.

    `upper_up` and `upper_down` are the steps from a level of the upper part, where those differ.
    More gain or less leak there keeps the level up under rates that would not have raised it, which
    makes a hold band.

    With `once`, a burst counts as one: the level moves only on a tick, up if the period had any one
    and otherwise down.
    """

    kind = "bucket"
    headline = ("sizes", "up", "down", "period")

    sizes: tuple[int, ...] = (7, 9)
    decisions: tuple[int, ...] = (0, 1)
    up: int = 2
    down: int = 1
    upper_up: int | None = None
    upper_down: int | None = None
    jump: bool = True
    once: bool = False

    def validate(self) -> None:
        """Check the two parts and the steps."""
        super().validate()
        if len(self.sizes) != 2:
            raise InputError("sizes must have 2 entries: the lower and the upper part's levels")
        require_range("each size", min(self.sizes), 1, MAX_LEVELS)
        require_range("the number of levels", self.levels, 2, MAX_LEVELS)
        require_decisions(self.decisions, 2)
        for name, step in self.steps.items():
            require_range(name, step, 1, MAX_LEVELS)
        if self.once and self.most_counted > 1:
            raise InputError("once asks only whether a period had any one, so it needs cap=1")

    @property
    def steps(self) -> dict[str, int]:
        """The four steps by name. The upper part has those of the lower, unless it has its own."""
        upper_up = self.up if self.upper_up is None else self.upper_up
        upper_down = self.down if self.upper_down is None else self.upper_down
        return {"up": self.up, "down": self.down, "upper_up": upper_up, "upper_down": upper_down}

    @property
    def levels(self) -> int:
        """The number of levels."""
        return sum(self.sizes)

    @property
    def first_level(self) -> int:
        """The level after reset."""
        return self.levels - 1 if self.decisions[0] else 0

    @property
    def register_bits(self) -> int:
        """The bits of the stages, the timer, the level and any flag for `once`."""
        return super().register_bits + bits_for(self.levels) + self.once

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one.

        The last entry is the lowest decision that endless ones allow. If they may fail to keep the
        level in the upper part, either decision can come, so that entry is 0. A mirrored bucket
        counts nothing under endless ones, and always drains. With `once` they never lower the
        level. So neither of those needs the check.
        """
        empty, full = self.decisions
        if self.mirrored:
            return full, empty
        # A tick must take less than a period's ones add, and not drop a full level out of its part.
        _, _, up, down = self.steps.values()
        fills = self.down < self.up * self.interval
        stays_full = fills and down < min(up * self.interval, up + self.sizes[1])
        return empty, full if self.once or stays_full else 0


class TimedWindow(Timed):
    """Counts the ones from one tick to the next, and does not wait to raise its alarm.

    `decisions` are for the bands of the count: below the first of `thresholds`, then from each
    threshold up. It moves to a higher band as soon as the count is there, and to a lower one on the
    tick. It resets to the lowest band that decides H0.

    With one threshold, `release` may be a second and lower one for the way down: the upper band is
    left only after a period that counts less than that.
    """

    kind = "timed_window"
    headline = ("thresholds", "period")

    thresholds: tuple[int, ...] = (8,)
    release: int | None = None
    decisions: tuple[int, ...] = (0, 1)

    def validate(self) -> None:
        """Check that the thresholds rise, and that each band has a decision."""
        super().validate()
        band_decisions(self.thresholds, self.decisions, MAX_LEVELS)
        if self.release is not None:
            if len(self.thresholds) > 1:
                raise InputError("release is for a window with one threshold")
            require_range("release", self.release, 1, self.thresholds[0])

    @property
    def first_band(self) -> int:
        """The band after reset."""
        return self.decisions.index(0)

    @property
    def hypotheses(self) -> int:
        """The number of different decisions."""
        return max(self.decisions) + 1

    @property
    def most_kept(self) -> int:
        """The highest count that it keeps for the next clock. A window of one clock keeps none."""
        return 0 if self.counts_every_clock else self.thresholds[-1]

    @property
    def register_bits(self) -> int:
        """The bits of the stages, the timer, the count and the band."""
        return super().register_bits + self.most_kept.bit_length() + bits_for(len(self.decisions))

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one.

        Only the bands that a count of one on every clock of a window can reach are listed. A
        mirrored window counts zeros, so its order is reversed.
        """
        reached = self.decisions[: 1 + bisect(self.thresholds, self.interval)]
        return reached[::-1] if self.mirrored else reached
