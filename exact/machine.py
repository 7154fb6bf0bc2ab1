"""The one form of every decider: a finite Moore machine, as a table of moves."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.paths import reached_from
from fewbits.spec.errors import InputError

MAX_MOVES = 1 << 25


@dataclass(frozen=True, eq=False)
class Machine:
    """A Moore machine, which takes one step for each letter of its input.

    Attributes:
        moves: `moves[state, letter, event]` is the next state.
        decisions: The output in each state.
        start: The state after power-up and reset.
        chances: The probability of each random event, one of which happens with each letter. The
            events split a random draw's values into consecutive ranges. A deterministic machine
            has one.
        letters: Where each step brings a word of bits, the letter for each number of ones in it.
            Otherwise a letter is a sample.
        delay: The steps that a letter spends in a pipeline before the machine reads it.
        chances_under: Takes the place of `chances` where they depend on which decision is right.
        other_starts: The further states that a reset can leave, if it does not clear everything.
    """

    moves: NDArray[np.int32]
    decisions: NDArray[np.uint8]
    start: int
    chances: tuple[float, ...] = (1.0,)
    letters: NDArray[np.uint16] | None = None
    delay: int = 0
    chances_under: tuple[tuple[float, ...], ...] = ()
    other_starts: tuple[int, ...] = ()

    @property
    def starts(self) -> list[int]:
        """Every state in which the machine can begin."""
        return [self.start, *self.other_starts]

    @property
    def word(self) -> int:
        """The number of samples in each step."""
        return 1 if self.letters is None else len(self.letters) - 1

    @property
    def states(self) -> int:
        """The number of states, without those of a timer."""
        return len(self.moves)

    @property
    def whole_states(self) -> int:
        """The number of states, with those of a timer."""
        return self.states

    @property
    def alphabet(self) -> int:
        """The number of letters."""
        return int(self.moves.shape[1])

    @property
    def period(self) -> int | None:
        """The longest period of the machine's timer, if it has one."""
        return None

    @property
    def tables(self) -> NDArray[np.int32]:
        """Its tables of moves along a last axis: `moves`, and with a timer those for a tick."""
        return self.moves[..., np.newaxis]

    def with_tables(self, tables: NDArray[Any], **changes: Any) -> Self:
        """Return the machine with other `tables`, and any other `changes`."""
        return replace(self, moves=np.ascontiguousarray(tables[..., 0], np.int32), **changes)

    @cached_property
    def edges(self) -> NDArray[np.int32]:
        """All the moves from each state, in one row."""
        return self.tables.reshape(self.states, -1)

    def whole(self) -> "Machine":
        """Return the same machine with any timer as part of its state."""
        return self

    def unrolled(self, events: ArrayLike) -> "Machine":
        """Return the deterministic machine that meets `events` in turn, again and again.

        Its state is the place among them, then this one's state.
        """
        period = np.size(events)
        require_tabulable(period * self.states, self.alphabet)
        # State s at place p has the number p·states + s, and each move leads to the next place.
        following = np.roll(np.arange(period, dtype=np.int32), -1).reshape(-1, 1, 1)
        moves = self.moves.transpose(2, 0, 1)[np.asarray(events)] + following * self.states
        decisions = np.tile(self.decisions, period)
        moves = moves.reshape(-1, self.alphabet, 1)
        return Machine(moves, decisions, self.start, letters=self.letters, delay=self.delay)

    def latched(self) -> Self:
        """Return the same machine, which stays where it is once its decision is not 0."""
        own = np.arange(self.states).reshape(-1, 1, 1, 1)
        return self.with_tables(np.where(self.decisions[own] > 0, own, self.tables))

    def keeps(self, decision: int) -> bool:
        """Tell whether no move leaves that `decision`."""
        return bool((self.decisions[self.edges[self.decisions == decision]] == decision).all())

    def showing(self, outputs: NDArray[np.uint8]) -> tuple[Self, NDArray[np.int64]]:
        """Return the machine whose decision is the entry of `outputs` for its last move.

        `outputs` has the shape of `tables`. Each new state pairs one of these states with such an
        output, and which state that is comes as the second result.
        """
        # A pair is packed into one number, with the state above the output's 8 bits. Its place
        # among the sorted pairs is the new state.
        arrivals = self.tables.astype(np.int64) << 8 | outputs
        beginnings = np.array(self.starts) << 8 | self.decisions[self.starts]
        pairs = np.union1d(arrivals, beginnings)
        origins = pairs >> 8
        tables, starts = pairs.searchsorted(arrivals[origins]), pairs.searchsorted(beginnings)
        return self.copied(origins, tables, starts, decisions=pairs.astype(np.uint8)), origins

    def copied(
        self, origins: NDArray[Any], tables: NDArray[Any], starts: NDArray[Any], **changes: Any
    ) -> Self:
        """Return a machine with other `tables` and `starts`, whose states are copies of `origins`.

        A copy has all else that its origin has, such as a decision and a timer's period, except
        for any `changes`.
        """
        start, *others = starts.tolist()
        copies = self.merged(origins, np.zeros(self.states, np.int32))
        return copies.with_tables(tables, start=start, other_starts=tuple(others), **changes)

    def events(self, draws: NDArray[np.uint32], width: int) -> NDArray[np.uint8]:
        """Return the event that each random draw of `width` bits stands for.

        The events split the draws' range in proportion to `chances`, so a draw's event is the
        number of those cuts that it has reached.
        """
        cuts = np.rint(np.cumsum(self.chances[:-1]) * (1 << width))
        return np.digitize(draws, cuts).astype(np.uint8)

    def fingerprint(self) -> tuple[object, ...]:
        """Give a key that two machines share only if they are the same, state for state."""
        return tuple(
            (value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value
            for value in (getattr(self, each.name) for each in fields(self))
        )

    def reached(self) -> NDArray[np.bool_]:
        """Tell for each state whether some input leads to it."""
        return reached_from(self.edges, self.starts)

    def reachable(self) -> Self:
        """Return the machine without the states that no input reaches, and the rest in order."""
        kept = self.reached()
        return self.merged(kept, np.cumsum(kept, dtype=np.int32) - 1)

    def merged(self, kept: NDArray[Any], places: NDArray[np.int32], **changes: Any) -> Self:
        """Return the machine of the states `kept`, in which state s has become `places[s]`.

        `kept` is a mask or a list of indices. `changes` are new values for other fields.
        """
        return self.with_tables(
            places[self.tables[kept]],
            decisions=self.decisions[kept],
            start=int(places[self.start]),
            other_starts=tuple(np.unique(places[list(self.other_starts)]).tolist()),
            **changes,
        )


def require_tabulable(states: int, inputs: int) -> None:
    """Refuse a table of moves that would be too large to hold."""
    if states * inputs > MAX_MOVES:
        raise InputError(
            f"there are {states:,} states, and with {inputs} values of the input the analysis "
            f"takes at most {MAX_MOVES // inputs:,}; use fewer levels, or a lower cap"
        )
