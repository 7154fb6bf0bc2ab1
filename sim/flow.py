"""The quick way through the middle of a long exchange, where nothing stalls."""

from typing import NamedTuple

import numpy as np

from fewbits.sim.device import Payloads
from fewbits.sim.native import Native
from fewbits.sim.netlist import State, WordNetlist
from fewbits.sim.rounds import REACH, rounds, trace_index
from fewbits.sim.schedule import LANES, MOST_LEAD
from fewbits.sim.steady import Steady, holds, simplified, steady_bits


class _Plan(NamedTuple):
    steady: Steady
    netlist: WordNetlist
    """Without the registers that are steady throughout."""
    rounds: Native


class Flow:
    """Takes `state` through many clocks, and leaves it just as that many calls of `step` would."""

    def __init__(self, netlist: WordNetlist, state: State, step: Native) -> None:
        self._netlist, self._state, self._step = netlist, state, step
        self._plan: _Plan | None = None

    def advance(self, inputs: Payloads, outputs: Payloads) -> int:
        """Simulate as many whole rounds as both arrays allow, and return the number of clocks.

        That is 0 if the netlist may yet stall.
        """
        if not (self._plan and holds(self._netlist, self._plan.steady, self._state)):
            self._plan = self._new_plan()
        clocks = (min(len(inputs), len(outputs)) - REACH) // LANES * LANES
        if self._plan is None or clocks <= 0:
            return 0
        _, netlist, run = self._plan
        cells = np.array([cell for each in netlist.registers for cell in netlist.places[each]], int)
        traces = np.empty(trace_index(cells.max(initial=0) + 1, clocks), np.uint32)
        ahead = (
            self._state.copy()
        )  # It runs ahead clock by clock, to give the registers their leads.
        for time in range(MOST_LEAD + 1):
            traces[trace_index(cells, time)] = ahead[cells]
            self._step(ahead, inputs, time, outputs, time, 1, 1, 0)
        run(self._state, traces, inputs, outputs, clocks)
        self._state[cells] = traces[trace_index(cells, clocks)]
        return clocks

    def _new_plan(self) -> _Plan | None:
        if (steady := steady_bits(self._netlist, self._state)) is None:
            return None
        netlist = simplified(self._netlist, steady)
        return _Plan(steady, netlist, Native(rounds, netlist, arguments=5))
