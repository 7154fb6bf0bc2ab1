"""Plots a capture against its fit: the runs of each symbol, and the rate over time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from fewbits.design.fitting.fit import Fit
from fewbits.design.fitting.goodness_of_fit import RunCounts
from fewbits.exact.recordings import TwoRegimes


def draw_fit(figure: Figure, fit: Fit) -> None:
    """Draw the runs of the commoner symbol, those of the rarer, and the rate over time."""
    gaps, bursts, rate = figure.subplots(1, 3)
    rare = int(fit.p <= 0.5)
    _draw_runs(gaps, fit, 1 - rare, "Gaps")
    _draw_runs(bursts, fit, rare, "Bursts")
    _draw_rate(rate, fit)
    gaps.legend(frameon=False)


def _draw_runs(axes: Axes, fit: Fit, symbol: int, title: str) -> None:
    """Draw a histogram of the lengths of the runs of `symbol`, as seen and as the fit expects.

    A fit with bursts also gets the curve of independent samples. The limits only add margins.
    """
    counts = RunCounts.of(fit.summary, fit.best_guess, symbol)
    axes.set(
        title=title,
        xlabel=f"{('zeros', 'ones')[symbol]} in a row",
        ylabel="runs in the bin",
        xscale="log",
        yscale="log",
        xlim=(0.8, 1.5 * max(counts.edges[-1], 7)),
        ylim=(0.3, 3 * max(*counts.seen, *counts.expected, 4)),
    )
    axes.plot(counts.edges, counts.seen, "o", markersize=4, color="black", label="capture")
    axes.plot(counts.edges, counts.expected, label="fit")
    if not fit.independent:
        plain = RunCounts.of(fit.summary, TwoRegimes.independent(fit.p), symbol)
        axes.plot(plain.edges, plain.expected, ":", color="grey", label="if independent")


def _draw_rate(axes: Axes, fit: Fit) -> None:
    """Draw the share of ones in each part of the capture, over the fit's band of two sigmas.

    The summary counts the ones in equal parts. `count_variance` is the variance of such a count
    under the likeliest source.
    """
    length, ones = fit.summary.part_length, fit.summary.part_ones
    spread = 2 * np.sqrt(fit.best_guess.count_variance(length)) / length
    axes.axhspan(max(fit.p - spread, 0), min(fit.p + spread, 1), alpha=0.2, linewidth=0)
    axes.stairs(ones / length, length * np.arange(len(ones) + 1), baseline=None, color="black")
    axes.set(title="Rate, and the fit's two sigmas", xlabel="samples", ylabel="share of ones")
    axes.xaxis.set_major_formatter(EngFormatter())
