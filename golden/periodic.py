"""A randomized machine together with the very LFSR that drives it."""

from dataclasses import replace

import numpy as np

from fewbits.golden.lfsr import Words
from fewbits.spec.lfsr import Lfsr
from fewbits.spec.machine import Machine

MAX_JOINT_STATES = 1 << 19


def is_short(lfsr: Lfsr, machine: Machine) -> bool:
    return lfsr.period * machine.states <= MAX_JOINT_STATES


def with_lfsr(machine: Machine, lfsr: Lfsr) -> Machine:
    """The deterministic machine whose state is the LFSR's place in its period, and `machine`'s."""
    events = machine.events(Words(lfsr).take(lfsr.period), lfsr.width)
    following = np.roll(np.arange(lfsr.period, dtype=np.int32), -1).reshape(-1, 1, 1)
    moves = machine.moves.transpose(2, 0, 1)[events] + following * machine.states
    return replace(
        machine,
        moves=moves.reshape(-1, machine.alphabet, 1),
        decisions=np.tile(machine.decisions, lfsr.period),
        chances=(1.0,),
    )
