"""What a module does on the idle clocks between samples, when `valid` is low.

The clock of a sample and the idle ones after it are unrolled into one step of a new circuit.
Decision diagrams show when the registers have come to rest, and whether it matters what the sample
port carries meanwhile.

A `Builder` makes a new circuit, in which signals are literals. A circuit's `roots` are its next
state and then its outputs, and its leaves are its registers and then its inputs.

A `Drive` says what the inputs carry on one clock, by default the symbol 0 with valid high.
`Diagrams.of_roots` gives a formula for each root and a variable for each leaf, and raises
`MemoryError` if they grow too large.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress

from fewbits.verify.extract.circuit import Circuit, Trits
from fewbits.verify.extract.diagrams import Diagrams
from fewbits.verify.extract.rewiring import CONSTANTS, Builder, without_constants
from fewbits.verify.extract.roles import Drive
from fewbits.verify.extract.wired import Wired

MOST_IDLE_CLOCKS = 8
"""Without a clock rate, a module must have come to rest after so many."""

_MOST_NODES = 1 << 22


class Gaps:
    """The idle clocks of the module `wired`, as it runs from `starts` with reset and clear low.

    The inputs that its circuit then has are valid, then the sample and any random inputs, and last
    any tick.
    """

    def __init__(self, wired: Wired, starts: Trits) -> None:
        self._wired, self._circuit = wired, wired.between_resets(starts)
        self._junk_bits = self._circuit.inputs - 1 - wired.pins.tick_port.width

    @cached_property
    def longest_distinct(self) -> int | None:
        """The gap beyond which a longer one changes nothing, or None if registers keep moving.

        It is the fewest idle clocks after which no register moves. It is at least 1 if the output
        reads the inputs directly, or junk can reach it.
        """
        for clocks in range(MOST_IDLE_CLOCKS + 1):
            if not self.moving_after(clocks):
                return clocks or int(self._circuit.inputs_behind_outputs > 0 or self.reads_junk(1))
        return None

    def moving_after(self, clocks: int) -> list[str]:
        """Name the registers that can still change after so many idle `clocks`, from any state.

        It unrolls one idle clock more, and compares the last two states. Equal literals settle that
        at once, and otherwise decision diagrams compare each bit. If those grow too large, every
        register counts as moving.

        `both` has the two states as its outputs, and registers that just keep their values. Moving
        bits that have no name in the source are called "a register".
        """
        circuit = self._circuit
        builder = Builder(circuit.registers, 0)
        states = [builder.registers]
        for _ in range(clocks + 1):
            states.append(self._clock(builder, states[-1], Drive(valid=False))[0])
        if states[-1] == states[-2]:
            return []
        both = builder.circuit([*builder.registers, *states[-2], *states[-1]], circuit.initial)
        moving = circuit.registers
        with suppress(MemoryError):
            roots, _ = Diagrams(both, _MOST_NODES).of_roots(
                self._wired.netlist.words(both.registers)
            )
            before, after = roots[both.state_bits :].reshape(2, -1)
            moving = tuple(compress(moving, before != after))
        return self._wired.netlist.names_of(moving) or ["a register"] * bool(moving)

    def unrolled(self, idle: int, junk: int | None = 0, tick_on: int = 0) -> Circuit:
        """Make the circuit of one sample and so many `idle` clocks, which have the symbol `junk`.

        With None they have inputs of their own instead, after the others. The outputs are the
        decision at rest in the state, and then before each clock's edge. Any tick acts on the clock
        `tick_on`, where 0 is the sample's own.

        The new circuit has no input for valid. Where the junk is a symbol, `given` is empty on idle
        clocks, so the constants of `quiet` apply.
        """
        circuit, own = self._circuit, self._circuit.inputs - 1
        builder = Builder(circuit.registers, own + (junk is None) * idle * self._junk_bits)
        quiet = Drive(symbol=junk or 0, valid=False)
        _, outputs = self._clock(builder, builder.registers, quiet)
        state, tick = builder.registers, builder.inputs[self._junk_bits : own]
        for clock in range(idle + 1):
            # The sample's own inputs come first, and those of any idle clocks after the tick.
            drive, first = (quiet, own + (clock - 1) * self._junk_bits) if clock else (Drive(), 0)
            given = builder.inputs[first:][: self._junk_bits]
            state, shown = self._clock(builder, state, drive, given, tick * (clock == tick_on))
            outputs += shown
        return without_constants(builder.circuit([*state, *outputs], circuit.initial))

    def reads_junk(self, idle: int) -> bool:
        """Tell whether the decision may depend on what the sample port carries in such a gap.

        The junk inputs are the last leaves. A root is *tainted* if it depends on them, or on a
        register whose next value is tainted. That spreads until it reaches an output, or stops
        growing. If the diagrams grow too large, the answer is yes.
        """
        circuit = self.unrolled(idle, None)
        first_junk = circuit.state_bits + self._circuit.inputs - 1
        # If no root even reads the junk, no diagram is needed.
        if not any(circuit.reads >> first_junk):
            return False
        with suppress(MemoryError):
            diagrams = Diagrams(circuit, _MOST_NODES)
            roots, leaves = diagrams.of_roots(self._wired.netlist.words(circuit.registers))
            tainted: list[int] = []
            while max(tainted, default=-1) < circuit.state_bits:
                junk = diagrams.all_of([*leaves[tainted], *leaves[first_junk:]])
                # A formula depends on some variables if quantifying them away changes it.
                reached = [index for index, root in enumerate(roots) if root.forall(junk) != root]
                if reached == tainted:
                    return False
                tainted = reached
        return True

    def _clock(
        self,
        builder: Builder,
        state: list[int],
        drive: Drive,
        given: Sequence[int] = (),
        tick: Sequence[int] = (),
    ) -> tuple[list[int], list[int]]:
        """Give the next state and the outputs. The literals `given` are the inputs after valid.

        It adds a copy of the circuit to `builder`, on the literals `state` and any `tick`. Every
        other input is the constant that `drive` has for it.
        """
        # The module's row of inputs begins with reset and clear, which this circuit lacks.
        levels = self._wired.inputs(drive)[-self._circuit.inputs :]
        inputs = [CONSTANTS[level] for level in levels]
        inputs[1 : 1 + len(given)] = given
        inputs[len(inputs) - len(tick) :] = tick
        roots = builder.copy(self._circuit, [*state, *inputs])
        return roots[: len(state)], roots[len(state) :]
