"""How samples and ticks fall among a module's clocks."""

import math
from typing import NamedTuple

from fewbits.spec.errors import InputError
from fewbits.spec.timed import MAX_PERIOD


class Timing(NamedTuple):
    """A word comes every so many `clocks`, if that is known, and a tick every `tick` words.

    Neither need be a whole number.
    """

    clocks: float | None = None
    tick: float | None = None

    @classmethod
    def of(
        cls, word: int, rate: float | None, clock_rate: float | None, tick: float | None
    ) -> "Timing":
        """Work it out from a requirement's keys, and refuse those that contradict each other.

        `word` is the samples in a word, `rate` the samples in a second, `clock_rate` the clocks in
        a second, and `tick` the words from one tick to the next.
        """
        clocks = None
        if clock_rate is not None:
            if rate is None:
                raise InputError("clock_rate needs rate, which says how often the samples come")
            clocks = _rounded_if_whole(clock_rate * word / rate)
            if not 1 <= clocks <= MAX_PERIOD:
                raise InputError(
                    f"a clock_rate of {clock_rate:,.10g} Hz does not fit {rate / word:,.10g} "
                    "samples or words a second; if a clock brings several samples, give word"
                )
        if tick is not None and not 1 <= _rounded_if_whole(tick * (clocks or 1)) <= MAX_PERIOD:
            raise InputError(
                "ticks must be at least a clock apart, and at most 2^56, "
                f"not {tick * (clocks or 1):g}"
            )
        return cls(clocks, tick)

    def ticks(self, clocks: int) -> list[int] | list[None]:
        """List the whole periods that stand for the tick's, with so many `clocks` to a word."""
        return [None] if self.tick is None else whole_neighbours(max(self.tick * clocks, 1))


def require_rate(rate: float | None) -> None:
    """Raise InputError unless `rate` is positive and finite, or not given."""
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"rate must be positive, not {rate:g}")


def whole_neighbours(number: float) -> list[int]:
    """List the whole numbers on both sides of `number`, the nearer first, or that one if whole."""
    number = _rounded_if_whole(number)
    return list(dict.fromkeys([round(number), math.floor(number), math.ceil(number)]))


def _rounded_if_whole(number: float) -> float:
    is_whole = math.isfinite(number) and math.isclose(number, round(number), rel_tol=1e-13)
    return round(number) if is_whole else number
