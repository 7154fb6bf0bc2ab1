"""Transition logic of the counter and the block counter of Hellman (1972).

A *head* is the symbol that raises the level: a one, or a zero if the core is mirrored. A block
counter goes up after a block that begins with `up` heads, and down after one that begins with
`down` of the other symbol. Its levels are Hellman's *superstates*, and its *substates* follow the
progress through a block.

A `Field` of the state is given its number of values, its comment, and its value after reset if that
is not 0. `update` gives fields their next values, and the others keep theirs.
"""

from amaranth import Const, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named
from fewbits.rtl.logic import at_least, nudge, reached
from fewbits.rtl.rule import LONG, Field, Inputs, Rule, Update, rule
from fewbits.spec.core import bits_for
from fewbits.spec.counter import Block, Counter


@rule.register(Counter)
class CounterRule(Rule):
    """The logic of a saturating counter that steps by one."""

    motion = "up on a {0}, down on a {1}"
    """The comment on the level, with a place for the symbol that raises it and for the other."""

    def __init__(self, core: Counter) -> None:
        """Declare the level, which starts in the middle.

        `one` and `zero` are the words for a head and for the other symbol, in the export's
        comments.
        """
        self.top = core.states - 1
        self.mirrored = core.mirrored
        self.one, self.zero = ("zero", "one") if core.mirrored else ("one", "zero")
        self.middle = constant("MIDDLE", core.states // 2, "the lowest level that decides 0")
        meaning = self.motion.format(self.one, self.zero)
        self.fields = {"level": Field(core.states, meaning, self.middle)}

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Move the level by one sample.

        `nudge` gives the level one up or down, and whether it may be taken. It stops at both ends.
        """
        possible, level = nudge(state.level, rising=self._head(inputs), top=self.top)
        with m.If(possible):
            update(level=level)

    def decide(self, state: data.View) -> Value:
        """Return the decision of the level's half."""
        return ~at_least(state.level, self.middle)

    def _head(self, inputs: Inputs) -> Value:
        return ~inputs.sample if self.mirrored else inputs.sample


@rule.register(Block)
def _block_rule(core: Block) -> Rule:
    """Return the flagged form if it needs no more bits than Hellman's substates, else the packed.

    The flagged form has the cheaper logic, and takes a position and two flags. A block of one
    sample is a plain counter.
    """
    if core.length == 1:
        return CounterRule(Counter(states=core.superstates, mirrored=core.mirrored))
    fits = bits_for(core.length) + 2 <= bits_for(core.substates)
    return FlaggedBlockRule(core) if fits else PackedBlockRule(core)


class BlockRule(CounterRule):
    """A counter that moves once in each block."""

    motion = "up after a block that begins with {0}s, down with {1}s"

    def __init__(self, core: Block) -> None:
        super().__init__(Counter(states=core.superstates, mirrored=core.mirrored))
        self.core = core

    def _constant(self, name: str, value: int, meaning: str) -> Const:
        """Return a named constant. In a very long block it is a parameter, for a test bench."""
        return constant(name, value, meaning, adjustable=self.core.length > LONG)


class FlaggedBlockRule(BlockRule):
    """A block counter whose substates are a position and two flags."""

    def __init__(self, core: Block) -> None:
        """Add the position and the two flags to the level."""
        super().__init__(core)
        self.fields |= {
            "position": Field(core.length, "samples of this block so far"),
            "no_rise": Field(2, "this block can no longer go up"),
            "no_fall": Field(2, "this block can no longer go down"),
        }

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Take one sample, and move the level if it ends a block.

        Any sample but a head among the first `up` rules out a rise, and a head among the first
        `down` rules out a fall. At the block's end the level steps by one, in the direction that is
        left, if any is.
        """
        core, head, position = self.core, self._head(inputs), state.position
        no_rise = state.no_rise | ~head & self._within(position, "UP", core.up, self.one)
        no_fall = state.no_fall | head & self._within(position, "DOWN", core.down, self.zero)
        no_rise = named("rise_spoiled", no_rise)
        no_fall = named("fall_spoiled", no_fall)
        # The block's first sample has ruled out one direction already.
        possible, level = nudge(state.level, rising=state.no_fall, top=self.top)
        last = self._constant("LAST", core.length - 1, "the last position in a block")
        with m.If(named("complete", reached(position, last), "this sample ends the block")):
            update(position=0, no_rise=0, no_fall=0)
            with m.If(~(no_rise & no_fall) & possible):
                update(level=level)
        with m.Else():
            update(position=position + 1, no_rise=no_rise, no_fall=no_fall)

    def _within(self, position: Value, name: str, length: int, symbol: str) -> Value:
        """Return whether `position` is among the block's first `length` samples.

        That is always so if `length` is the whole block. `name` and `symbol` only label the
        constant.
        """
        if length == self.core.length:
            return Const(1)
        return ~at_least(position, self._constant(name, length, f"{symbol}s that a move needs"))


class PackedBlockRule(BlockRule):
    """A block counter whose 3(N − 1) substates are three ranges of one counter, `phase`.

    With n samples of the block seen, `phase` is

    - n while the block can still climb, for n from 0,
    - n + N − 1 while it can still descend, for n from 1,
    - n + 2N − 3 once it can do neither, for n from 2.
    """

    def __init__(self, core: Block) -> None:
        """Add `phase` to the level. N is `core.length`, and `core.substates` is 3(N − 1)."""
        super().__init__(core)
        meaning = "samples of this block so far, plus FALLING or SPOILED if it cannot go up"
        self.fields |= {"phase": Field(core.substates, meaning)}

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Take one sample, and move the level if it ends a block.

        `phase` goes up by one, unless the sample `spoils` the move. Then it skips to the next n in
        another range: to the descending one on a block's first sample, and otherwise to the last. A
        block ends at n = N − 1, which is the top of each range.
        """
        core, phase, head = self.core, state.phase, self._head(inputs)
        length, descent, neither = core.length, core.length - 1, 2 * core.length - 3
        falling = self._constant("FALLING", descent, "added while the block can go down")
        spoiled = self._constant("SPOILED", neither, "added once it can go neither way")
        first_falling = self._constant("FIRST_FALLING", length, "FALLING + 1")
        sure_rise = self._constant("SURE_RISE", core.up, "from here no sample spoils a rise")
        sure_fall = self._constant("SURE_FALL", descent + core.down, "nor from here a fall")
        last = self._constant("LAST", core.substates - 1, "the end of a spoiled block")

        climbing = named("climbing", ~at_least(phase, first_falling), "the block can still go up")
        against = Mux(
            climbing, ~head & ~at_least(phase, sure_rise), head & ~at_least(phase, sure_fall)
        )
        spoils = named("spoils", against, "this sample rules out the block's move")
        skip = Mux(phase == 0, first_falling, Mux(climbing, spoiled + 1, falling))
        step = named("stride", Mux(spoils, skip, 1))
        ends = (phase == falling) | (phase == (falling + falling)[: len(phase)])
        complete = named("complete", ends, "this sample ends a block that could still move")
        possible, level = nudge(state.level, rising=climbing, top=self.top)
        with m.If(complete | reached(phase, last)):
            update(phase=0)
        with m.Else():
            update(phase=phase + step)
        with m.If(complete & ~spoils & possible):
            update(level=level)
