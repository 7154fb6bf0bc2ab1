"""What a fit needs to know of a capture, gathered in one pass and in bounded memory."""

import numpy as np

from fewbits.exact.recordings import MISSING, Array

WORD = 64
MOST_RUNS = 1 << 20  # a likelihood then takes some milliseconds

_PIECE = 1 << 16  # samples that are kept or dropped together
_MOST_PARTS = 32


class Summary:
    """The counts and the runs of a capture, which is added chunk by chunk.

    The counts are of every sample. To bound the memory, the runs are those of every `spacing`-th
    piece. Which pieces are kept does not depend on what is in them, so they are a fair sample.
    """

    def __init__(self) -> None:
        self.samples = self.ones = 0
        self.word_counts = np.zeros(WORD + 1, np.int64)  # how many words had so many ones
        self.part_length = 1
        self.spacing = 1
        self._ones_at_parts = [0]  # at the start of each
        self._starts: list[Array] = []
        self._symbols: list[Array] = []
        self._run_count = 0

    def add(self, bits: Array) -> None:
        """Take in the next `bits` of the capture.

        It updates the histogram of ones in each 64 samples, the parts and the runs, and then thins
        out the pieces until their runs fit the limit.
        """
        words = np.packbits(bits[: len(bits) - len(bits) % WORD]).view(np.uint64)
        self.word_counts += np.bincount(np.bitwise_count(words), minlength=WORD + 1)
        self._add_parts(bits)
        self._add_runs(bits)
        self.samples += len(bits)
        self.ones += int(np.count_nonzero(bits))
        while self._run_count > MOST_RUNS:
            self._drop_every_other_piece()

    @property
    def part_ones(self) -> Array:
        """The number of ones in each of up to 32 parts of `part_length` samples."""
        return np.diff(self._ones_at_parts)

    def runs(self) -> tuple[Array, Array]:
        """Return the symbol of each run, which is MISSING for dropped pieces, and its length."""
        starts, symbols = _merged(np.concatenate(self._starts), np.concatenate(self._symbols))
        return symbols, np.diff(starts, append=self.samples)

    def _add_parts(self, bits: Array) -> None:
        """Record the running count of ones at each boundary between parts that `bits` reach.

        If there would be too many parts, their length doubles and every other boundary is dropped.
        """
        end = self.samples + len(bits)
        while end // self.part_length > _MOST_PARTS:
            self.part_length *= 2
            self._ones_at_parts = self._ones_at_parts[::2]
        for start in range(len(self._ones_at_parts) * self.part_length, end + 1, self.part_length):
            before = bits[: start - self.samples]
            self._ones_at_parts.append(self.ones + int(np.count_nonzero(before)))

    def _add_runs(self, bits: Array) -> None:
        """Record where each run of `bits` starts, with the pieces that are not kept as MISSING.

        `bits` begin at sample `self.samples`. Their first run may only continue the last chunk's,
        so it is not counted, and `runs` joins the two.
        """
        symbols = bits.copy()
        for piece in range(self.samples // _PIECE, (self.samples + len(bits)) // _PIECE + 1):
            if piece % self.spacing:
                start = piece * _PIECE - self.samples
                symbols[max(start, 0) : start + _PIECE] = MISSING
        starts = np.append(0, np.flatnonzero(symbols[1:] != symbols[:-1]) + 1)
        self._starts.append(starts + self.samples)
        self._symbols.append(symbols[starts])
        self._run_count += len(starts) - 1

    def _drop_every_other_piece(self) -> None:
        """Double `spacing`, and turn the runs of the pieces that it no longer keeps into MISSING.

        The runs are first cut at the start of each piece that was kept, so that none straddles it.
        """
        starts, symbols = np.concatenate(self._starts), np.concatenate(self._symbols)
        cuts = np.sort(np.append(starts, np.arange(0, self.samples, self.spacing * _PIECE)))
        self.spacing *= 2
        symbols = symbols[starts.searchsorted(cuts, "right") - 1]
        symbols[cuts // _PIECE % self.spacing != 0] = MISSING
        starts, symbols = _merged(cuts, symbols)
        self._starts, self._symbols, self._run_count = [starts], [symbols], len(starts)


def _merged(starts: Array, symbols: Array) -> tuple[Array, Array]:
    """Join neighbouring runs of the same symbol, and return their starts and symbols."""
    is_new = np.append(True, symbols[1:] != symbols[:-1])
    return starts[is_new], symbols[is_new]
