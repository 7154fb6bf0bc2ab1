"""A circuit's gates as binary decision diagrams, for registers with too many values to try.

The circuit's *nodes* are the constants 0 and x, its *leaves* (registers from `FIRST_LEAF` on, then
inputs), and its AND gates from `first_gate` on. A *literal* is twice a node, plus one if it is
inverted. `UNDEFINED` is the literal of x.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate, starmap, zip_longest
from operator import and_, xor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution

from fewbits.verify.extract.circuit import (
    FALSE,
    FIRST_LEAF,
    ONE,
    UNDEFINED,
    UNKNOWN,
    Circuit,
    Trits,
    behind,
)

MAX_NODES = 1 << 25
_CACHED_RESULTS = 1 << 20
_THREADS = 1

Formula = BCDDFunction
Number = Sequence[Formula]
"""A formula for each bit, lowest first."""
Values = Mapping[int, Formula | None]
"""By node of a circuit. None is unknown, and so is a register or an input that is left out."""


class Diagrams:
    """Makes formulas about `circuit`, and raises `MemoryError` beyond `most_nodes` in all.

    Variables are ordered as they are made, and that order decides the diagrams' size.
    """

    def __init__(self, circuit: Circuit, most_nodes: int = MAX_NODES) -> None:
        """Make an empty store of diagrams, and list by its node the two literals of each gate."""
        self._circuit = circuit
        self._manager = BCDDManager(most_nodes, _CACHED_RESULTS, _THREADS)
        self.true, self.false = self._manager.true(), self._manager.false()
        self.variable = self._manager.var
        self._operands = dict(enumerate(circuit.gates.tolist(), circuit.first_gate))

    def variables(self, *numbers: Sequence[int]) -> dict[int, Formula]:
        """Return a new variable for each node in `numbers`, which list their bits lowest first.

        Bits of equal weight are neighbours in the order, which keeps sums and comparisons small.
        """
        nodes = [node for bits in zip_longest(*numbers) for node in bits if node is not None]
        made = map(self.variable, self._manager.add_vars(len(nodes)))
        return dict(zip(nodes, made, strict=True))

    def cone(self, literals: Iterable[int], given: Iterable[int] = ()) -> list[int]:
        """Return in rising order the nodes behind `literals`, as far back as those `given`."""
        return sorted(behind(literals, self._operands, set(given)))

    def evaluate(self, literals: Sequence[int], given: Values) -> list[Formula | None]:
        """Return the formula of each of `literals`, where some nodes have the values `given`.

        A result is None if it depends on an unknown node.

        It goes through the gates behind them in order. A gate with an unknown operand stays
        unknown, unless its other operand is false.
        """
        values = {FALSE: self.false, **given}

        def value_of(literal: int) -> Formula | None:
            """Return the formula of `literal`, or None if its node is unknown.

            Each x in the source may be anything, so every use of it gets a new variable. The 0 is
            only the key under which `variables` returns that.
            """
            if literal >> 1 == UNDEFINED >> 1:
                return self.variables([0])[0]
            value = values.get(literal >> 1)
            return ~value if value is not None and literal & 1 else value

        for node in self.cone(literals, given):
            if node not in values and node in self._operands:
                left, right = map(value_of, self._operands[node])
                if left is not None and right is not None:
                    values[node] = left & right
                elif self.false in (left, right):
                    values[node] = self.false
        return list(map(value_of, literals))

    def of_roots(self, *groups: Iterable[Sequence[int]]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return an array with a formula for each root, and one with a variable for each leaf.

        Each of `groups` lists some registers, as the positions of their bits in the state. Together
        they must have every register, so that no root is unknown.

        The inputs come first in the order of variables, and then each group with its registers'
        bits interleaved. The roots are the next state and then the outputs, and the leaves the
        registers and then the inputs.
        """
        circuit = self._circuit
        leaves = self.variables(range(circuit.first_gate - circuit.inputs, circuit.first_gate))
        for words in groups:
            leaves |= self.variables(*([FIRST_LEAF + index for index in word] for word in words))
        roots = self.evaluate(circuit.roots.tolist(), leaves)
        return np.array(roots), np.array([leaves[node] for node in sorted(leaves)])

    def equal(self, first: Number, second: Number) -> Formula:
        """Return the condition that two unsigned numbers are equal."""
        return self.all_of(starmap(Formula.equiv, zip_longest(first, second, fillvalue=self.false)))

    def matching(self, variables: Iterable[Formula], values: Trits) -> Formula:
        """Return the condition that the first of `variables` have the `values` that are known."""
        pairs = zip(variables, values, strict=False)
        return self.all_of(bit if trit == ONE else ~bit for bit, trit in pairs if trit != UNKNOWN)

    def following(self, number: Number) -> list[Formula]:
        """Return `number` + 1, which has one bit more.

        Each bit is flipped by its carry, which is the AND of all the bits below it.
        """
        carries = accumulate(number, and_, initial=self.true)
        return list(map(xor, [*number, self.false], carries))

    @property
    def every_variable(self) -> list[Formula]:
        """The variables that have been made, in their order."""
        return list(map(self.variable, range(self._manager.num_vars())))

    def all_of(self, formulas: Iterable[Formula]) -> Formula:
        """Return the conjunction of `formulas`."""
        return reduce(and_, formulas, self.true)


def replacing(variables: Iterable[Formula], formulas: Iterable[Formula]) -> BCDDSubstitution:
    """Return the substitution that puts each of `formulas` in the place of its variable."""
    return BCDDSubstitution(zip(map(number_of, variables), formulas, strict=True))


number_of: Callable[[Formula], Any] = Formula.node_var
"""Gives the position of a formula's first variable in the order, and in an assignment."""


class Asymmetry(NamedTuple):
    """A `change` of order that turns the first of `words` into the second, and alters a formula.

    `position` says which of the formulas that is.
    """

    change: str
    position: int
    words: list[int]


def find_asymmetry(formulas: Iterable[Formula], flags: Any) -> Asymmetry | None:
    """Return how `formulas` depend on the order of the variables `flags`, or None if they do not.

    A swap and a rotation generate every permutation, so only those two are tried.

    A formula is compared with its permuted self by XOR. Any assignment that satisfies that gives
    the two words of the example.
    """
    for change, order in (
        ("swapping bits 0 and 1", [*flags[1::-1], *flags[2:]]),
        ("rotating the word by a bit", [*flags[1:], *flags[:1]]),
    ):
        substitution = replacing(flags, order)
        for position, formula in enumerate(formulas):
            if case := (formula ^ formula.substitute(substitution)).pick_cube():
                words = [
                    sum(bool(case[number_of(flag)]) << place for place, flag in enumerate(word))
                    for word in (flags, order)
                ]
                return Asymmetry(change, position, words)
    return None
