"""The loop that takes a steady netlist through the rounds of its schedule."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial, reduce
from typing import Any

from llvmlite import ir

from fewbits.sim.clock import Clock
from fewbits.sim.netlist import CELL_BITS, WordNetlist
from fewbits.sim.schedule import LANES, MOST_LEAD, schedule
from fewbits.sim.words import ARRAY, BIT, BYTE, CELL, INDEX, Logic, function, pointer

REACH = MOST_LEAD + 2 * LANES
"""More than the clocks that a round looks back and ahead."""
LAP = 2048
"""After so many clocks the traces move back to their start, and so stay in the fastest cache."""


def trace_index(cell: Any, time: int) -> Any:
    """Where one array has the recent values of every register, cell by cell.

    As time passes, a cell's values move on over those that the next cell no longer needs.
    """
    return cell * REACH + LANES + time


def trace_length(netlist: WordNetlist) -> int:
    """The cells that the traces take up at any one time."""
    cells = max((netlist.places[each].stop for each in netlist.registers), default=0)
    return int(trace_index(cells, 0))


def rounds(netlist: WordNetlist) -> ir.Module:
    """With `run(state, traces, inputs, outputs, clocks)`, for whole laps and at least one.

    Of the state it touches only the memories. The traces must hold the first `MOST_LEAD` clocks,
    and have room for a lap.
    """
    code, (state, traces, inputs, outputs, clocks) = function(*[ARRAY] * 4, INDEX)
    with _counting(code, clocks, LAP) as lap:
        with _counting(code, INDEX(LAP), LANES) as time:
            recent = pointer(code, traces, time, CELL, BYTE)
            _Round(code, netlist, code.add(lap, time), state, recent, inputs, outputs).append()
        move = code.module.declare_intrinsic("llvm.memmove", [ARRAY, ARRAY, INDEX])
        size = INDEX(trace_length(netlist) * CELL_BITS // BYTE.width)
        code.call(move, [traces, pointer(code, traces, INDEX(LAP), CELL, BYTE), size, BIT(0)])
    code.ret(clocks)
    return code.module


@contextmanager
def _counting(code: ir.IRBuilder, stop: ir.Value, step: int) -> Iterator[ir.Value]:
    """A loop that runs at least once."""
    entry, loop = code.block, code.append_basic_block()
    code.branch(loop)
    code.position_at_end(loop)
    count = code.phi(INDEX)
    yield count
    later, after = code.add(count, INDEX(step)), code.append_basic_block()
    count.add_incoming(INDEX(0), entry)
    count.add_incoming(later, code.block)
    code.cbranch(code.icmp_unsigned("<", later, stop), loop, after)
    code.position_at_end(after)


class _Round:
    """Times count from the clock `now`, and so do the traces."""

    def __init__(
        self, code: ir.IRBuilder, netlist: WordNetlist, now: ir.Value, *arrays: ir.Value
    ) -> None:
        self._code, self._netlist, self._now = code, netlist, now
        self._state, self._traces, self._inputs, self._outputs = arrays
        self._serial, self._parallel, self._leads = schedule(netlist)
        self._clock = cache(self._new_clock)

    def append(self) -> None:
        for time in range(MOST_LEAD + LANES):
            for register in self._serial:
                if 0 <= time - self._leads[register] < LANES:
                    self._advance(register, time, lanes=1)
            if time < LANES:
                clock = self._clock(time, 1)
                clock.store_output(self._outputs, self._code.add(self._now, INDEX(time)))
                clock.write_memories()
        for register in self._parallel:
            self._advance(register, self._leads[register], LANES)

    def _new_clock(self, time: int, lanes: int) -> Clock:
        source = partial(self._source, time=time, lanes=lanes)
        return Clock(self._code, self._netlist, self._state, source, lanes)

    def _advance(self, register: int, time: int, lanes: int) -> None:
        value = self._clock(time, lanes).value(self._netlist.successors[register])
        for index, place in enumerate(self._cells(register, time + 1, lanes)):
            part = self._code.lshr(value, value.type(index * CELL_BITS))
            Logic(self._code, lanes).store(part, place)

    def _source(self, number: int, time: int, lanes: int) -> ir.Value:
        if number == self._netlist.ports["in_payload"]:
            index = self._code.add(self._now, INDEX(time))
            place = self._clock(time, lanes).payload("in_payload", self._inputs, index)
            return self._code.load(place, align=1)
        return self._word(number, time) if lanes == 1 else self._vector(number, time)

    def _word(self, register: int, time: int) -> ir.Value:
        code, logic = self._code, Logic(self._code)
        kind = logic.holder(self._netlist.nodes[register].width)
        parts = (
            code.shl(logic.resized(code.load(place), kind), kind(index * CELL_BITS))
            for index, place in enumerate(self._cells(register, time, 1))
        )
        return reduce(code.or_, parts)

    def _vector(self, register: int, time: int) -> ir.Value:
        """Read in the pieces that were written. Any other read would wait for the cache."""
        code, kind = self._code, ir.VectorType(CELL, LANES)
        if register in self._serial:
            vector = kind(None)
            for lane in range(LANES):
                word = code.load(*self._cells(register, time + lane, 1))
                vector = code.insert_element(vector, word, CELL(lane))
            return vector
        skipped = (time - self._leads[register] - 1) % LANES
        older, newer = (
            code.load(*self._cells(register, start, LANES), align=1)
            for start in (time - skipped, time - skipped + LANES)
        )
        return code.shuffle_vector(older, newer, kind(list(range(skipped, skipped + LANES))))

    def _cells(self, register: int, time: int, lanes: int) -> list[ir.Value]:
        kind = Logic(self._code, lanes).integer(CELL_BITS)
        return [
            pointer(self._code, self._traces, INDEX(trace_index(cell, time)), CELL, kind)
            for cell in self._netlist.places[register]
        ]
