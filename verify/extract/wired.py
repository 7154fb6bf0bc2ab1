"""A module's gates with their pins, and what a reset leaves in its registers.

The simulation has three values, so a register that is x may hold anything.

`Pins` has the nets of each role, and none for a port that the module lacks. A `Drive` says what the
inputs carry on one clock, and `pins.quiet` is one with a quiet sample. `Circuit.step` gives the
next states and then the outputs, with a row for each state.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.errors import InputError
from fewbits.verify.extract.advice import what_to_cut
from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits, distinct, numbers, trits
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.netlist import Bit, Netlist
from fewbits.verify.extract.rewiring import without_constants
from fewbits.verify.extract.roles import Drive, Pins

MAX_FLIP_FLOPS = 4096


class Wired:
    """The gates behind a module's decision, as a `circuit` whose inputs are those of `Drive`.

    An output that is x is read as the decision `x_as`.
    """

    def __init__(self, netlist: Netlist, pins: Pins, x_as: int = 0) -> None:
        """Lower the gates behind the decision, with the inputs that the user set held constant.

        The other inputs come in the order of `pins.driven`, and any drive serves to list them.
        """
        self.netlist, self.pins, self.x_as = netlist.cut(pins.cut_bits), pins, x_as
        self.circuit: Circuit = lower(
            self.netlist,
            clock=next(iter(pins.clock.bits), None),
            inputs=[bit for pin, _ in pins.driven(Drive()) for bit in pin.bits],
            outputs=pins.decision.bits,
            ties=pins.ties,
            reset=pins.resetting,
        )
        if (count := self.circuit.state_bits) > MAX_FLIP_FLOPS:
            excess = (
                f"{count:,} flip-flops can affect its decision, and the limit is {MAX_FLIP_FLOPS:,}"
            )
            raise self.too_large(excess, self.circuit.registers)
        self._trits = cache(trits)  # a long word has tens of thousands of drives

    def too_large(self, cause: str, registers: Sequence[Bit]) -> InputError:
        """Make the refusal of a module for that `cause`, with advice on cutting out `registers`."""
        advice = what_to_cut(self.netlist, self.pins.decision.bits, registers)
        return InputError(f"{self.netlist.top} is too large: {cause}; {advice}")

    def inputs(self, drive: Drive) -> Trits:
        """Return the circuit's row of inputs for one clock of `drive`."""
        levels = self.pins.driven(drive)
        return np.concatenate([self._trits(pin.level(value), pin.width) for pin, value in levels])

    def between_resets(self, starts: Trits, with_valid: bool = False) -> Circuit:
        """Return the circuit with reset and clear held low, and `with_valid` that high too.

        It no longer has those inputs. Its initial state is the OR of the trits of `starts`, which
        is x wherever they differ.
        """
        circuit = replace(self.circuit, initial=np.bitwise_or.reduce(starts))
        return without_constants(circuit, self.inputs(Drive())[: self.pins.controls(with_valid)])

    def outputs(self, states: Trits) -> Trits:
        """Return the outputs in each of `states`, with valid high and the symbol 0."""
        return self.circuit.step(states, self.inputs(Drive()))[1]

    def decisions(self, outputs: Trits) -> NDArray[np.uint8]:
        """Read the number of a decision from the last axis of `outputs`."""
        # `level(0)` is all ones for an active-low output, so this undoes the inversion.
        known = numbers(outputs) ^ self.pins.decision.level(0)
        return np.where((outputs == UNKNOWN).any(axis=-1), self.x_as, known).astype(np.uint8)

    def held(self, states: Trits, drive: Drive, clocks: int = 1) -> Trits:
        """Step each of `states` through so many `clocks` of the same inputs."""
        inputs = self.inputs(drive)
        for _ in range(clocks):
            states, _ = self.circuit.step(states, inputs)
        return np.atleast_2d(states)

    @property
    def reset_clocks(self) -> int:
        """How long reset is held, which is enough to flush any pipeline.

        No pipeline has more stages than the circuit has registers.

        A module without a reset port gets 0.
        """
        return self.circuit.state_bits + 1 if self.pins.reset.bits else 0

    @property
    def in_reset(self) -> Drive:
        """What the inputs carry while reset is held."""
        return self.pins.quiet._replace(reset=True, valid=self.reset_needs_valid)

    @cached_property
    def reset_needs_valid(self) -> bool:
        """Whether some register is set by reset and the enable together, and by neither alone.

        The enable is `valid`. If so, a reset acts only while that is high, and `in_reset` raises
        both.
        """
        drives = Drive(reset=True), Drive(reset=True, valid=False), Drive()
        both, reset_alone, valid_alone = map(self._settled_by, drives)
        return bool((both & ~reset_alone & ~valid_alone).any())

    @cached_property
    def power_up(self) -> Trits:
        """The state that the initial values and a reset lead to."""
        return np.asarray(self.held(self.circuit.initial, self.in_reset, self.reset_clocks)[0])

    @cached_property
    def outlives_reset(self) -> NDArray[np.bool_]:
        """For each register, whether reset can leave something of an earlier state in it.

        None does in a module without a reset port, which is never reset.
        """
        return ~self._settled_by(self.in_reset) & bool(self.pins.reset.bits)

    def after_reset(self, states: Trits) -> Trits:
        """Reset each of `states`. One clock mostly leaves few that differ, and only those go on."""
        firsts, places = distinct(self.held(states, self.in_reset))
        return self.held(firsts, self.in_reset, self.reset_clocks - 1)[places]

    def _settled_by(self, drive: Drive) -> NDArray[np.bool_]:
        """Tell for each register whether holding `drive` makes it known, from all x."""
        anything = np.full_like(self.circuit.initial, UNKNOWN)
        return np.asarray(self.held(anything, drive, self.reset_clocks)[0] != UNKNOWN)
