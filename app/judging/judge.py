"""Holds a subject to a requirement, in every scenario that the requirement leaves open."""

import math
from collections import defaultdict
from dataclasses import replace

from fewbits.exact.figures import Figures
from fewbits.exact.scenario import Scenario
from fewbits.exact.timers.shortened import clocks_in_step
from fewbits.judging.verdict import Check, checked, common_to, worst_of
from fewbits.spec.bounds import CaseBound, Reaction, Reading, WrongEvery
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.spec.wiring import Wiring
from fewbits.subjects.core import core_subject, require_fit
from fewbits.subjects.subject import Conditions, Subject

_ON_EVERY_CHANGE = "glitch", "bounce", "holds"
"""The bounds that an unknown output could miss by changing, though no steady reading of it does."""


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
            by_machine[key] = checked(asked, figures, tuple(subject.notes(figures))), figures
        runs[str(scenario), scenario.setting].append(_in_scenario(*by_machine[key], scenario))
    checks = [(name, worst_of(views)) for (name, _), views in runs.items()]
    result = common_to(checks, remedy, any(scenario.rounded for scenario in scenarios))
    result = replace(result, doubt=result.doubt or subject.caveat())
    is_a_near_thing = not (result.passed or result.failed or result.doubt)
    finer = subject.refined() if is_a_near_thing else None
    return judge(asked, finer) if finer else result


def _in_scenario(result: Check, figures: Figures, scenario: Scenario) -> Check:
    """Add what the figures alone do not show: their slack, and whether reset and clear work.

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
    fault = scenario.clear_fault()
    return result.with_fault(fault) if fault else result


def _with_slack(reading: Reading, figures: Figures, scenario: Scenario) -> Reading:
    """Mark a figure as a bound where the true one can be better, and doubt a miss by less.

    `best` is the logarithm of the best that the true figure can be. A time can be shorter by part
    of a step. With a skew, each wrong episode can be so much longer or shorter, which moves the
    error both ways. If the output flickers, it may be wrong on just one clock of a step, and right
    at once. If episodes merge, up to twice as many may be there, so that figure itself is halved.

    A *step* is the `clocks` from one word to the next. `lateness` in samples marks a reaction or a
    deadline. `composed` is true, and counts as 1, if the output may change on any clock of a step,
    and a pipeline's `delay` then adds one more step. `clocks_in_step` is the length of a small
    count that runs beside the timer, or 0. `skew` is in steps.
    """
    bound, machine, best = reading.bound, scenario.machine, reading.log
    if bound.lateness and bound.unit == "samples" and abs(best) < 20:
        # The decision may come on any clock of the last step, or before a small count comes round.
        steps = scenario.composed * (1 + bool(machine.delay) - 1 / scenario.clocks)
        if slack := (steps + clocks_in_step(machine)) * machine.word:
            best = min(math.log10(max(10**best - slack, 1e-9)), best)
    if scenario.skew and bound.unit == "share" and best > -math.inf:
        between = figures.log_wrong_every_by_case
        log_between = between[bound.case] if isinstance(bound, CaseBound) else min(between)
        # This is the skew as a part of a mean wrong episode, which lasts for a step or more.
        part = scenario.skew * 10 ** min(-log_between - best, 0)
        reading = reading._replace(log=min(best + math.log10(1 + part), 0))
        best += math.log10(max(0 if scenario.flickers else 1 - part, 1 / scenario.clocks))
    if scenario.flickers and isinstance(bound, Reaction):
        best = -math.inf
    if scenario.merges_episodes and isinstance(bound, WrongEvery):
        reading = reading._replace(log=best - math.log10(2))
    if best == reading.log:
        return reading
    could_be_met = not reading.met and reading._replace(log=best).met
    return reading._replace(exact=False, doubtful=reading.doubtful or could_be_met)
