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
        """Wire the streams straight through to the core."""
        m = Module()
        m.submodules.core = self.hardware
        wiring.connect(m, wiring.flipped(self.i), self.hardware.i)
        wiring.connect(m, self.hardware.o, wiring.flipped(self.o))
        return m
