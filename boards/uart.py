"""A UART with eight data bits, lowest first, no parity and one stop bit."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

FRAME_BITS = 10


class Receiver(wiring.Component):
    """Samples `line` in the middle of each bit, which lasts `divisor` clocks.

    A line cannot wait, so `valid` is high for one clock. A frame without its stop bit is dropped.
    """

    line: In(1, init=1)
    byte: Out(8)
    valid: Out(1)

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        """Build the bit timer and the shift register.

        While idle, the timer holds half a bit, so a falling edge puts every later sample in the
        middle of its bit. The start bit shifts through `byte` and out again, and `valid` is high
        just before the stop bit shifts in.
        """
        m = Module()
        level = Signal()
        m.submodules.synchronizer = FFSynchronizer(self.line, level, init=1)
        timer = Signal(range(self.divisor))
        bits_left = Signal(range(FRAME_BITS + 1))
        with m.If(bits_left == 0):
            m.d.sync += timer.eq(self.divisor // 2 - 1)
            with m.If(~level):
                m.d.sync += bits_left.eq(FRAME_BITS)
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif((bits_left == FRAME_BITS) & level):  # a glitch, not a start bit
            m.d.sync += bits_left.eq(0)
        with m.Else():
            m.d.comb += self.valid.eq((bits_left == 1) & level)
            m.d.sync += [
                self.byte.eq(Cat(self.byte[1:], level)),
                bits_left.eq(bits_left - 1),
                timer.eq(self.divisor - 1),
            ]
        return m


class Transmitter(wiring.Component):
    """Sends each byte of `i` on `line`, which comes straight from a flip-flop."""

    i: In(stream.Signature(8))
    line: Out(1, init=1)

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        """Build the bit timer and the shift register.

        `line` is the lowest bit of the shift register. A byte is loaded above a low start bit, and
        the ones that shift in behind it make the stop bit.
        """
        m = Module()
        waiting = Signal(8)
        timer = Signal(range(self.divisor))
        bits_left = Signal(range(FRAME_BITS))
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(bits_left != 0):
            m.d.sync += [
                Cat(self.line, waiting).eq(Cat(waiting, 1)),
                bits_left.eq(bits_left - 1),
                timer.eq(self.divisor - 1),
            ]
        with m.Else():
            m.d.comb += self.i.ready.eq(1)
            with m.If(self.i.valid):
                m.d.sync += [
                    Cat(self.line, waiting).eq(Cat(0, self.i.payload)),
                    bits_left.eq(FRAME_BITS - 1),
                    timer.eq(self.divisor - 1),
                ]
        return m
