"""Which registers can be worked out for several clocks at once, and how far ahead.

A round takes every register through `LANES` clocks. First come the serial ones, clock by clock,
and then each parallel one, with its clocks side by side in a vector. So a serial register sees a
parallel one as the last round left it, and the parallel one must have a lead. A loop of registers
has room for that if it is at least `LANES` long, as most loops through a pipeline are.
"""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import permutations
from typing import NamedTuple

from fewbits.sim.netlist import CELL_BITS, WordNetlist

LANES = 4
"""With more, few of a predictor's loops are long enough."""
MOST_LEAD = 16
"""In clocks. It bounds the search, and the past that must be kept."""
_MUCH_LOGIC = 20
"""Serial registers that share so many nodes are tied to one lead, so as to share the work.

Without that, a predictor's clock was measured to take 3% to 5% longer.
"""


class Schedule(NamedTuple):
    """A round that starts at clock t finds each register known up to t plus its lead.

    Memories and the output have no lead. In `parallel`, each comes after those that it reads.
    """

    serial: list[int]
    parallel: list[int]
    leads: dict[int, int]


def schedule(netlist: WordNetlist) -> Schedule:
    """Make one register after another parallel, wherever leads can still be found (greedily).

    A register stays serial if it reads a memory, or if its logic is wider than a lane. It also does
    if it would close a loop of parallel registers, or if the leads would be too long or would fall
    on a register that reads a memory.

    A register's *cone* is all the nodes that its next value depends on, and its `sources` are the
    registers among them. `ties` are the pairs whose cones share much logic.
    """
    registers, memories = netlist.registers, netlist.memories
    cones = {each: set(netlist.cone(netlist.successors[each])) for each in registers}
    sources = {each: cone.intersection(registers) for each, cone in cones.items()}
    memory_readers = [each for each in registers if cones[each].intersection(memories)]
    effects = [netlist.ports["out_payload"], *(netlist.successors[each] for each in memories)]
    observed = {each for root in effects for each in netlist.cone(root)}
    ties = [
        (a, b) for a, b in permutations(registers, 2) if len(cones[a] & cones[b]) >= _MUCH_LOGIC
    ]
    best = Schedule(registers, [], dict.fromkeys(registers, 0))
    # In the other order, a monitor's clock was measured to take about 15% longer.
    for register, cone in reversed(cones.items()):
        if register in memory_readers or any(netlist.nodes[n].width > CELL_BITS for n in cone):
            continue  # A lane has one cell, and no memory.
        parallel = {*best.parallel, register}
        with suppress(CycleError):
            among_them = {each: sources[each] & parallel for each in sorted(parallel)}
            order = list(TopologicalSorter(among_them).static_order())
            leads = _least_leads(sources, parallel, observed, ties)
            if leads and not any(leads[each] for each in memory_readers):
                best = Schedule([each for each in registers if each not in parallel], order, leads)
    return best


def _least_leads(
    sources: dict[int, set[int]],
    parallel: set[int],
    observed: set[int],
    ties: list[tuple[int, int]],
) -> dict[int, int] | None:
    """Return the least leads with which every value is there in time, or None past `MOST_LEAD`.

    `sources` has the registers that each one reads, and the output and the memories read those in
    `observed`. Two serial registers in `ties` get one lead.

    These are difference constraints, which Bellman and Ford's relaxation solves.
    """
    leads = dict.fromkeys(sources, 0) | dict.fromkeys(observed & parallel, LANES - 1)
    while max(leads.values()) <= MOST_LEAD:
        before = leads.copy()
        for reader in sources:
            for source in sources[reader]:
                # A serial reader needs a parallel source for a whole round ahead. Any other source
                # is worked out in time, and may lag by a clock.
                margin = LANES - 1 if source in parallel and reader not in parallel else -1
                leads[source] = max(leads[source], leads[reader] + margin)
        for one, other in filter(parallel.isdisjoint, ties):
            leads[one] = max(leads[one], leads[other])
        if leads == before:
            return leads
    return None
