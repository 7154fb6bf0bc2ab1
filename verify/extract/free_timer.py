"""Searches a module's states with a long counter set aside that no input reaches.

Such a counter goes through the same few stretches (see `counters`) whatever happens. So the circuit
is rewired to keep it at the first value of its stretch, and to skip to the last on a new input, the
*tick*. The compiled search then takes the other registers at its full speed.
"""

from collections.abc import Iterator
from functools import reduce
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.paths import distances_from
from fewbits.verify.extract.circuit import FALSE, ONE, TRUE, ZERO, Circuit, Trits, distinct
from fewbits.verify.extract.counters import LongCounter
from fewbits.verify.extract.rewiring import Builder
from fewbits.verify.extract.search import TooManyStatesError, explore
from fewbits.verify.extract.stretches import MAX_STRETCHES, TimedGraph, TooManyStretchesError

_MOST_STATES = 1_048_576
"""More than the analysis takes, since a count's values past its cutoff are merged afterwards."""


def search_beside_free_timer(
    circuit: Circuit, letters: Trits, counter: LongCounter, starts: Trits, keeps_x: bool = False
) -> TimedGraph:
    """Return all that `starts` lead to under the rows of inputs `letters`. Each begins a stretch.

    Each letter is taken without the tick and then with it. The search stops following a count once
    it has run for longer than any stretch, which is then shown to have cut off nothing real. The
    count is taken to stay there, as if it saturated.
    """
    firsts, clocks, lasts = _stretches(circuit, counter, starts)
    graph = explore(
        _skipping(circuit, counter.bits, firsts, clocks, lasts),
        starts,
        np.array([[*row, tick] for row in letters.tolist() for tick in (ZERO, ONE)], np.uint8),
        _MOST_STATES,
        keeps_x=keeps_x,
        lifetime=int(clocks.max() if clocks.all() else _MOST_STATES),
    )
    # The first values are distinct, so their positions are those of their stretches.
    stretch_of = distinct(np.vstack([firsts, graph.states[:, counter.bits]]))[1][len(firsts) :]
    lengths, at_last = np.maximum(clocks, 1)[stretch_of], graph.states.copy()
    at_last[:, counter.bits] = lasts[stretch_of]
    moves = np.where(graph.moves < 0, np.c_[: len(lengths)], graph.moves).astype(np.int32)
    phases = distances_from(moves[:, ::2], [*range(graph.starts), *np.unique(moves[:, 1::2])])
    if (phases < lengths - 1)[graph.moves[:, 0] < 0].any():
        raise TooManyStatesError(_MOST_STATES)
    restarts = (clocks == 1)[stretch_of, np.newaxis].repeat(len(letters), axis=1)
    return TimedGraph(graph.states, graph.starts, moves, graph.outputs, lengths, restarts, at_last)


def _stretches(circuit: Circuit, counter: LongCounter, starts: Trits) -> Iterator[NDArray[Any]]:
    """Give the first values, the clocks and the last values of the stretches after `starts`.

    An endless one has 0 clocks, and a brief one is taken a clock at a time. The clock on which
    something happens serves as the last of the stretch before it, unless the output may show it.
    """
    outputs = range(circuit.state_bits, len(circuit.roots))
    is_shown = any(bit in counter.bits for root in outputs for bit in circuit.support(root))
    firsts, stretches = list(distinct(starts[:, counter.bits])[0]), []
    for first in firsts:
        clocks, last, beyond = counter.stretch(first)
        if clocks > 1 and not is_shown:
            clocks, last, beyond = clocks + 1, beyond, counter.following(beyond)
        stretches.append((first, clocks, last))
        if bytes(beyond) not in map(bytes, firsts):
            firsts.append(beyond)
        if len(firsts) > MAX_STRETCHES:
            raise TooManyStretchesError
    return map(np.array, zip(*stretches, strict=True))


def _skipping(
    circuit: Circuit, bits: list[int], firsts: Trits, clocks: NDArray[np.int64], lasts: Trits
) -> Circuit:
    """Return `circuit` with one more input, on which the counter at `bits` ends its stretch.

    Until then the counter stays at one of `firsts`, and then it is at that one's of `lasts`. A
    stretch of one clock always ends, and an endless one never does.
    """
    builder = Builder(circuit.registers, circuit.inputs + 1)
    *inputs, tick = builder.inputs
    count, endings = [builder.registers[place] for place in bits], []
    for first, length in zip(firsts.tolist(), clocks, strict=True):
        matches = (bit ^ (level == ZERO) for bit, level in zip(count, first, strict=True))
        endings.append(reduce(builder.both, matches, {0: FALSE, 1: TRUE}.get(length, tick)))
    ends, leaves = reduce(builder.either, endings), builder.registers + inputs
    for place, levels in zip(bits, lasts.T, strict=True):
        at_last = reduce(builder.either, compress(endings, levels == ONE), FALSE)
        leaves[place] = builder.choose(leaves[place], at_last, ends)
    roots = builder.copy(circuit, leaves)
    for place in bits:
        roots[place] = builder.choose(builder.registers[place], roots[place], ends)
    return builder.circuit(roots, circuit.initial, keep=circuit.state_bits)
