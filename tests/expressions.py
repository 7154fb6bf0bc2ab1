"""Random Amaranth expressions of a sample of 8 bits, and hardware to try them in."""

import operator

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from fewbits.rtl.labels import constant, named
from fewbits.rtl.logic import at_least

BINARY = "add sub mul and_ or_ xor eq ne lt le gt ge"
UNARY = [operator.neg, operator.invert, Value.any, Value.all, Value.as_unsigned]


class Logic(wiring.Component):
    """Whatever `build` makes of a byte, on the same clock."""

    i: In(stream.Signature(data.StructLayout({"sample": 8})))
    o: Out(stream.Signature(data.StructLayout({"result": 64})))

    def __init__(self, build, ready=1):
        self.build, self.ready = build, ready
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.o.payload.result.eq(self.build(m, self.i.payload.sample))
        m.d.comb += [self.i.ready.eq(self.ready), self.o.valid.eq(self.ready)]
        m.d.sync += Signal(name="clocked").eq(1)
        return m


def leaf(sample, generator):
    number = int(generator.integers(40))
    low = generator.integers(8).item()
    bits = sample[low : low + generator.integers(1, 6).item()]
    return [bits, bits, bits.as_signed(), Const(number - 20), constant("SOME", number)][number % 5]


def expression(sample, generator, depth):
    if not depth:
        return leaf(sample, generator)
    first, second, third = (expression(sample, generator, depth - 1) for _ in range(3))
    low = generator.integers(len(first)).item()
    combined = getattr(operator, generator.choice(BINARY.split()))(first, second)
    choices = [
        *[combined] * 4,
        UNARY[generator.integers(len(UNARY))](first),
        Mux(first, second, third),
        Cat(first, second),
        first[low : low + 3],
        first.as_signed(),
        named("part", first),
        at_least(first.as_unsigned(), constant("BOUND", generator.integers(99).item())),
    ]
    return choices[generator.integers(len(choices))]
