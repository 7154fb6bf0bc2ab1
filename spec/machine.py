"""The one form of every decider: a finite Moore machine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.errors import InputError

MAX_MOVES = 1 << 25


@dataclass(frozen=True, eq=False)
class Machine:
    """`moves[state, sample, event]` is the next state, and `decisions[state]` the output.

    With each sample one random event happens, with the probabilities in `chances`. The events
    split the random word's values into consecutive ranges. A deterministic machine has one event.
    """

    moves: NDArray[np.int32]
    decisions: NDArray[np.uint8]
    start: int
    chances: tuple[float, ...] = (1.0,)

    @property
    def states(self) -> int:
        return len(self.moves)

    @property
    def alphabet(self) -> int:
        return int(self.moves.shape[1])

    @classmethod
    def tabulate(
        cls,
        *,
        shape: tuple[int, ...],
        start: tuple[int, ...],
        step: Callable[..., tuple[Any, ...]],
        decide: Callable[..., Any],
        alphabet: int = 2,
    ) -> Self:
        """The deterministic machine whose state is a tuple of fields, each below its `shape`.

        `step(sample, *fields)` gives the next fields and `decide(*fields)` the decision, both for
        all states at once.
        """
        require_tabulable(prod(shape), alphabet)
        fields = np.indices(shape, np.int32).reshape(len(shape), -1)
        moves = np.empty((prod(shape), alphabet, 1), np.int32)
        for sample in range(alphabet):
            moves[:, sample, 0] = np.ravel_multi_index(step(sample, *fields), shape)
        decisions = np.asarray(decide(*fields), np.uint8)
        return cls(moves, decisions, int(np.ravel_multi_index(start, shape)))

    def events(self, words: NDArray[np.uint32], width: int) -> NDArray[np.uint8]:
        """The event that each random word of `width` bits stands for."""
        events = np.zeros(len(words), np.uint8)
        for share in np.cumsum(self.chances[:-1]):
            events += words >= round(share * (1 << width))
        return events

    def reached(self) -> NDArray[np.bool_]:
        """Whether some input leads to each state."""
        from scipy.sparse import csgraph, csr_array  # slow to import, and simulation needs none

        targets = self.moves.ravel()
        rows = np.arange(0, len(targets) + 1, self.moves[0].size, dtype=np.int32)
        graph = csr_array((np.ones(len(targets)), targets, rows), shape=(self.states,) * 2)
        kept = np.zeros(self.states, bool)
        kept[csgraph.breadth_first_order(graph, self.start, return_predecessors=False)] = True
        return kept

    def reachable(self) -> Self:
        """The same machine without the states that no input reaches. The rest keep their order."""
        kept = self.reached()
        renumbered = np.cumsum(kept, dtype=np.int32) - 1
        return replace(
            self,
            moves=renumbered[self.moves[kept]],
            decisions=self.decisions[kept],
            start=int(renumbered[self.start]),
        )


def require_tabulable(states: int, inputs: int) -> None:
    if states * inputs > MAX_MOVES:
        raise InputError(
            f"this machine has {states:,} states; with {inputs} inputs "
            f"the models hold at most {MAX_MOVES // inputs:,}"
        )
