"""Runs samples through the gates of a user's own module, one on every clock."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.golden.model import Columns
from fewbits.loops import compiled
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError
from fewbits.subjects.module import ModuleSubject
from fewbits.verify.extract.circuit import FIRST_LEAF, ONE, UNKNOWN, ZERO, Trits, evaluate
from fewbits.verify.extract.roles import Drive


class ModulePorts(Decider):
    """What a module's ports take and give, in the terms of a core's spec."""

    kind = "module"

    top: str
    word: int = 1
    input: str = "flags"
    alphabet: int = 2
    hypotheses: int = 2
    tick_period: int | None = None
    register_bits: int = 0
    sample_bits: int = 1

    @property
    def inputs(self) -> dict[str, int]:
        """The one field that a run fills, and its width."""
        return {"sample": self.sample_bits}

    def __str__(self) -> str:
        return self.top


class ModuleReplay:
    """A module that has been reset, and now takes a sample or a word on every clock."""

    def __init__(self, module: ModuleSubject) -> None:
        """Start from the module's state after reset, and describe its ports as a core's.

        The circuit's inputs are any reset, clear and valid, then the sample's bits, and any tick
        last. A tick's period is rounded to whole clocks.
        """
        list(module.translation_notes)  # VHDL that simulates otherwise is refused
        wired, pins, conditions = module.wired, module.pins, module.conditions
        self._wired, self._state, self._clocks = wired, wired.power_up.copy(), 0
        self._first_sample_bit = pins.controls(with_valid=True)
        self.ports = ModulePorts(
            top=module.netlist.top,
            word=conditions.word,
            input=conditions.input,
            alphabet=conditions.cases[0].alphabet,
            hypotheses=1 << pins.decision.width,
            tick_period=conditions.timing.ticks(clocks=1)[0],
            sample_bits=pins.sample.width,
        )
        # The mask has a bit for each input, so this asks if the sample or a later input reaches the
        # output.
        self._reads_early = wired.circuit.inputs_behind_outputs >> self._first_sample_bit > 0
        self._usual_row = wired.inputs(Drive())  # with valid high and a sample of 0
        self.first_decision = int(wired.decisions(wired.outputs(self._state))[0])

    def feed(self, chunks: Iterable[Columns]) -> Iterator[tuple[Columns, Columns]]:
        """Yield each chunk of inputs with its decisions.

        Those are read after the clock's edge, or before it if they depend on the sample.
        """
        wired, circuit = self._wired, self._wired.circuit
        for chunk in chunks:
            rows = self._rows(chunk)
            outputs = _run(circuit.gates, circuit.roots, self._state, rows)
            outputs = outputs[:-1] if self._reads_early else outputs[1:]
            for clock in np.flatnonzero((outputs == UNKNOWN).any(axis=1))[:1]:
                raise InputError(
                    f"{wired.pins.decision.name} is x on clock {self._clocks + clock + 1:,}; "
                    "give its registers a reset or an initial value"
                )
            self._clocks += len(rows)
            yield chunk, {"decision": wired.decisions(outputs)}

    def _rows(self, chunk: Columns) -> Trits:
        """Return the circuit's inputs for each clock of `chunk`.

        Every row begins as a clock with valid high and no reset. The sample port's bits are then
        filled in, and the tick, which is the last input, is flipped where there is one.

        `pins.symbols` has what the port carries for each symbol, and a word comes already packed.
        """
        pins, payloads = self._wired.pins, chunk["sample"]
        if self.ports.word == 1:
            payloads = np.array(pins.symbols, np.uint64)[payloads]
        in_bytes = np.ascontiguousarray(payloads).view(np.uint8).reshape(len(payloads), -1)
        bits = np.unpackbits(in_bytes, axis=1, count=pins.sample.width, bitorder="little")
        rows = np.tile(self._usual_row, (len(bits), 1))
        rows[:, self._first_sample_bit :][:, : bits.shape[1]] = np.where(
            bits != pins.sample.inverted, ONE, ZERO
        )
        if "tick" in chunk:
            rows[chunk["tick"] > 0, -1] ^= UNKNOWN  # which turns a one into a zero, and back
        return rows


@uninterrupted
@compiled()
def _run(gates: NDArray[Any], roots: NDArray[Any], state: Trits, inputs: Trits) -> Trits:
    """Step `state` through `inputs`, and give the outputs before each clock and after the last.

    A circuit's leaves are its state and then its inputs, and its roots the next state and then the
    outputs. `may` is scratch space for `evaluate`. The extra last pass keeps the last inputs, and
    leaves the state alone.
    """
    count = len(state)
    leaves, results = (
        np.empty((1, count + inputs.shape[1]), np.uint8),
        np.empty((1, len(roots)), np.uint8),
    )
    outputs = np.empty((len(inputs) + 1, len(roots) - count), np.uint8)
    may = np.empty(2 * (FIRST_LEAF + leaves.shape[1] + len(gates)), np.uint64)
    for clock in range(len(outputs)):
        leaves[0, :count] = state
        if clock < len(inputs):
            leaves[0, count:] = inputs[clock]
        evaluate(gates, roots, leaves, results, may)
        outputs[clock] = results[0, count:]
        if clock < len(inputs):
            state[:] = results[0, :count]
    return outputs
