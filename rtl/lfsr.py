"""The hardware of the LFSR that gives a core its random draws."""

from functools import reduce
from operator import xor

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from fewbits.rtl.labels import constant, described, named
from fewbits.rtl.ports import drive
from fewbits.spec.lfsr import Lfsr


class DrawSource(wiring.Component):
    """An LFSR whose `draw` comes from flip-flops. A clock with `advance` brings the next one.

    The register moves a whole draw at a time, or each draw would be a shifted copy of the last.
    """

    def __init__(self, lfsr: Lfsr) -> None:
        self.lfsr = lfsr
        super().__init__({"advance": In(1), "draw": Out(lfsr.width)})

    def elaborate(self, platform: object) -> Module:
        """Build the register, and the feedback for a whole draw.

        The register has the next `length` bits of the sequence, earliest lowest. The loop extends
        it by `width` bits, as many at a time as depend only on known ones, and the register drops
        its lowest `width`. Bit t + length is the XOR of bit t and of bit t + tap for each tap.
        """
        m = Module()
        length, width, taps = self.lfsr.length, self.lfsr.width, self.lfsr.taps
        seed = constant("SEED", self.lfsr.initial, pattern=True)
        register = Signal(length, name="state", init=seed.value)
        described(register, f"its low {width} bits are the random draw", seed)
        sequence = register
        while (known := len(sequence)) < length + width:
            # Each new bit depends on bits that lie `length` back, and on those at the taps.
            count = min(length + width - known, length - max(taps))
            terms = (sequence[known - length + tap :][:count] for tap in (0, *taps))
            sequence = Cat(sequence, named(f"bits_from{known}", reduce(xor, terms)))
        with m.If(self.advance):
            m.d.sync += register.eq(sequence[width:])
        drive(m, self, draw=register)
        return m


def random_draw(m: Module, lfsr: Lfsr | None, advance: Value) -> Value:
    """Add a draw source to `m` and return its draw. Without an LFSR the draw is empty."""
    if lfsr is None:
        return Const(0, 0)
    m.submodules.lfsr = source = DrawSource(lfsr)
    drive(m, source, advance=advance)
    return source.draw
