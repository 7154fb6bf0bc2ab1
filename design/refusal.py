"""Says which bound made a search fail, and what can be had instead."""

import math
from dataclasses import replace

from fewbits.design.axis import axes
from fewbits.design.goal import USEFUL_ERROR, Goal, Trial
from fewbits.design.likelihood import estimate, shallowest
from fewbits.design.search import Search
from fewbits.golden.figures import deadline
from fewbits.spec.core import bits_for
from fewbits.spec.errors import ImpossibleError
from fewbits.spec.quantities import format_power, format_time
from fewbits.spec.requirement import MAX_DESIGN_BITS, Requirement


def refusal(search: Search) -> ImpossibleError:
    requirement = search.goal.requirement
    binds, options = _diagnose(requirement, search.missed)
    return ImpossibleError(f"no machine was found, because {binds}: {'; '.join(options)}")


def _diagnose(requirement: Requirement, missed: list[Trial]) -> tuple[str, list[str]]:
    if not any((requirement.error, requirement.false_alarm_every)):
        return _binding_time(requirement), [_fastest_miss(requirement, missed)]
    untimed = replace(requirement, reaction=None, within=None, bits=None, error=_error(requirement))
    goal = Goal(untimed)
    counters = [tuned.trial for axis in axes(untimed) if (tuned := shallowest(goal, axis))]
    if not counters:
        levels = min(estimate(goal, axis).levels for axis in axes(untimed))
        needed = f"a counter would need about {math.ceil(math.log2(levels))} bits"
        return "the size binds", [f"{needed}, and design goes up to {MAX_DESIGN_BITS}"]
    fastest = min(counters, key=lambda trial: trial.figures.log_reaction)
    options = [f"that accuracy can be had in {fastest.core.state_bits} bits, with "]
    options[0] += _speed(requirement, fastest)
    timing = Goal(requirement)
    in_time = sorted((trial for trial in missed if trial.lateness <= 0), key=lambda t: t.inaccuracy)
    if best := next((trial for trial in in_time if timing.timed(trial).lateness <= 0), None):
        options.append(f"within the other bounds, the best has {_accuracy(requirement, best)}")
    fast_enough = (
        Goal(replace(requirement, bits=None, error=untimed.error)).verdict(fastest.core).met
    )
    return (
        "--bits binds" if requirement.bits and fast_enough else _binding_time(requirement)
    ), options


def _error(requirement: Requirement) -> float | tuple[float, ...]:
    return requirement.error or (USEFUL_ERROR,) * len(requirement)


def _binding_time(requirement: Requirement) -> str:
    bounds = [f"--{key}" for key in ("reaction", "within") if getattr(requirement, key)]
    bounds = bounds or ["--bits" if requirement.bits else "--error"]
    return f"{' or '.join(bounds + ['--hysteresis'] * requirement.hysteresis)} binds"


def _fastest_miss(requirement: Requirement, missed: list[Trial]) -> str:
    if not missed:
        return (
            f"{len(requirement)} hypotheses need at least {bits_for(2 * len(requirement) - 2)} bits"
        )
    return f"the closest has {_speed(requirement, min(missed, key=lambda trial: trial.lateness))}"


def _speed(requirement: Requirement, trial: Trial) -> str:
    def samples(log10: float) -> str:
        rate = requirement.rate
        time = f" ({format_time(log10 - math.log10(rate))})" if rate else ""
        return f"{format_power(log10, 4)} samples{time}"

    figures, confidence = trial.figures, requirement.confidence
    speed = f"a mean reaction of {samples(figures.log_reaction)}"
    if requirement.within:
        steps = int(min(figures.most_steps, 20 * 10 ** min(figures.log_reaction, 9)))
        if within := deadline(figures.wrong_after(steps, 1 - confidence), confidence):
            speed += f" and a deadline of {samples(math.log10(within))}"
    return speed


def _accuracy(requirement: Requirement, trial: Trial) -> str:
    figures = trial.figures
    errors = figures.log_errors if isinstance(requirement.error, tuple) else [figures.log_error]
    accuracy = f"an error of {','.join(format_power(error, 3) for error in errors)}"
    if requirement.false_alarm_every:
        spacing = format_power(figures.behaviours[0].log_spacing, 3)
        accuracy += f" and a false alarm every {spacing} samples"
    return accuracy
