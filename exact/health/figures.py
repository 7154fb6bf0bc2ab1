"""How a health test does on good, stuck and weakened sources."""

from dataclasses import dataclass
from functools import cache

from fewbits.exact.figures import behaviour
from fewbits.exact.health import approved, smallest
from fewbits.exact.health.sources import barely_good, weakened
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.health import Health, HealthTest, SmallHealth
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.sources import Independent


@dataclass(frozen=True)
class HealthFigures:
    """Times are in samples, and means run from reset."""

    false_alarm_every: float
    """The mean on the independent source that is `barely_good`."""
    false_alarm_at_least: float
    """No source that keeps the claim, given its past, has a lower mean."""
    stuck_within: float
    """From any state."""
    weakened_after: float
    """The mean on the independent source that is `weakened`."""
    weakened_chance: float | None = None
    """Section 4.5 (b)'s, from any state and at its worst. The approved tests need none."""
    passing_share: float | None = None
    """For a small test of bits, the highest share of a value in 50,000 without an alarm."""


@cache
def health_figures(core: HealthTest) -> HealthFigures:
    if isinstance(core, Health):
        cutoffs = approved.Cutoffs(core.repetition_cutoff, core.proportion_cutoff, core.window)
        return HealthFigures(
            false_alarm_every=approved.mean_time(cutoffs, barely_good(core)),
            false_alarm_at_least=approved.least_mean_time(cutoffs, core.likeliest),
            stuck_within=core.repetition_cutoff,
            weakened_after=approved.mean_time(cutoffs, weakened(core)),
        )
    assert isinstance(core, SmallHealth)
    walk = smallest.walk_of(core)
    return HealthFigures(
        false_alarm_every=smallest.mean_time(walk, barely_good(core)),
        false_alarm_at_least=smallest.least_mean_time(walk, core.likeliest),
        stuck_within=smallest.longest_stuck(walk),
        weakened_after=smallest.mean_time(walk, weakened(core)),
        weakened_chance=smallest.least_detection(walk, core),
        passing_share=smallest.highest_passing_share(walk) if core.width == 1 else None,
    )


@cache
def log_monitor_false_alarm(core: MonitoredHealth) -> float:
    """Of the mean samples from reset, if guesses are right as often as the test's claim allows."""
    decider = analyzable(machine(core.monitor.decider).whole())
    if decider.decisions[decider.start]:
        return 0
    return behaviour(decider, Independent(p=core.test.likeliest), 0).log_first_change
