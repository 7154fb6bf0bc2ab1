"""Samples from a pin."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


class Sampler(wiring.Component):
    """Offers the level of `pin`, through two flip-flops, once in every `period` clocks.

    A sample that falls due while the last still waits is skipped.
    """

    pin: In(1)
    o: Out(stream.Signature(1))

    def __init__(self, period: int) -> None:
        self.period = period
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level = Signal()
        m.submodules.synchronizer = FFSynchronizer(self.pin, level)
        timer = Signal(range(self.period), init=self.period - 1)
        m.d.sync += timer.eq(timer - 1)
        with m.If(timer == 0):
            m.d.sync += timer.eq(timer.init)
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [self.o.valid.eq(timer == 0), self.o.payload.eq(level)]
        return m
