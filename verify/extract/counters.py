"""Finds how far a module's long counter counts before anything else depends on its value.

Such a run of values is a *stretch*, and a timer of a billion clocks has only a few. They are found
by iterative squaring: the counter's next-state function, as binary decision diagrams, is composed
with itself 2, 4, 8... times over, so no period is simulated clock by clock.

A circuit's `roots` are its next state, bit by bit, and then its outputs. A formula in the counter's
bits stands for the set of values at which it holds.

`Diagrams.of_roots` gives a formula for each root, and a variable for each register bit and input.
`Diagrams.following` adds one to a number, whose last bit is then the carry. `replacing` makes a
substitution of formulas for variables.
"""

from collections.abc import Iterable, Sequence
from functools import cache, partial, reduce
from itertools import compress
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from oxidd.bcdd import BCDDSubstitution

from fewbits.verify.extract.circuit import ONE, ZERO, Circuit, Trits
from fewbits.verify.extract.diagrams import Diagrams, Formula, number_of, replacing

_MOST_NODES, _MOST_NODES_EACH = 1 << 23, 2_000
"""A count takes a few nodes for each bit, and an LFSR twice as many with each doubling."""
_BRIEF = 4
"""A stretch of so few clocks is taken clock by clock."""


class Uses(NamedTuple):
    """What some `states` do with the counter, under each row of `inputs`. It is x in them.

    `steps[state, row]` says whether it counts on, and `needed` whether its next value is ever read.
    """

    states: Sequence[Trits]
    inputs: Trits
    steps: NDArray[np.bool_]
    needed: NDArray[np.bool_]


class IrregularError(Exception):
    """The counter does not count in a way that a small diagram can follow."""


