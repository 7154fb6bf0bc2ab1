"""Holds a subject to a requirement, in every scenario that the requirement leaves open."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from fewbits.exact.figures import Figures
from fewbits.exact.input_registers import acts_at_once, without_input_registers
from fewbits.exact.scenario import Scenario
from fewbits.exact.timers.shortened import TooDeepError, clocks_in_step, shortened
from fewbits.judging.verdict import Check, checked, common_to, worst_of
from fewbits.spec.bounds import CaseBound, Holds, Reaction, Reading, Within, WrongEvery
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.spec.wiring import Wiring
from fewbits.subjects.core import core_subject, require_fit
from fewbits.subjects.subject import Conditions, Subject

_ON_EVERY_CHANGE = "glitch", "bounce", "holds"
"""The bounds that an unknown output could miss by changing, though no steady reading of it does."""
_COARSE = (
    "A miss showed on a coarse grid of p, so the search stopped there. The other figures are those "
    "of that grid, and may be worse between its points. If the miss is inside a range and not at "
    "its ends, look for a count that wraps at that p."
)


def subject_for(asked: Requirement, core: Core) -> Subject:
    """Set `core` under the conditions of a requirement, or refuse it if it does not fit them.

    `timing.clocks` is the clocks to a word, or None if no clock rate was given. A core with a tick
    port and gaps between its words is exported, and judged as a user's module would be.
    """
    require_fit(core, asked)
    if "tick" not in core.deciding.inputs or (asked.timing.clocks or 1) == 1:
        return core_subject(Conditions.of(asked), core)
    # A tick also acts between samples, where only the gates say what happens.
    from fewbits.hdl.export import export
    from fewbits.subjects.module import ModuleSubject
    from fewbits.verify.extract.sources import Sources

    return ModuleSubject(Conditions.of(asked), Sources.of_text(export(core.deciding)), Wiring())


def judge(asked: Requirement, subject: Subject) -> Check:
    """Find the verdict that all scenarios share. It may be neither a pass nor a miss.

    Scenarios whose minimized machines are equal share one set of figures. Those with the same
    timing and setting are views of one run, where the worst counts. Between runs, a miss counts
    only if all have it. If that leaves a figure too near its bound to tell, a finer analysis is
    tried.

    `remedy` is the advice for runs that disagree. It is asked for first, since it raises if no
    verdict is possible. A `rounded` scenario only stands next to the stated timing. A `caveat` says
    why no pass can be shown.
    """
    remedy, scenarios = subject.remedy(), list(subject.scenarios)
    runs: dict[tuple[str, int], list[Check]] = defaultdict(list)
    by_machine: dict[object, tuple[Check, Figures]] = {}
    for scenario in scenarios:
        key = scenario.least.fingerprint() if len(scenarios) > 1 else None
        if key not in by_machine:
            figures = subject.figures(scenario)
            by_machine[key] = _checked_coarsely_first(asked, figures, tuple(subject.notes(figures)))
        runs[str(scenario), scenario.setting].append(_in_scenario(*by_machine[key], scenario))
    checks = [(name, worst_of(views)) for (name, _), views in runs.items()]
    result = common_to(checks, remedy, any(scenario.rounded for scenario in scenarios))
    result = replace(result, doubt=result.doubt or subject.caveat())
    is_a_near_thing = not (result.passed or result.failed or result.doubt)
    finer = subject.refined() if is_a_near_thing else None
    return judge(asked, finer) if finer else result


def _checked_coarsely_first(
    asked: Requirement, figures: Figures, notes: tuple[str, ...]
) -> tuple[Check, Figures]:
    """Read the bounds. Where searching the ranges is slow, a miss on a coarse grid is enough.

    That grid does not show that the other bounds are met, so they are left in doubt.
    """
    if figures.are_slow_to_search:
        coarse = replace(figures, is_coarse=True)
        if (result := checked(asked, coarse, (*notes, _COARSE))).failed:
            readings = tuple(each._replace(doubtful=not each.is_missed) for each in result.readings)
            return replace(result, readings=readings), coarse
    return checked(asked, figures, notes), figures


def _in_scenario(result: Check, figures: Figures, scenario: Scenario) -> Check:
    """Add what the figures alone do not show: their slack, and whether reset, latch and clear work.

    `resets` gives each decision that a reset can leave, with the words that begin its fault. A
    scenario's `caveat` says why it can show a miss but no pass.
    """
    readings = tuple(_with_slack(each, figures, scenario) for each in result.readings)
    doubt = scenario.caveat
    if scenario.shows_x and any(each.bound.key in _ON_EVERY_CHANGE for each in readings):
        doubt = "the output is unknown after power-up; give its registers a reset or initial values"
    result = replace(result, readings=readings, doubt=doubt)
    for when, decision in scenario.resets():
        result = result.reset_to(decision, when)
    *_, alarm = names = result.requirement.decisions
    if result.requirement.latch and not scenario.machine.keeps(len(names) - 1):
        result = result.with_fault(f"{alarm} can fall, though the requirement has latch = true")
    fault = scenario.clear_fault()
    return result.with_fault(fault) if fault else result


def _with_slack(reading: Reading, figures: Figures, scenario: Scenario) -> Reading:
    """Read the worst that the true figure can be, and doubt a miss if its best would be none.

    A scenario's machine sees the output once in each *step*, which is the `clocks` from one word to
    the next. Its figure is marked as a bound if the true one can differ.
    """
    if reading.bound.unit == "share":
        worst, best = _share_limits(reading, figures, scenario)
    else:
        worst, best = _time_limits(reading, scenario)
    if worst == best:
        return reading
    reading = reading._replace(log=worst)
    could_be_met = not reading.met and reading._replace(log=best).met
    return reading._replace(exact=False, doubtful=reading.doubtful or could_be_met)


def _time_limits(reading: Reading, scenario: Scenario) -> tuple[float, float]:
    """Return the logarithms of the worst and the best that a time can really be.

    A reaction or a deadline can end some steps `early`. If the scenario is
    `composed`, the output may change on any clock of the last step, and a pipeline's `delay` was
    rounded up to steps. A small count that runs beside the timer adds its `clocks_in_step`. If the
    output flickers it may be right at once, and if wrong episodes merge there can be twice as many.

    The time for which a decision holds can be off either way by as much, and by the `skew`. If
    episodes merge, one that ends at once may be hidden. The true time can be far longer where:

    - the output flickers. A flicker is shown for a whole step and delays what follows by another,
      whose sample then counts as one before the decision was entered;
    - a count runs in step with the timer, or samples restart it, since either can hide the
      registers on the way in;
    - a state is taken to be entered at phases that it skips.

    Even then, it is no longer than the mean time between wrong episodes.
    """
    bound, machine, log = reading.bound, scenario.machine, reading.log
    early = scenario.composed * (1 + bool(machine.delay) - 1 / scenario.clocks)

    def later(steps: float) -> float:
        """Return the figure plus so many `steps`, which do not show in one of over 10^20."""
        is_moved = steps and abs(log) < 20
        return math.log10(max(10**log + steps * machine.word, 1e-9)) if is_moved else log

    if isinstance(bound, Holds):
        steps = early + clocks_in_step(machine) + scenario.skew + scenario.flickers
        worst = -math.inf if scenario.merges_episodes else later(-steps)
        is_delayed = not acts_at_once(without_input_registers(scenario.analyzable))
        is_loose = scenario.flickers or clocks_in_step(machine) or is_delayed
        with suppress(TooDeepError):  # the count in a long window can wait, and so skips no phase
            is_loose = is_loose or shortened(scenario.analyzable).skips_phases
        if not is_loose:
            return worst, later(steps)
        return worst, math.inf if reading.chain.latches else reading.chain.log_wrong_every
    if isinstance(bound, Reaction) and scenario.flickers:
        return log, -math.inf
    if isinstance(bound, WrongEvery) and scenario.merges_episodes:
        return log - math.log10(2), log
    if isinstance(bound, Reaction | Within):
        return log, min(later(-early - clocks_in_step(machine)), log)
    return log, log


def _share_limits(reading: Reading, figures: Figures, scenario: Scenario) -> tuple[float, float]:
    """Return the logarithms of the worst and the best that an error can really be.

    Each wrong episode can be longer or shorter by the `skew`, in steps. If the output flickers, it
    may be wrong on just one clock of a step.
    """
    bound, log = reading.bound, reading.log
    if not scenario.skew or log == -math.inf:
        return log, log
    between = figures.log_wrong_every_by_case
    log_between = between[bound.case] if isinstance(bound, CaseBound) else min(between)
    # This is the skew as a part of a mean wrong episode, which lasts for a step or more.
    part = scenario.skew * 10 ** min(-log_between - log, 0)
    least = max(0 if scenario.flickers else 1 - part, 1 / scenario.clocks)
    return min(log + math.log10(1 + part), 0), log + math.log10(least)
