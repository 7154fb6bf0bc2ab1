"""Any machine at all, written out."""

from dataclasses import dataclass

from fewbits.spec.bands import require_decisions
from fewbits.spec.core import MAX_ALPHABET, Decider, bits_for
from fewbits.spec.errors import InputError, require_range

MAX_TABLE_MOVES = 1 << 12


@dataclass(frozen=True, kw_only=True)
class Table(Decider):
    """`moves[state][sample]` is the next state, and `decisions[state]` the output.

    With no arguments, the output flips after two samples in a row that differ from it.
    """

    kind = "table"

    moves: tuple[tuple[int, ...], ...] = ((0, 1), (0, 3), (0, 3), (2, 3))
    decisions: tuple[int, ...] = (0, 0, 1, 1)
    start: int = 0

    def validate(self) -> None:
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
        return len(self.moves)

    @property
    def alphabet(self) -> int:
        return len(self.moves[0])

    @property
    def hypotheses(self) -> int:
        return max(self.decisions) + 1

    @property
    def register_bits(self) -> int:
        return bits_for(self.states)
