"""The proof that a decider's gates are the analyzed machine, by trying every register value.

Simulation gives the table of the gates' moves, which is compared with the machine's. The same
table shows whether every unused state leads back to one in use.

`self.machine`, `self.timer` and `self.stages` list the flip-flops of the small machine, of any
timer and of the front end's pipeline. `self.examples` has a word for each count that the gates or
the model tell apart. A *setting* is one set of firmware's numbers.

`self.model` is the analyzed machine. An example has its `word`, that word's `ones`, the model's
`letter` for it, and the `state` that it leaves in the stages. `self.inputs` makes a row of inputs
that is x but for the ports given and an inactive reset and clear, and `self.ports` has each port's
positions in it. Any LFSR is cut out, and its register is the input `lfsr`, with the draw in its low
bits. `require_rows` refutes the claim unless every row of a table is true.
"""

import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise, product

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, distances_to, format_runs
from fewbits.exact.timed_machine import with_timer
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import UNKNOWN, Trits, all_codes, numbers
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.equivalence import telling_input
from fewbits.verify.proofs.gates import RefutedError, put, require_rows
from fewbits.verify.proofs.words import FrontEndProof

log = logging.getLogger(__name__)

MAX_REGISTER_BITS = 22
MAX_CASES = 1 << 26

Stimulus = tuple[int, int, int, Trits]
"""A random event, the index of a table of moves, and a timer count and inputs that cause both."""


