"""A module between resets: its circuit with the other pins held, and the states it reaches.

`Wired` has the whole circuit, whose inputs are reset, clear, valid, the sample, any random inputs
and the tick, in that order. A `Drive` says what they carry on one clock. The *core* is what is left
of that circuit to search.

`Wired.inputs` turns a drive into a row of trits, and `Wired.held` steps states through so many
clocks of one drive. `pins.symbols` and `pins.events` list the values of the sample port and of the
random inputs. `holding` fixes a circuit's first inputs, which it then no longer has.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, product, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import with_timer
from fewbits.spec.core import bits_for
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import UNKNOWN, ZERO, Circuit, Trits, distinct
from fewbits.verify.extract.gaps import Gaps
from fewbits.verify.extract.netlist import Bit
from fewbits.verify.extract.questions import merged
from fewbits.verify.extract.rewiring import at_the_front, holding, with_strobe, without_first_stage
from fewbits.verify.extract.roles import Drive
from fewbits.verify.extract.search import MAX_STATES, TooManyStatesError, UnknownOutputError
from fewbits.verify.extract.states import States, find_states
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
    on_the_way: frozenset[Bit] = frozenset()
    merged: frozenset[Bit] = frozenset()


def gaps_of(wired: Wired, starts: Trits) -> Gaps:
    """Prepare to look at the idle clocks of a module that has `valid`."""
    return Gaps(wired, _between_resets(wired, starts))


def _between_resets(wired: Wired, starts: Trits, with_valid: bool = False) -> Circuit:
    """Hold reset and clear low, and `with_valid` that high too.

    Those are the circuit's first inputs. Its initial state is the OR of the trits of `starts`,
    which is x wherever they differ.
    """
    pins = wired.pins
    held = len(pins.reset.bits + pins.clear.bits + pins.valid.bits * with_valid)
    circuit = replace(wired.circuit, initial=np.bitwise_or.reduce(starts))
    return holding(circuit, wired.inputs(Drive())[:held])


@dataclass(frozen=True, eq=False)
class Running:
    """The module as it runs from any of `starts`, which are states of all its registers.

    A long counter becomes the machine's timer, if there are more states than `whole_up_to`.
    """

    wired: Wired
    starts: Trits
    step: Step = Step()
    whole_up_to: int = MAX_STATES

    @cached_property
    def found(self) -> States:
        """The states that the module reaches, with the moves between them."""
        core = self._core
        try:
            return find_states(
                core.circuit, core.starts, core.inputs, self.wired.netlist, self.whole_up_to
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
        outputs, width = self.found.graph.outputs, len(self.wired.pins.decision.bits)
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
        pins, core, graph = self.wired.pins, self._core, self.found.graph
        valids = (1, 0) if self.step.any_valid else (1,)
        choices = max(map(len, pins.roles.chance.values()), default=1)
        shape = len(graph.states), len(core.inputs) * len(pins.symbols) // len(self._drives), -1
        chances = [tuple(np.kron(pins.chances(each), valids)) for each in range(choices)]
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
    def counter(self) -> list[Bit]:
        """The module's own registers that became the timer.

        The counter that was added to drive a tick port is not in the netlist, and so is left out.
        """
        bits = (self._core.circuit.registers[place] for place in self.found.counter)
        return [bit for bit in bits if bit in self.wired.netlist.flip_flops]

    @property
    def merged_places(self) -> list[int]:
        """The positions in the module's state of the registers that were merged."""
        return self.wired.circuit.places_of(self._core.merged & {*self.wired.circuit.registers})

    @property
    def unset(self) -> list[str]:
        """The registers without a start value, if that matters."""
        return self._without_start_value if self.found.start_matters or self._core.merged else []

    def widened(self, states: Trits, symbol: int = 0) -> Trits:
        """Turn `states` of the graph into states of all the module's registers.

        Any words on their way in, and any shift registers, are filled with `symbol`, and other
        registers that were left out are x, unless they are constant.

        Every row begins as the registers' constant values from step to step, with reset and clear
        low, valid as in a step and the other inputs unknown. The stages that were taken off the
        pipeline get what `symbol` leaves in them. The core's registers are then copied in, without
        those that were added for a tick port or a shift register.
        """
        wired, core = self.wired, self._core
        pins, step = wired.pins, self.step
        clocks = np.array([wired.inputs(Drive(valid=not idle)) for idle in range(step.idle + 1)])
        controls = pins.reset.bits + pins.clear.bits + pins.valid.bits * (not step.any_valid)
        clocks[:, len(controls) :] = UNKNOWN
        rest = replace(wired.circuit, initial=np.bitwise_or.reduce(self.starts)).constants(*clocks)
        stages = (
            wired.circuit.places_of(core.on_the_way & {*wired.circuit.registers})
            + self.merged_places
        )
        rest[stages] = wired.held(self.starts[0], Drive(symbol), core.delay + len(core.merged))[
            0, stages
        ]
        own = [bit in wired.netlist.flip_flops for bit in core.circuit.registers]
        rows = np.tile(rest, (len(states), 1))
        rows[:, wired.circuit.places_of(compress(core.circuit.registers, own))] = states[:, own]
        return rows

    @cached_property
    def _drives(self) -> list[Drive]:
        """What the inputs carry for each column of moves: by symbol, event, and then valid."""
        pins, valids = self.wired.pins, (True, False) if self.step.any_valid else (True,)
        choices = product(range(len(pins.symbols)), range(len(pins.events)), valids)
        return list(starmap(Drive, choices))

    @cached_property
    def _core(self) -> _Core:
        """The circuit to search, with its starts and a row of inputs for each of `_drives`.

        Any idle clocks are unrolled into one step, and otherwise the control inputs are held. A
        tick port is driven by an added counter, which starts at 0. A word's front end is taken off,
        and otherwise the values of registers that answer alike are merged.
        """
        wired, pins, step = self.wired, self.wired.pins, self.step
        if step.idle:
            circuit = gaps_of(wired, self.starts).unrolled(step.idle, step.junk, step.tick_on)
        else:
            circuit = _between_resets(wired, self.starts, with_valid=not step.any_valid)
        rows = np.array(list(map(wired.inputs, self._drives)))
        # The inputs that are now held were the first ones. The tick, which is the last, goes below.
        rows = rows[:, rows.shape[1] - circuit.inputs :]
        values = dict(zip(wired.circuit.registers, self.starts.T, strict=True))
        if pins.tick_port.bits and step.tick:
            timer = [f"tick timer {place}" for place in range(bits_for(step.tick))]
            circuit = with_strobe(circuit, timer, step.tick, pins.tick_port.inverted)
        starts = np.full((len(self.starts), len(circuit.registers)), ZERO, np.uint8)
        for place, bit in enumerate(circuit.registers):
            starts[:, place] = values.get(bit, ZERO)
        core = _Core(circuit, starts, rows[:, : circuit.inputs])
        if pins.roles.word > 1:
            core = self._without_front_end(core)
        else:
            # A count's value cannot be made up again, so no reset or clear may need it.
            is_lost = ~wired.outlives_reset & (not pins.clear.bits)
            counts = set(compress(wired.circuit.registers, is_lost))
            rest, starts = merged(circuit, starts, wired.netlist, counts)
            core = _Core(
                rest, starts, core.inputs, merged=frozenset(circuit.registers) - {*rest.registers}
            )
        return core._replace(starts=distinct(core.starts)[0])

    def _without_front_end(self, whole: _Core) -> _Core:
        """Take off the word's pipeline and logic, and give words that are alike one letter.

        Each input stage that retiming removes adds a clock of delay. The logic that reads only the
        inputs is then cut off, and evaluated for each number of ones. The distinct results are the
        letters, and become the inputs of the rest.

        Stages are removed only if the word is the sole input, with no random one and no valid. With
        `any_valid`, valid is input 0, so the flags begin at input 1 and not at 0.
        """
        circuit, starts, delay, pins = whole.circuit, whole.starts, 0, self.wired.pins
        is_word_alone = len(self._drives) == len(pins.symbols)
        while is_word_alone and (ahead := without_first_stage(circuit)):
            starts, _ = circuit.step(starts, np.full(circuit.inputs, UNKNOWN, np.uint8))
            circuit, starts, delay = ahead, starts[:, circuit.places_of(ahead.registers)], delay + 1
        front, rest = at_the_front(circuit)
        if pins.roles.input == "flags":
            require_symmetric(
                circuit, front, pins.sample, self.wired.netlist, first=self.step.any_valid
            )
        read = front.step(front.initial, whole.inputs)[1].reshape(len(pins.symbols), -1)
        kept, letters = distinct(read)
        return _Core(
            rest,
            starts[:, circuit.places_of(rest.registers)],
            kept.reshape(len(kept) * len(self._drives) // len(pins.symbols), rest.inputs),
            letters.astype(np.uint16),
            delay,
            frozenset(whole.circuit.registers) - {*circuit.registers},
        )

    def _explain(self, error: UnknownOutputError) -> str:
        """Say why the decision can be x.

        It blames the first that applies: an undriven net, more unset bits than can be tried, or
        else an x in the source.
        """
        netlist, decision = self.wired.netlist, self.wired.pins.decision
        undriven = netlist.names_of(filter(netlist.is_undriven, netlist.cone(decision.bits)))
        unknown = netlist.names_of(compress(self._core.circuit.registers, error.state == UNKNOWN))
        if undriven:
            cause = f"nothing drives {', '.join(undriven)}"
        elif error.may_be_unset:
            cause = f"there is no reset or initial value for {', '.join(self._without_start_value)}"
        else:
            cause = f"an x or an index out of range reaches {', '.join(unknown) or 'it'}"
        return f"{decision.name} of {netlist.top} can be x: {cause}"

    @property
    def _without_start_value(self) -> list[str]:
        """The names of the registers that are x at power-up, and are still part of the search."""
        unknown = set(compress(self.wired.circuit.registers, self.starts[0] == UNKNOWN))
        return self.wired.netlist.names_of(
            unknown & {*self._core.circuit.registers, *self._core.merged}
        )
