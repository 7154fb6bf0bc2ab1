"""Finds a rival for an audited module: a designed machine that is no worse on any figure.

Each of the module's figures becomes a bound, and `design` searches for that requirement.

An analysis has its figures as logarithms in `log`, and in `burst` the same analysis under bursts. A
bound's `sign` is 1 where a lower figure is better, and −1 where a higher one is.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fewbits.design.anneal import table_of
from fewbits.design.choose import Choice, Chooser
from fewbits.design.family import Candidate
from fewbits.design.goal import Goal
from fewbits.designs.designed import Design
from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.judging.analysis import Analysis
from fewbits.judging.analyzing import analyze_saved
from fewbits.spec.bounds import Bound, Chatter, ErrorShare, Glitch, Reaction, Within, WrongEvery
from fewbits.spec.cases import Case
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved

log = logging.getLogger(__name__)

_ROUNDING = 1e-9
"""In decades. Without it a machine might not count as being as good as its own copy."""
_LOG_RANGE = 300
_EFFORT_DIVISOR = 3
"""Nobody asked for this search, and its many bounds make each trial costly."""


class Figure(NamedTuple):
    """The base-10 logarithm of one figure, and the `kind` of bound that has its unit and sense.

    With `keys`, the search is held to that bound. Other figures are only compared afterwards.
    """

    log: float
    kind: type[Bound]
    keys: dict[str, Any] | None = None


@dataclass(frozen=True)
class Rival:
    """Either a `design` with its `analysis` on the audit's terms, or the `obstacle` to one."""

    design: Design | None = None
    analysis: Analysis | None = None
    obstacle: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """Return the keys that `audit --json` has for the rival."""
        if not (self.design and self.analysis):
            return {"design": None, "no_design_because": self.obstacle}
        core = self.design.core
        return {
            "design": {"core": str(core), "state_bits": core.state_bits, **self.analysis.as_dict()}
        }


