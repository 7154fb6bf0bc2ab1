"""A module between resets: its circuit with the other pins held, and the states it reaches.

`Wired` has the whole circuit, whose inputs are reset, clear, valid, the sample, any random inputs
and the tick, in that order. A `Drive` says what they carry on one clock. The *core* is what is left
of that circuit to search.

`Wired.inputs` turns a drive into a row of trits, and `Wired.held` steps states through so many
clocks of one drive. `pins.symbols` and `pins.events` list the values of the sample port and of the
random inputs. `Circuit.among` marks the registers that are in some set.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import with_timer
from fewbits.spec.core import bits_for
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import UNKNOWN, ZERO, Circuit, Trits, distinct
from fewbits.verify.extract.gaps import Gaps
from fewbits.verify.extract.netlist import CONSTANT_BITS, Bit
from fewbits.verify.extract.questions import merged
from fewbits.verify.extract.rewiring import at_the_front, with_strobe, without_first_stage
from fewbits.verify.extract.roles import Drive
from fewbits.verify.extract.search import MAX_STATES, Graph, TooManyStatesError, UnknownOutputError
from fewbits.verify.extract.states import find_states
from fewbits.verify.extract.stretches import TimedGraph
from fewbits.verify.extract.wired import Wired
from fewbits.verify.extract.words import require_symmetric


class Step(NamedTuple):
    """What one step of a module's machine is: the clock of a sample, and so many `idle` ones.

    In those the sample port has the symbol `junk`. With `any_valid` it is one clock, and each
    random event is there twice: with valid high, and then low. A tick comes every `tick` steps,
    on the clock `tick_on` of the step.
    """

    idle: int = 0
    junk: int = 0
    any_valid: bool = False
    tick: int | None = None
    tick_on: int = 0


class _Core(NamedTuple):
    """The `circuit` to search from `starts`, with a row of `inputs` for each letter and event.

    `letters` and `delay` are those of a machine. The registers `on_the_way` held the delayed words,
    and those that were `merged` into their answers are gone too.
    """

    circuit: Circuit
    starts: Trits
    inputs: Trits
    letters: NDArray[np.uint16] | None = None
    delay: int = 0
    on_the_way: Collection[Bit] = ()
    merged: Collection[Bit] = ()


@dataclass(frozen=True, eq=False)
class Running:
    """The module as it runs from any of `starts`, which are states of all its registers.

    A long counter becomes the machine's timer, if there are more states than `whole_up_to`. If it
    `retimes`, the registers in front of a single sample are taken off, as those of a word are.
    """

    wired: Wired
    starts: Trits
    step: Step = Step()
    whole_up_to: int = MAX_STATES
    retimes: bool = False

    @cached_property
    def graph(self) -> Graph:
        """The states that the module reaches, with the moves between them."""
        core = self.core
        try:
            return find_states(
                core.circuit,
                distinct(core.starts)[0],
                core.inputs,
                self.wired.netlist,
                self.whole_up_to,
            )
        except UnknownOutputError as error:
            raise InputError(self._explain(error)) from None
        except TooManyStatesError as error:
            raise self.wired.too_large(
                str(error), (*core.circuit.registers, *core.merged)
            ) from None

    @cached_property
    def outputs(self) -> NDArray[np.uint8]:
        """For each state and column of moves, the decisions that the step shows, in their order."""
        outputs, width = self.graph.outputs, self.wired.pins.decision.width
        return self.wired.decisions(outputs.reshape(*outputs.shape[:2], -1, width))

    @cached_property
    def machine(self) -> Machine:
        """The machine with the graph's own states, each with the first of its `outputs`.

        The graph has a column for each row of the core's inputs, which is reshaped into letters and
        events. With `any_valid`, each event is followed by its twin with valid low, which has the
        chance 0. A graph with a timer has two columns for each: an ordinary clock's, and then a
        tick's.

        A random input has one chance, or one under each decision that may be the right one. In that
        case `chances_under` has the events' chances for each such decision. The graph lists its
        starts first.
        """
        pins, core, graph = self.wired.pins, self.core, self.graph
        choices = max(map(len, pins.roles.chance.values()), default=1)
        shape = len(graph.states), len(core.inputs) // len(self._events), -1
        chances = [
            tuple(pins.chance(event, decision) * valid for event, valid in self._events)
            for decision in range(choices)
        ]
        machine = Machine(
            graph.moves.reshape(shape).copy(),
            self.outputs[:, 0, 0].copy(),
            start=0,
            other_starts=tuple(range(1, graph.starts)),
            chances=chances[0],
            chances_under=tuple(chances) if choices > 1 else (),
            letters=core.letters,
            delay=core.delay,
        )
        if not isinstance(graph, TimedGraph):
            return machine
        tables = graph.moves.reshape(*shape[:2], -1, 2)
        return with_timer(machine, tables, graph.lengths, graph.restarts.reshape(shape))

    @property
    def unset(self) -> list[str]:
        """The registers without a start value, if that matters."""
        return self._without_start_value if self.graph.start_matters or self.core.merged else []

    def widened(self, states: Trits, symbol: int = 0) -> Trits:
        """Turn `states` of the graph into states of all the module's registers.

        Any words on their way in are `symbol`, and other
        registers that were left out are x, unless they are constant.

        Every row begins as the registers' constant values from step to step, with reset and clear
        low, valid as in a step and the other inputs unknown. The stages that were taken off the
        pipeline get what `symbol` leaves in them. The core's registers are then copied in, without
        those that were added for a tick port, or in place of merged ones.
        """
        wired, whole, core, step = self.wired, self.wired.circuit, self.core, self.step
        clocks = np.array([wired.inputs(Drive(valid=not idle)) for idle in range(step.idle + 1)])
        clocks[:, wired.pins.controls(not step.any_valid) :] = UNKNOWN
        rest = whole.constants(np.bitwise_or.reduce(self.starts), *clocks)
        filled = wired.held(self.starts[0], Drive(symbol), core.delay)
        rows = np.where(whole.among(core.on_the_way), filled, rest).repeat(len(states), axis=0)
        # Both circuits have the registers that they share in the same order.
        rows[:, whole.among(core.circuit.registers)] = states[
            :, core.circuit.among(whole.registers)
        ]
        return rows

    @cached_property
    def _events(self) -> list[tuple[int, bool]]:
        """The random event and the level of valid, for each of a letter's columns of moves."""
        valids = (True, False) if self.step.any_valid else (True,)
        return list(product(range(len(self.wired.pins.events)), valids))

    @cached_property
    def core(self) -> _Core:
        """The circuit to search, with its starts and a row of inputs for each symbol and event.

        Any idle clocks are unrolled into one step, and otherwise the control inputs are held. A
        tick port is driven by an added counter, which starts at 0. Retiming takes a word's pipeline
        off, if there is no other input, and each stage adds a clock of delay. Then a word's logic
        is taken off, or else the values of registers that answer alike are merged.
        """
        wired, pins, step = self.wired, self.wired.pins, self.step
        if step.idle:
            circuit = Gaps(wired, self.starts).unrolled(step.idle, step.junk, step.tick_on)
        else:
            circuit = wired.between_resets(self.starts, with_valid=not step.any_valid)
        symbols = range(len(pins.symbols))
        rows = np.array(
            [wired.inputs(Drive(symbol, *event)) for symbol in symbols for event in self._events]
        )
        # The inputs that are now held were the first ones. The tick, which is the last, goes below.
        rows = rows[:, rows.shape[1] - circuit.inputs :]
        values = dict(zip(wired.circuit.registers, self.starts.T, strict=True))
        if step.tick:
            timer = [f"tick timer {place}" for place in range(bits_for(step.tick))]
            circuit = with_strobe(circuit, timer, step.tick, pins.tick_port.inverted)
        starts = np.full((len(self.starts), circuit.state_bits), ZERO, np.uint8)
        for place, bit in enumerate(circuit.registers):
            starts[:, place] = values.get(bit, ZERO)
        rows = rows[:, : circuit.inputs]
        whole, delay = {*circuit.registers}, 0
        is_retimed = (self.retimes or pins.roles.word > 1) and len(self._events) == 1
        while is_retimed and (ahead := without_first_stage(circuit)):
            starts, _ = circuit.step(starts, UNKNOWN)
            circuit, starts, delay = ahead, starts[:, circuit.places_of(ahead.registers)], delay + 1
        core = _Core(circuit, starts, rows, None, delay, whole.difference(circuit.registers))
        if pins.roles.word > 1:
            return self._by_letters(core)
        # A merged register's value is lost. So no clear may need it, and a reset must either set it
        # or leave it as unknown as it is at power-up.
        may_be_lost = (~wired.outlives_reset | (wired.power_up == UNKNOWN)) & (not pins.clear.bits)
        rest, starts = merged(
            circuit, starts, wired.netlist, {*compress(wired.circuit.registers, may_be_lost)}
        )
        return core._replace(
            circuit=rest, starts=starts, merged={*circuit.registers} - {*rest.registers}
        )

    def _by_letters(self, core: _Core) -> _Core:
        """Take off the logic that reads only a word, and give words that are alike one letter.

        That logic is evaluated for each number of ones. The distinct results are the letters, and
        become the inputs of the rest. With `any_valid`, valid is input 0, so the flags begin at
        input 1 and not at 0.
        """
        circuit, pins = core.circuit, self.wired.pins
        front, rest = at_the_front(circuit)
        if pins.roles.input == "flags":
            require_symmetric(
                circuit, front, pins.sample, self.wired.netlist, first=self.step.any_valid
            )
        read = front.step(front.initial, core.inputs)[1].reshape(len(pins.symbols), -1)
        kept, letters = distinct(read)
        inputs = kept.reshape(len(kept) * len(self._events), rest.inputs)
        return core._replace(circuit=rest, inputs=inputs, letters=letters.astype(np.uint16))

    def _explain(self, error: UnknownOutputError) -> str:
        """Say why the decision can be x.

        It blames the first that applies: an undriven net, more unset bits than can be tried, or
        else an x in the source.
        """
        netlist, decision = self.wired.netlist, self.wired.pins.decision
        undriven = netlist.names_of(
            netlist.cone(decision.bits).difference(netlist.driven, CONSTANT_BITS)
        )
        unknown = netlist.names_of(compress(self.core.circuit.registers, error.state == UNKNOWN))
        if undriven:
            cause = f"nothing drives {', '.join(undriven)}"
        elif error.may_be_unset:
            cause = f"there is no reset or initial value for {', '.join(self._without_start_value)}"
        else:
            cause = f"an x or an index out of range reaches {', '.join(unknown) or 'it'}"
        return f"{decision.name} of {netlist.top} can be x: {cause}"

    @property
    def _without_start_value(self) -> list[str]:
        """The names of the registers that are x at power-up."""
        unknown = compress(self.wired.circuit.registers, self.starts[0] == UNKNOWN)
        return self.wired.netlist.names_of(unknown)
