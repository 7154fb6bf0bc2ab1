"""Plots a decider: its decisions over a sweep of sources, its settling, and its state diagram."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Final

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.special import expit, logit

from fewbits.exact.figures import chain_of
from fewbits.exact.machine import Machine
from fewbits.plots.picture import picture
from fewbits.spec.cases import Case
from fewbits.spec.numbers import LOG_RANGE
from fewbits.spec.sources import Independent

MAX_DRAWN_STATES = 32
_ORDINARY = 0.02
_SWEEP_WORK = 4_000_000
_SYMBOL_STYLES: Final = ("--", "-", ":", "-.")


def plot_analysis(
    path: Path,
    machine: Machine,
    cases: Sequence[Case],
    names: Sequence[str],
    settling: tuple[NDArray[Any], NDArray[np.float64]] | None,
) -> None:
    """Save the picture of `machine` under `cases`, whose decisions have these `names`.

    `settling` has numbers of samples after a change, and the chance of being wrong by then.

    The state diagram is drawn only for a small machine without a timer, which is one whose `period`
    is None.
    """
    is_small = machine.states <= MAX_DRAWN_STATES and machine.alphabet <= len(_SYMBOL_STYLES)
    rows, columns = 2 if is_small and not machine.period else 1, 3 if settling else 2
    with picture(path, 4.8 * columns, 3.6 * rows) as figure:
        panel = partial(figure.add_subplot, rows, columns)
        _draw_sweep(panel(1), panel(2), machine, cases, names)
        if settling:
            axes = panel(
                3, xlabel="samples after a change", ylabel="P(wrong), from the worst state"
            )
            axes.semilogy(*settling, color="black")
        if rows == 2:
            _draw_diagram(panel((columns + 1, 2 * columns)), machine)


def _draw_sweep(
    share: Axes, tails: Axes, machine: Machine, cases: Sequence[Case], names: Sequence[str]
) -> None:
    """Draw each decision's long-run probability under independent samples, linear and in logs.

    Bits are swept over p, and larger alphabets from the first case's distribution to the last's.
    """
    # A point costs about the states, or beside a timer their cube. That sets the number of points.
    work = machine.states**3 // 16 if machine.period else machine.states
    points = int(np.clip(_SWEEP_WORK // max(work, 1), 9, 241))
    # Position x mixes the distributions `first` and `last`. `marks` has the cases' positions, each
    # with the decision that colours its line.
    if cases[0].alphabet == 2:
        marks = {each.ones: case.decision for case in cases for each in case.source.corners}
        (first, last), label = np.eye(2), "P(sample = 1)"
    else:
        first, last = (case.source.distribution for case in (cases[0], cases[-1]))
        marks, label = {0: 0, 1: len(cases) - 1}, f"share of {names[-1]} in a mixture with H0"
    positions, scale = _positions(list(marks), points)
    sources = (Independent(p=tuple(first * (1 - x) + last * x)) for x in positions)
    # Only the decisions' shares are read, so it does not matter which one is right.
    sweep = (chain_of(machine, source, truth=0) for source in sources)
    logs = np.array(
        [[each.log_share(each.decisions == k) for k in range(len(names))] for each in sweep]
    )
    labels = [f"decides {name}".replace("$", r"\$") for name in names]
    share.plot(positions, 10**logs, label=labels)
    tails.plot(positions, logs)
    # The logarithmic axis goes half as far down again as the least probability at any mark.
    at_marks = logs[np.isin(positions, list(marks))]
    floor = min(1.5 * at_marks[np.isfinite(at_marks)].min(), -1)
    # Beside a timer, a chance below 10^−LOG_RANGE is only a bound.
    floor = max(floor, -LOG_RANGE) if machine.period else floor
    tails.set_ylim(floor, -floor / 20)
    tails.yaxis.set_major_locator(MaxNLocator(integer=True))
    tails.yaxis.set_major_formatter(lambda log, _: f"$10^{{{log + 0:.0f}}}$")
    for axes in (share, tails):
        axes.set(xlabel=label, ylabel="long-run probability", xscale=scale)
        for mark, decision in marks.items():
            axes.axvline(mark, color=f"C{decision}", linestyle=":", linewidth=1)
    share.legend()


def _positions(marks: list[float], points: int) -> tuple[NDArray[np.float64], str]:
    """Return about so many `points` of p for a sweep that includes `marks`, and its axis's scale.

    They are evenly spaced, with more between the marks. If a mark is within `_ORDINARY` of 0 or 1,
    they are even in log odds instead, and reach 3 past both the marks and a half.
    """
    inner = [mark for mark in marks if 0 < mark < 1]
    if all(_ORDINARY <= mark <= 1 - _ORDINARY for mark in inner):
        spread = np.linspace((0, min(marks)), (1, max(marks)), points // 2)
        return np.union1d(spread, marks), "linear"
    log_odds = logit(inner)
    spread = np.linspace(log_odds.min(initial=0) - 3, log_odds.max(initial=0) + 3, points)
    return np.union1d(expit(spread), inner), "logit"


def _draw_diagram(axes: Axes, machine: Machine) -> None:
    """Draw the states in a row. Moves to the right arc above it, and moves to the left below.

    States are one unit apart, and each symbol has its style of line. The sizes are for looks.
    `moves[state, symbol]` has the next state for each random event.
    """
    radius, longest = 0.28, 1
    for state, decision in enumerate(machine.decisions):
        ring = 2.5 if state == machine.start else 0
        axes.add_patch(Circle((state, 0), radius, fc=f"C{decision}", ec="black", lw=ring, zorder=2))
        axes.text(state, 0, str(state), ha="center", va="center", color="white", size=8, zorder=3)
        for symbol, targets in enumerate(machine.moves[state]):
            for target in set(targets.tolist()) - {state}:
                side = radius if target > state else -radius
                length = abs(target - state)
                # An arc's height is its bend times half its length, so longer moves get flatter
                # arcs. `height` below leaves room for the longest.
                arrow = FancyArrowPatch(
                    (state, side),
                    (target, side),
                    connectionstyle=f"arc3,rad={-0.6 / length**0.4}",
                    arrowstyle="-|>",
                    mutation_scale=9,
                    linestyle=_SYMBOL_STYLES[symbol],
                    lw=0.8,
                    color="0.3",
                )
                axes.add_patch(arrow)
                longest = max(longest, length)
    height = radius + 0.4 * longest**0.6
    axes.set(xlim=(-0.6, machine.states - 0.4), ylim=(-height, height), aspect="equal")
    axes.set_axis_off()
    axes.set_title(
        "States, coloured by decision. Reset is ringed, and staying is not drawn.", size=10
    )
    for symbol in range(machine.alphabet):
        axes.plot([], color="0.3", linestyle=_SYMBOL_STYLES[symbol], label=f"sample {symbol}")
    axes.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