@proof_of.register(Decider)
class DeciderProof(FrontEndProof):
    """The proof of any decider whose registers, but for a timer and stages, can be enumerated."""

    counterexample = "after the samples {}"

    def claims(self) -> Iterator[Claim]:
        """Refuse a decider that is too large, and otherwise prove each claim.

        A case is one example, under one stimulus, from one value of the machine's flip-flops.

        The cases are counted for the first setting.
        """
        if (bits := len(self.machine)) > MAX_REGISTER_BITS:
            raise InputError(
                f"beside any long timer, proofs take up to {MAX_REGISTER_BITS} bits, not {bits}"
            )
        if (cases := len(self.examples) * len(list(self.stimuli(0))) << bits) > MAX_CASES:
            raise InputError(f"this proof has {cases:,} cases, and the limit is {MAX_CASES:,}")
        log.info("Proving %s", self.every_state)
        return super().claims()

    def own_claims(self) -> Iterator[Claim]:
        """Yield the claims `machine` and `recovery`."""
        statement = "It decides as the analyzed machine does"
        yield self.claim("machine", statement, self.check_machine, self.every_input)
        statement = "Some samples lead back to a state in use"
        yield self.claim("recovery", statement, self.check_recovery)

    @property
    def every_input(self) -> str:
        """The scope of the claim `machine`."""
        return "every sequence of samples" + (" and random draws" if self.core.lfsr else "")

    @property
    def models(self) -> list[Machine]:
        """The analyzed machine of each setting. A fixed core has one."""
        return [self.model]

    def stimuli(self, setting: int) -> Iterator[Stimulus]:
        """Cover each event's range of random draws by a few patterns, with x for their low bits.

        The events split the draws into consecutive ranges. Each range is cut into aligned blocks,
        as addresses are into prefixes: from `first`, the largest power of two that divides it and
        still fits. Its `free` low bits stay x. There is no timer here, so the table and the count
        are 0.
        """
        width = self.core.lfsr.width if self.core.lfsr else 0
        ends = np.rint(np.cumsum([0, *self.model.chances]) * 2**width).astype(int).tolist()
        for event, (first, past) in enumerate(pairwise(ends)):
            while first < past:
                alignment = (first & -first or 1 << width).bit_length()
                free = min(alignment, (past - first).bit_length()) - 1
                inputs = self.inputs(valid=1)
                put(inputs, self.ports["lfsr"][free:width], first >> free)
                yield event, 0, 0, inputs
                first += 1 << free

    def check_machine(self) -> None:
        """Refute unless the gates and the analyzed machine decide alike after every input.

        `telling_input` searches the pairs of their states, and gives letters on which they differ,
        if there are any.
        """
        self.require_rising_edges()
        for hardware, model in self.tables:
            if (letters := telling_input(hardware, model)) is not None:
                groups = groupby(self.examples[letter].ones for letter in letters)
                runs = format_runs([(ones, len(list(run))) for ones, run in groups])
                when = self.counterexample.format(runs) if letters else "at reset"
                raise RefutedError(f"the decision differs {when}")

    def check_recovery(self) -> None:
        """Refute unless every state can reach one that reset leads to, or a latched alarm.

        It searches the table of the gates' moves, with each letter held for a whole period.

        A decision above 0 counts as in use only if the core latches it. `distances_to` gives
        `NEVER` for a state with no way to those.
        """
        for hardware, _ in self.tables:
            in_use = hardware.reached() | self.core.latch & (hardware.decisions > 0)
            distances = distances_to(_whole_periods(hardware), in_use)
            require_rows(distances != NEVER, "it never comes back")

    @cached_property
    def tables(self) -> list[tuple[Machine, Machine]]:
        """The gates' machine and the analyzed one for each setting, on the `examples`.

        The analyzed machine's letters are picked out so that in both, letter n is example n.
        """
        letters = [example.letter for example in self.examples]
        models = [model.with_tables(model.tables[:, letters]) for model in self.models]
        return [(self._tabulate(setting, model), model) for setting, model in enumerate(models)]

    def _tabulate(self, setting: int, model: Machine) -> Machine:
        """Simulate one clock from each value of the machine's registers.

        All values are simulated at once, for each example and stimulus, with x for whatever must
        not matter. The result fills `moves[state, letter, event, table]`, where the last axis has
        an ordinary clock and, with a timer, a tick. An entry is −1 until it is set, and all stimuli
        of one event must agree on it.

        `with_timer` adds a timer of the model's period, or none if that is 1.
        """
        start, states = self.initial(self.machine), self.unknown_states(1 << len(self.machine))
        states[:, self.machine] = all_codes(len(self.machine))
        decisions = self.decisions(states)
        moves = np.full((len(states), *model.tables.shape[1:]), -1, np.int32)
        for (letter, example), (event, table, count, inputs) in product(
            enumerate(self.examples), self.stimuli(setting)
        ):
            put(states, self.timer, count)
            states[:, self.stages] = example.state[self.stages]
            put(inputs, self.ports["sample"], example.word)
            after = self.circuit.step(states, inputs)[0][:, self.machine]
            require_rows(after != UNKNOWN, f"a {example.ones} leads to x, or depends on the draw")
            targets, earlier = numbers(after), moves[:, letter, event, table]
            agree = (earlier < 0) | (earlier == targets)
            require_rows(agree, f"a {example.ones} has other odds than analyzed")
            moves[:, letter, event, table] = targets
        return with_timer(Machine(moves[..., 0], decisions, start), moves, model.period or 1)


def _whole_periods(machine: Machine) -> NDArray[np.int32]:
    """Return where each letter leads if it lasts a whole period, found by repeated squaring.

    A period is `period` − 1 ordinary moves, and then the move on a tick, which is the last of
    `tables`. `reached[state, letter]` starts as that move, and the others are put before it. A
    machine with a timer has only the random event 0.

    One without a timer has no period, and its `edges` are its single moves, in a row for each
    state.
    """
    if machine.period is None:
        return machine.edges
    power, clocks = machine.moves[:, :, 0], machine.period - 1
    reached = machine.tables[:, :, 0, -1]
    for place in range(clocks.bit_length()):
        if clocks >> place & 1:
            reached = np.take_along_axis(reached, power, axis=0)
        power = np.take_along_axis(power, power, axis=0)
    return reached
