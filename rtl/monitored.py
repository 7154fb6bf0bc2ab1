# amaranth: UnusedElaboratable=no
"""A health test and a monitor in one pipeline. Of the monitor it takes only the datapath."""

from amaranth import Cat, Module, ResetInserter, Value
from amaranth.lib import data
from amaranth.lib.wiring import In

from fewbits.rtl.labels import named, new_signal
from fewbits.rtl.monitor import PredictabilityMonitor
from fewbits.rtl.pipeline import Datapath, StreamPipeline, delay_line
from fewbits.rtl.ports import component, drive
from fewbits.spec.errors import InputError
from fewbits.spec.monitored import MonitoredHealth


@component.register(MonitoredHealth)
def _monitored(core: MonitoredHealth, registered: bool = False) -> StreamPipeline:
    """Return the hardware, with `clear` as a port beside its streams. Refuse `registered`."""
    if registered:
        raise InputError("a health test with a monitor has no registered form")
    return MonitoredHealthTest(core, clear=In(1))


class MonitoredHealthTest(StreamPipeline):
    """Yields both alarms after each sample, with the monitor's timing. `clear` acts as reset does.

    The output's payload is latched, so it may also be read as levels, valid or not.
    """

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the monitor and the test, whose alarm is delayed to match.

        The test answers after one clock, so it waits `latency` − 1 more. Any decision of the
        monitor but 0 is latched. The result has the test's alarm, the monitor's and their OR,
        lowest first.

        `take` says that `payload` is an input. The `Datapath` that is returned has the output, its
        latency in clocks, and whether an input can be taken. The monitor's own gives the last two,
        and its output is the `verdict`. The test latches its alarm by itself.
        """
        verdict, latency, ready = PredictabilityMonitor(self.core.monitor).datapath(
            m, take, payload
        )
        m.submodules.test = test = component(self.core.test)
        drive(m, test, valid=take, sample=payload.sample)
        *_, failed = delay_line(m, test.decision, latency - 1, "failed", reset=True)
        earlier = new_signal("was_flagged", "the monitor has raised its alarm")
        flagged = named("flagged", earlier | verdict.any())
        m.d.sync += earlier.eq(flagged)
        return Datapath(Cat(failed, flagged, failed | flagged), latency, ready)

    def elaborate(self, platform: object) -> Module:
        """Make `clear` reset the whole pipeline."""
        return ResetInserter(self.clear)(super().elaborate(platform))
