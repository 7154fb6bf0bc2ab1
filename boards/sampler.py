"""Samples from a pin, and the words that they make."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from fewbits.spec.core import Core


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
        """Build the synchronizer and the timer."""
        m = Module()
        level = Signal()
        m.submodules.synchronizer = FFSynchronizer(self.pin, level)
        is_due = _is_last(m, Const(1), self.period)
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [self.o.valid.eq(is_due), self.o.payload.eq(level)]
        return m


class Gatherer(wiring.Component):
    """Turns samples into the inputs of `core`: words, first sample in bit 0, and their ticks.

    A word leaves on the clock of its last sample, and a tick with the last word of its period.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        inputs = data.StructLayout(core.inputs)
        super().__init__({"i": In(stream.Signature(1)), "o": Out(stream.Signature(inputs))})

    def elaborate(self, platform: object) -> Module:
        """Build the shift register or count of a word, and the counter of a tick.

        `earlier` holds the word's samples so far, or their sum, which saturates. The present sample
        joins them combinationally, and `whole` says that it is the word's last.

        `core.word` is the samples in a word, which the core takes as a bit for each or as the
        "count" of their ones. `core.tick_period` is the words from one tick to the next, if it has
        that input.
        """
        m = Module()
        core, word = self.core, self.o.payload.sample
        taken = self.i.valid & self.i.ready
        whole = _is_last(m, taken, core.word)
        m.d.comb += [self.o.valid.eq(self.i.valid & whole), self.i.ready.eq(self.o.ready)]
        earlier = Signal(len(word))
        if core.input == "count":
            m.d.comb += word.eq(earlier + (self.i.payload & ~earlier.all()))
        else:
            m.d.comb += word.eq(Cat(earlier[1:], self.i.payload))
        with m.If(taken):
            m.d.sync += earlier.eq(Mux(whole, 0, word))
        if core.tick_period:
            m.d.comb += self.o.payload.tick.eq(_is_last(m, taken & whole, core.tick_period))
        return m


def _is_last(m: Module, event: Value, count: int) -> Value:
    """Count events, and return whether the next one ends a group of `count`."""
    passed = Signal(range(count))
    last = passed == count - 1
    with m.If(event):
        m.d.sync += passed.eq(Mux(last, 0, passed + 1))
    return last
