"""Replaces registers that hold more than matters by the answers that they can still give.

A sync word of n bits has 2^n contents, but the rest of the circuit only asks whether it matches. A
*question* is a function of such a register's bits alone. The logic that reads them asks some.
What a question will be after the next clock is, for each input, some other question now, and so on
until no new one turns up. With e errors allowed, those are the n·(e + 1) questions "do the last k
bits begin the word, with at most j errors?".

Each question gets a register. Two contents that will answer alike on every future input are then
one state, so they are merged before any search. This is Brzozowski's reversal of an automaton.
It also forgets a count that runs on past its cutoff, whose questions are "is it at least k?".

In the decision diagrams, the inputs and the other registers come first in the order of variables.
So a formula is a tree of multiplexers on those, and its leaves are questions.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import numpy as np

from fewbits.verify.extract.circuit import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Circuit,
    Trits,
)
from fewbits.verify.extract.diagrams import Diagrams, Formula, number_of, replacing
from fewbits.verify.extract.netlist import Bit, Netlist
from fewbits.verify.extract.rewiring import Builder

# A narrower shift register or count has few values anyway, and so has a smaller whole circuit.
_LEAST_SHIFTING, _LEAST_COUNTING, _LEAST_REGISTERS = 6, 12, 15
# The most questions to the shift registers, and to a count, which may serve better as a timer.
_MOST_QUESTIONS, _MOST_TO_A_COUNT = 1024, 128
_MOST_NODES, _MOST_NODES_OF_A_NEED, _MOST_STARTS = 2_000_000, 200, 65_536
_MOST_ROUNDS = 4
"""The search for when each question is needed goes round so often, and then takes all to be."""


def merged(
    circuit: Circuit, starts: Trits, netlist: Netlist, allowed: set[Bit]
) -> tuple[Circuit, Trits]:
    """Return a circuit that behaves as `circuit` does from `starts`, with its own starts.

    Only the bits that are `allowed` can go. The shift registers are tried together, and then each
    wide register. One of which too much is asked stays as it is. `netlist` groups the bits by
    register.
    """
    if circuit.state_bits < _LEAST_REGISTERS:
        return circuit, starts
    bits = np.array(circuit.registers, object)
    words = [word for word in netlist.words(circuit.registers) if allowed.issuperset(bits[word])]
    trials = [(bits[_shifting(circuit, words)], _MOST_QUESTIONS)]
    trials += [(bits[word], _MOST_TO_A_COUNT) for word in words if len(word) >= _LEAST_COUNTING]
    for replaced, most in trials:
        if len(replaced) and {*replaced} <= {*circuit.registers}:
            with suppress(MemoryError):
                words, places = netlist.words(circuit.registers), circuit.places_of(replaced)
                circuit, starts = _Questions(circuit, words, places, most).in_registers(starts)
    return circuit, starts


def _shifting(circuit: Circuit, words: list[list[int]]) -> list[int]:
    """List the bits of the shift registers, and of any pipeline that reads nothing else.

    In a shift register no bit reads more than one other bit of its own word.
    """
    reads = [set(circuit.support(bit)) for bit in range(circuit.state_bits)]
    found: list[int] = []
    for word in words:
        if len(word) >= _LEAST_SHIFTING and all(
            len(reads[bit] & {*word} - {bit}) <= 1 for bit in word
        ):
            found += word
    # Each pass over the words finds at least the next stage of a pipeline. A stage reads some
    # bits, and only those found so far.
    for word in words * len(words):
        if word[0] not in found and set() < set().union(*(reads[bit] for bit in word)) <= {*found}:
            found += word
    return found


class _Questions:
    """The questions that `circuit` asks of its registers `replaced`, now or later."""

    def __init__(
        self, circuit: Circuit, words: list[list[int]], replaced: list[int], most: int
    ) -> None:
        """Find the questions, or raise `MemoryError` if they are over `most`, too intricate, or
        read an x.

        `_kept` has the other registers' next values and then the outputs, and `_next` each
        question's value after the clock. All are formulas in the present.
        """
        self._circuit, self._replaced = circuit, replaced
        self._diagrams = diagrams = Diagrams(circuit, _MOST_NODES)
        others = [word for word in words if word[0] not in replaced]
        self._others = sorted(place for word in others for place in word)
        roots, self._leaves = diagrams.of_roots(others, [replaced])
        unknowns = diagrams.all_of(diagrams.every_variable[len(self._leaves) :])
        if any(root.exists(unknowns) != root for root in roots):
            raise MemoryError
        self._first_replaced = len(self._leaves) - len(replaced)
        self._asked = cache(self._asked_by)
        self._kept = np.delete(roots, replaced)
        after_a_clock = replacing(self._leaves[replaced], roots[replaced])
        self._next: dict[Formula, Formula] = {}
        questions = [each for root in self._kept for each in self._asked(root)]
        for question in questions:
            if question not in self._next:
                self._next[question] = question.substitute(after_a_clock)
                questions += self._asked(self._next[question])
            if len(self._next) > most:
                raise MemoryError

    def in_registers(self, starts: Trits) -> tuple[Circuit, Trits]:
        """Build the circuit with a register for each question, and the states for `starts`.

        An answer that will not be needed is stored as 0, so that it tells no states apart.
        """
        circuit, others, count = self._circuit, self._others, len(self._others)
        names = [
            f"question {number} to {circuit.registers[self._replaced[0]]}"
            for number in range(len(self._next))
        ]
        builder = Builder([*(circuit.registers[n] for n in others), *names], circuit.inputs)
        answers = dict(zip(self._next, builder.registers[count:], strict=True))

        def gates(formulas: Iterable[Formula], registers: list[int]) -> list[int]:
            """Return the literals of `formulas`, where `registers` begin with the other ones."""
            numbers = map(number_of, np.delete(self._leaves, self._replaced))
            selects = dict(zip(numbers, registers[:count] + builder.inputs, strict=True))

            @cache
            def literal(formula: Formula) -> int:
                if formula in answers or not (branches := formula.cofactors()):
                    return answers.get(formula, TRUE if formula.valid() else FALSE)
                high, low = map(literal, branches)
                return builder.blend(low, high, selects[number_of(formula)])

            return list(map(literal, formulas))

        kept = gates(self._kept, builder.registers)
        following = gates(self._next.values(), builder.registers)
        stored = map(builder.both, following, gates(self._needs(), kept))
        rows = np.array(
            [[*row[others], *each] for row in starts for each in self._answers(row)], np.uint8
        )
        roots = [*kept[:count], *stored, *kept[count:]]
        return builder.circuit(roots, np.bitwise_or.reduce(rows), keep=len(builder.registers)), rows

    def _asked_by(self, formula: Formula) -> dict[Formula, Formula]:
        """Return each question in `formula`, with the condition under which it is asked."""
        if not (branches := formula.cofactors()):
            return {}
        if number_of(formula) >= self._first_replaced:
            return {formula: self._diagrams.true}
        select, never = self._diagrams.variable(number_of(formula)), self._diagrams.false
        high, low = map(self._asked, branches)
        return {
            each: select.ite(high.get(each, never), low.get(each, never)) for each in high | low
        }

    def _needs(self) -> Iterable[Formula]:
        """Return for each question the values of the other registers in which it may be needed.

        It is needed where it is asked, and a clock before another one that comes from it is. An
        intricate condition is taken to hold always, since following it back can take minutes.
        """
        diagrams, others = self._diagrams, self._others
        anything = diagrams.all_of(np.delete(self._leaves, others))
        after_a_clock = replacing(self._leaves[others], self._kept[: len(others)])
        needs = dict.fromkeys(self._next, diagrams.false)

        def require(formula: Formula, when: Formula) -> None:
            for question, asked in self._asked(formula).items():
                needs[question] |= (asked & when).exists(anything)

        for root in self._kept:
            require(root, diagrams.true)
        for _ in range(_MOST_ROUNDS):
            before = dict(needs)
            for question, following in self._next.items():
                need = needs[question]
                is_simple = need.node_count() < _MOST_NODES_OF_A_NEED
                require(following, need.substitute(after_a_clock) if is_simple else diagrams.true)
            if needs == before:
                return needs.values()
        return [diagrams.true] * len(needs)

    def _answers(self, state: Trits) -> list[tuple[int, ...]]:
        """List all the answers that the replaced registers can give in `state`, which may have
        x."""
        possible = self._diagrams.matching(self._leaves[self._replaced], state[self._replaced])
        contents: dict[tuple[int, ...], Formula] = {(): possible}
        for question in self._next:
            contents = {
                (*answers, level): part
                for answers, each in contents.items()
                for level, part in ((ZERO, each & ~question), (ONE, each & question))
                if part.satisfiable()
            }
            if len(contents) > _MOST_STARTS:
                raise MemoryError
        return list(contents)
