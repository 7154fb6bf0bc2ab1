"""Collects how a health test does on good, stuck and weakened sources.

A test's *claim* is the entropy of each sample, and `likeliest` is the highest chance that it allows
a value. The `weakened` source has half that entropy. Sections are those of NIST SP 800-90B.
"""

from dataclasses import dataclass
from functools import cache, singledispatch

from fewbits.exact.figures import chain_of
from fewbits.exact.health import approved, smallest
from fewbits.exact.health.sources import barely_good, weakened
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.health import Health, SmallHealth
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.sources import Independent


@dataclass(frozen=True)
class HealthFigures:
    """The figures of a health test. Times are in samples, and means run from reset."""

    false_alarm_every: float
    """The mean time to the alarm, on the independent source that is `barely_good`."""
    false_alarm_at_least: float
    """No source that keeps the claim, given its past, has a lower mean."""
    stuck_within: float
    """The most equal samples that the alarm can take, from any state."""
    weakened_after: float
    """The mean time to the alarm, on the independent source that is `weakened`."""
    weakened_chance: float | None = None
    """The least chance of the alarm that section 4.5 (b) asks for. The approved tests need none."""
    passing_share: float | None = None
    """For a small test of bits, the highest share of a value in 50,000 without an alarm."""


@singledispatch
@cache
def health_figures(core: Health) -> HealthFigures:
    """Compute the figures of a health test, which is by default the approved pair."""
    cutoffs = approved.Cutoffs(core.repetition_cutoff, core.proportion_cutoff, core.window)
    return HealthFigures(
        false_alarm_every=approved.mean_time(cutoffs, barely_good(core)),
        false_alarm_at_least=approved.least_mean_time(cutoffs, core.likeliest),
        stuck_within=core.repetition_cutoff,
        weakened_after=approved.mean_time(cutoffs, weakened(core)),
    )


@health_figures.register(SmallHealth)
@cache
def _small_figures(core: SmallHealth) -> HealthFigures:
    """Compute the figures of a small test, from its table of moves on a match and on a miss.

    The test compares each sample with one candidate value. The share of a value that can pass is
    found only for samples of one bit.
    """
    moves = smallest.transitions_of(core)
    return HealthFigures(
        false_alarm_every=smallest.mean_time(moves, barely_good(core)),
        false_alarm_at_least=smallest.least_mean_time(moves, core.likeliest),
        stuck_within=smallest.longest_stuck(moves),
        weakened_after=smallest.mean_time(moves, weakened(core)),
        weakened_chance=smallest.least_detection(moves, core),
        passing_share=smallest.highest_passing_share(moves) if core.width == 1 else None,
    )


@cache
def log_monitor_false_alarm(core: MonitoredHealth) -> float:
    """Return the log of the monitor's mean time to alarm, at the most hits that are claimed.

    No predictor hits more often than the likeliest value comes. So this is the decider's mean time
    from reset to its first change, on independent hits with that chance.

    A *hit* is a sample that the monitor's predictor guessed, and decision 0 is no alarm. A decider
    that resets to the alarm is given a time of one sample, whose logarithm is 0.
    """
    decider = analyzable(machine(core.monitor.decider).whole())
    if decider.decisions[decider.start]:
        return 0
    return chain_of(decider, Independent(p=core.test.likeliest), truth=0).log_first_change
