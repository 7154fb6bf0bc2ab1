"""Searches a module's states beside a long counter that samples restart, a stretch at a time.

Within a stretch (see `counters`) the counter's value affects nothing, so a state is the other
registers and the stretch that they are in. The result is a machine with a timer, whose size does
not grow with the period. Where the counter's value will never be read, it is replaced by x.

An *entry* is a value of the registers with which a stretch begins. Its *members* are all that the
entries lead to while the counter counts on. A *letter* is one row of inputs.

`LongCounter.stretch` gives a stretch's `clocks`, the counter's value on the `last` of them, and the
one `beyond`. An endless stretch has 0 clocks, and a brief one is taken a clock at a time.
`LongCounter.following` gives the counter's next value.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits
from fewbits.verify.extract.counters import LongCounter, Uses
from fewbits.verify.extract.graphs import reachable
from fewbits.verify.extract.search import Graph, TooManyStatesError, UnknownOutputError

# The most states of the graph, and the most values of the counter at which stretches begin.
MAX_STATES_BESIDE = 1 << 13
MAX_STRETCHES = 128
_MOST_WORK = 1 << 18
"""The most steps that are looked up, which takes a second or two."""


@dataclass(frozen=True, eq=False)
class TimedGraph(Graph):
    """A graph in which each state lasts for up to `lengths` clocks of a timer.

    Each letter has two columns of `moves`: for an ordinary clock, and for the last of the stretch.
    An ordinary clock may begin a new stretch too, which `restarts` says. `states` has the counter
    as it is on the first clock of the stretch, and `lasts` as on the last.
    """

    lengths: NDArray[np.int64]
    restarts: NDArray[np.bool_]
    lasts: Trits


class TooManyStretchesError(Exception):
    """What the module does changes at too many of the counter's values."""


class _State(NamedTuple):
    """The registers, with the counter at the first value of a stretch of so many `clocks`.

    `clocks` is 0 if the stretch never ends, and None for whichever stretch the registers begin.
    """

    registers: bytes
    clocks: int | None = None


