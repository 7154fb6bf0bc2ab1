"""What `analyze` gives: the exact figures of a decider, as numbers and as JSON.

`Analysis.log.chains` has a chain for each case, under its worst source. A chain's `truth` is the
right decision, and `wrong` marks the states with another. It `latches` if it can end up wrong for
good and has no episodes that come and go. `log.latch` says instead that the alarm is meant to stay
up. `log.worst` gives each case's chain with the highest of some figure, or the lowest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.deadline import first_within
from fewbits.exact.figures import Figures
from fewbits.exact.machine import Machine
from fewbits.exact.powers import on_one_thread
from fewbits.exact.timers.timed import FreeTimerChain
from fewbits.spec.bounds import Within
from fewbits.spec.sources import Range, Source
from fewbits.units import format_power

Number = float | Decimal
"""A Decimal only where a float would turn into 0 or infinity."""


class Settling(NamedTuple):
    """The chance of being `wrong` so many `samples` after a change, from the worst state."""

    samples: NDArray[Any]
    wrong: NDArray[np.float64]
    at_every_sample: bool


class OutputTimes(NamedTuple):
    """What the output does under `source`, where no value is right or wrong.

    It has the mean time from reset to the first change, and for each value its long-run share of
    the time and how long it stays.
    """

    source: Source
    log_first_change: float | None
    log_shares: list[float]
    log_stays: list[float | None]


@dataclass(frozen=True, eq=False)
class Analysis:
    """The figures of a decider. Times are in samples, and `log` has the logarithms behind them.

    Lists have an entry for each case, which is the worst within any range. `names` are those of the
    decisions. `burst` is the same analysis for a bursty source. Unless it `knows_its_start`, the
    figures from reset are None, and if it `shows_x` at first, so are those from the worst state.
    """

    log: Figures = field(repr=False)
    machine: Machine = field(repr=False)
    states: int
    names: tuple[str, ...]
    log_limit: float | None = None
    rate: float | None = None
    settling: Settling | None = field(default=None, repr=False)
    burst: "Analysis | None" = None
    pulses: bool = False
    knows_its_start: bool = True
    shows_x: bool = False
    remarks: tuple[str, ...] = ()

    @property
    def error(self) -> Number:
        """The long-run share of wrong decisions, weighted by the priors."""
        return number(self.log.log_error)

    @property
    def errors(self) -> list[Number]:
        """The long-run share of wrong decisions in each case."""
        return [number(log) for log in self.log.log_errors]

    @property
    def reaction(self) -> Number:
        """The mean time to a right decision, from the worst state under the worst hypothesis."""
        return number(self.log_reaction)

    @property
    def log_reaction(self) -> Any:
        """The logarithm of the same."""
        return None if self.shows_x else self.log.log_reaction

    @property
    def log_reactions(self) -> list[Any]:
        """The logarithm of the mean reaction in each case."""
        return [None if self.shows_x else log for log in self.log.log_reactions]

    @property
    def false_alarm_every(self) -> list[Number]:
        """The mean time between wrong episodes in each case."""
        return [number(log) for log in self.log.log_wrong_every_by_case]

    @property
    def false_start(self) -> Number | None:
        """The chance of a wrong episode before it settles, where it resets to the right
        decision."""
        return number(self.log_false_start)

    @property
    def first_alarm(self) -> list[Number] | None:
        """For a pulse or a latched alarm, the mean time from reset to the first."""
        return [number(log) for log in self.log_first_alarms] if self.is_alarm else None

    @property
    def first_change(self) -> Number | None:
        """Under a single hypothesis, the mean time from reset until the output changes."""
        return number(self.output_times.log_first_change) if self.output_times else None

    @property
    def stays(self) -> list[Number | None] | None:
        """Under a single hypothesis, the mean time for which each value stays, if it keeps
        coming."""
        logs = self.output_times.log_stays if self.output_times else ()
        return list(map(number, logs)) or None

    @cached_property
    def output_times(self) -> OutputTimes | None:
        """What the output does under a single hypothesis, or None if there are several.

        Of a range, it takes the source whose first change is soonest. Each value in turn is taken
        as the right decision. A wrong episode then begins whenever the output leaves that value, so
        its mean stay is its share of the time times the time between episodes. A value with no
        share has None, and one that can last for good has an endless stay.
        """
        if len(self.log.cases) > 1:
            return None
        (soonest,) = self.log.worst(attrgetter("log_first_change"), lowest=True)
        values = range(max(int(soonest.decisions.max()) + 1, 2))
        views = [self.log.chain_under(soonest.source, value) for value in values]
        shares = [each.log_share(~each.wrong) for each in views]
        stays = [
            None
            if share == -math.inf
            else math.inf
            if each.latches
            else share + each.log_wrong_every
            for share, each in zip(shares, views, strict=True)
        ]
        first_change = soonest.log_first_change if self.knows_its_start else None
        return OutputTimes(soonest.source, first_change, shares, stays)

    @property
    def toggles(self) -> Number:
        """The mean number of output changes for the worst real change, until it has settled."""
        return number(max(self.log.log_toggles.values(), default=-math.inf))

    @property
    def limit(self) -> Number | None:
        """The least error of any machine with as many states."""
        return number(self.log_limit)

    @property
    def wrong_after(self) -> NDArray[np.float64] | None:
        """If steps were asked for, the chance of being wrong after each of `settling.samples`."""
        return self.settling.wrong if self.settling else None

    def within(self, confidence: float) -> int | None:
        """Return the time from which the decision is right with `confidence`, from the worst state.

        A machine that is too large to step through, or has a long timer, gets an upper bound. None
        means that no such time was found, or that it is past the steps that were asked for.

        A latch never comes back to decision 0, so those cases are left out. A curve with every
        sample gives the time directly. Otherwise it is the longest deadline among the cases' worst
        chains.
        """
        # A bound that any deadline meets serves to find each case's worst chain.
        bounds = [Within(case=k, needed=1e300, confidence=confidence) for k in self.log.recovering]
        if self.settling and self.settling.at_every_sample:
            return first_within(self.settling.wrong, 1 - confidence)
        found = [bound.check(self.log).chain.deadline(confidence, bound.needed) for bound in bounds]
        longest = self.settling.samples[-1] if self.settling else math.inf
        return (
            max(found).samples if all(each and each.samples <= longest for each in found) else None
        )

    @cached_property
    def is_alarm(self) -> bool:
        """Whether decision 1 is an event, a pulse or a latched one, whose error says little.

        It takes two decisions and a reset to the first. The output must then only pulse, or be
        latched, or be able to stay up for good under a quiet source.
        """
        quiet = [each for each in self.log.chains if each.truth == 0]
        resets_quiet = not quiet[0].wrong[quiet[0].start]
        stays_up = self.log.latch or any(each.latches for each in quiet)
        return len(self.names) == 2 and resets_quiet and (self.pulses or stays_up)

    @cached_property
    def log_first_alarms(self) -> list[Any]:
        """For each case, the mean time to the first alarm: the soonest false, or latest true."""
        if not self.knows_its_start:
            return [None] * len(self.log.cases)
        time = attrgetter("log_first_change")
        pairs = zip(self.log.worst(time, lowest=True), self.log.worst(time), strict=True)
        return [time(latest if latest.truth else soonest) for soonest, latest in pairs]

    @cached_property
    def log_false_start(self) -> float | None:
        """The highest chance of a wrong episode after reset, in any case that has one."""
        chances = [each.log_false_start for each in self.log.chains if self.knows_its_start]
        return max((log for log in chances if log is not None), default=None)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know: traps, periods and assumptions."""
        return [*dict.fromkeys(self._notes()), *self.remarks]

    def _notes(self) -> Iterator[str]:
        """Yield a note on each trap, on hypotheses that seem swapped, and on any period.

        A latch's trap and period are not noted, since it is meant to stay up. A `FreeTimerChain`
        has a timer that no sample restarts, and any other chain's `period` is that of its loops.
        """
        chains = self.log.chains
        for each in [] if self.log.latch else chains:
            under = f"Under {self.names[each.truth]}"
            if each.has_trap:
                yield f"{under} there is a trap: from some states it never decides {each.truth}."
            if each.latches:
                yield (
                    f"{under} it can end up wrong for good, so the time between wrong episodes "
                    "is instead the mean time from reset to the first."
                )
            if (count := len(each.closed_sets)) > 1:
                yield (
                    f"{under} there are {count:,} sets of states that trap the machine for "
                    "good; the error weighs each by its chance from reset."
                )
        if len(self.names) > 1 and min(self.log.log_errors) > math.log10(0.5):
            yield "It is wrong more often than right: are the entries of p in its order?"
        if isinstance(chains[0], FreeTimerChain):
            yield (
                f"The figures take {chains[0].timer:,} valid clocks to a period, "
                "and times are from the timer's worst phase."
            )
        elif not self.log.latch and (period := max(each.period for each in chains)) > 1:
            unit = "samples" if chains[0].word == 1 else "clocks"
            yield f"The machine has a period of {period:,} {unit}; figures average over it."

    @on_one_thread
    def as_dict(self) -> dict[str, Any]:
        """Return the figures for JSON, with None for any that is infinite or too large or small.

        The main ones are also given as logarithms, under `log10_` keys, which hold past a float's
        range.
        """
        logs: dict[str, Any] = {
            "error": self.log.log_error,
            "errors": self.log.log_errors,
            "reaction": self.log_reaction,
            "reactions": self.log_reactions,
            "false_alarm_every": self.log.log_wrong_every_by_case,
            "false_start": self.log_false_start,
            "first_alarm": self.log_first_alarms if self.is_alarm else None,
            "toggles": max(self.log.log_toggles.values(), default=None),
            "limit": self.log_limit,
        }
        if output_times := self.output_times:
            logs |= {
                "first_change": output_times.log_first_change,
                "shares": output_times.log_shares,
                "stays": output_times.log_stays,
            }
        if self.rate:
            for key in ("reaction", "false_alarm_every")[self.shows_x :]:
                logs[f"{key}_seconds"] = np.subtract(logs[key], math.log10(self.rate)).tolist()
        entries: dict[str, Any] = {
            "p": [_p(case.source) for case in self.log.cases],
            "states": self.states,
            **{key: for_json(log) for key, log in logs.items()},
        }
        for key in ("error", "errors", "reaction", "false_alarm_every", "limit"):
            entries[f"log10_{key}"] = for_json(logs[key], as_log=True)
        if self.settling:
            entries |= {
                "right_after_steps": 1 - float(self.settling.wrong[-1]),
                "within_99": self.within(0.99),
                "within_99.9": self.within(0.999),
                "within_is_exact": self.settling.at_every_sample,
            }
        if self.burst:
            entries["burst"] = self.burst.as_dict()
        return entries | {"notes": self.notes}

    def __repr__(self) -> str:
        error, reaction = map(format_power, (self.log.log_error, self.log.log_reaction))
        return f"<Analysis of {self.states:,} states: error {error}, mean reaction {reaction}>"


def number(log10: Any) -> Number:
    """Return 10^log10, as a Decimal where a float would turn into 0 or infinity, or else None."""
    if log10 is None:
        return None  # type: ignore[return-value]
    if abs(log10) < 300 or math.isinf(log10):
        return float(f"{10**log10:.14g}")  # so that a whole number of samples comes back whole
    return Decimal(f"{10 ** (log10 % 1):.9g}e{math.floor(log10)}")


def for_json(log10: Any, as_log: bool = False) -> Any:
    """Return a figure, or a list of them, from their logarithms. None stands for any not finite.

    With `as_log` the logarithm itself is returned. Without it, a figure past a float's range is
    None too.
    """
    if isinstance(log10, list):
        return [for_json(each, as_log) for each in log10]
    value = log10 if as_log else number(log10)
    return value if isinstance(value, float) and math.isfinite(value) else None


def _p(source: Source) -> Any:
    """Write a source as `--p` takes it, or else in words."""
    p = getattr(source, "p", source)
    return str(p) if isinstance(p, Range | Source) else p
