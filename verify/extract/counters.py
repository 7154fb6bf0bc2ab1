"""How far a module's long counter counts before anything else happens.

The counter's step is composed with itself as decision diagrams, 2, 4, 8... times over, so that no
period is walked.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from oxidd.bcdd import BCDDSubstitution

from fewbits.verify.extract.circuit import FIRST_LEAF, ONE, UNKNOWN, ZERO, Circuit, Trits
from fewbits.verify.extract.diagrams import Diagrams, Formula, number_of, replacing

_MOST_NODES, _MOST_NODES_EACH = 1 << 23, 2_000
"""A count takes a few nodes for each bit, and an LFSR twice as many with each doubling."""


class Stretch(NamedTuple):
    """For so many `clocks` nothing depends on the counter. It has the value `last` on the last of
    them, and then `beyond`."""

    clocks: int
    last: Trits
    beyond: Trits


class Uses(NamedTuple):
    """For each of `states` and each row of `inputs`, whether the counter `steps`, and whether
    its next value is `needed` at all."""

    states: Trits
    inputs: Trits
    steps: NDArray[np.bool_]
    needed: NDArray[np.bool_]


class IrregularError(Exception):
    """The counter does not count in a way that a small diagram can follow."""


class Counter:
    """The registers `bits` of a circuit. The first so many are `stepping`: a number that goes up
    or down by one, lowest bit first, until an input restarts it. With none, no input reaches them.
    """

    def __init__(
        self, circuit: Circuit, words: Sequence[Sequence[int]], bits: Sequence[int], stepping: int
    ) -> None:
        self.bits, self.is_free, self._stepping = list(bits), not stepping, stepping
        self._circuit, self._words = circuit, words
        self._jumps: list[tuple[list[Formula], BCDDSubstitution]] = []

    def following(self, value: Trits) -> Trits:
        return self._jumped(value, 0)

    def stretch(self, value: Trits, uses: Uses | None = None) -> Stretch | None:
        """From `value` on, in any state or in those that `uses` has. None if it never ends."""
        lasting = [self._alike(value, uses)]  # entry k: for the next 2^k clocks
        while self._holds(lasting[-1], value):
            if len(lasting) > len(self.bits):
                return None
            _, jump = self._jump(len(lasting) - 1)
            lasting.append(_small(lasting[-1] & lasting[-1].substitute(jump)))
        clocks, last = 1, value
        for doublings in reversed(range(len(lasting))):
            if self._holds(lasting[doublings], self.following(last)):
                clocks, last = clocks + (1 << doublings), self._jumped(last, doublings)
        return Stretch(clocks, last, self.following(last))

    def _alike(self, value: Trits, uses: Uses | None) -> Formula:
        """The values at which a clock does all that it does at `value`."""
        diagrams, roots = self._diagrams, self._roots
        at_value = replacing(self._own, (self._constant(trit) for trit in value))
        kept = [root.equiv(root.substitute(at_value)) for root in roots]
        same = diagrams.all_of(each for index, each in enumerate(kept) if index not in self.bits)
        steps = diagrams.equal([roots[index] for index in self.bits], self._jump(0)[0])
        if uses is None:
            return (same & steps).forall(self._others)
        loads = diagrams.all_of(kept[index] for index in self.bits)
        claims = (
            (same, np.ones_like(uses.steps)),
            (steps, uses.steps),
            (loads, uses.needed & ~uses.steps),
        )
        return diagrams.all_of(
            self._among(uses, where).imp(claim).forall(self._others) for claim, where in claims
        )

    def _among(self, uses: Uses, where: NDArray[np.bool_]) -> Formula:
        states = uses.states.copy()
        states[:, self.bits] = UNKNOWN
        letters = [self._cube(row, len(self._circuit.registers)) for row in uses.inputs]
        found = self._diagrams.false
        for state, taken in zip(states, where, strict=True):
            unheard = self._diagrams.all_of(~letters[index] for index in np.flatnonzero(taken))
            found |= self._cube(state, 0) & ~unheard
        return found

    def _cube(self, values: Trits, first_leaf: int) -> Formula:
        known = ((leaf, trit) for leaf, trit in enumerate(values, first_leaf) if trit != UNKNOWN)
        leaves = self._leaves
        return self._diagrams.all_of(
            leaves[FIRST_LEAF + n].equiv(self._constant(t)) for n, t in known
        )

    def _constant(self, trit: int) -> Formula:
        return self._diagrams.true if trit == ONE else self._diagrams.false

    def _holds(self, formula: Formula, value: Trits) -> bool:
        return formula.eval(zip(self._numbers, (value == ONE).tolist(), strict=True))

    def _jumped(self, value: Trits, doublings: int) -> Trits:
        bits = [self._holds(formula, value) for formula in self._jump(doublings)[0]]
        return np.where(bits, ONE, ZERO).astype(np.uint8)

    def _jump(self, doublings: int) -> tuple[list[Formula], BCDDSubstitution]:
        """The counter's bits 2^doublings steps on."""
        while len(self._jumps) <= doublings:
            if self._jumps:
                formulas, jump = self._jumps[-1]
                formulas = [_small(formula.substitute(jump)) for formula in formulas]
            else:
                formulas = self._step()
            self._jumps.append((formulas, replacing(self._own, formulas)))
        return self._jumps[doublings]

    def _step(self) -> list[Formula]:
        diagrams, after = self._diagrams, [self._roots[index] for index in self.bits]
        if self.is_free:
            return [formula.forall(self._others) for formula in after]
        own, stepped = self._own[: self._stepping], after[: self._stepping]
        up = diagrams.following(own)[:-1]
        down = [~bit for bit in diagrams.following([~bit for bit in own])[:-1]]
        variables = diagrams.every_variable
        step = max(
            up, down, key=lambda step: diagrams.equal(stepped, step).sat_count(len(variables))
        )
        if len(own) == len(self._own):
            return step
        # With a prescaler, the step is what both do in some one state in which that counts.
        case = (diagrams.equal(stepped, step) & own[0] & own[1] & ~own[2]).pick_cube() or [
            False
        ] * len(variables)
        others = [each for each in variables if each not in self._own]
        levels = (self._constant(ONE if case[number_of(each)] else ZERO) for each in others)
        counting = replacing(others, levels)
        return [formula.substitute(counting) for formula in after]

    @cached_property
    def _diagrams(self) -> Diagrams:
        return Diagrams(self._circuit, _MOST_NODES)

    @cached_property
    def _formulas(self) -> tuple[list[Formula], dict[int, Formula]]:
        # The counter is one long number, so that each prescaler comes whole before the next.
        rest = [[index for index in word if index not in self.bits] for word in self._words]
        return self._diagrams.of_roots([self.bits, *rest])

    @property
    def _roots(self) -> list[Formula]:
        return self._formulas[0]

    @property
    def _leaves(self) -> dict[int, Formula]:
        return self._formulas[1]

    @cached_property
    def _own(self) -> list[Formula]:
        return [self._leaves[FIRST_LEAF + index] for index in self.bits]

    @cached_property
    def _numbers(self) -> list[int]:
        return list(map(number_of, self._own))

    @cached_property
    def _others(self) -> Formula:
        """The other variables, with one for each x among the roots."""
        assert self._roots
        every = self._diagrams.every_variable
        return self._diagrams.all_of(each for each in every if each not in self._own)


def _small(formula: Formula) -> Formula:
    if formula.node_count() > _MOST_NODES_EACH:
        raise IrregularError
    return formula
