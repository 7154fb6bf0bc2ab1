"""The proof that a decider depends only on the number of ones in each word.

The *front end* is all logic that only the word and its pipeline stages feed. BDDs show that what
it passes on is a symmetric function of the word. One example for each number of ones then stands
for all words, and the rest of the decider can be proved on those examples alone.

A *place* is the index of a flip-flop, a *node* that of a flip-flop, an input or a gate, and a
*literal* is twice a node, plus one if inverted. `after` and `evaluate` give BDDs, and `holding`,
`held` and `driven` fix some nodes for them. `circuit.step` and `simulate_nodes` simulate in 0, 1
and x.

`self.core` is the decider's spec, and `self.inputs` makes a row of its inputs, with x on ports that
are not given. `require` refutes the claim unless a BDD is always true, and `known` if a result
depends on a node that was given no value.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fewbits.exact.machine import Machine
from fewbits.exact.tables import machine
from fewbits.hdl.style import Style
from fewbits.rtl.rule import rule
from fewbits.verify.extract.circuit import Trits
from fewbits.verify.extract.diagrams import Formula, Number, find_asymmetry
from fewbits.verify.proofs.common import GateProof
from fewbits.verify.proofs.gates import RefutedError, VariableOrder, nodes, refute_if


class Example(NamedTuple):
    """A `word` with so many `ones`, which the model takes as `letter`.

    Once it has passed the stages, `state` has their contents and `seen` the front end's outputs.
    """

    ones: int
    letter: int
    word: int
    state: Trits
    seen: Trits


class FrontEndProof(GateProof):
    """Splits the state into the places of the `timer`, the `stages` and the small `machine`.

    The rule's layout says which is which, but no claim rests on that: a wrong split can only make
    one fail. `seen` has the nodes of the front end that the machine reads. With a free variable for
    each of them, the BDDs of one clock stay small whatever the word's width.
    """

    timers: tuple[str, ...] = ()
    """The names that a timer's register can have."""

    def __init__(self, core: Any, verilog: str, style: Style) -> None:
        """Split the flip-flops by their names, and find the front end.

        It starts as the sample and the stages, and a gate joins it if both its inputs are in it.
        Gates come in topological order, so one pass finds them all.
        """
        super().__init__(core, verilog, style)
        self.timer = self.register(*self.timers)
        self.stages = self.register(*(name for name in rule(core).fields if "stage" in name))
        self.machine = sorted({*self.places} - {*self.timer, *self.stages})
        self._front_end = {*self.port("sample"), *nodes(self.stages)}
        for node, (left, right) in enumerate(self.circuit.gates.tolist(), self.circuit.first_gate):
            if {left >> 1, right >> 1} <= self._front_end:
                self._front_end.add(node)
        self.seen = self._border(self.roots(self.machine))

    @cached_property
    def model(self) -> Machine:
        """The machine that `analyze` solves. A timer that is not proved apart is in its state.

        For a programmable bucket, `deciding` is the bucket of its first setting.
        """
        analyzed = machine(self.core.deciding)
        return analyzed if self.timers else analyzed.whole()

    @property
    def delay(self) -> int:
        """The valid clocks that a word spends in the stages, behind any synchronizer."""
        return int(self.model.delay - self.core.synchronizer_bits)

    def variable_order(self) -> VariableOrder:
        """Interleave the bits of numbers that are added or compared.

        The groups are the timer with its period, the level with all that moves or bounds it, and
        the front end's remaining outputs.

        Each group is a list of words, whose bits of equal weight become neighbouring BDD variables.
        A register or a port that this kind of core lacks is an empty word. `firmware_ports` are the
        inputs that hold a programmable bucket's numbers.
        """
        level = nodes(self.register("level") or self.register("count"))
        numbers = [self.port(name) for name in self.core.firmware_ports]
        return [
            [nodes(self.timer), self.port("period")],
            [level, self.seen, *numbers],
            [self._border(self.circuit.roots.tolist())],
        ]

    @cached_property
    def examples(self) -> list[Example]:
        """A word for each pair of a letter and an output of the front end, with the fewest ones.

        For each number of ones, a word with its ones lowest is simulated until it has filled the
        stages. Words that then agree in their letter and in what the machine sees share one
        example.

        `model.letters` has the letter for each number of ones, and is None if each sample is its
        own letter. A port without flags carries the number itself, as far as it is wide enough.
        """
        model, stages = self.model, self.stages
        letters = range(model.alphabet) if model.letters is None else model.letters.tolist()
        numbers = range(min(len(letters), 1 << len(self.port("sample"))))
        words = [(1 << ones) - 1 if self._has_flags else ones for ones in numbers]
        inputs = np.array([self.inputs(valid=1, tick=0, sample=word) for word in words])
        states = np.tile(self.circuit.initial, (len(words), 1))
        for _ in range(self.delay):
            states[:, stages] = self.circuit.step(states, inputs)[0][:, stages]
        distinct: dict[tuple[int, bytes], Example] = {}
        for ones, seen in enumerate(self.simulate_nodes(self.seen, states, inputs)):
            example = Example(ones, letters[ones], words[ones], states[ones], seen)
            distinct.setdefault((example.letter, seen.tobytes()), example)
        return list(distinct.values())

    @property
    def quiet(self) -> Example:
        """A word with nothing to count."""
        return next(each for each in self.examples if each.letter == 0)

    def after_word(self, places: list[int], example: Example, **ports: int) -> Number:
        """Return the values at `places` after a valid clock on which `example` arrives."""
        return self.after(places, self.held(self.seen, example.seen), valid=1, **ports)

    def check_word(self) -> None:
        """Refute unless the machine sees just the count of the word `delay` valid clocks ago.

        There are three steps. The stages move on valid clocks alone, whatever the rest of the state
        is. What the machine sees is a function of that one word, which no reordering of its bits
        changes. And until the first word has passed the stages, the machine sees one with nothing
        to count.

        The first step excuses states in which a latched alarm has stopped the core. `stepping` is a
        valid clock with the other registers as at power-up, which every valid clock must match.
        """
        stages, others = self.stages, self.machine + self.timer
        stepping = self.holding(others, self.initial(others)) | self.driven(valid=1, tick=0)
        (valid,) = self.value("valid")
        expected = self.either(valid, self.after(stages, stepping), self.now(stages))
        for found, wanted in zip(self.after(stages), expected, strict=True):
            self.require(
                self.no_latched_alarm.imp(found.equiv(wanted)), "a stage moves out of turn"
            )

        # Follow one word through the stages. All other words are x.
        flags = self.variables(self.port("sample"))
        given: dict[int, Formula | None] = dict(flags)
        for _ in range(self.delay):
            staged = self.evaluate(self.roots(stages), stepping | given)
            given = dict(zip(nodes(stages), staged, strict=True))
        otherwise = f"it depends on more than the word of {self.delay} valid clocks before"
        seen = self.known([2 * node for node in self.seen], given, otherwise)
        if self._has_flags and (asymmetry := find_asymmetry(seen, list(flags.values()))):
            raise RefutedError(f"{asymmetry.change} matters when sample is {asymmetry.words[0]:#x}")

        state, inputs = self.circuit.initial.copy(), self.inputs(valid=1, tick=0)
        for _ in range(self.delay):
            is_quiet = self.simulate_nodes(self.seen, state, inputs) == self.quiet.seen
            refute_if(not is_quiet.all(), "a stage is not empty after reset")
            state[stages] = self.circuit.step(state, inputs)[0][0, stages]

    @property
    def _has_flags(self) -> bool:
        """Whether the port has a bit for each sample of a word, and not a count or a symbol."""
        return bool(self.core.word > 1 and self.core.input == "flags")

    def _border(self, literals: list[int]) -> list[int]:
        """Return the nodes of the front end that the other logic behind `literals` reads."""
        return [node for node in self.cone(literals, self._front_end) if node in self._front_end]
