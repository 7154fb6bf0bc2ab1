"""Walks a module's states with its long counter set aside, a stretch of the count at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits
from fewbits.verify.extract.counters import Counter, Stretch, Uses
from fewbits.verify.extract.search import Graph, TooManyStatesError, UnknownOutputError

MAX_STATES_BESIDE = 1 << 13
MAX_STRETCHES = 128
_BRIEF = 4
"""A stretch of so few clocks is walked."""


@dataclass(frozen=True, eq=False)
class TimedGraph(Graph):
    """Each letter is there twice, for an ordinary clock and for the last of a state's `lengths`.
    The first kind may begin a new stretch too, which `restarts` says. `states` has the counter as
    it is on the first of those clocks, and `lasts` as on the last."""

    lengths: NDArray[np.int64]
    restarts: NDArray[np.bool_]
    lasts: Trits


class TooManyStretchesError(Exception):
    """What the module does changes at too many of the counter's values."""


class _Place(NamedTuple):
    """The registers at the start of a stretch of so many `clocks`: 0 if it never ends, and None
    for whichever stretch they were found to begin."""

    registers: bytes
    clocks: int | None = None


class _Node(NamedTuple):
    on_clock: list[_Place]
    on_tick: list[_Place]
    outputs: Trits
    last: bytes


def walk(circuit: Circuit, starts: Trits, letters: Trits, counter: Counter) -> TimedGraph:
    """All that `starts` lead to. Each is the first state of its stretch."""
    return _Walk(circuit, letters, counter).graph(starts)


