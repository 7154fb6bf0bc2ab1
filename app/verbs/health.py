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
        """Keys that the other kind of test has are None."""
        own = "repetition_cutoff", "proportion_cutoff", "window", "up", "down", "top", "patience"
        days = self.rate and self.figures.false_alarm_every / self.rate / _DAY
        monitor = (
            log_monitor_false_alarm(self.core) if isinstance(self.core, MonitoredHealth) else None
        )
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
    """The health tests of SP 800-90B for samples of `width` bits, which claim `entropy` bits each.

    `alpha` is the chance of a false alarm, and may be text such as "2^-30". With `smallest`, one
    small test stands in for both. A `monitor` goes beside it, in the same core. `rate` is in
    samples per second, and `output` a file to save to.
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
    """A monitor that was made for a better source than is claimed would soon fire on a good one."""
    core = MonitoredHealth(test=test, monitor=cast(Monitor, monitor))
    if (log_mean := log_monitor_false_alarm(core)) < -math.log10(test.alpha):
        raise ImpossibleError(
            f"on a source that keeps the claim, this monitor can fire after a mean of "
            f"{format_duration(log_mean, None)}, which is under 1/alpha; design it with "
            f"{test.likeliest:.4g} as the first --p, and a lower --error"
        )
    return core
