"""Transition logic of a machine that is given as a table."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant
from fewbits.rtl.logic import lookup
from fewbits.rtl.rule import Field, Inputs, Rule, Update, rule
from fewbits.spec.table import Table

_MOST_BRANCHES = 32
"""With more moves than this, a truth table is easier on the reader than a branch for each."""


@rule.register(Table)
class TableRule(Rule):
    """The logic of a table: a case statement if it is small, and else truth tables."""

    def __init__(self, core: Table) -> None:
        """Declare the one field, `row`, which is the machine's state: a row of its table of moves.

        `first` is the row after reset, as a constant that the HDL calls START. The field is
        `enumerated`, so that synthesis does not recode it one-hot. `first_decision` is the reset
        value of a registered decision.
        """
        self.core = core
        self.first = constant("START", core.start)
        self.fields = {"row": Field(core.states, "of the table", self.first, enumerated=True)}
        self.first_decision = core.decisions[core.start]

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Go to the row that the sample names.

        A large table is one lookup, indexed by the sample above the row, with the rows padded to a
        power of two. A small one has a case for each row. Either way, an unused code of `row` leads
        to the start.

        `core.moves[row][symbol]` is the next row. If no code is unused, the last row is the default
        case.
        """
        core = self.core
        unused_rows = (1 << len(state.row)) - core.states
        if core.states * core.alphabet > _MOST_BRANCHES:
            rows = core.moves + ((core.start,) * core.alphabet,) * unused_rows
            by_sample = [row[symbol] for symbol in range(core.alphabet) for row in rows]
            index = Cat(state.row, inputs.sample)
            update(row=lookup("MOVES", index, by_sample, "the next row, by sample and row"))
            return
        with m.Switch(state.row):
            for row, (target, *others) in enumerate(core.moves):
                for symbol, other in enumerate(others, 1):
                    target = Mux(inputs.sample == symbol, other, target)
                with m.Case(row) if row + 1 < core.states or unused_rows else m.Default():
                    update(row=target)
            if unused_rows:
                with m.Default():
                    update(row=self.first)

    def decide(self, state: data.View) -> Value:
        """Return the decision of the row."""
        return lookup("DECISIONS", state.row, self.core.decisions, "the decision, by row")
