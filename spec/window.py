"""The usual way to watch a rate, kept for comparison."""

from collections.abc import Sequence

from fewbits.spec.bands import band_decisions
from fewbits.spec.core import MAX_BLOCK, Decider, bits_for
from fewbits.spec.errors import require_range


class Window(Decider):
    """Counts the ones in each `length` samples, then holds a decision until the next count is in.

    `decisions` are for counts below the first of `thresholds`, then from each threshold up. By
    default the threshold is half the window and H0 is the highest band. It resets to H0.
    `mirrored` counts zeros.
    """

    kind = "window"
    headline = ("length",)

    length: int = 64
    thresholds: tuple[int, ...] | None = None
    decisions: tuple[int, ...] | None = None
    mirrored: bool = False

    def validate(self) -> None:
        """Check that the thresholds rise within the window, and that each band has a decision."""
        require_range("length", self.length, 1, MAX_BLOCK)
        _ = self.verdicts  # It checks the bands.

    @property
    def cuts(self) -> tuple[int, ...]:
        """The thresholds in effect."""
        return ((self.length + 1) // 2,) if self.thresholds is None else self.thresholds

    @property
    def count_limit(self) -> int:
        """The count beyond which more make no difference."""
        return self.cuts[-1]

    @property
    def verdicts(self) -> tuple[int, ...]:
        """The decision for each band of the count."""
        return band_decisions(self.cuts, self.decisions, self.length)

    @property
    def hypotheses(self) -> int:
        """The number of different decisions."""
        return max(self.verdicts) + 1

    @property
    def register_bits(self) -> int:
        """The bits of the decision, the position and the count.

        The count stops at `count_limit`. It never holds the last sample of a window, so it also
        stays below `length`.
        """
        count_bits = bits_for(min(self.count_limit + 1, self.length))
        return bits_for(self.hypotheses) + bits_for(self.length) + count_bits

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one."""
        return self.verdicts[::-1] if self.mirrored else self.verdicts
