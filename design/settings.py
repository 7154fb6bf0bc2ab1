"""Finds buckets for several requirements, so alike that one programmable module can be any of them.

The requirement that needs the most evidence leads, and gets the best bucket for itself. The others
try that bucket with only its period changed, since each number that differs costs a port and a
carry chain. Failing that, they keep just its front end and its jump.

A trial's `inaccuracy` and `lateness` are 0 or less if it meets the bounds on accuracy and on time.
Lateness is the natural logarithm of the worst ratio of a time to its bound. A bucket acts on one in
`divider` of the ticks that come every `period` clocks. A front end's `rates` are its mean counts
per clock on the two sides of the threshold.
"""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from fewbits.design.buckets import Buckets
from fewbits.design.choose import Chooser, NoneFoundError
from fewbits.design.family import Candidate
from fewbits.design.fronts import CountingFrontEnd
from fewbits.design.goal import Goal, Trial, by_lateness
from fewbits.exact.tables import machine
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.timed import Bucket

log = logging.getLogger(__name__)

_SHARED_KEYS = ("word", "input", "stages", "tick", "latch", "device")
_PERIOD_TOLERANCE = 2e-3
_INACCURATE = 1e3
"""This is more than any lateness, so that every accurate period ranks before every other."""
_FINALISTS = 2

Requirements = Mapping[str, Requirement]


@dataclass(eq=False)
class UnmetError(Exception):
    """The search for the requirement `name` ended in `failure`."""

    name: str
    failure: NoneFoundError


def alike_buckets(requirements: Requirements) -> dict[str, Trial]:
    """Return a verified bucket for each requirement. They differ only in their numbers.

    A requirement that cannot follow the leader leads the next attempt.
    """
    _require_one_module(requirements)
    leader = max(requirements, key=lambda name: Goal(requirements[name]).nats_required.sum())
    tried = []
    while True:
        tried.append(leader)
        lead = _best(requirements, leader)
        try:
            return _following(requirements, leader, lead)
        except UnmetError as unmet:
            if unmet.name in tried:
                raise ImpossibleError(
                    f"no one bucket was found for {unmet.name} and {leader}, since each needs "
                    "its own front end or jumps; design them apart, or loosen the bounds of one"
                ) from None
            leader = unmet.name


def _following(requirements: Requirements, leader: str, lead: Trial) -> dict[str, Trial]:
    """Find a bucket like `lead` for each requirement, from as few templates as the search can.

    A *template* is a bucket without its period. Each requirement takes the first known template
    that some period makes fit. Otherwise it gets its own bucket with the leader's front end and
    jump, which becomes a further template. `by_template` remembers every attempt, by name.
    """
    by_template: dict[Bucket, dict[str, Any]] = {_template(lead): {leader: lead}}

    def retimed(template: Bucket, name: str) -> Any:
        """Return `template` at a period that meets the requirement, or else None."""
        known = by_template[template]
        if name not in known:
            known[name] = None
            with suppress(UnmetError):
                known[name] = _best(requirements, name, like=template, only_period=True)
        return known[name]

    trials = {}
    for name in requirements:
        trial = next(filter(None, (retimed(template, name) for template in by_template)), None)
        trials[name] = trial = trial or _best(requirements, name, like=_template(lead))
        by_template.setdefault(_template(trial), {})[name] = trial
    for template, known in by_template.items():  # a later template may serve them all
        if all(retimed(template, name) for name in requirements):
            return known
    return trials


def _template(trial: Trial) -> Bucket:
    """Return a trial's bucket without its period."""
    return replace(cast(Bucket, trial.core), period=1, divider=1)


def _best(requirements: Requirements, name: str, **limits: Any) -> Trial:
    """Choose the bucket for one requirement, within the `limits` of `_SettingBuckets`."""
    log.info("Searching for %s", name)
    try:
        return Chooser(families=(partial(_SettingBuckets, **limits),)).choose(requirements[name])
    except NoneFoundError as failure:
        raise UnmetError(name, failure) from None


