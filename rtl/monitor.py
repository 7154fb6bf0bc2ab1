"""The monitor: a predictor whose hits feed a decider."""

from amaranth import Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from fewbits.rtl.labels import new_signal
from fewbits.rtl.pipeline import Datapath, StreamPipeline, delay_line, registered
from fewbits.rtl.ports import component, drive
from fewbits.rtl.predictor import predictor_latency
from fewbits.spec.monitor import Monitor


def level_ports(core: Monitor) -> dict[str, wiring.Member]:
    """Return a monitor's ports beside its streams."""
    return {"decision": Out(core.outputs["decision"]), "alarm": Out(1), "clear": In(1)}


@component.register(Monitor)
class PredictabilityMonitor(StreamPipeline):
    """Takes a sample on every clock, and yields the decision after it.

    `decision` is the latest one, as a level. `alarm` rises a clock after any decision but 0, and
    stays high until a clock on which `clear` is high and the decision is 0. With
    `registered`, it is this `decision` that comes from flip-flops.
    """

    def __init__(self, core: Monitor, registered: bool = False) -> None:
        self._registered_level = registered
        super().__init__(core, **level_ports(core))

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the predictor and the decider, with the comparison between them.

        The sample is delayed by the predictor's latency, and compared with the guess made before
        it. The registered hit and the decider's state add a clock each.

        `take` says that `payload` is an input. The `Datapath` that is returned has the output, its
        latency in clocks, and whether an input can be taken.
        """
        m.submodules.predictor = predictor = component(self.core.predictor)
        m.submodules.decider = decider = component(self.core.decider, self._registered_level)
        latency = predictor_latency(self.core.predictor)
        # The guess that leaves with a sample is for the next, so it waits here.
        guess = predictor.o.payload.guess
        pending = new_signal("pending", "the guess for the sample that comes next", len(guess))
        *_, sample = delay_line(m, payload.sample, latency, "sample")
        with m.If(predictor.o.valid):
            m.d.sync += pending.eq(guess)
        drive(m, predictor.i, valid=take, payload=payload)
        drive(m, predictor.o, ready=1)
        drive(
            m,
            decider,
            valid=registered(m, predictor.o.valid, "judged", reset=True),
            sample=registered(m, sample == pending, "hit"),
        )
        drive(m, self, decision=decider.decision)
        return Datapath(decider.decision, latency + 2, predictor.i.ready)

    def elaborate(self, platform: object) -> Module:
        """Add the alarm, which goes on during a stall.

        The base class builds `datapath` between the streams, and stops its clock during a stall,
        when an output is not taken.
        """
        m = super().elaborate(platform)
        m.d.sync += self.alarm.eq(self.decision.any() | (self.alarm & ~self.clear))
        return m
