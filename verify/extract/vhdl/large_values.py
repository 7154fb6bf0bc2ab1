"""Simulates a user's VHDL from register values that random inputs would take too long to reach."""

from collections.abc import Iterator, Sequence

import numpy as np

from fewbits.spec.errors import InputError
from fewbits.verify.extract.netlist import Bit
from fewbits.verify.extract.vhdl.reader import VhdlNetlist
from fewbits.verify.extract.vhdl.simulation import Simulation, Stimulus, simulate

MAX_LOADS = 2000
_REPEATS = 8
"""How often a number is loaded, so that it meets several values of the inputs."""
# The numbers are loaded as VHDL's integers, which have so many bits beside their sign.
_INTEGER_BITS = 31


def loaded_runs(
    netlist: VhdlNetlist, clock: Bit | None, stimulus: Stimulus, registers: Sequence[str]
) -> Iterator[Simulation]:
    """Yield simulations that load a number into `registers` on even clocks, and run on odd ones.

    The inputs are drawn afresh from `stimulus` on each clock, so that none stays idle for long.

    The numbers are the powers of two, a random one below each, and the design's constants, with
    their negatives and neighbours. They are loaded from the smallest in size, and a load of 0 means
    none. If a simulation stops, the next goes on with the numbers that have more bits.

    The runs end quietly if GHDL cannot build the bench with the loads, or stops within the first
    two clocks, before any load shows.
    """
    generator = np.random.default_rng(0)
    widest = max((len(netlist.wires[name]) for name in registers), default=0)
    powers = 2 ** np.arange(min(widest, _INTEGER_BITS) + 1)
    # Logic changes its course at a carry or at a constant, so the numbers lie around those.
    anchors = np.r_[
        powers, generator.integers(powers), np.array(netlist.constants).astype(np.int32)
    ]
    around = np.unique(np.add.outer(np.r_[anchors, -anchors], [-1, 0, 1]))
    numbers = np.tile(generator.permutation(around[abs(around) < powers[-1]]), _REPEATS)
    values = sorted(numbers[:MAX_LOADS].tolist(), key=abs)
    while values:
        loads = [each for value in values for each in (value, 0)]
        inputs = {bit: generator.choice(levels, len(loads)) for bit, levels in stimulus.items()}
        try:
            simulation = simulate(netlist, clock, inputs, len(loads), registers, loads)
        except InputError:
            return
        if simulation.clocks < 2:
            return
        yield simulation
        # A number that no input leads to can overflow a range, and that stops the simulation.
        last = values[(simulation.clocks - 1) // 2]
        values = [value for value in values if value.bit_length() > last.bit_length()]
