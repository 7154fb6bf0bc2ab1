"""Tries a latched alarm's `clear`, from every state that a long quiet run can leave it in.

The searches run on the `Shortened` machine, whose long periods are cut short. Its `origins` give
the real machine's state for each of its own.

`Running` is the module between resets. Its graph's states have only the registers that were
searched, and `widened` fills in the others, with a given symbol in any pipeline. `Extraction` turns
it into a Moore machine, whose last decision is the alarm. A `column` is one steady input, and
`times_to` counts the real clocks from each state to some goals, infinite if there is no way.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from fewbits.exact.bounce import Edge
from fewbits.exact.structure import trapped_states
from fewbits.exact.timers.shortened import shortened
from fewbits.verify.extract.circuit import Trits, distinct
from fewbits.verify.extract.gaps import MOST_IDLE_CLOCKS
from fewbits.verify.extract.machine import Extraction
from fewbits.verify.extract.running import Running
from fewbits.verify.extract.stretches import TimedGraph


@lru_cache(1)
def first_fault(running: Running, gap: int) -> str | None:
    """Try `clear` with a sample, and in a `gap` of so many clocks, and give the first fault.

    In the gap it comes at rest, with the most and the fewest idle clocks to follow. It also comes
    on each clock for which a sample can still be on its way through a pipeline: those that
    were unrolled, or `MOST_IDLE_CLOCKS` for a machine of single clocks. Many scenarios in a row
    share one `running`, so the last result is kept.
    """
    tries = [Clearing(running, idle=gap)]
    tries += [Clearing(running, valid=False, idle=idle) for idle in {0, gap - 1} if gap]
    for lead in range(1, min(gap, running.step.idle or MOST_IDLE_CLOCKS) + 1):
        tries.append(Clearing(running, valid=False, idle=gap - lead, lead=lead))
    return next(filter(None, (each.fault for each in tries)), None)


@dataclass(frozen=True)
class Clearing:
    """One clock of clear in an endless run of quiet samples, and then so many `idle` clocks.

    On the clock of the clear, `valid` is high or low. With a `lead`, a sample comes so many clocks
    before it.
    """

    running: Running
    valid: bool = True
    idle: int = 0
    lead: int = 0

    @property
    def quiet(self) -> int:
        """The symbol of that run."""
        return self.running.wired.pins.roles.quiet

    @property
    def fault(self) -> str | None:
        """What goes wrong, if anything does.

        The machine that follows must lower the alarm soon and for good, and must be able to raise
        it again. `Edge.spoilt` marks the states from which decision 0 never comes, or does not
        last.

        There is no fault if the clear leaves just the state of power-up. `trapped_states`
        marks the states from which no input raises the alarm.
        """
        if self._cleared is None:
            return None
        after = shortened(Extraction(self._cleared).machine)
        delays = after.times_to(after.whole.decisions == 0, after.column(self.quiet))
        fails = Edge(after, self.quiet, decision=0).spoilt | (delays > self._flush)
        if fails[after.whole.starts].any():
            return "clear does not bring back the first decision for good"
        if trapped_states(after, self._alarm).any():
            return "after clear, the alarm can be out of reach"
        return None

    @property
    def new_states(self) -> list[Trits]:
        """The states in which a clear has just lowered the alarm, if nothing else leads to them.

        A timer's phase makes no state new, since the analysis takes every phase.

        The candidates are the states with decision 0 that the clear leaves, or that follow one with
        the alarm still up. Each is compared with the states known from reset, less the timer's
        bits.
        """
        running, cleared = self.running, self._cleared
        if cleared is None:
            return []
        machine, symbol = cleared.machine, running.wired.pins.quiet.symbol
        entered = np.union1d(machine.starts, machine.edges[machine.decisions > 0])
        states = cleared.graph.states[entered[machine.decisions[entered] == 0]]
        compared = ~running.wired.circuit.among(running.graph.counter)
        known = running.widened(running.graph.states, symbol)
        seen = set(map(bytes, known[:, compared]))
        rows = cleared.widened(states, symbol)
        return [row for row in rows if bytes(row[compared]) not in seen]

    def clocks_to_show(self, state: int) -> int | None:
        """Count the quiet clocks that a witness needs to show that a clear in `state` has failed.

        They are the clocks until the alarm is up for good, and `_flush` more for any pipeline. The
        result is None if the clear gives the state of power-up, or the alarm never stays up.
        """
        cleared = self._after(self.running.graph.states[[state]], ticks=(False,))
        if cleared is None:
            return None
        after = shortened(Extraction(cleared).machine)
        column = after.column(self.quiet)
        wait = after.times_to(after.stays_at(self._alarm, column), column)[after.whole.start]
        return None if np.isinf(wait) else int(wait) + self._flush

    @cached_property
    def _cleared(self) -> Running | None:
        """The module as it runs on from a clear in any settled state, with a tick or without.

        The settled states are those that the quiet run keeps visiting.

        With a timer, each state is taken with the count at its first value and, unless the quiet
        input restarts it, at its last.

        A `TimedGraph` has the former in `states`, and the latter in `lasts`. The result is None if
        every such clear gives the state of power-up.
        """
        graph, short = self.running.graph, shortened(self.running.machine)
        column = short.column(self.quiet)
        settled = np.unique(short.origins[short.settled(column)])
        states = graph.states[settled]
        if isinstance(graph, TimedGraph):
            states = np.vstack([states, graph.lasts[settled[~graph.restarts[settled, column]]]])
        return self._after(states, ticks=(False, True))

    def _after(self, states: Trits, ticks: tuple[bool, ...]) -> Running | None:
        """Give the module as it runs on from clearing `states`, unless it is as at power-up.

        The states are widened to all the module's registers and stepped through one clock of clear,
        for each of `ticks`, and the idle clocks. The results are the starts of a new search.
        """
        wired, quiet = self.running.wired, self.running.wired.pins.quiet
        before = self.running.widened(states, quiet.symbol)
        for clock in range(self.lead):
            before = wired.held(before, quiet._replace(valid=not clock))
        drives = (quiet._replace(valid=self.valid, clear=True, tick=tick) for tick in ticks)
        cleared = np.vstack([wired.held(before, drive) for drive in drives])
        idle = min(self.idle, self._flush)
        starts, _ = distinct(wired.held(cleared, quiet._replace(valid=False), idle))
        return None if (starts == wired.power_up).all() else replace(self.running, starts=starts)

    @property
    def _alarm(self) -> int:
        return int(self.running.outputs.max(initial=1))

    @property
    def _flush(self) -> int:
        """The clocks that any pipeline between clear and the output can take."""
        return self.running.wired.circuit.state_bits
