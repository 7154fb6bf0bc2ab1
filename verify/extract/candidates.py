"""Guesses which of a module's registers are its long counter.

The guesses come from the circuit's structure and from random simulation. Each is then proved or
refuted by `counters`, so a wrong guess costs time and gives no wrong figure.

A *word* is here one register of the source, as a list of its bits. The *leaves* of a circuit are
its register bits and then its inputs, and a mask has a bit for each, so `mask >> count` keeps the
inputs. A candidate's `stepping` is 0 for a free timer, and otherwise the number of its first bits
that count by one.

`circuit.support(bit)` lists the register bits that feed that bit's next value, and `circuit.step`
gives the next states and then the outputs. `trits` writes numbers as rows of bits, lowest first.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fewbits.verify.extract.circuit import FIRST_LEAF, ONE, ZERO, Circuit, trits

# A narrower register is not worth setting aside.
_LEAST_BITS = 4
# So many are tried, and then all the free-running registers together.
_MOST_CANDIDATES = 4
# The states in which a register is simulated, to see if it counts.
_RANDOM_STATES = 2048


def candidates(circuit: Circuit, words: Sequence[list[int]]) -> list[tuple[tuple[int, ...], int]]:
    """Return the `bits` and the `stepping` of what may be a long counter, the likeliest first.

    They are free-running timers, which no input reaches, and counts that the inputs may restart.

    A free timer is a register together with all that feeds it. A restartable count is the part of a
    register that is seen to count, alone or with a second count behind it. The widest come first.
    """
    count, fan_in = circuit.state_bits, _fan_in(circuit)
    # A register comes after those that it depends on, as a count does after its prescaler.
    by_fan_in = sorted(words, key=lambda word: fan_in[word[-1]].bit_count())
    in_order = [index for word in by_fan_in for index in word]
    choices: list[tuple[tuple[int, ...], int]] = []
    restartable = []
    for word in (word for word in words if len(word) >= _LEAST_BITS):
        mask = np.bitwise_or.reduce(fan_in[word])
        if mask >> count:
            restartable.append(word)
        else:
            choices.append((tuple(index for index in in_order if mask >> index & 1), 0))
    for word in restartable:
        if len(field := _counting(circuit, word)) >= _LEAST_BITS:
            # It is the counter alone, which is more usual, or the prescaler of another.
            slower = (other for other in restartable if other != word and _is_count(circuit, other))
            choices += [((*field, *other), len(field)) for other in ([], *slower)]
    choices.sort(key=lambda choice: -(choice[1] or len(choice[0])))
    every_free = tuple(index for index in in_order if not fan_in[index] >> count)
    choices[_MOST_CANDIDATES:] = [(every_free, 0)] if len(every_free) >= _LEAST_BITS else []
    return list(dict.fromkeys(choices))


def _is_count(circuit: Circuit, word: list[int]) -> bool:
    """Tell whether each bit of `word` depends on itself and the one below, as in a counter."""
    return all({below, own}.issubset(circuit.support(own)) for below, own in pairwise(word))


def _counting(circuit: Circuit, word: list[int]) -> list[int]:
    """Return the longest run of bits in `word` through which a carry ripples.

    That is the whole of a plain counter, or one field of a struct.

    It grows a run from the lowest bit for as long as simulation shows a carry into the next,
    counting up or down, and then begins again after that run.
    """
    generator, count = np.random.default_rng(0), circuit.state_bits
    # The random states have few ones, some or half, and half of the rows have their inputs
    # inverted. So conditions that need many zeros, or many inputs alike, are met in some row.
    densities = generator.choice([0.02, 0.1, 0.5], (_RANDOM_STATES, 1))
    ones = generator.random((_RANDOM_STATES, count + circuit.inputs)) < densities
    ones[:, count:] ^= generator.random((_RANDOM_STATES, 1)) < 0.5
    states, inputs = np.hsplit(np.where(ones, ONE, ZERO).astype(np.uint8), [count])

    def carries(bits: list[int], inversion: int) -> bool:
        """Tell whether `bits` go from 0110 to 0111 to 1000 in some one of the random states.

        With an `inversion` of -1 each bit is inverted, so that they count down.
        """
        top, rows = 1 << len(bits) - 1, states.copy()
        values = trits([(top - below) ^ inversion for below in (2, 1, 0)], len(bits))
        counts = np.True_
        for before, after in pairwise(values):
            rows[:, bits] = before
            counts &= (circuit.step(rows, inputs)[0][:, bits] == after).all(axis=1)
        return bool(counts.any())

    longest: list[int] = []
    while len(longest) < len(word):
        length = 1
        for inversion in (0, -1):
            reach = 1
            while reach < len(word) and carries(word[: reach + 1], inversion):
                reach += 1
            length = max(length, reach)
        longest, word = max(longest, word[:length], key=len), word[length:]
    return longest


def _fan_in(circuit: Circuit) -> NDArray[np.object_]:
    """Return for each register a bit mask of itself and all the leaves that can ever affect it.

    This is Warshall's transitive closure.
    """
    count = circuit.state_bits
    # Begin with the leaves that feed each register within one clock, and its own bit.
    masks: NDArray[np.object_] = circuit.reads[:count] | circuit.dependencies[FIRST_LEAF:][:count]
    for via in range(count):
        masks[(masks >> via & 1).astype(bool)] |= masks[via]
    return masks