@dataclass
class _SettingBuckets(Buckets):
    """Buckets that can be a setting, also where a plain counter would do as well.

    They have the front end and the jump of any template `like`, and with `only_period` its levels
    and steps too.
    """

    like: Any = None
    only_period: bool = False

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield only buckets that use every level.

        A change of setting can leave it on any level, but deadlines cover only those in use.

        With `only_period` the trials are the template at other periods, and otherwise those of the
        plain search for buckets.
        """
        retimed = (t for front in self.front_ends() for t in _best_periods(goal, front, self.like))
        for trial in retimed if self.only_period else super().search(goal, tried):
            if not self.like or _template(trial).jump == self.like.jump:
                moore = machine(trial.core)
                # Every state must be reachable, but for those of a latched alarm.
                if (moore.reached() | trial.core.latch & (moore.decisions > 0)).all():
                    yield trial

    def front_ends(self) -> list[CountingFrontEnd]:
        """List the template's front end, or without a template at least an OR.

        The plain search lists none where a counter does as well, but a setting must be a bucket. A
        template's front end is dropped if it counts the same on both sides of the threshold.
        """
        if not (like := self.like):
            return super().front_ends() or [CountingFrontEnd.of_rarer_symbol(self.goal, 1)]
        front = CountingFrontEnd(self.goal, like.most_counted, like.mirrored, like.once)
        return [front] if front.rates[0] < front.rates[1] else []


def _best_periods(goal: Goal, front: CountingFrontEnd, template: Bucket) -> Iterator[Trial]:
    """Yield `template` at the fastest periods that keep it accurate, found by Brent's method.

    The variable is the logarithm of the period, over the front end's range of leaks (the counts per
    clock at which the level balances). The cost is the lateness, or a large penalty for an
    inaccurate bucket. The best few estimates are then evaluated exactly.

    A period is `per_tick` over the leak. That is the counts which one tick takes off, or 1 with
    `once`, whose leaks are ticks per clock.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and a single design needs none

    trials: dict[Bucket, Trial] = {}

    def cost(log_clocks: float) -> float:
        """Estimate the template at a period of e^`log_clocks`, and return its finite cost."""
        core = template.changed(**goal.timed_keys(math.exp(log_clocks)))
        trial = trials[core] = trials.get(core) or goal.estimate(core)
        if trial.inaccuracy > 0:
            return _INACCURATE + min(trial.inaccuracy, _INACCURATE)
        return min(max(trial.lateness, -_INACCURATE), _INACCURATE)

    per_tick = 1 if template.once else template.down / template.up
    bounds = sorted(math.log(per_tick / leak) for leak in front.leak_range)
    minimize_scalar(cost, bounds=bounds, options={"xatol": _PERIOD_TOLERANCE})
    accurate = (trial for trial in trials.values() if trial.inaccuracy <= 0)
    for trial in sorted(accurate, key=by_lateness)[:_FINALISTS]:
        yield (exact := goal.evaluate(trial.core, trial.figures))
        if exact.met:
            return


def _require_one_module(requirements: Requirements) -> None:
    """Refuse requirements that differ in what a module cannot change at run time.

    `band_decisions` lists a requirement's decisions from few ones to many.
    """
    (first, model), *_ = requirements.items()
    for name, asked in requirements.items():
        if not Goal(asked).has_one_threshold:
            raise InputError(f"{name}: a setting has one threshold, on a stream of bits")
        for key in _SHARED_KEYS:
            if getattr(asked, key) != getattr(model, key):
                raise InputError(f"one module has one {key}, and {first} and {name} differ in it")
        if Goal(asked).band_decisions != Goal(model).band_decisions:
            raise InputError(
                f"{first} and {name} list their cases in opposite orders, "
                "so the decision would change its meaning; begin both with the same side"
            )
