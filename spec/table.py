"""Any machine at all, written out."""

from collections.abc import Sequence

from fewbits.spec.bands import require_decisions
from fewbits.spec.core import MAX_ALPHABET, Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_TABLE_MOVES = 1 << 12


class Table(Decider):
    """A Moore machine: `moves[state][sample]` is the next state, `decisions[state]` the output.

    With no arguments, the output flips after two samples in a row that differ from it.
    """

    kind = "table"

    moves: tuple[tuple[int, ...], ...] = ((0, 1), (0, 3), (0, 3), (2, 3))
    decisions: tuple[int, ...] = (0, 0, 1, 1)
    start: int = 0

    def validate(self) -> None:
        """Check that the table is complete, and leads only to its own states."""
        require_range("the number of states", self.states, 2, MAX_TABLE_MOVES // 2)
        require_range("the number of moves from a state", self.alphabet, 2, MAX_ALPHABET)
        require_range("the number of moves", self.states * self.alphabet, 4, MAX_TABLE_MOVES)
        for state, row in enumerate(self.moves):
            if len(row) != self.alphabet:
                raise InputError(f"state {state} has {len(row)} moves, not {self.alphabet}")
            for target in row:
                require_range(f"a move from state {state}", target, 0, self.states - 1)
        require_decisions(self.decisions, self.states)
        require_range("start", self.start, 0, self.states - 1)

    @property
    def states(self) -> int:
        """The number of states."""
        return len(self.moves)

    @property
    def alphabet(self) -> int:
        """The number of symbols."""
        return len(self.moves[0])

    @property
    def hypotheses(self) -> int:
        """The number of different decisions."""
        return max(self.decisions) + 1

    @property
    def register_bits(self) -> int:
        """The bits of the state."""
        return bits_for(self.states)

    def polarity(self) -> Sequence[int]:
        """Return just the last entry of a polarity: the lowest decision that endless ones allow.

        A table's states have no order. So this finds those that reset can reach, and follows ones
        from each until it is in a loop.
        """
        reached = {self.start}
        latest = {self.start}
        while latest := {target for state in latest for target in self.moves[state]} - reached:
            reached |= latest
        for _ in self.moves:  # So many ones bring every state to a loop.
            reached = {self.moves[state][1] for state in reached}
        return [min(self.decisions[state] for state in reached)]
