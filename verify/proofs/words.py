"""That a machine hears only how many ones each word has, and what it hears for each number."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.verify.extract.circuit import Trits, trits
from fewbits.verify.extract.diagrams import find_asymmetry
from fewbits.verify.proofs.diagrams import Formula, either
from fewbits.verify.proofs.gates import RefutedError
from fewbits.verify.proofs.parts import Parts, nodes


class Example(NamedTuple):
    """A `word` of `ones`, which the model takes as `letter`, and the `state` once it has come."""

    ones: int
    letter: int
    word: int
    state: Trits
    heard: Trits


class FrontEnd:
    def __init__(self, parts: Parts, model: Machine, counted: bool) -> None:
        """If `counted`, a word is its own number of ones."""
        self._parts, self._delay, self._counted = parts, model.delay, counted
        self._letters = np.arange(2) if model.letters is None else model.letters

    def check(self) -> None:
        parts, diagrams = self._parts, self._parts.diagrams
        moved = parts.after(parts.stages, self._stepping)
        expected = either(parts.input("valid")[0], moved, parts.now(parts.stages))
        for found, wanted in zip(parts.after(parts.stages), expected, strict=True):
            diagrams.require(parts.running.imp(found.equiv(wanted)), "a stage moves out of turn")
        flags = diagrams.variables(parts.flags)
        heard = self._heard_of(flags)
        if not self._counted and (asymmetry := find_asymmetry(heard, list(flags.values()))):
            raise RefutedError(f"{asymmetry.change} matters when sample is {asymmetry.words[0]:#x}")
        self._require_quiet_start()

    @cached_property
    def examples(self) -> list[Example]:
        """One for each thing that the machine can hear, and each letter that it stands for."""
        parts = self._parts
        words = [ones if self._counted else (1 << ones) - 1 for ones in range(len(self._letters))]
        inputs = np.tile(parts.gates.inputs(valid=1, tick=0), (len(words), 1))
        inputs[:, parts.gates.ports["sample"]] = trits(words, len(parts.flags))
        states = np.tile(parts.circuit.initial, (len(words), 1))
        for _ in range(self._delay):
            states[:, parts.stages] = parts.circuit.step(states, inputs)[0][:, parts.stages]
        rows = zip(self._letters.tolist(), words, states, self._hear(states, inputs), strict=True)
        every = [Example(ones, *row) for ones, row in enumerate(rows)]
        return list({(each.letter, each.heard.tobytes()): each for each in every[::-1]}.values())[
            ::-1
        ]

    @property
    def quiet(self) -> Example:
        """A word with nothing to count."""
        return next(each for each in self.examples if each.letter == 0)

    @property
    def _stepping(self) -> dict[int, Formula]:
        parts = self._parts
        return parts.at_reset(parts.machine + parts.timer) | parts.driven(valid=1, tick=0)

    def _heard_of(self, flags: dict[int, Formula]) -> list[Formula]:
        """What the machine hears once a word has passed the stages. All other words are x."""
        parts = self._parts
        given: dict[int, Formula | None] = dict(flags)
        for _ in range(self._delay):
            staged = parts.diagrams.evaluate(parts.roots(parts.stages), self._stepping | given)
            given = dict(zip(nodes(parts.stages), staged, strict=True))
        otherwise = f"it hears more than the word of {self._delay} valid clocks before"
        return parts.diagrams.known([2 * node for node in parts.heard], given, otherwise)

    def _require_quiet_start(self) -> None:
        parts = self._parts
        state, inputs = parts.circuit.initial.copy(), parts.gates.inputs(valid=1, tick=0)
        for _ in range(self._delay):
            if not np.array_equal(self._hear(state, inputs)[0], self.quiet.heard):
                raise RefutedError("a stage is not empty after reset")
            state[parts.stages] = parts.circuit.step(state, inputs)[0][0, parts.stages]

    def _hear(self, states: Trits, inputs: Trits) -> NDArray[np.uint8]:
        circuit = self._parts.circuit
        roots = [*circuit.roots[: len(circuit.registers)], *(2 * n for n in self._parts.heard)]
        return replace(circuit, roots=np.array(roots, np.uint32)).step(states, inputs)[1]
