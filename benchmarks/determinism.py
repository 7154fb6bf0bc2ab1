"""Hellman's question: how many bits does determinism cost, and is an LFSR ever worth its own?"""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from benchmarks import ROOT
from fewbits import Randomized, design_core
from fewbits.design.axis import axes
from fewbits.design.counters import first_shape
from fewbits.design.goal import Goal
from fewbits.design.tune import tune
from fewbits.exact.limit import log_limit
from fewbits.exact.tables import machine
from fewbits.golden.lfsr import Draws
from fewbits.plots.picture import picture
from fewbits.requirements.flags import from_flags

SOURCES = [(0.6, 0.4), (0.9, 0.7), (0.3, 0.05), (0.01, 0.001)]
BITS = range(3, 11)
UNHURRIED = 1e300


def requirement(p, bits):
    return from_flags(p, bits=bits, reaction=UNHURRIED)


@dataclass(frozen=True, kw_only=True)
class SeededGoal(Goal):
    """Judges a randomized machine together with an LFSR of `length` bits, exactly."""

    length: int

    @property
    def width(self):
        return self.length - (math.gcd(self.length, 2**self.length - 1) > 1)

    def estimate(self, core, figures=None):
        least = 2 ** (1 - self.length)  # one step in a period: a whole draw is never 0
        up, down = max(core.up_chance, least), max(core.down_chance, least)
        core = replace(
            core,
            lfsr_bits=self.length,
            random_bits=self.width,
            up_chance=up,
            down_chance=down,
            leave_bottom=max(core.leave_bottom, least / up),
            leave_top=max(core.leave_top, least / down),
        )
        moore, lfsr = machine(core), core.lfsr
        joint = moore.unrolled(moore.events(Draws(lfsr).take(lfsr.period), lfsr.width))
        return super().estimate(core, self.figures(core, joint))


@cache
def deterministic(p, bits):
    return design_core(p, bits=bits, reaction=UNHURRIED).analysis.log.log_error


@cache
def with_own_lfsr(p, bits):
    """The least log error over all splits of `bits`, and the LFSR's part of the best split."""
    results = []
    for length in range(2, bits):
        goal, states = SeededGoal(requirement(p, bits), length=length), 1 << bits - length
        (axis,) = axes(goal)
        tuned = tune(goal, first_shape(goal, axis).randomized(states), states).trial
        exits = 2.0 ** -np.arange(length)
        classic = [
            goal.estimate(Randomized(states=states, leave_bottom=bottom, leave_top=top))
            for bottom, top in product(exits, exits)
        ]
        results += [(trial.figures.log_error, length) for trial in (tuned, *classic)]
    return min(results)


def limit(p, bits):
    return log_limit(round(2**bits), requirement(p, 1).cases)


def bits_lost(p, bits):
    """`bits`, less those of the ideal randomized machine with the same error."""
    error = 10 ** deterministic(p, bits)
    log_odds = math.log10(1 - error) - deterministic(p, bits)
    gamma = p[0] * (1 - p[1]) / p[1] / (1 - p[0])
    return bits - math.log2(1 + 2 * log_odds / math.log10(gamma))


def draw():
    with picture(ROOT / "docs" / "determinism.png", 9, 6.4) as figure:
        panels = figure.subplots(2, 2, sharex=True).ravel()
        for axes_, p in zip(panels, SOURCES, strict=True):
            curves = {
                "limit: free randomness": [limit(p, bits) for bits in BITS],
                "deterministic, best found": [deterministic(p, bits) for bits in BITS],
                "with an LFSR, bits counted": [with_own_lfsr(p, b)[0] for b in BITS],
            }
            for (label, logs), style in zip(curves.items(), ("k--", "C0o-", "C1s-"), strict=True):
                axes_.semilogy(BITS, np.negative(logs), style, label=label, markersize=4)
            axes_.set_title(f"p = {p[0]} against {p[1]}", size=11)
            axes_.yaxis.set_major_formatter("{x:g}")
        figure.supxlabel("bits of state")
        figure.supylabel("−log₁₀ of the error (higher is better)")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def cost():
    return [{"p": p} | {f"{b} bits": round(bits_lost(p, b), 2) for b in BITS} for p in SOURCES]


def lfsr():
    draw()
    rows = []
    for p, bits in product(SOURCES, (6, 10)):
        log_error, length = with_own_lfsr(p, bits)
        rows.append(
            {
                "p": p,
                "bits": bits,
                "error, all in states": f"{10 ** deterministic(p, bits):.2g}",
                "error, with an LFSR": f"{10**log_error:.2g}",
                "its bits": length,
                f"LFSR wins at (of {BITS[0]} to {BITS[-1]} bits)": [
                    b for b in BITS if with_own_lfsr(p, b)[0] < deterministic(p, b)
                ]
                or "none",
            }
        )
    return rows


FIGURES = {"determinism-cost": cost, "determinism-lfsr": lfsr}
