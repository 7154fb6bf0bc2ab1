"""Transition logic of the window counter."""

from amaranth import Module
from amaranth.lib import data

from fewbits.rtl.block_count import BlockCount
from fewbits.rtl.logic import staircase
from fewbits.rtl.rule import Field, Inputs, Rule, Update, rule
from fewbits.spec.window import Window


@rule.register(Window)
class WindowRule(Rule):
    """The logic of a window, which decides once at the end of each block."""

    decision_field = "verdict"

    def __init__(self, core: Window) -> None:
        """Declare the block's position and count, and the verdict, which is the decision.

        `core.cuts` are the thresholds on the count. The verdict has a value for each hypothesis,
        and is `enumerated`, so that synthesis does not recode it one-hot.
        """
        self.core = core
        self.count = BlockCount(core.length, core.cuts, "zeros" if core.mirrored else "ones")
        verdict = Field(core.hypotheses, "on the last block", enumerated=True)
        self.fields = self.count.fields | {"verdict": verdict}

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Count one sample, and decide if it ends the window.

        `seen.reaches` says which thresholds the count has reached with this sample. The verdict is
        that of the highest, or the first verdict if there is none.

        `at_the_end` does the counting, and its body applies only on a block's last sample.
        """
        counted = ~inputs.sample if self.core.mirrored else inputs.sample
        seen = self.count.observe(state, counted)
        lowest, *higher = self.core.verdicts
        verdict = staircase(lowest, list(zip(seen.reaches, higher, strict=True)))
        with self.count.at_the_end(m, state, seen, update):
            update(verdict=verdict)