class _Walk:
    def __init__(self, circuit: Circuit, letters: Trits, counter: Counter) -> None:
        self._circuit, self._letters, self._counter = circuit, letters, counter
        self._bits = counter.bits
        self._nodes: dict[_Place, _Node] = {}
        self._begun: dict[bytes, int] = {}
        self._waiting: dict[bytes, dict[bytes, None]] = {}
        self._steps: dict[bytes, tuple[Trits, Trits]] = {}
        self._unneeded: dict[bytes, bool] = {}
        self._free_stretches: dict[bytes, Stretch | None] = {}

    def graph(self, starts: Trits) -> TimedGraph:
        firsts, values = [self._entering(start) for start in starts], set()
        while self._waiting:
            value = next(iter(self._waiting))
            values.add(value)
            if len(values) > MAX_STRETCHES:
                raise TooManyStretchesError
            self._add_stretch(_row(value), list(self._waiting.pop(value)))
        beginnings = dict.fromkeys(map(self._resolved, firsts))
        order = list(beginnings | self._nodes)
        numbers = {place: number for number, place in enumerate(order)}
        nodes = [self._nodes[place] for place in order]
        moves = [
            [numbers[self._resolved(each)] for pair in zip(*node[:2], strict=True) for each in pair]
            for node in nodes
        ]
        return TimedGraph(
            states=np.array([_row(place.registers) for place in order]),
            starts=len(beginnings),
            moves=np.array(moves, np.int32),
            outputs=np.array([node.outputs for node in nodes]).repeat(2, axis=1),
            lasts=np.array([_row(node.last) for node in nodes]),
            lengths=np.array([place.clocks or 1 for place in order]),
            restarts=np.array([[each.clocks is None for each in node.on_clock] for node in nodes]),
        )

    def _add_stretch(self, value: Trits, entries: list[bytes]) -> None:
        stretch, members = self._measured(value, entries)
        if stretch is None:
            clocks, last = 0, value
        elif stretch.clocks <= _BRIEF:
            clocks, last, members = 1, value, entries
        else:
            # The clock on which something happens serves as the last, unless the output shows it.
            shows = any(
                not np.array_equal(
                    self._step(each)[1], self._step(self._at(each, stretch.beyond))[1]
                )
                for each in members
            )
            clocks, last = (
                (stretch.clocks, stretch.last) if shows else (stretch.clocks + 1, stretch.beyond)
            )
        self._begun |= dict.fromkeys(entries, clocks)
        for member in members:
            if (place := _Place(member, clocks)) not in self._nodes:
                self._nodes[place] = self._node(place, last)

    def _measured(self, value: Trits, entries: list[bytes]) -> tuple[Stretch | None, list[bytes]]:
        """The stretch that begins at `value`, and the states that `entries` lead to within it."""
        if UNKNOWN in value:
            return Stretch(1, value, value), entries
        if self._counter.is_free:
            if (key := value.tobytes()) not in self._free_stretches:
                self._free_stretches[key] = self._counter.stretch(value)
            stretch = self._free_stretches[key]
            return stretch, entries if stretch and stretch.clocks <= _BRIEF else self._members(
                entries
            )
        members = self._members(entries)
        afters = [self._step(each)[0] for each in members]
        uses = Uses(
            states=np.array(list(map(_row, members))),
            inputs=self._letters,
            steps=np.array(list(map(self._counts_on, members))),
            needed=np.array([[not self._is_unneeded(row) for row in after] for after in afters]),
        )
        return self._counter.stretch(value, uses), members

    def _members(self, entries: list[bytes]) -> list[bytes]:
        found, value = dict.fromkeys(entries), _row(entries[0])[self._bits]
        pending = list(entries)
        while pending:
            member = pending.pop()
            for after in self._step(member)[0][self._counts_on(member)]:
                if (onward := self._at(after.tobytes(), value)) not in found:
                    found[onward] = None
                    pending.append(onward)
        return list(found)

    def _node(self, place: _Place, last: Trits) -> _Node:
        (afters, outputs), value = self._step(place.registers), _row(place.registers)[self._bits]
        if UNKNOWN in outputs:
            raise UnknownOutputError(_row(place.registers))
        goes_on = (
            np.zeros(len(afters), bool) if place.clocks == 1 else self._counts_on(place.registers)
        )
        on_clock = [
            _Place(self._at(after.tobytes(), value), place.clocks)
            if within
            else self._entering(after)
            for after, within in zip(afters, goes_on, strict=True)
        ]
        if place.clocks in (0, 1):
            return _Node(on_clock, on_clock, outputs, place.registers)
        at_last = self._at(place.registers, last)
        return _Node(on_clock, list(map(self._entering, self._step(at_last)[0])), outputs, at_last)

    def _counts_on(self, registers: bytes) -> NDArray[np.bool_]:
        """For each letter, whether the counter takes its next step, and that matters."""
        afters = self._step(registers)[0]
        if self._counter.is_free:
            return np.ones(len(afters), bool)
        steps = (afters[:, self._bits] == self._counter.following(_row(registers)[self._bits])).all(
            axis=1
        )
        return np.asarray(steps & [not self._is_unneeded(after) for after in afters])

    def _entering(self, state: Trits) -> _Place:
        """Note that a stretch begins here."""
        registers = (
            self._at(state.tobytes(), UNKNOWN) if self._is_unneeded(state) else state.tobytes()
        )
        if registers not in self._begun:
            self._waiting.setdefault(_row(registers)[self._bits].tobytes(), {})[registers] = None
        return _Place(registers)

    def _resolved(self, place: _Place) -> _Place:
        return (
            _Place(place.registers, self._begun[place.registers]) if place.clocks is None else place
        )

    def _is_unneeded(self, state: Trits) -> bool:
        """Whether the counter is always loaded anew before it is read, as in an idle state."""
        if self._counter.is_free:
            return False
        first = self._at(state.tobytes(), UNKNOWN)
        if first not in self._unneeded:
            self._unneeded[first] = self._is_never_read(first)
        return self._unneeded[first]

    def _is_never_read(self, first: bytes) -> bool:
        seen, pending = {first}, [first]
        while pending:
            registers = pending.pop()
            afters, outputs = self._step(registers)
            if UNKNOWN in outputs or (afters[:, _row(registers) != UNKNOWN] == UNKNOWN).any():
                return False
            still_unknown = afters[(afters[:, self._bits] == UNKNOWN).any(axis=1)]
            onward = {self._at(after.tobytes(), UNKNOWN) for after in still_unknown} - seen
            seen |= onward
            pending += sorted(onward)
        return True

    def _step(self, registers: bytes) -> tuple[Trits, Trits]:
        """The next states and the outputs, for each letter."""
        if registers not in self._steps:
            if len(self._steps) > 3 * MAX_STATES_BESIDE or len(self._nodes) > MAX_STATES_BESIDE:
                raise TooManyStatesError(MAX_STATES_BESIDE)
            self._steps[registers] = self._circuit.step(_row(registers), self._letters)
        return self._steps[registers]

    def _at(self, registers: bytes, value: Trits | int) -> bytes:
        row = _row(registers).copy()
        row[self._bits] = value
        return row.tobytes()


def _row(registers: bytes) -> Trits:
    return np.frombuffer(registers, np.uint8)
