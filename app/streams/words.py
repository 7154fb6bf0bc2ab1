"""Groups a stream of samples into the words that a core takes."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.model import Columns
from fewbits.loops import compiled
from fewbits.sim.device import Payloads, payload_type
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError

log = logging.getLogger(__name__)

Bits = NDArray[np.uint8]


class Words:
    """Yields chunks of a core's inputs, and counts the `samples` and `ones` that are in them.

    A word's first sample is its bit 0. Each channel of a bank fills words of its own, which follow
    in the order of their last samples. A `tick` comes with the last word of each period. Samples
    that fill no word are `left_over`, since any padding would count as evidence.

    Ports that firmware sets hold the values of `setting`, or else of the first.
    """

    def __init__(self, core: Core, source: Iterable[Columns], setting: int | None = None) -> None:
        self.samples = self.ones = self._read = 0
        self._core, self._source = core, source
        channels = core.channels or 1
        self._partial = np.zeros((channels, core.word), np.uint8)
        # A fixed core has no settings, and `values` refuses one that is asked of it.
        self._values = {} if setting is None and not core.settings else core.values(setting or 0)
        self._filled = np.zeros(channels, np.int64)

    @property
    def left_over(self) -> int:
        """The number of samples read so far that fill no word."""
        return self._read - self.samples

    def __iter__(self) -> Iterator[Columns]:
        """Yield the inputs for each chunk of the source that completes a word.

        At the end it refuses a source that filled no word, and warns of samples that are left over.
        """
        word = self._core.word
        for chunk in self._source:
            inputs = dict(chunk) if word == 1 else self._grouped(chunk)
            self._read += len(chunk["sample"])
            if len(samples := inputs["sample"]):
                first = self.samples // word
                self.samples += samples.size
                self.ones += int(np.count_nonzero(samples == 1))
                yield inputs | self._ports(samples, first)
        if not self.samples:
            raise InputError(
                f"the core takes words of {word}, and {self._read} samples fill none; "
                "give it a longer file"
            )
        if self.left_over:
            log.warning(
                "Samples that fill no word of %d were not run: %s.", word, f"{self.left_over:,}"
            )

    def _grouped(self, chunk: Columns) -> dict[str, NDArray[Any]]:
        """Return the words that `chunk` completes, with a row of samples for each.

        Samples that fill no word wait in `_partial`, which has a row for each channel. A word's
        `position` is the number of its last sample in the stream, counted from 1.
        """
        samples, word = chunk["sample"], self._core.word
        count = (self.left_over + len(samples)) // word
        if "channel" not in chunk:
            samples = np.concatenate([self._partial[0, : self.left_over], samples])
            whole, rest = np.split(samples, [count * word])
            self._partial[0, : len(rest)] = rest
            positions = self.samples + word * np.arange(1, count + 1)
            return {"sample": whole.reshape(count, word), "position": positions}
        rows, lasts = np.empty((count, word), np.uint8), np.empty(count, np.int64)
        count = _deal(samples, chunk["channel"], self._partial, self._filled, rows, lasts)
        return {
            "sample": rows[:count],
            "channel": chunk["channel"][lasts[:count]],
            "position": self._read + lasts[:count] + 1,
        }

    def _ports(self, samples: Bits, first: int) -> dict[str, Payloads]:
        """Return what the ports carry for the words from number `first` on.

        A word becomes its number of ones or its packed bits, as the core's `input` says. A single
        sample needs no change, so it is left out. `tick_period` is set only for a core with a tick
        port.
        """
        core, ports = self._core, {}
        if core.word > 1:
            kind = payload_type(core.inputs["sample"])
            if core.input == "count":  # A narrow port saturates.
                most = (1 << core.inputs["sample"]) - 1
                ports["sample"] = samples.sum(axis=1).clip(max=most).astype(kind)
            else:
                ports["sample"] = _flags(samples, kind)
        if period := core.tick_period:
            ports["tick"] = ticks = np.zeros(len(samples), np.uint8)
            # A tick falls on each word whose number, counted from 1, is a multiple of the period.
            ticks[(-first - 1) % period :: period] = 1
        for name, value in self._values.items():
            ports[name] = np.full(len(samples), value, payload_type(core.inputs[name]))
        return ports


def _flags(rows: Bits, kind: np.dtype[np.generic]) -> Payloads:
    """Pack each row of samples into one payload of the type `kind`, with the first as bit 0."""
    packed = np.packbits(rows, axis=1, bitorder="little")
    padded = np.pad(packed, [(0, 0), (0, kind.itemsize - packed.shape[1])])
    return padded.view(kind.base).reshape(len(rows), *kind.shape)


@compiled()
def _deal(
    samples: Bits,
    channels: NDArray[np.uint32],
    partial: Bits,
    filled: NDArray[np.int64],
    rows: Bits,
    lasts: NDArray[np.int64],
) -> int:
    """Add each sample to its channel's word in `partial`, and return how many words fill up.

    `filled` counts each channel's samples so far. A full word is copied to `rows`, and the index of
    its last sample to `lasts`.
    """
    count = 0
    for index, channel in enumerate(channels):
        partial[channel, filled[channel]] = samples[index]
        filled[channel] += 1
        if filled[channel] == partial.shape[1]:
            rows[count], lasts[count], filled[channel] = partial[channel], index, 0
            count += 1
    return count
