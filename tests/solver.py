"""A second opinion on a design: its exported gates as dense matrices, solved the plain way."""

from functools import cache, partial

import numpy as np

import fewbits
from fewbits.verify.extract.elaboration import elaborate
from fewbits.verify.extract.machine import extract
from fewbits.verify.extract.roles import Roles, connect
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.wired import Wired

_WRAPPER = """
module top(input clk, rst, input [1:0] sample, output decision);
  core core(.clk(clk), .rst(rst), .valid(1'b1), .sample(sample[0]), {tick} .decision(decision));
endmodule
"""


class Gates:
    """A decider of single bits, with any timer replaced by a `tick` port."""

    def __init__(self, core):
        self.period = getattr(core, "period", None) or 1
        tick = ".tick(sample[1])," if self.period > 1 else ""
        text = fewbits.verilog(core.changed(timer="port") if tick else core, "core")
        netlist = elaborate(Sources.of_text(text + _WRAPPER.format(tick=tick)))
        self.machine = extract(Wired(netlist, connect(netlist, Roles(), 4))).machine

    def figures(self, p, truth, within, burst=None):
        """The error, the mean time between wrong episodes, and the chance of being late."""
        after = [[1 - p, p]]
        if burst:
            begin, end = p / (1 - p) / burst, 1 / burst
            after = [[1 - begin, begin], [end, 1 - end]]
        clock, tick = (self._matrix(after, k) for k in (0, 1))
        wrong = np.repeat(self.machine.decisions != truth, len(after))
        powers = [np.eye(len(clock))]
        for _ in range(self.period - 1):
            powers.append(powers[-1] @ clock)
        period = powers[-1] @ tick
        shares = far_future(period)[len(after) * self.machine.start] @ np.array(powers)
        lapses = (
            shares[:-1].sum(axis=0) * ~wrong @ clock @ wrong + shares[-1] * ~wrong @ tick @ wrong
        )
        onward, late = cache(partial(power, period)), 0
        for to_go in range(self.period):
            periods, rest = divmod(within - 1 - to_go, self.period)
            chances = tick @ (onward(periods) @ (powers[rest] @ wrong))
            late = max(late, (powers[to_go] @ chances).max())
        return (shares @ wrong).mean(), self.period / lapses if lapses else np.inf, late

    def _matrix(self, after, tick):
        """The state is the machine's and, in bursts, the last sample."""
        memory = len(after)
        matrix = np.zeros((memory * self.machine.states,) * 2)
        for state, last, sample in np.ndindex(self.machine.states, memory, 2):
            target = self.machine.moves[state, sample + 2 * tick, 0]
            matrix[memory * state + last, memory * target + sample % memory] += after[last][sample]
        return matrix


def power(matrix, exponent):
    """Without the tiny entries whose products would be subnormal, and a hundred times slower."""
    result = np.eye(len(matrix))
    for bit in f"{exponent:b}":
        result = result @ result @ matrix if bit == "1" else result @ result
        result /= result.sum(axis=1, keepdims=True)
        result[result < 1e-100] = 0
    return result


def far_future(dense):
    """The limit of a lazy chain's powers, which is the long-run average of the chain's own."""
    return power((dense + np.eye(len(dense))) / 2, 1 << 40)
