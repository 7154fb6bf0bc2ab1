"""Holds a module to a requirement in every scenario that the requirement leaves open."""

import logging
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

from fewbits.exact.figures import Figures
from fewbits.exact.timers.shortened import clocks_in_step
from fewbits.spec.bounds import Reaction, Reading, WrongEvery
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.verbs.analyze import require_match
from fewbits.verbs.module import Module
from fewbits.verbs.verdict import ROUNDED_TIMING, Check, checked, common_to, worst_of
from fewbits.verify.extract.clearing import Clearing
from fewbits.verify.extract.gaps import MOST_IDLE_CLOCKS
from fewbits.verify.extract.lowering import glitching_latch
from fewbits.verify.extract.scenarios import Scenario
from fewbits.verify.extract.search import MAX_STATES

log = logging.getLogger(__name__)

_GIVE_CLOCK_RATE = (
    'give the clock as clock_rate = "50MHz" or --clock-rate, which equals rate if there are no gaps'
)


def judge(asked: Requirement, module: Module) -> Check:
    """Find the verdict that all scenarios share. It may be neither a pass nor a miss."""
    remedy = _remedy(module)
    scenarios, notes = list(module.scenarios), module.remarks
    runs: dict[tuple[str, int], list[Check]] = defaultdict(list)
    known: dict[object, Check] = {}
    for scenario in scenarios:
        key = scenario.least.fingerprint() if len(scenarios) > 1 else None
        if key not in known:
            known[key] = checked(asked, figures_of(asked, scenario), notes)
        runs[str(scenario), scenario.setting].append(_in_scenario(known[key], scenario))
    checks = [(name, worst_of(views)) for (name, _), views in runs.items()]
    result = common_to(checks, remedy, any(scenario.rounded for scenario in scenarios))
    if result.doubt and module.timing.clocks is None and not result.doubt.endswith(remedy):
        result = replace(result, doubt=f"{result.doubt}; {remedy}")
    if latch := glitching_latch(module.netlist, module.scenarios.wired.circuit.registers):
        doubt = f"{latch} is a latch whose gate can glitch; give it a value in every branch"
        return replace(result, doubt=doubt)
    machine = module.nominal.machine
    is_short = machine.period and machine.whole_states <= MAX_STATES > module.whole_up_to
    if is_short and not (result.passed or result.failed or result.doubt):
        return judge(asked, replace(module, whole_up_to=MAX_STATES))
    return result


def figures_of(asked: Requirement, scenario: Scenario, **options: Any) -> Figures:
    """Prepare the figures of one scenario, or refuse a module that is not of the asked kind."""
    machine = scenario.analyzable
    require_match(machine, asked.cases)
    can_fall = not machine.decisions[machine.moves[machine.decisions > 0]].all()
    if asked.latch and can_fall:
        raise InputError(
            f"the requirement has latch = true, and with {scenario} the module's alarm can fall"
        )
    log.info("Checking %s states", f"{scenario.machine.whole_states:,}")
    bits = len(scenario.extraction.running.wired.circuit.registers)
    return Figures.of(machine, asked.cases, bits=bits, latch=asked.latch, **options)


def _remedy(module: Module) -> str:
    """Say what would decide between scenarios that disagree, or refuse if they are endless."""
    scenarios, pins = module.scenarios, module.pins
    if module.timing.clocks is not None or scenarios.longest_gap == 0:
        return ROUNDED_TIMING
    if scenarios.longest_gap is None:
        moving = ", ".join(scenarios.gaps.moving_after(MOST_IDLE_CLOCKS))
        raise InputError(
            f"cannot tell: {moving} can keep changing while {pins.valid.name} is low, so the "
            f"verdict depends on the gaps between samples; {_GIVE_CLOCK_RATE}"
        )
    acting = ", ".join(scenarios.gaps.moving_after(0)) or pins.decision.name
    return f"what {acting} does while {pins.valid.name} is low matters, so {_GIVE_CLOCK_RATE}"


def _in_scenario(result: Check, scenario: Scenario) -> Check:
    """Add what the figures alone do not show: their slack, and whether reset and clear work."""
    asked, found = result.requirement, scenario.extraction
    readings = tuple(_with_slack(each, scenario) for each in result.readings)
    result = replace(result, readings=readings, doubt=scenario.caveat)
    pins, machine = found.running.wired.pins, found.machine
    # Without a reset, a start value that nobody gave is no fault.
    at_start = machine.decisions[machine.starts]
    result = result.reset_to(int(at_start.max() if pins.reset.bits else at_start.min()))
    if found.after_reset is not None:
        result = result.reset_to(int(found.after_reset.max()), "a running module can reset to")
    for valid in (True, False)[: 1 + (scenario.clocks > 1)] if pins.clear.bits else ():
        if fault := Clearing(found.running, asked.cases[0].likelier, valid).fault:
            return result.with_fault(fault)
    return result


def _with_slack(reading: Reading, scenario: Scenario) -> Reading:
    """Mark a figure as a bound where the true one can be better, and doubt a miss by less."""
    bound, machine, best = reading.bound, scenario.machine, reading.log
    if bound.lateness and bound.unit == "samples" and abs(best) < 20:
        # The decision may come on any clock of the last step, or before a small count comes round.
        steps = scenario.is_composed * (1 + bool(machine.delay) - 1 / scenario.clocks)
        if slack := (steps + clocks_in_step(machine)) * machine.word:
            best = min(math.log10(max(10**best - slack, 1e-9)), best)
    if scenario.flickers and bound.unit == "share":
        best -= math.log10(scenario.clocks)
    if scenario.flickers and isinstance(bound, Reaction):
        best = -math.inf
    if scenario.merges_episodes and isinstance(bound, WrongEvery):
        reading = reading._replace(log=best - math.log10(2))
    if best == reading.log:
        return reading
    could_be_met = not reading.met and reading._replace(log=best).met
    return reading._replace(exact=False, doubtful=reading.doubtful or could_be_met)
