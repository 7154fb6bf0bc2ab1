"""Transition logic of counters with chosen steps, of ladders, and of their randomized kin.

A *line* is a row of levels in *sections*, each with its own steps and decision. Each symbol *votes*
for a step up (1), down (−1) or none (0).

`numbered` keys things by a suffix for their names in the export. `piecewise` returns the result of
the last pair (bound, result) whose bound a value reaches, and `lookup` is a truth table. `update`
gives fields their next values, and the others keep theirs.
"""

from fractions import Fraction
from itertools import groupby, pairwise
from math import floor

from amaranth import Const, Module, Mux, Value, signed
from amaranth.lib import data

from fewbits.rtl.labels import constant, named, numbered, wire
from fewbits.rtl.logic import at_least, lookup, piecewise
from fewbits.rtl.rule import LONG, Field, Inputs, Rule, Update, rule
from fewbits.spec.core import bits_for
from fewbits.spec.line import Line
from fewbits.spec.randomized import Randomized

_LOOKUP_BITS = 7
"""Up to here a truth table is smaller than a multiplier."""

Landing = tuple[Value, Value | int]
"""A condition, and the level that a step then leads to."""


@rule.register(Line)
class LineRule(Rule):
    """The logic of a counter in sections, where one adder serves every section and direction."""

    def __init__(self, core: Line) -> None:
        """Declare the level, which starts at `core.first_level`, and name the sections' edges.

        `first_decision` is the decision at that level, to which a registered decision resets. On a
        line of more than `LONG` levels the start is a parameter, which a test bench may set.
        """
        self.core = core
        start = constant(
            "START", core.first_level, "the level after reset", adjustable=core.levels > LONG
        )
        self.fields = {"level": Field(core.levels, "the evidence so far", start)}
        self.first_decision = next(s.decision for s in core.sections if s.last >= core.first_level)
        self.edges: dict[int, Const] = {0: Const(0)}
        """The first level of each section, by name."""
        for suffix, section in numbered(core.sections[1:]).items():
            meaning = f"levels from here decide {section.decision}"
            self.edges[section.first] = constant(f"THRESHOLD{suffix}", section.first, meaning)

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Move the level by the step of its section, as the sample's vote says.

        One adder gives the `target`. The level takes the first of the `landings` whose condition
        holds: a jump for hysteresis, an end that the step would pass, or the target itself. With
        `hold`, which needs 2^n levels, a step past an end is not taken at all.

        The sum is `short` if it is enough to know that it left the line, since `rising` says at
        which end. Otherwise it is signed, and `magnitude` is all of it but the sign.
        """
        core, level, bits = self.core, state.level, len(state.level)
        rising = self._voted("rising", inputs.sample, {1})
        moves = self._moves(level, inputs, rising)
        # On a line of 2^n levels, one more bit of the sum shows a step past either end.
        short = core.hold or (core.levels == 1 << bits and not core.hysteresis)
        shape = bits + 1 if short else signed(bits + 2)
        step = wire(m, "stride", shape, self._signed_step(level, rising))
        target = wire(m, "target", shape, level + step, "the level after a step")
        top = constant("TOP", core.levels - 1, "the highest level")
        if short:
            outside = named("outside", target[bits], "the step would pass an end")
            ends: list[Landing] = [(outside, Mux(rising, top, 0))]
            magnitude = target[:bits]
            negative = Const(0)
            if core.hold:
                moves = moves & ~outside
                ends = []
        else:
            magnitude = target[:-1]
            negative = named("negative", target[-1])
            ends = [(negative, 0), (at_least(magnitude, constant("LEVELS", core.levels)), top)]
        landings = [*self._jumps(m, level, magnitude, negative), *ends, (Const(1), magnitude)]
        with m.If(moves):
            for index, (condition, landing) in enumerate(landings):
                with m.Elif(condition) if index else m.If(condition):
                    update(level=landing)

    def decide(self, state: data.View) -> Value:
        """Return the decision of the level's section."""
        return piecewise(
            state.level, [(self.edges[s.first], s.decision) for s in self.core.sections]
        )

    def _voted(self, name: str, sample: Value, votes: set[int]) -> Value:
        """Return whether the vote of `sample` is among `votes`, by a truth table."""
        entries = [vote in votes for vote in self.core.votes]
        if all(entries):
            return Const(1)
        return named(name, lookup(f"{name}_symbols", sample, entries, "a bit for each symbol"))

    def _moves(self, level: Value, inputs: Inputs, rising: Value) -> Value:
        return self._voted("moving", inputs.sample, {-1, 1})

    def _signed_step(self, level: Value, rising: Value) -> Value:
        """Return the signed step from `level`.

        Neighbouring sections with the same steps share their logic, and `piecewise` chooses among
        those runs by the level.
        """
        runs = groupby(self.core.sections, lambda section: (section.up, section.down))
        steps = []
        for suffix, section in numbered([next(run) for _, run in runs]).items():
            up = self._pattern(f"up{suffix}", level, section.up, 1)
            down = self._pattern(f"down{suffix}", level, section.down, -1)
            steps.append((self.edges[section.first], Mux(rising, up, down)))
        return piecewise(level, steps)

    def _pattern(self, name: str, level: Value, mean: Fraction, sign: int) -> Value:
        """Return a step of `mean` size: the longer of two whole ones in a pattern of low bits.

        From level i the step is ⌊(i + 1)·mean⌋ − ⌊i·mean⌋. So it is the longer one where adding the
        mean's fraction to that of i·mean carries. The denominator is a power of two, so only the
        level's low bits matter. A truth table has the answer for a few of them, and a multiplier
        finds it for more.

        `sign` is 1 for a step up and −1 for one down. No step needs to be longer than the line, so
        `mean` is cut to that.
        """
        mean = min(mean, Fraction(self.core.levels - 1))
        if mean.denominator == 1:
            whole = constant(name, int(mean))
            return whole if sign > 0 else -whole
        short = constant(name, floor(mean), f"or one more, for {float(mean):g} on average")
        part, parts = (mean % 1).as_integer_ratio()
        places = bits_for(parts)
        phase = level[:places]
        carry = parts - part
        if places <= _LOOKUP_BITS:
            pattern = [i * part % parts >= carry for i in range(1 << len(phase))]
            longer = lookup(f"{name}_pattern", phase, pattern, "where the step is longer")
        else:
            fraction = constant(f"{name}_fraction", part, f"in {parts}ths")
            longer = at_least(named(f"{name}_phase", (phase * fraction)[:places]), carry)
        longer = named(f"{name}_longer", longer)
        return Mux(longer, short + 1, short) if sign > 0 else Mux(longer, -(short + 1), -short)

    def _jumps(self, m: Module, level: Value, magnitude: Value, negative: Value) -> list[Landing]:
        """Return where hysteresis lands a step that would change the decision.

        At each `edge` between two runs of sections that decide alike, a step across lands
        `hysteresis` levels beyond the nearest level of the other run, but within it. The first
        landing that holds wins, so the edge nearest to the level comes first. The step's target is
        `magnitude`, unless it is `negative`.
        """
        core = self.core
        if not core.hysteresis:
            return []
        firsts = [next(run).first for _, run in groupby(core.sections, lambda s: s.decision)]
        runs = pairwise([*firsts, core.levels])
        falls = []
        rises = []
        for suffix, ((lowest, edge), (_, past)) in numbered(list(pairwise(runs))).items():
            fallen = max(edge - 1 - core.hysteresis, lowest)
            risen = min(edge + core.hysteresis, past - 1)
            was = wire(m, f"was_above{suffix}", 1, at_least(level, self.edges[edge]))
            now = wire(
                m, f"lands_above{suffix}", 1, ~negative & at_least(magnitude, self.edges[edge])
            )
            falls.append((was & ~now, constant(f"FALLEN{suffix}", fallen, "after crossing down")))
            rises.append((~was & now, constant(f"RISEN{suffix}", risen, "after crossing up")))
        return [*rises, *reversed(falls)]


