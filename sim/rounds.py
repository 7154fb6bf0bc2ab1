"""Compiles the loop that takes a steady netlist through many clocks, in rounds of a few.

A netlist is *steady* if every clock takes an input and gives an output.
"""

from llvmlite import ir

from fewbits.sim.clock import Clock
from fewbits.sim.netlist import WordNetlist
from fewbits.sim.words import ARRAY, INDEX, function

ROUND = 4
"""Within so many clocks, a value goes down a pipeline without being copied at each stage."""


def rounds(netlist: WordNetlist) -> ir.Module:
    """Return a module whose function `run(state, inputs, outputs, clocks)` makes so many clocks.

    `clocks` must be a positive multiple of `ROUND`.
    """
    code, (*arrays, clocks) = function(ARRAY, ARRAY, ARRAY, INDEX)
    for array in arrays:  # This lets LLVM keep the state in the processor's registers.
        array.add_attribute("noalias")
    state, inputs, outputs = arrays
    entry, loop, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.branch(loop)
    code.position_at_end(loop)
    now = first = code.phi(INDEX)
    for _ in range(ROUND):
        Clock(code, netlist, state, inputs, now, {}).finish(outputs, now)
        now = code.add(now, INDEX(1))
    first.add_incoming(INDEX(0), entry)
    first.add_incoming(now, loop)
    code.cbranch(code.icmp_unsigned("<", now, clocks), loop, after)
    ir.IRBuilder(after).ret(clocks)
    return code.module
