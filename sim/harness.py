"""The ports by which both simulators drive any core."""

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out


class Harness(wiring.Component):
    """A core's streams with plain integers as payloads, so that one driver fits every core."""

    def __init__(self, hardware: wiring.Component) -> None:
        self.hardware = hardware
        i, o = (stream.Signature(each.payload.shape().size) for each in (hardware.i, hardware.o))
        super().__init__({"i": In(i), "o": Out(o)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = self.hardware
        for source, sink in ((self.i, self.hardware.i), (self.hardware.o, self.o)):
            m.d.comb += [
                sink.payload.eq(source.payload),
                sink.valid.eq(source.valid),
                source.ready.eq(sink.ready),
            ]
        return m
