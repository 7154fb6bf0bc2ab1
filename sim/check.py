"""Runs hardware and model side by side, and compares every output."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fewbits.golden.model import Columns, model, sample_number
from fewbits.sim.compiled import CompiledSimulator
from fewbits.sim.device import Device, pack, unpack
from fewbits.sim.driver import Simulator
from fewbits.spec.core import Core


@dataclass(frozen=True)
class Mismatch:
    """An output on which hardware and model differ.

    `sample` counts from 1. Where an input is a word, it is that word's last sample.
    """

    sample: int
    field: str
    hardware: int
    model: int

    def __str__(self) -> str:
        return (
            f"after sample {self.sample:,} the hardware's {self.field} is {self.hardware} "
            f"and the model's is {self.model}"
        )


class Comparison:
    """Feeds `device` and a fresh model of `core` the same inputs, and counts where they differ."""

    def __init__(self, core: Core, device: Device) -> None:
        self.samples = self.mismatches = 0
        self.first_mismatch: Mismatch | None = None
        self._core = core
        self._device = device
        self._model = model(core)

    def check(self, inputs: Columns) -> Columns:
        """Return the hardware's outputs for the next inputs, once they have been compared."""
        return self._compared(inputs, self._outputs(inputs), self._model.feed(inputs))

    def feed(self, chunks: Iterable[Columns]) -> Iterator[tuple[Columns, Columns]]:
        """Yield each chunk of inputs with the hardware's outputs. It may read a chunk ahead.

        Only the compiled simulator runs on another thread, while the model works on this one. The
        None at the end of the submitted chunks lets the last one be first in a pair.
        """
        if not isinstance(self._device, CompiledSimulator):  # Ctrl-C would wait for its thread.
            yield from ((inputs, self.check(inputs)) for inputs in chunks)
            return
        # Once glibc has freed a block this large, it stops returning each chunk's arrays to the
        # system. Getting them back was measured to take 7% of a predictor's run.
        np.empty(1 << 21)
        # The simulator has a thread to itself, and always the next chunk to go on with.
        with ThreadPoolExecutor(1) as pool:
            started = ((inputs, pool.submit(self._outputs, inputs)) for inputs in chunks)
            # A pair comes only once its second has been submitted.
            for (inputs, simulation), _ in pairwise(chain[Any](started, [None])):
                expected, outputs = self._model.feed(inputs), simulation.result()
                yield inputs, self._compared(inputs, outputs, expected)

    def _outputs(self, inputs: Columns) -> Columns:
        payloads = self._device.exchange(pack(inputs, self._core.inputs))
        return unpack(payloads, self._core.outputs)

    def _compared(self, inputs: Columns, outputs: Columns, expected: Columns) -> Columns:
        """Count the outputs that differ from those `expected`, and note the first of them.

        `self.samples` counts the inputs of earlier chunks. `sample_number` turns the index within
        this chunk into the number that `Mismatch` describes.
        """
        wrong = reduce(np.logical_or, (outputs[field] != expected[field] for field in outputs))
        self.mismatches += int(np.count_nonzero(wrong))
        if self.mismatches and self.first_mismatch is None:
            index = int(wrong.argmax())
            field = next(name for name in outputs if outputs[name][index] != expected[name][index])
            self.first_mismatch = Mismatch(
                sample_number(inputs, index, before=self.samples),
                field,
                hardware=int(outputs[field][index]),
                model=int(expected[field][index]),
            )
        self.samples += len(wrong)
        return outputs


@contextmanager
def simulator(core: Core, vcd: Path | None = None) -> Iterator[Simulator]:
    """Yield a simulator of `core`: the compiled one, unless waveforms are to go to `vcd`.

    Only Amaranth's interpreter can write waveforms. `streamed` gives it the core's hardware between
    an input stream and an output stream.
    """
    if vcd is None:
        yield CompiledSimulator(core)
        return
    from fewbits.rtl.decider import streamed
    from fewbits.sim.interpreted import InterpretedSimulator

    interpreted = InterpretedSimulator(streamed(core))
    with interpreted.recording(vcd):
        yield interpreted