def is_slow(core: Randomized) -> bool:
    """Return whether crossing the line at its worst odds takes too long for a test bench.

    Each of `core.odds` is the number of draws, out of 2^random_bits, that allow one kind of move.
    The time is taken as levels · 2^random_bits / odds, and is compared with `LONG` clocks.
    """
    return core.levels << core.random_bits > min(core.odds) * LONG


@rule.register(Randomized)
class RandomizedRule(LineRule):
    """The logic of a counter that moves only if the random draw is below the move's odds."""

    def __init__(self, core: Randomized) -> None:
        """Name the four odds, in order: up, down, up from the bottom and down from the top.

        Each is the number of draws that allow the step. In a slow core they are parameters, which a
        test bench may set.
        """
        super().__init__(core)
        draws = 1 << core.random_bits
        self.odds = [
            constant(f"{name}_odds", odds, f"draws in {draws}", adjustable=is_slow(core))
            for name, odds in core.odds._asdict().items()
        ]

    def _moves(self, level: Value, inputs: Inputs, rising: Value) -> Value:
        """Return whether the sample votes for a move, and the draw is below that move's odds.

        A step away from either end has odds of its own.
        """
        up, down, from_bottom, from_top = (~at_least(inputs.draw, odds) for odds in self.odds)
        top = constant("TOP", self.core.levels - 1, "the highest level")
        may_rise = named("may_rise", Mux(level == 0, from_bottom, up))
        may_fall = named("may_fall", Mux(level == top, from_top, down))
        return Mux(rising, may_rise, may_fall) & super()._moves(level, inputs, rising)