class StretchSearch:
    """A search of `circuit` under the rows of inputs `letters`, with `counter` set aside.

    The values of all registers are kept as bytes, a trit in each, so that they can be keys. Within
    a stretch the counter's bits stay at the stretch's first value.
    """

    def __init__(self, circuit: Circuit, letters: Trits, counter: LongCounter) -> None:
        self._letters, self._counter, self._bits = letters, counter, counter.bits
        self._stepped = cache(lambda registers: circuit.step(_row(registers), letters))
        self._following = cache(lambda value: counter.following(_row(value)))
        self._counts_on = cache(self._counts_on_from)

    def graph(self, starts: Trits, keeps_x: bool = False) -> TimedGraph:
        """Search afresh, and return all that `starts` lead to. Each begins a stretch.

        Entries wait in a queue, grouped by their counter's value. Adding one group's stretch queues
        the entries that it leads to. At the end the states are numbered, with the starts first.

        An endless stretch gets the length 1, since its last clock is like any other. A move
        restarts the timer if it leads to an entry, whose `clocks` are still None. Unless it
        `keeps_x`, an output that is x raises `UnknownOutputError`.
        """
        self._keeps_x, self._work = keeps_x, 0
        self._nodes: dict[_State, tuple[list[_State], Trits, Trits]] = {}
        # The clocks of the stretch that each entry begins, and the entries that are yet to be
        # measured, by their counter's value.
        self._begun: dict[bytes, int] = {}
        self._waiting: dict[bytes, dict[bytes, None]] = defaultdict(dict)
        self._unneeded: dict[bytes, bool] = {}
        firsts, values = list(map(self._entering, starts)), set()
        while self._waiting:
            values.add(value := next(iter(self._waiting)))
            if len(values) > MAX_STRETCHES:
                raise TooManyStretchesError
            self._add_stretch(_row(value), list(self._waiting.pop(value)))
        beginnings = dict.fromkeys(map(self._resolved, firsts))
        order = list(beginnings | self._nodes)
        numbers = {state: number for number, state in enumerate(order)}
        moves, outputs, lasts = zip(*(self._nodes[state] for state in order), strict=True)
        return TimedGraph(
            states=np.array([_row(state.registers) for state in order]),
            starts=len(beginnings),
            moves=np.array(
                [[numbers[self._resolved(to)] for to in row] for row in moves], np.int32
            ),
            outputs=np.repeat(outputs, 2, axis=1),
            lasts=np.array(lasts),
            lengths=np.array([state.clocks or 1 for state in order]),
            restarts=np.array([[to.clocks is None for to in row[::2]] for row in moves]),
        )

    def _add_stretch(self, value: Trits, entries: list[bytes]) -> None:
        """Add the states of the stretch that `entries` begin, with the counter at `value`.

        A counter that is x gets a stretch of one clock. For any other, the diagrams are told where
        each member counts on, and where its next value is needed.
        """
        clocks, last = 1, value
        if UNKNOWN not in value:
            members = self._members(entries, value)
            uses = Uses(
                states=[_row(self._at(each, UNKNOWN)) for each in members],
                inputs=self._letters,
                steps=np.array(list(map(self._counts_on, members))),
                needed=np.array(list(map(self._needed_after, members))),
            )
            clocks, last, beyond = self._counter.stretch(value, uses)
            # The clock on which something happens serves as the last, unless the output shows it.
            if clocks > 1 and all(
                np.array_equal(self._step(each)[1], self._step(self._at(each, beyond))[1])
                for each in members
            ):
                clocks, last = clocks + 1, beyond
        self._begun |= dict.fromkeys(entries, clocks)
        for member in entries if clocks == 1 else members:
            if (state := _State(member, clocks)) not in self._nodes:
                self._nodes[state] = self._node(member, clocks, value, last)

    def _members(self, entries: list[bytes], value: Trits) -> list[bytes]:
        """Return the states that `entries` lead to while the counter counts on from `value`."""

        def within_stretch(member: bytes) -> list[bytes]:
            afters = self._step(member)[0][self._counts_on(member)]
            return [self._at(after, value) for after in afters]

        return list(reachable(entries, within_stretch))

    def _node(
        self, registers: bytes, clocks: int, first: Trits, last: Trits
    ) -> tuple[list[_State], Trits, Trits]:
        """Return a state's `moves`, `outputs` and `lasts`, in a stretch from `first` to `last`.

        Each letter gives two moves in turn. On an ordinary clock, the state stays in the stretch if
        the counter counts on, and otherwise enters a new one. On the last clock the counter is at
        `last`, and every move enters a new one.

        A stretch of 1 clock has only its last, so no move stays in it. An endless one, of 0
        `clocks`, has no last, and repeats the ordinary moves in that place.
        """
        afters, outputs = self._step(registers)
        if UNKNOWN in outputs and not self._keeps_x:
            raise UnknownOutputError(_row(registers))
        goes_on = [False] * len(afters) if clocks == 1 else self._counts_on(registers)
        on_clock = [
            _State(self._at(after, first), clocks) if is_within else self._entering(after)
            for after, is_within in zip(afters, goes_on, strict=True)
        ]
        at_last = self._at(registers, last)
        on_last = map(self._entering, self._step(at_last)[0]) if clocks else on_clock
        return [*chain(*zip(on_clock, on_last, strict=True))], outputs, _row(at_last)

    def _counts_on_from(self, registers: bytes) -> NDArray[np.bool_]:
        """Return for each letter whether the counter takes its next step, and that matters."""
        following = self._following(_row(registers)[self._bits].tobytes())
        steps: NDArray[np.bool_] = (self._step(registers)[0][:, self._bits] == following).all(
            axis=1
        )
        return self._needed_after(registers) & steps

    def _needed_after(self, registers: bytes) -> NDArray[np.bool_]:
        """Return for each letter whether the counter's next value can ever be read."""
        return ~np.array(list(map(self._is_unneeded, self._step(registers)[0])))

    def _entering(self, row: Trits) -> _State:
        """Return the state that begins a stretch with the registers `row`, and queue it if new.

        A counter that will not be read is made x, so that all its values are one state.
        """
        registers = self._at(row, UNKNOWN) if self._is_unneeded(row) else row.tobytes()
        if registers not in self._begun:
            self._waiting[_row(registers)[self._bits].tobytes()][registers] = None
        return _State(registers)

    def _resolved(self, state: _State) -> _State:
        """Return `state` with its clocks, once its stretch has been measured."""
        registers, clocks = state
        return _State(registers, self._begun[registers] if clocks is None else clocks)

    def _is_unneeded(self, row: Trits) -> bool:
        """Tell whether the counter is always loaded anew before it is read, as in an idle state.

        It is made x, and must then reach no output and no register that was known.
        """
        first = self._at(row, UNKNOWN)
        if first not in self._unneeded:
            reached = []
            for each in reachable([first], self._while_unknown):
                afters, outputs = self._step(each)
                if UNKNOWN in outputs or UNKNOWN in afters[:, _row(each) != UNKNOWN]:
                    return self._unneeded.setdefault(first, False)
                reached.append(each)
            self._unneeded |= dict.fromkeys(reached, True)
        return self._unneeded[first]

    def _while_unknown(self, registers: bytes) -> list[bytes]:
        """Return the next states in which the counter is still x, unless that is known to be
        harmless."""
        afters = () if self._unneeded.get(registers) else self._step(registers)[0]
        return [self._at(after, UNKNOWN) for after in afters if UNKNOWN in after[self._bits]]

    def _step(self, registers: bytes) -> tuple[Trits, Trits]:
        """Return the next state and the outputs for each letter."""
        self._work += 1
        if self._work > _MOST_WORK or len(self._nodes) > MAX_STATES_BESIDE:
            raise TooManyStatesError(MAX_STATES_BESIDE)
        return self._stepped(registers)

    def _at(self, registers: bytes | Trits, value: Trits | int) -> bytes:
        """Return `registers` with the counter set to `value`."""
        row = _row(registers).copy()
        row[self._bits] = value
        return row.tobytes()


def _row(registers: bytes | Trits) -> Trits:
    return np.frombuffer(registers, np.uint8)
