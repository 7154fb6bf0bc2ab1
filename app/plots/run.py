"""Plots a run over time, in constant memory: a predictor's score, or else the decision."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from fewbits.golden.model import Columns, tally
from fewbits.plots.picture import picture
from fewbits.spec.core import Core

_SPACING = 1.03
_LONGEST_TITLE = 70
_MAX_BINS = 2048


@contextmanager
def plot_run(path: Path, core: Core) -> Iterator[Callable[[Columns, Columns], None]]:
    """Yield the function that takes each chunk's inputs and outputs, and then save the plot."""
    trace = ScoreTrace(core) if "guess" in core.outputs else DecisionTrace(core.word)
    with picture(path, 8, 4) as figure:
        yield trace.add
        title = str(core) if len(str(core)) <= _LONGEST_TITLE else core.kind
        trace.draw(figure.add_subplot(title=title, xlabel="samples", xmargin=0))


class ScoreTrace:
    """A predictor's figures at sample counts that lie evenly on a logarithmic axis.

    The *score* is its share of right guesses, and the *envelope* the share that the best fixed
    guess for each context would have had. The *guarantee* is how far the expected score can fall
    short.
    """

    def __init__(self, core: Core) -> None:
        self._tally = tally(core)
        self._points: dict[int, dict[str, float]] = {}
        self._samples = 0
        self._due = 1

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Take in the next chunk of a run.

        The chunk is split at each count that is `_due`, where the running figures are recorded. The
        next is due `_SPACING` times as far into the run.
        """
        samples, guesses = inputs["sample"], outputs["guess"]
        while count := min(len(samples), self._due - self._samples):
            self._tally.add({"sample": samples[:count]}, {"guess": guesses[:count]})
            samples, guesses = samples[count:], guesses[count:]
            self._samples += count
            if self._samples == self._due:
                self._points[self._samples] = self._tally.figures()
                self._due = int(self._due * _SPACING) + 1

    def points(self) -> dict[int, dict[str, float]]:
        """Return the figures by the number of samples, up to the latest one."""
        return self._points | {self._samples: self._tally.figures()}

    def draw(self, axes: Axes) -> None:
        """Draw the score, the envelope and the guarantee."""
        points = self.points()
        triples = map(itemgetter("score", "envelope", "guarantee"), points.values())
        score, envelope, guarantee = np.transpose(list(triples))
        samples, floor = list(points), np.maximum(envelope - guarantee, 0)
        promise = "guarantee: the expected score is above its lower edge"
        axes.plot(samples, score, color="tab:red", label=f"score {score[-1]:.4f}", zorder=3)
        axes.plot(samples, envelope, color="black", label=f"envelope {envelope[-1]:.4f}")
        axes.fill_between(samples, floor, envelope, alpha=0.2, linewidth=0, label=promise)
        axes.set(xscale="log", ylim=(0, 1.02), ylabel="share of right guesses")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3, frameon=False)


class DecisionTrace:
    """The lowest and highest decision in equal bins, which double as the run grows.

    So one sample's glitch still shows in a run of any length.
    """

    def __init__(self, word: int = 1) -> None:
        self.word = word
        self.words = 0
        self.bin_size = 1
        self.lowest = self.highest = np.empty(0, np.uint8)

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Take in the next chunk of a run.

        The new decisions are appended to the old bins' extremes, and `cuts` says where each new bin
        begins in that joint array. `reduceat` then takes the extremes from one cut to the next.
        """
        decisions, old_size = outputs["decision"], self.bin_size
        end = self.words + len(decisions)
        while end > _MAX_BINS * self.bin_size:
            self.bin_size *= 2
        # Each old bin and each new decision goes to the bin in which it starts.
        starts = np.arange(0, end, self.bin_size)
        cuts = np.where(
            starts < self.words, starts // old_size, starts - self.words + len(self.lowest)
        )
        self.lowest = np.minimum.reduceat(np.append(self.lowest, decisions), cuts)
        self.highest = np.maximum.reduceat(np.append(self.highest, decisions), cuts)
        self.words = end

    def draw(self, axes: Axes) -> None:
        """Draw the decision against samples, shaded where it changes within a bin."""
        edges = self.word * np.r_[: self.words : self.bin_size, self.words]
        axes.stairs(
            self.highest, edges, baseline=self.lowest, fill=True, lw=1, fc="lightblue", ec="C0"
        )
        axes.set(ylabel="decision", ylim=(-0.2, self.highest.max(initial=1) + 0.2))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
