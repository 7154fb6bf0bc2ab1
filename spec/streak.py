"""The usual debouncer, which is also the "N in a row" of many standards."""

from collections.abc import Sequence

from fewbits.spec.core import bits_for
from fewbits.spec.errors import require_range
from fewbits.spec.timed import Timed

MAX_STREAK = 1 << 30


class Streak(Timed):
    """Changes its decision to 1 after `rise` ones in a row, and back after `fall` zeros in a row.

    With a `period` it counts ticks instead, and any sample that agrees with the decision restarts
    the count. It resets to decision 0. A word counts towards a rise if it has at least `cap` ones,
    and towards a fall if it has none.
    """

    kind = "streak"
    headline = ("rise", "fall")
    idle_ticks = "count as if the latest sample had come again"

    rise: int = 4
    fall: int = 4
    period: int | None = None

    def validate(self) -> None:
        """Check the timer and the two lengths."""
        super().validate()
        require_range("rise", self.rise, 1, MAX_STREAK)
        require_range("fall", self.fall, 1, MAX_STREAK)

    @property
    def longest(self) -> int:
        """The longer of the two streaks."""
        return max(self.rise, self.fall)

    @property
    def register_bits(self) -> int:
        """The bits of any stages and timer, the count and the decision.

        A `tick` port acts between samples, so with `timer="port"` one more keeps the latest.
        """
        return super().register_bits + bits_for(self.longest) + 1 + (self.timer == "port")

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one."""
        return (1, 0) if self.mirrored else (0, 1)