@dataclass(frozen=True)
class Audited:
    """A module's `machine` of so many `bits`, and its `analysis` with these `options`."""

    machine: Machine
    bits: int
    analysis: Analysis
    options: dict[str, Any]
    is_debouncer: bool

    def figures(self, analysis: Analysis) -> dict[str, Figure]:
        """Return all the figures that the audit shows of a machine, by name.

        The cases in bursts are numbered after the plain ones. The glitch bound is made only to read
        the longest pulse that is rejected, so its `needed` does not matter.

        Where no chance of a wrong episode after reset is defined, it counts as 1, the worst.
        """
        figures = dict(_figures(analysis, "", 0))
        if analysis.burst:
            figures |= _figures(analysis.burst, ", in bursts", len(analysis.names))
        if not analysis.is_alarm:
            figures["wrong episode after reset"] = Figure(analysis.log_false_start or 0, ErrorShare)
        for k, name in enumerate(analysis.names if self.is_debouncer else ()):
            longest = Glitch(case=k, needed=1).check(analysis.log).log
            figures[f"glitch rejected, {name}"] = Figure(longest, Glitch, {"case": k})
        return figures

    def find_rival(self) -> Rival:
        """Find the smallest rival: a design, or else the module with equivalent states merged.

        The search is held to the module's figures, in bursts too. Whatever it finds is analyzed as
        the module was, from the fewest bits, and the first that is as good on every figure wins.

        `machine.chances` has several entries if there is a random input, `period` is a long
        timer's, and `letters` is set for words. The cases in bursts get a prior of 0, so they count
        only through their own bounds, and are left out of the requirement that is saved.
        """
        if self.analysis.pulses:
            return Rival(obstacle="its output is a pulse, and a designed machine's is a level")
        if self.analysis.shows_x:
            return Rival(obstacle="its reaction depends on the start")
        if len(self.analysis.names) == 1:
            return Rival(
                obstacle="none was sought, since a design needs two hypotheses to tell apart"
            )
        if len(self.machine.chances) > 1:
            return Rival(obstacle="a designed machine has no other random input")
        if self.machine.period or self.machine.letters is not None:
            return Rival(obstacle="with a long timer or a word, give design a requirement file")
        log.info("Looking for a smaller machine that is as good")
        cases = self.analysis.log.cases
        burst = self.analysis.burst
        in_bursts = [replace(case, prior=0) for case in burst.log.cases] if burst else []
        try:
            asked = self._requirement(cases)
            goal = Goal(self._requirement([*cases, *in_bursts]), effort_divisor=_EFFORT_DIVISOR)
            found = [(each.core, each.family) for each in Chooser().search(goal)[1] if each.meets]
        except InputError as error:
            return Rival(obstacle=str(error))
        with suppress(InputError):  # too large for a table
            if (merged := table_of(minimized(self.machine)[0])).state_bits < self.bits:
                found.append((replace(merged, latch=asked.latch), None))
        for core, family in sorted(found, key=lambda each: each[0].state_bits):
            with suppress(InputError):  # a usual machine that is too long to analyze
                analysis = analyze_saved(Saved(core, asked), **self.options)
                if self._is_matched_by(analysis, asked.reset):
                    chosen = Candidate(
                        **vars(Goal(asked).evaluate(core, analysis.log)), family=family
                    )
                    return Rival(Design(core, asked, Choice(chosen)), analysis)
        return Rival(obstacle="each that the search came to is worse on some figure")

    def _requirement(self, cases: Sequence[Case]) -> Requirement:
        """Ask for the module's own figures in `cases`.

        Each figure that has `keys`, and is within a float's range, becomes a bound that is looser
        by half of `_ROUNDING`.

        A figure whose case is not among `cases`, as those in bursts may not be, is left out.
        """
        analysis = self.analysis
        bounds = []
        for log_figure, kind, keys in self.figures(analysis).values():
            if (
                keys is not None
                and keys.get("case", 0) < len(cases)
                and abs(log_figure) < _LOG_RANGE
            ):
                needed = 10 ** (log_figure + kind.sign * _ROUNDING / 2)
                if kind is Chatter:  # one of the toggles is the real change
                    needed = max(needed - 1, 1e-9)
                with suppress(InputError):  # any machine is as good as that
                    bounds.append(kind(needed=needed, **keys))
        return Requirement(
            decisions=analysis.names,
            cases=tuple(cases),
            bounds=tuple(bounds),
            rate=analysis.rate,
            latch=analysis.is_alarm,
            reset=int(self.machine.decisions[self.machine.start]),
            minimize="bits",
        )

    def _is_matched_by(self, analysis: Analysis, reset: int) -> bool:
        """Tell whether another machine resets to that decision too, and is as good throughout."""
        theirs = self.figures(analysis)
        chain = analysis.log.chains[0]
        return chain.decisions[chain.start] == reset and all(
            name in theirs and theirs[name].log * kind.sign <= own * kind.sign + _ROUNDING
            for name, (own, kind, _) in self.figures(self.analysis).items()
        )


def _figures(analysis: Analysis, suffix: str, first_case: int) -> Iterator[tuple[str, Figure]]:
    """Yield the figures under one set of sources, whose cases are numbered from `first_case`.

    An alarm is latched, so it has no errors, toggles or settling. Its case 0 has the time to a
    false alarm, and the others their times to the alarm. `settling.wrong[-1]` is the chance of
    still being wrong after the last step that was analyzed.
    """
    logs = analysis.log
    is_alarm = analysis.is_alarm
    for k, name in enumerate(analysis.names):
        keys = {"case": first_case + k}
        where = name + suffix
        if not is_alarm:
            yield f"error, {where}", Figure(logs.log_errors[k], ErrorShare, keys)
        if k or not is_alarm:
            yield f"mean reaction, {where}", Figure(logs.log_reactions[k], Reaction, keys)
        if k and is_alarm:
            yield f"first alarm, {where}", Figure(analysis.log_first_alarms[k], Reaction)
        else:
            yield (
                f"a wrong episode every, {where}",
                Figure(logs.log_wrong_every_by_case[k], WrongEvery, keys),
            )
    if is_alarm:
        return
    yield f"toggles{suffix}", Figure(max(logs.log_toggles.values()), Chatter, {})
    if settling := analysis.settling:
        wrong = math.log10(max(settling.wrong[-1], 10.0**-_LOG_RANGE))
        yield f"wrong after the steps{suffix}", Figure(wrong, ErrorShare)
        slowest = first_case + logs.log_reactions.index(logs.log_reaction)
        for confidence in (0.99, 0.999):
            time = math.log10(analysis.within(confidence) or math.inf)
            figure = Figure(time, Within, {"case": slowest, "confidence": confidence})
            yield f"{confidence:.1%} right after{suffix}", figure