class LongCounter:
    """The registers at the positions `bits` in a circuit's state, taken as one counter.

    If no input reaches them, `stepping` is 0 and the counter is free-running. Otherwise the first
    `stepping` of them, lowest bit first, count up or down by one until an input restarts them, and
    any others are a slower count behind that prescaler. `words` groups the state by register.
    """

    def __init__(
        self, circuit: Circuit, words: Sequence[Sequence[int]], bits: Sequence[int], stepping: int
    ) -> None:
        """Build the formulas of the circuit, and tell the counter's variables from the rest."""
        self.bits = list(bits)
        self._diagrams = diagrams = Diagrams(circuit, _MOST_NODES)
        # The counter is one long number, so that each prescaler comes whole before the next.
        rest = [[index for index in word if index not in bits] for word in words]
        self._roots, self._leaves = diagrams.of_roots([bits, *rest])
        self._own = list(self._leaves[self.bits])
        self._after: Any = self._roots[self.bits]
        self._numbers = list(map(number_of, self._own))
        # There is also a variable for each x among the roots.
        self._others = [each for each in diagrams.every_variable if each not in self._own]
        self._any_others = diagrams.all_of(self._others)
        self._first_step = self._step(stepping)
        self._power = cache(self._doubled)

    def following(self, value: Trits, doublings: int = 0) -> Trits:
        """Return the counter's value 2^doublings steps after `value`."""
        bits = [self._holds(formula, value) for formula in self._power(doublings)[0]]
        return np.where(bits, ONE, ZERO).astype(np.uint8)

    def stretch(self, value: Trits, uses: Uses | None = None) -> tuple[int, Trits, Trits]:
        """Return the clocks of the stretch from `value`, its last value, and the one beyond.

        An endless stretch gets 0 clocks and stays at `value`. A brief one is cut to its first
        clock.

        It holds in every state of the other registers, or only in those that `uses` has. Its
        length is bracketed by doubling, and then found by binary search.

        A stretch of 2^bits clocks has met every value that the count will ever take, so it is
        endless.
        """
        # Entry k holds at the values from which the next 2^k clocks are all like that at `value`.
        lasting = [self._alike(value, uses)]
        while self._holds(lasting[-1], value):
            if len(lasting) > len(self.bits):
                return 0, value, value
            _, jump = self._power(len(lasting) - 1)
            lasting.append(_small(lasting[-1] & lasting[-1].substitute(jump)))
        clocks, last = 1, value
        # From the largest jump to the smallest, take each that stays within the stretch.
        for doublings in reversed(range(len(lasting))):
            if self._holds(lasting[doublings], self.following(last)):
                clocks, last = clocks + (1 << doublings), self.following(last, doublings)
        if clocks <= _BRIEF:
            clocks, last = 1, value
        return clocks, last, self.following(last)

    def _alike(self, value: Trits, uses: Uses | None) -> Formula:
        """Return the set of the counter's values at which a clock does what it does at `value`.

        Without `uses`, the counter must count on and every other root must be as it is at `value`,
        whatever the other variables are. With `uses`, only its states and inputs matter. The other
        roots must be the same in all of them, the counter must count where it did, and where it is
        instead loaded with a value that will be read, that value must be the same.
        """
        diagrams, at_value = self._diagrams, self._fixing(self._own, value == ONE)
        kept = np.array([root.equiv(root.substitute(at_value)) for root in self._roots])
        same = diagrams.all_of(np.delete(kept, self.bits))
        steps = diagrams.equal(self._after, self._first_step)
        if uses is None:
            return (same & steps).forall(self._any_others)
        loads = diagrams.all_of(kept[self.bits])
        letters = [diagrams.matching(self._leaves[-len(row) :], row) for row in uses.inputs]
        cubes = [diagrams.matching(self._leaves, state) for state in uses.states]

        def always(claim: Formula, cases: NDArray[np.bool_]) -> Formula:
            """Return the values at which `claim` holds for each state and letter among `cases`."""
            among = diagrams.false
            for cube, taken in zip(cubes, cases, strict=True):
                among |= cube & reduce(or_, compress(letters, taken), diagrams.false)
            return among.imp(claim).forall(self._any_others)

        return (
            always(same, np.ones_like(uses.steps))
            & always(steps, uses.steps)
            & always(loads, uses.needed & ~uses.steps)
        )

    def _fixing(self, variables: list[Formula], levels: Iterable[object]) -> BCDDSubstitution:
        """Return the substitution that puts constants at those `levels` in place of `variables`."""
        return replacing(
            variables, (self._diagrams.true if high else self._diagrams.false for high in levels)
        )

    def _holds(self, formula: Formula, value: Trits) -> bool:
        return formula.eval(zip(self._numbers, (value == ONE).tolist(), strict=True))

    def _doubled(self, doublings: int) -> tuple[list[Formula], BCDDSubstitution]:
        """Return the counter's bits 2^doublings steps on, as formulas and as a substitution.

        Each power is the one before, substituted into itself.
        """
        formulas = self._first_step
        if doublings:
            half, jump = self._power(doublings - 1)
            formulas = [_small(formula.substitute(jump)) for formula in half]
        return formulas, replacing(self._own, formulas)

    def _step(self, stepping: int) -> list[Formula]:
        """Return the counter's bits after a clock on which it counts, in terms of itself alone.

        A free counter's next state reads nothing else, so the other variables are just quantified
        away. Otherwise the step is +1 or −1, whichever the circuit takes under more assignments of
        its variables.
        """
        diagrams, after = self._diagrams, self._after
        if not stepping:
            return [formula.forall(self._any_others) for formula in after]
        own = self._own[:stepping]
        up = diagrams.following(own)[:-1]
        # Counting down is counting up with every bit inverted.
        down = [~bit for bit in diagrams.following([~bit for bit in own])[:-1]]
        variables = len(diagrams.every_variable)
        takes = partial(diagrams.equal, after[:stepping])
        step = max(up, down, key=lambda step: takes(step).sat_count(variables))
        if own == self._own:
            return step
        # With a prescaler, the step is what both do in some one state in which that counts.
        # Its low bits are 011 there, which is at neither end of its range. If there is no such
        # state, `pick_cube` gives None, and the other variables are taken as 0.
        case = (takes(step) & own[0] & own[1] & ~own[2]).pick_cube() or [False] * variables
        in_that_state = self._fixing(self._others, (case[number_of(each)] for each in self._others))
        return [formula.substitute(in_that_state) for formula in after]


def _small(formula: Formula) -> Formula:
    """Return `formula`, or give up on the counter if the diagram has grown too large."""
    if formula.node_count() > _MOST_NODES_EACH:
        raise IrregularError
    return formula
