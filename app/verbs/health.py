"""`fewbits health`."""

import logging
import math
from dataclasses import asdict, dataclass
from typing import Any, cast

from fewbits.design.health import smallest as smallest_test
from fewbits.exact.health.figures import HealthFigures, health_figures, log_monitor_false_alarm
from fewbits.files import CoreLike, PathLike, load, require_json_name, write_text
from fewbits.judging.analysis import for_json
from fewbits.requirements.values import number
from fewbits.spec.core import Core
from fewbits.spec.errors import ImpossibleError
from fewbits.spec.health import Health, HealthTest, SmallHealth
from fewbits.spec.monitor import Monitor
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.saved import Saved
from fewbits.units import format_duration, samples_per_second

log = logging.getLogger(__name__)

_DAY = 86400


@dataclass(frozen=True)
class HealthDesign(Saved):
    """A health test with its figures. Every verb takes it as a core, with any monitor."""

    core: HealthTest | MonitoredHealth
    test: Health | SmallHealth
    figures: HealthFigures
    rate: float | None

    def as_dict(self) -> dict[str, Any]:
        """Return what `health --json` prints. The other kind of test's keys are None.

        The cutoffs and the window belong to the standard's two tests, and the other four to the
        small one. `core` is `test` itself unless a monitor is beside it.
        """
        own = "repetition_cutoff", "proportion_cutoff", "window", "up", "down", "top", "patience"
        days = self.rate and self.figures.false_alarm_every / self.rate / _DAY
        monitor = None if self.core is self.test else log_monitor_false_alarm(self.core)
        return {
            "core": str(self.core),
            **{key: getattr(self.test, key, None) for key in own},
            "state_bits": self.core.state_bits,
            **asdict(self.figures),
            "false_alarm_days": days,
            "monitor_false_alarm_every": for_json(monitor),
        }


def health(
    entropy: float | str,
    width: int = HealthTest.width,
    alpha: float | str = HealthTest.alpha,
    *,
    smallest: bool = False,
    monitor: CoreLike | None = None,
    rate: float | str | None = None,
    output: PathLike | None = None,
) -> HealthDesign:
    """Make the health tests of NIST SP 800-90B for a noise source, and compute their figures.

    Args:
        entropy: The min-entropy that is claimed for each sample, in bits.
        width: The bits of a sample, from 1 to 8.
        alpha: The chance of a false alarm, which may be text such as "2^-30".
        smallest: Whether one small test stands in for both approved ones, as section 4.5 allows.
        monitor: A monitor to put beside the test, in the same core.
        rate: The samples per second, for figures in units of time.
        output: A JSON file to save the core to.
    """
    require_json_name(output)
    per_second = samples_per_second(rate)
    claim: dict[str, Any] = {"entropy": number(entropy), "width": width, "alpha": number(alpha)}
    test = smallest_test(SmallHealth(**claim)) if smallest else Health(**claim)
    log.info("Computing its figures")
    core = test if monitor is None else _beside(test, load(monitor))
    found = HealthDesign(core, None, test, health_figures(test), per_second)
    if output is not None:
        write_text(output, found.to_json(), inputs=[monitor])
    return found


def _beside(test: HealthTest, monitor: Core) -> MonitoredHealth:
    """Join a test and a monitor, unless that would soon fire on a source that keeps the claim.

    The *claim* is the stated min-entropy, which lets no value's chance pass `likeliest`. The
    monitor's mean time to a false alarm at that rate of hits must be 1/alpha samples or more.
    """
    core = MonitoredHealth(test=test, monitor=cast(Monitor, monitor))
    if (log_mean := log_monitor_false_alarm(core)) < -math.log10(test.alpha):
        raise ImpossibleError(
            f"on a source that keeps the claim, this monitor can fire after a mean of "
            f"{format_duration(log_mean, None)}, which is under 1/alpha; design it with "
            f"{test.likeliest:.4g} as the first --p, and a lower --error"
        )
    return core
