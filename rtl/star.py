"""Transition logic of the star machine of Hellman (1972).

It has a *leg* of states for each hypothesis, and `depth` is the steps out along the present one.
The count of ones in a block *pulls* it outward, inward or not at all.

A `Field` of the state is given its number of values, its comment, and its value after reset if that
is not 0. `update` gives fields their next values, and the others keep theirs.
"""

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from fewbits.rtl.block_count import BlockCount
from fewbits.rtl.labels import constant, new_signal
from fewbits.rtl.logic import reached
from fewbits.rtl.rule import Field, Inputs, Rule, Update, rule
from fewbits.spec.star import Star

_OUTWARD, _INWARD = 1, -1


@rule.register(Star)
class StarRule(Rule):
    """The logic of a star, which moves along its leg once in each block."""

    decision_field = "leg"

    def __init__(self, core: Star) -> None:
        """Tabulate the pulls by band, and declare the fields of the block, the depth and the leg.

        `core.pulls[leg, count]` is 1 for outward, −1 for inward, or 0. `core.cuts` are the counts
        at which some leg's pull changes, so the lowest count of a band, 0 or a cut, speaks for all
        of it.
        """
        self.core = core
        self.pulls: list[list[int]] = core.pulls[:, [0, *core.cuts]].tolist()
        """By leg, and by the band between two thresholds."""
        self.count = BlockCount(core.length, core.cuts)
        self.fields = self.count.fields | {
            "depth": Field(core.depth, "how far out on its leg the machine is"),
            "leg": Field(core.hypotheses, "the hypothesis now believed"),
        }

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Count one sample, and move along the leg if it ends a block.

        A step outward stops at the leg's end, and a step inward from depth 0 goes to the next leg.
        If no pull is 0, whatever is not outward is inward, and needs no logic of its own.

        `seen.reaches` says which cuts the count has reached with this sample. `at_the_end` does the
        counting, and its body applies only on a block's last sample.
        """
        core, depth, leg = self.core, state.depth, state.leg
        seen = self.count.observe(state, inputs.sample)
        outward = new_signal("outward", "the evidence is for this leg")
        inward = new_signal("inward", "it is against this leg")
        self._pull(m, outward, leg, seen.reaches, _OUTWARD)
        if core.pulls.all():
            inward = Const(1)  # unless it is outward
        else:
            self._pull(m, inward, leg, seen.reaches, _INWARD)
        last_leg = constant("LAST_LEG", core.hypotheses - 1)
        with self.count.at_the_end(m, state, seen, update):
            with m.If(outward):
                with m.If(depth != constant("DEEPEST", core.depth - 1)):
                    update(depth=depth + 1)
            with m.Elif(inward & (depth != 0)):
                update(depth=depth - 1)
            with m.Elif(inward):
                update(leg=Mux(reached(leg, last_leg), 0, leg + 1))

    def _pull(
        self, m: Module, pulled: Signal, leg: Value, reaches: list[Value], direction: int
    ) -> None:
        """Drive `pulled` with whether the block's count moves this leg in `direction`.

        There is a case for each leg. The default, which comes last, is the `model`: the highest leg
        that has an inward pull. Unused codes of `leg` act as that one, so that they can be left
        too.
        """
        legs = range(len(self.pulls))
        model = max(legs, key=lambda index: (_INWARD in self.pulls[index], index))
        with m.Switch(leg):
            for index in sorted(legs, key=model.__eq__):
                with m.Default() if index == model else m.Case(index):
                    members = [pull == direction for pull in self.pulls[index]]
                    m.d.comb += pulled.eq(_in_bands(members, reaches))


def _in_bands(members: list[bool], reaches: list[Value]) -> Value:
    """Return whether the count lies in a band that is a member.

    `edges[n]` says that the count has reached band n. A run of neighbouring members takes one test:
    at its first band or above, and not past its last.
    """
    edges = [Const(1), *reaches, Const(0)]
    borders = np.flatnonzero(np.diff([0, *members, 0]))
    return Cat(edges[first] & ~edges[past] for first, past in borders.reshape(-1, 2)).any()
