"""Each kind of decider as a Moore machine, written from its definition."""

from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.line import line_machine
from fewbits.spec.core import Decider
from fewbits.spec.counter import Block, Counter
from fewbits.spec.line import Line
from fewbits.spec.machine import Machine, require_tabulable
from fewbits.spec.randomized import Randomized
from fewbits.spec.star import Star
from fewbits.spec.table import Table
from fewbits.spec.window import Window

Field = NDArray[Any]
"""One field of the state, for all states at once."""


@singledispatch
def machine(core: Decider) -> Machine:
    """The machine that takes `core`'s decisions. Some of its states may be out of reach."""
    raise NotImplementedError(f"{core.kind} has no machine")


machine.register(Line, line_machine)


@machine.register
def _counter(core: Counter) -> Machine:
    def step(sample: int, level: Field) -> tuple[Field]:
        head = sample != core.mirrored
        return (np.clip(level + (1 if head else -1), 0, core.states - 1),)

    return Machine.tabulate(
        shape=(core.states,),
        start=(core.states // 2,),
        step=step,
        decide=lambda level: level + 1 <= core.states / 2,
    )


@machine.register
def _block(core: Block) -> Machine:
    def step(sample: int, level: Field, position: Field, lean: Field) -> tuple[Field, ...]:
        """`lean` − 1 is the move that this block can still make."""
        side = 1 if sample != core.mirrored else -1
        move = np.where(position == 0, side, lean - 1)
        still_matters = position < np.where(move > 0, core.up, core.down)
        move = np.where(still_matters & (move != side), 0, move)
        last = position == core.length - 1
        level = np.where(last, np.clip(level + move, 0, core.superstates - 1), level)
        return level, (position + 1) % core.length, np.where(last, 0, move) + 1

    return Machine.tabulate(
        shape=(core.superstates, core.length, 3),
        start=(core.superstates // 2, 0, 1),
        step=step,
        decide=lambda level, position, lean: level + 1 <= core.superstates / 2,
    )


@machine.register
def _star(core: Star) -> Machine:
    def step(
        sample: int, leg: Field, depth: Field, position: Field, ones: Field
    ) -> tuple[Field, ...]:
        observation = np.minimum(ones + sample, core.count_limit)
        last = position == core.length - 1
        depth = depth + np.where(last, core.pulls[leg, observation], 0)
        return (
            (leg + (depth < 0)) % core.hypotheses,
            np.clip(depth, 0, core.depth - 1),
            (position + 1) % core.length,
            np.where(last, 0, observation),
        )

    counts = core.count_limit + 1 if core.length > 1 else 1
    return Machine.tabulate(
        shape=(core.hypotheses, core.depth, core.length, counts),
        start=(0, 0, 0, 0),
        step=step,
        decide=lambda leg, *rest: leg,
        alphabet=core.alphabet,
    )


@machine.register
def _window(core: Window) -> Machine:
    def step(sample: int, decision: Field, position: Field, count: Field) -> tuple[Field, ...]:
        count = np.minimum(count + (sample != core.mirrored), core.cuts[-1])
        verdict = np.array(core.verdicts)[np.digitize(count, core.cuts)]
        last = position == core.length - 1
        return np.where(last, verdict, decision), (position + 1) % core.length, count * ~last

    return Machine.tabulate(
        shape=(core.hypotheses, core.length, core.cuts[-1] + 1),
        start=(0, 0, 0),
        step=step,
        decide=lambda decision, *rest: decision,
    )


@machine.register
def _table(core: Table) -> Machine:
    moves = np.array(core.moves, np.int32)[:, :, np.newaxis]
    return Machine(moves, np.array(core.decisions, np.uint8), core.start)


@machine.register
def _randomized(core: Randomized) -> Machine:
    odds, words = core.odds, 1 << core.random_bits
    event_ends = np.unique([*odds, words])
    require_tabulable(core.states, core.alphabet * len(event_ends))
    rising = np.array(core.votes) > 0
    bounds = np.tile(np.where(rising, odds.up, odds.down), (core.states, 1))
    bounds[0, rising] = odds.up_from_bottom
    bounds[-1, ~rising] = odds.down_from_top
    certain = line_machine(core)
    stay = np.arange(core.states, dtype=np.int32).reshape(-1, 1, 1)
    return replace(
        certain,
        moves=np.where(event_ends <= bounds[:, :, np.newaxis], certain.moves, stay),
        chances=tuple((np.diff(event_ends, prepend=0) / words).tolist()),
    )
