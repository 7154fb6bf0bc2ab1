"""Tries a latched alarm's `clear`, from every state that a long quiet run can leave it in.

The searches run on the `Shortened` machine, whose long periods are cut short. Its `origins` give
the real machine's state for each of its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.bounce import Edge
from fewbits.exact.structure import trapped_states
from fewbits.exact.timers.shortened import Shortened, shortened
from fewbits.verify.extract.circuit import Trits, distinct
from fewbits.verify.extract.machine import Extraction
from fewbits.verify.extract.roles import Drive
from fewbits.verify.extract.running import Running
from fewbits.verify.extract.stretches import TimedGraph


@dataclass(frozen=True)
class Clearing:
    """One clock of clear during an endless run of the symbol `quiet`, with `valid` high or low."""

    running: Running
    quiet: int
    valid: bool = True

    @cached_property
    def settled(self) -> NDArray[np.intp]:
        """The states of `running`'s machine that the run keeps visiting."""
        short = shortened(self.running.machine)
        return np.unique(short.origins[short.settled(short.column(self.quiet))])

    @property
    def fault(self) -> str | None:
        """What goes wrong, if anything does: at either end of a period, with a tick or without.

        Clear is applied in each settled state. With a timer, that state is taken with the count at
        its first value and, unless the quiet input restarts it, at its last. The machine that
        follows must lower the alarm for good, and must be able to raise it again.
        """
        graph, settled = self.running.found.graph, self.settled
        states = graph.states[settled]
        if isinstance(graph, TimedGraph):
            column = shortened(self.running.machine).column(self.quiet)
            states = np.vstack([states, graph.lasts[settled[~graph.restarts[settled, column]]]])
        if (after := self._after(states, ticks=(False, True))) is None:
            return None
        if self._leaves_the_alarm_up(after):
            return "clear does not bring back the first decision for good"
        if trapped_states(after, 1).any():
            return "after clear, the alarm can be out of reach"
        return None

    def clocks_to_show(self, state: int) -> int | None:
        """Count the clocks after a clear in `state` at which the alarm is up for good, if it is."""
        after = self._after(self.running.found.graph.states[[state]], ticks=(False,))
        if after is None:
            return None
        column = after.column(self.quiet)
        wait = after.times_to(after.stays_at(1, column), column)[after.whole.start]
        return None if np.isinf(wait) else int(wait) + self._flush

    def _after(self, states: Trits, ticks: tuple[bool, ...]) -> Shortened | None:
        """Give the machine that runs on from clearing `states`, unless it is as at power-up.

        The states are widened to all the module's registers and stepped through one clock of clear,
        for each of `ticks`. The results are the starts of a new search.
        """
        running, wired = self.running, self.running.wired
        # A word's symbols are its numbers of ones, so −1 indexes the word of all ones.
        symbol = -self.quiet if wired.pins.roles.word > 1 else self.quiet
        before = running.widened(states, symbol)
        drives = (Drive(symbol, valid=self.valid, clear=True, tick=tick) for tick in ticks)
        starts, _ = distinct(np.vstack([wired.held(before, drive, 1) for drive in drives]))
        if (starts == wired.power_up).all():
            return None
        return shortened(Extraction(replace(running, starts=starts), None).machine)

    def _leaves_the_alarm_up(self, after: Shortened) -> bool:
        """Tell whether quiet input can fail to bring decision 0 soon and for good.

        `Edge.spoilt` marks the states from which that decision never comes, or does not last.
        """
        delays = after.times_to(after.whole.decisions == 0, after.column(self.quiet))
        fails = Edge(after, self.quiet, decision=0).spoilt | (delays > self._flush)
        return bool(fails[after.whole.starts].any())

    @property
    def _flush(self) -> int:
        """The clocks that any pipeline between clear and the output can take."""
        return len(self.running.wired.circuit.registers)
