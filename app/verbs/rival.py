"""A machine to set beside an audited one, which is no worse on any figure."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from fewbits.design.choose import Candidate, Chooser
from fewbits.design.goal import Goal
from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.judging.analysis import Analysis
from fewbits.judging.analyzing import analyze_saved
from fewbits.spec.bounds import Bound, Chatter, ErrorShare, Glitch, Reaction, Within, WrongEvery
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved
from fewbits.spec.table import Table
from fewbits.verbs.designed import Design

log = logging.getLogger(__name__)

_ROUNDING = 1e-9
"""In decades. Without it a machine might not count as being as good as its own copy."""
_LOG_RANGE = 300
_HASTE = 3
"""Nobody asked for this search, and its many bounds make each trial dear."""


class Figure(NamedTuple):
    """Lower is better, or with a `sign` of −1 higher. `bound` takes what is `needed`."""

    log: float
    is_time: bool
    sign: int = 1
    bound: Callable[..., Bound] | None = None


@dataclass(frozen=True)
class Rival:
    """Either a `design` with its `analysis` on the audit's terms, or the `obstacle` to one."""

    design: Design | None = None
    analysis: Analysis | None = None
    obstacle: str | None = None

    def as_dict(self) -> dict[str, Any]:
        if self.design is None or self.analysis is None:
            return {"design": None, "no_design_because": self.obstacle}
        core = {"core": str(self.design.core), "state_bits": self.design.core.state_bits}
        return {"design": core | self.analysis.as_dict()}


@dataclass(frozen=True)
class Audited:
    """A module's `machine` of so many `bits`, and its `analysis` with these `options`."""

    machine: Machine
    bits: int
    analysis: Analysis
    options: dict[str, Any]
    is_debouncer: bool

    def figures(self, analysis: Analysis) -> dict[str, Figure]:
        """All that the audit shows of a machine, by name."""
        figures = dict(_figures(analysis, "", 0))
        if analysis.burst:
            figures |= _figures(analysis.burst, ", in bursts", len(analysis.names))
        if not analysis.is_alarm:
            chance = analysis.log_false_start
            figures["wrong spell after reset"] = Figure(0 if chance is None else chance, False)
        for k, name in enumerate(analysis.names if self.is_debouncer else ()):
            longest = Glitch(case=k, needed=1).check(analysis.log).log
            figures[f"glitch rejected, {name}"] = Figure(longest, True, -1, partial(Glitch, case=k))
        return figures

    def find_rival(self) -> Rival:
        """The smallest found: a design, or else the module with its equal states merged."""
        if self.analysis.pulses:
            return Rival(obstacle="its output is a pulse, and a designed machine's is a level")
        if len(self.analysis.names) == 1:
            return Rival(obstacle="a design needs two hypotheses to tell apart")
        if len(self.machine.chances) > 1:
            return Rival(obstacle="a designed machine has no other random input")
        if self.machine.period or self.machine.letters is not None:
            return Rival(obstacle="with a long timer or a word, give design a requirement file")
        log.info("Looking for a smaller machine that is as good")
        try:
            asked = self._requirement(with_bursts=False)
            cores = sorted([*self._designed(), *self._merged()], key=lambda core: core.state_bits)
        except InputError as error:
            return Rival(obstacle=str(error))
        for core in cores:
            with suppress(InputError):  # a usual machine that is too long to analyze
                analysis = analyze_saved(Saved(core, asked), **self.options)
                if self._is_matched_by(analysis):
                    chosen = Candidate("chosen", Goal(asked).judge(core, analysis.log))
                    return Rival(Design(core, asked, [chosen]), analysis)
        return Rival(obstacle="each that the search came to is worse on some figure")

    def _designed(self) -> Iterator[Decider]:
        _, candidates = Chooser().search(Goal(self._requirement(with_bursts=True), haste=_HASTE))
        return (each.core for each in candidates if each.meets)

    def _merged(self) -> Iterator[Table]:
        least, _ = minimized(self.machine)
        with suppress(InputError):  # too large for a table
            moves, decisions = least.moves[:, :, 0].tolist(), least.decisions.tolist()
            table = Table(moves=moves, decisions=decisions, start=least.start)
            if table.state_bits < self.bits:
                yield replace(table, latch=self.analysis.is_alarm)

    def _requirement(self, with_bursts: bool) -> Requirement:
        analysis, cases = self.analysis, list(self.analysis.log.cases)
        if with_bursts and analysis.burst:
            cases += (replace(case, prior=0) for case in analysis.burst.log.cases)
        bounds = list[Bound]()
        for figure in self.figures(analysis).values():
            if figure.bound and abs(figure.log) < _LOG_RANGE:
                with suppress(InputError):  # any machine is as good as that
                    bounds.append(
                        figure.bound(needed=10 ** (figure.log + figure.sign * _ROUNDING / 2))
                    )
        return Requirement(
            decisions=analysis.names,
            cases=tuple(cases),
            bounds=tuple(each for each in bounds if getattr(each, "case", 0) < len(cases)),
            rate=analysis.rate,
            latch=analysis.is_alarm,
            reset=int(self.machine.decisions[self.machine.start]),
            minimize="bits",
        )

    def _is_matched_by(self, analysis: Analysis) -> bool:
        own, theirs = self.figures(self.analysis), self.figures(analysis)
        normal = analysis.log.behaviours[0]
        resets_alike = normal.decisions[normal.start] == self.machine.decisions[self.machine.start]
        return bool(resets_alike) and all(
            name in theirs and theirs[name].log * each.sign <= each.log * each.sign + _ROUNDING
            for name, each in own.items()
        )


def _figures(analysis: Analysis, source: str, first_case: int) -> Iterator[tuple[str, Figure]]:
    logs = analysis.log
    for k, name in enumerate(analysis.names):
        case, where = first_case + k, f"{name}{source}"
        if not analysis.is_alarm:
            yield (
                f"error, {where}",
                Figure(logs.log_errors[k], False, 1, partial(ErrorShare, case=case)),
            )
        if k or not analysis.is_alarm:
            yield (
                f"mean reaction, {where}",
                Figure(logs.log_reactions[k], True, 1, partial(Reaction, case=case)),
            )
        if k and analysis.is_alarm:
            yield f"first alarm, {where}", Figure(analysis.log_first_alarms[k], True)
        else:
            yield (
                f"a wrong spell every, {where}",
                Figure(logs.log_spacings[k], True, -1, partial(WrongEvery, case=case)),
            )
    if analysis.is_alarm:
        return
    yield f"toggles{source}", Figure(max(logs.log_toggles.values()), False, 1, _chatter)
    if settling := analysis.settling:
        wrong = math.log10(max(settling.wrong[-1], 10.0**-_LOG_RANGE))
        yield f"wrong after the steps{source}", Figure(wrong, False)
        for confidence in (0.99, 0.999):
            time = analysis.within(confidence) or math.inf
            slowest = first_case + logs.log_reactions.index(logs.log_reaction)
            bound = partial(Within, case=slowest, confidence=confidence)
            yield f"{confidence:.1%} right after{source}", Figure(math.log10(time), True, 1, bound)


def _chatter(needed: float) -> Chatter:
    """One of the toggles `needed` is the real change."""
    return Chatter(needed=max(needed - 1, 1e-9))
