"""Pipelines that never think about stalls, and the shell that puts one between two streams."""

from abc import abstractmethod
from typing import NamedTuple

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, wiring

from fewbits.rtl.labels import described, named, new_signal
from fewbits.rtl.ports import StreamComponent, drive
from fewbits.spec.core import Core


def delay_line(
    m: Module, value: Value, clocks: int, name: str, *, reset: bool = False
) -> list[Value]:
    """Return `value` now, and as it was 1 to `clocks` clocks ago. Only flags need a `reset`.

    So the list is indexed by age, and its last entry is the oldest.
    """
    if len(value) == 1:  # One shift register simulates faster than its bits would apart.
        past = Signal(clocks, name=f"{name}_ago", reset_less=not reset)
        m.d.sync += past.eq(Cat(value, past))
        return [value, *past]
    copies = [value]
    for age in range(1, clocks + 1):
        copies.append(registered(m, copies[-1], f"{name}_age{age}", reset=reset))
    return copies


def registered(
    m: Module, value: Value, name: str, meaning: str = "", *, reset: bool = False
) -> Value:
    """Return `value` as it was a clock ago."""
    register = new_signal(name, meaning, value.shape(), reset_less=not reset)
    m.d.sync += register.eq(value)
    return register


class Datapath(NamedTuple):
    """What the logic of a pipeline gives to the shell around it."""

    result: Value
    """The output for the input that was taken `latency` clocks ago, best from a register."""
    latency: int
    ready: Value
    """Whether it can take an input. It must depend on registers alone."""


class StreamPipeline(StreamComponent):
    """A subclass's `datapath` between `stream_ports`, at one input per clock.

    Clocks without an input pass through as bubbles, so every output comes without more input.
    An output that is not taken moves to a spare register, and the whole datapath stands still
    from the next clock on. So no port depends on another within a clock. With `registered`, an
    output register adds a clock, and drives the output stream from flip-flops.
    """

    def __init__(self, core: Core, registered: bool = False, **more_ports: wiring.Member) -> None:
        self._moving = Signal(init=1, name="moving")
        super().__init__(core, registered, **more_ports)

    @abstractmethod
    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the logic in `m`, whose clock skips the stalls. Unless `take`, ignore `payload`."""

    def elaborate(self, platform: object) -> Module:
        """Build the datapath under a clock enable, and the skid buffer behind it.

        `finished` is `take`, delayed by the latency. `moving` falls a clock after an output is
        refused. The datapath has then gone one step on, but `spare` has caught that result, and is
        offered until `moving` rises again.
        """
        m, inner = Module(), Module()
        take = Signal()
        moving = described(self._moving, "low while the pipeline stands still")
        result, latency, ready = self.datapath(inner, take, self.i.payload)
        *_, finished = delay_line(inner, take, latency, "valid", reset=True)
        spare = registered(inner, result, "spare", "the output that waits during a stall")
        m.submodules += EnableInserter(moving)(inner)
        m.d.comb += [take.eq(self.i.valid & ready), self.i.ready.eq(moving & ready)]
        free = self.o.ready | ~self.o.valid
        payload = named("result", Mux(moving, result, spare))
        if self.registered:
            spare_valid = registered(inner, finished, "spare_valid", reset=True)
            offer = new_signal("offer", "the output", payload.shape())
            offering = Signal()
            with m.If(free):
                m.d.sync += [offer.eq(payload), offering.eq(Mux(moving, finished, spare_valid))]
            drive(m, self.o, valid=offering, payload=offer)
        else:
            drive(m, self.o, valid=finished | ~moving, payload=payload)
        m.d.sync += moving.eq(free)
        return m
