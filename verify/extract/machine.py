"""The Moore machine that a module is, from every state that a reset can leave it in.

`Running` searches the module's states between resets, and its `outputs` are indexed by state,
column of moves, and clock within a step. `Wired` has the circuit with all its pins.

A machine's `delay` is the steps that a word spends in a pipeline before it is read. In a machine or
a graph with a timer, `lengths` has the clocks of each state's period. `graph.counter` lists the
registers that became that timer, and `running.widened` fills in the registers that the search left
out, with a given symbol in any pipeline.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.timed_machine import TimedMachine
from fewbits.exact.timers.timed import MAX_DENSE_STATES
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import UNKNOWN, Trits, distinct
from fewbits.verify.extract.running import Running, Step
from fewbits.verify.extract.search import MAX_STATES
from fewbits.verify.extract.stretches import TimedGraph
from fewbits.verify.extract.wired import Wired


@dataclass(frozen=True, eq=False)
class Extraction:
    """A module's machine, as it was found by `running` it.

    `after_reset` has the decision that a reset leaves from each state, unless it clears everything.
    Only the states that leave the same decision as at power-up give the machine further starts.
    """

    running: Running
    after_reset: NDArray[np.uint8] | None = None

    @cached_property
    def mealy(self) -> bool:
        """Whether the output depends on the inputs of the same clock."""
        first = self.running.outputs[:, :, 0]
        return bool((first != first[:, :1]).any())

    @property
    def reads_early(self) -> bool:
        """Whether the output must be read before the clock's edge, to see what the machine does."""
        return self.mealy and not self.running.machine.delay

    @cached_property
    def machine(self) -> Machine:
        """The Moore machine. An output that depends on the sample is kept in its state.

        If the timer runs on through a reset, each start with a long period may begin at any phase.

        `showing` pairs each state with the output of the move that led to it, which is its
        decision.
        """
        running, machine = self.running, self.running.machine
        if isinstance(machine, TimedMachine) and _timer_outlives_reset(running):
            long = (state for state in machine.starts if machine.lengths[state] > 1)
            # The period in which power-up ends is only the last part of one that ends alike.
            lasts = running.graph.lasts  # type: ignore[attr-defined]
            longest = {bytes(lasts[s]): s for s in sorted(long, key=machine.lengths.take)}
            machine = replace(machine, other_starts=tuple(longest.values()), any_phase=True)
        if not self.mealy:
            return machine
        # What depends on a word in the pipeline shows as soon as that word is there.
        machine = replace(machine, delay=max(machine.delay - 1, 0))
        return machine.showing(self.outputs[..., 0])[0]

    @property
    def outputs(self) -> NDArray[np.uint8]:
        """The decisions that each step shows, in the shape of the tables of `running`'s machine.

        The axes are state, letter, event, table (an ordinary clock, then any tick), and clock
        within the step.
        """
        outputs, shape = self.running.outputs, self.running.machine.tables.shape
        return outputs.reshape(*shape[:3], -1, outputs.shape[-1])[..., : shape[3], :]


def extract(
    wired: Wired, step: Step = Step(), whole_up_to: int = MAX_STATES, also: Iterable[Trits] = ()
) -> Extraction:
    """Search from power-up and `also` other states, and again from what a reset leaves of them all.

    If a reset clears every register, one search is enough. Otherwise each state that a reset can
    leave, with the same decision as at power-up, becomes a further start, unless the x's of
    power-up stand for it already. That is repeated until no new start turns up.

    `step` says which clocks make one step of the machine. Beyond `whole_up_to` states, a long
    counter is set aside as a timer.
    """
    _require_no_race(wired)
    running = Running(wired, np.array([wired.power_up, *also]), step, whole_up_to)
    if running.machine.period and running.machine.states > MAX_DENSE_STATES:
        # A large count is quick to analyze only if it can wait, and a pipeline never does.
        running = replace(running, retimes=True)
    if not wired.outlives_reset.any():
        return Extraction(running)
    first = wired.outputs(wired.power_up)
    while True:
        states, is_start = _after_reset(running)
        outputs = wired.outputs(states)
        if UNKNOWN in outputs and UNKNOWN not in first:
            raise InputError(
                f"cannot tell what a reset leaves of {wired.pins.decision.name}; "
                "reset the registers behind it"
            )
        decisions = wired.decisions(outputs)
        # An x has the bits of both 0 and 1, so a state that power-up stands for adds none to it.
        is_start &= ((states | wired.power_up) != wired.power_up).any(axis=1)
        is_start &= decisions == wired.decisions(first)
        starts, _ = distinct(np.vstack([running.starts, states[is_start]]))
        if len(starts) == len(running.starts):
            # A state may have been reset with two contents of the pipeline. The higher decision is
            # kept.
            return Extraction(running, decisions.reshape(-1, running.machine.states).max(axis=0))
        running = replace(running, starts=starts)


def _after_reset(running: Running) -> tuple[Trits, NDArray[np.bool_]]:
    """Reset each state that was found, and tell which of the results are to be starts.

    A timer that runs on stands for all its phases, so it is x during the reset. It is then put
    back, with all that depends on it. Its long stretches stand for the brief ones between them.

    So where the timer outlives reset, only states whose period has two clocks or more become
    starts, unless there are none. The rows are all the graph's states, once for each of `symbols`.
    """
    wired, graph = running.wired, running.graph
    # Words on their way in are all zeros, and then all ones.
    symbols = (0, -1) if running.machine.delay else (0,)
    before = np.vstack([running.widened(graph.states, symbol) for symbol in symbols])
    after = wired.after_reset(np.where(wired.circuit.among(graph.counter), UNKNOWN, before))
    is_start = np.ones(len(graph.states), bool)
    if isinstance(graph, TimedGraph) and _timer_outlives_reset(running):
        is_start = graph.lengths >= min(graph.lengths.max(), 2)
    return np.where(after == UNKNOWN, before, after), np.tile(is_start, len(symbols))


def _timer_outlives_reset(running: Running) -> bool:
    wired = running.wired
    return bool(wired.outlives_reset[wired.circuit.among(running.graph.counter)].any())


def _require_no_race(wired: Wired) -> None:
    """Refuse an asynchronous load made of sample and state, which may pulse after a clock.

    Such a load has both the sample port and a flip-flop in its cone of gates.
    """
    netlist = wired.netlist
    for bit in wired.circuit.registers:
        sources = netlist.cone([netlist.flip_flops[bit].load], netlist.flip_flops)
        if sources & {*wired.pins.sample.bits} and sources & netlist.flip_flops.keys():
            raise InputError(
                f"{netlist.describe(bit)} has an asynchronous reset made of both the sample "
                "and the state, so what it does depends on delays; make that reset synchronous"
            )
