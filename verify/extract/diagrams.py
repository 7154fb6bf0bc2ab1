"""Gates as binary decision diagrams, for registers and words with too many values to try."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from operator import and_

from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution

from fewbits.verify.extract.circuit import FALSE, FIRST_LEAF, UNDEFINED, Circuit, behind

MAX_NODES = 1 << 25
_CACHED_RESULTS = 1 << 20

Formula = BCDDFunction
Number = Sequence[Formula]
"""A formula for each bit, lowest first."""
Values = Mapping[int, Formula | None]
"""By node of a circuit. None is unknown, and so is a register or an input that is left out."""


class Diagrams:
    """Variables are tested in the order in which they are made, which decides the size."""

    def __init__(self, circuit: Circuit, most_nodes: int = MAX_NODES) -> None:
        self._circuit = circuit
        self._manager = BCDDManager(most_nodes, _CACHED_RESULTS, 1)
        self.true, self.false = self._manager.true(), self._manager.false()
        self._operands = dict(enumerate(circuit.gates.tolist(), circuit.first_gate))

    def variables(self, *numbers: Sequence[int]) -> dict[int, Formula]:
        """One for each node. Bits of equal weight are neighbours, which keeps sums small."""
        nodes = [node for bits in zip_longest(*numbers) for node in bits if node is not None]
        made = map(self._manager.var, self._manager.add_vars(len(nodes)))
        return dict(zip(nodes, made, strict=True))

    def constant(self, value: int, width: int) -> list[Formula]:
        return [self.true if value >> place & 1 else self.false for place in range(width)]

    def cone(self, literals: Iterable[int], given: Iterable[int] = ()) -> list[int]:
        """The nodes behind `literals`, in rising order, as far back as those `given`."""
        return sorted(behind(literals, self._operands, set(given)))

    def evaluate(self, literals: Sequence[int], given: Values) -> list[Formula | None]:
        values = {FALSE: self.false, **given}

        def value_of(literal: int) -> Formula | None:
            if literal >> 1 == UNDEFINED >> 1:  # each x in the Verilog may be anything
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

    def of_roots(self, words: Iterable[Sequence[int]]) -> tuple[list[Formula], dict[int, Formula]]:
        """Give a formula for each root of the circuit, and the variable of each leaf by its node.

        `words` has the places in the state of each register's bits.
        """
        circuit = self._circuit
        leaves = self.variables(range(circuit.first_gate - circuit.inputs, circuit.first_gate))
        leaves |= self.variables(*([FIRST_LEAF + index for index in word] for word in words))
        roots = self.evaluate(circuit.roots.tolist(), leaves)
        return [root for root in roots if root is not None], leaves

    def equal(self, first: Number, second: Number) -> Formula:
        result = self.true
        for left, right in zip_longest(first, second, fillvalue=self.false):
            result &= left.equiv(right)
        return result

    def following(self, number: Number) -> list[Formula]:
        """`number` + 1, with a bit more."""
        bits, carry = [], self.true
        for bit in number:
            bits.append(bit ^ carry)
            carry &= bit
        return [*bits, carry]

    @property
    def every_variable(self) -> list[Formula]:
        return [self._manager.var(number) for number in range(self._manager.num_vars())]

    def all_of(self, formulas: Iterable[Formula]) -> Formula:
        return reduce(and_, formulas, self.true)


def replacing(variables: Iterable[Formula], formulas: Iterable[Formula]) -> BCDDSubstitution:
    """What `substitute` takes to put each of `formulas` in the place of its variable."""
    return BCDDSubstitution(zip(map(number_of, variables), formulas, strict=True))


def number_of(variable: Formula) -> int:
    return int(variable.node_var() or 0)


def reorderings(flags: Sequence[Formula]) -> dict[str, list[Formula]]:
    """Two changes that give every order of `flags`, if they are repeated."""
    return {
        "swapping bits 0 and 1": [*flags[1::-1], *flags[2:]],
        "rotating the word by a bit": [*flags[1:], *flags[:1]],
    }
