"""Compiles the loop that takes a steady netlist through the rounds of its `schedule`.

This is software pipelining. Registers are at different clocks within a round, so each has a trace
of its recent values.

A *round* is `LANES` clocks. A *serial* register goes through them one at a time, and a *parallel*
one all at once, in the lanes of a vector. A register's *lead* is the clocks by which it runs ahead.
A *cell* is 32 bits of a register, and a netlist is *steady* if every clock takes an input and gives
an output.

A `Clock` appends the instructions for the netlist's values on one clock, or on several in lanes. It
gets the input and the registers from `_source`. `successors` has the node that each register
becomes on the next clock, and `places` its cells.
"""

from functools import cache, partial
from typing import Any

from llvmlite import ir

from fewbits.sim.clock import Clock
from fewbits.sim.netlist import CELL_BITS, WordNetlist
from fewbits.sim.schedule import LANES, MOST_LEAD, schedule
from fewbits.sim.words import ARRAY, BYTE, CELL, INDEX, function, pointer

REACH = MOST_LEAD + 2 * LANES
"""More than the clocks that a round looks back and ahead."""


def trace_index(cell: Any, time: int) -> Any:
    """Return the place of a cell's value at `time`, in the one array that holds all traces.

    As time passes, a cell's values move on over those that the next cell no longer needs.
    """
    return cell * REACH + LANES + time


def rounds(netlist: WordNetlist) -> ir.Module:
    """Return a module whose function `run(state, traces, inputs, outputs, clocks)` makes rounds.

    `clocks` must be a positive multiple of `LANES`. Of the state it touches only the memories. The
    traces must hold the first `MOST_LEAD` clocks, and have room to move on by `clocks`.
    """
    code, (state, traces, inputs, outputs, clocks) = function(*[ARRAY] * 4, INDEX)
    entry, loop, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.branch(loop)
    code.position_at_end(loop)
    now = code.phi(INDEX)
    recent = pointer(code, traces, now, CELL, BYTE)
    _Round(code, netlist, now, state, recent, inputs, outputs).append()
    later = code.add(now, INDEX(LANES))
    now.add_incoming(INDEX(0), entry)
    now.add_incoming(later, loop)
    code.cbranch(code.icmp_unsigned("<", later, clocks), loop, after)
    ir.IRBuilder(after).ret(clocks)
    return code.module


class _Round:
    """Appends one round to `code`. Times count from the clock `now`, and so do the traces."""

    def __init__(
        self, code: ir.IRBuilder, netlist: WordNetlist, now: ir.Value, *arrays: ir.Value
    ) -> None:
        """Schedule the registers. The `arrays` are the state, the traces, the inputs and the
        outputs.

        There is one `Clock` for each time and number of lanes, so that no value is worked out
        twice.
        """
        self._code, self._netlist, self._now = code, netlist, now
        state, self._traces, self._inputs, self._outputs = arrays
        self._serial, self._parallel, self._leads = schedule(netlist)
        self._clock = cache(
            lambda time, lanes: Clock(
                code, netlist, state, partial(self._source, time, lanes), lanes
            )
        )

    def append(self) -> None:
        """Take the serial registers, the output and the memories through it, and then the rest.

        A register with the lead n is stepped through the `LANES` clocks from time n on. The output
        and the memories have no lead. Parallel registers come last, each after those that it reads.
        """
        for time in range(MOST_LEAD + LANES):
            for register in self._serial:
                if 0 <= time - self._leads[register] < LANES:
                    self._advance(register, time, lanes=1)
            if time < LANES:
                clock = self._clock(time, 1)  # one lane
                clock.store_output(self._outputs, self._code.add(self._now, INDEX(time)))
                clock.write_memories()
        for register in self._parallel:
            self._advance(register, self._leads[register], LANES)

    def _advance(self, register: int, time: int, lanes: int) -> None:
        """Put the register's values after `lanes` clocks from `time` on into its trace."""
        clock = self._clock(time, lanes)
        value = clock.value(self._netlist.successors[register])
        for low, place in self._cells(register, time + 1, lanes).items():
            clock.store(self._code.lshr(value, value.type(low)), place)

    def _source(self, time: int, lanes: int, number: int) -> ir.Value:
        """Return the input or a register, for `lanes` clocks from `time` on.

        For one clock, a register is put together from its cells. For several, a serial register is
        gathered a lane at a time. A parallel one was stored as whole vectors, so the two that
        overlap those clocks are loaded and shuffled.
        """
        code, clock = self._code, self._clock(time, lanes)
        if number == self._netlist.ports["in_payload"]:
            index = code.add(self._now, INDEX(time))
            return code.load(clock.payload("in_payload", self._inputs, index), align=1)
        kind = clock.holder(width := self._netlist.nodes[number].width)
        value = kind(None)  # zeros
        # A trace is read in the pieces that were written. Any other read would wait for the cache.
        if lanes == 1:
            for low, place in self._cells(number, time, 1).items():
                cell = code.load(place)
                if width < CELL_BITS:  # LLVM spares some masks if it knows that the rest are 0.
                    cell.set_metadata("range", code.module.add_metadata([CELL(0), CELL(2**width)]))
                value = code.or_(value, code.shl(code.zext(cell, kind), kind(low)))
        elif number in self._serial:
            for lane in range(LANES):
                value = code.insert_element(value, self._source(time + lane, 1, number), CELL(lane))
        else:
            skipped = (time - self._leads[number] - 1) % LANES
            older, newer = (
                code.load(self._cells(number, start, LANES)[0], align=1)
                for start in (time - skipped, time - skipped + LANES)
            )
            value = code.shuffle_vector(older, newer, kind(list(range(skipped, skipped + LANES))))
        return value

    def _cells(self, register: int, time: int, lanes: int) -> dict[int, ir.Value]:
        """Return a pointer into the trace of each of a register's cells, by its lowest bit."""
        kind = self._clock(time, lanes).integer(CELL_BITS)
        return {
            index * CELL_BITS: pointer(
                self._code, self._traces, INDEX(trace_index(cell, time)), CELL, kind
            )
            for index, cell in enumerate(self._netlist.places[register])
        }
