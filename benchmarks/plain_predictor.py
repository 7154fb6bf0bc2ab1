"""The predictor with all its work in one clock: the reference and baseline for the fast one."""

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring

from fewbits.rtl.guessing import guessing
from fewbits.rtl.history import History
from fewbits.rtl.ports import stream_ports
from fewbits.rtl.ram_pipeline import BLOCK_RAM
from fewbits.spec.predictor import Predictor


class PlainPredictor(wiring.Component):
    """One sample per clock, and its output on the next. Reset takes a clock for each context."""

    def __init__(self, core: Predictor) -> None:
        self.core = core
        super().__init__(stream_ports(core))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rule, contexts = guessing(self.core), self.core.contexts
        m.submodules.history = history = History(self.core)
        m.submodules.table = table = memory.Memory(
            shape=rule.layout, depth=contexts, init=[], attrs=BLOCK_RAM
        )
        write = table.write_port()
        read = table.read_port(transparent_for=[write])
        cleared = Signal(range(contexts + 1))
        guess = self.o.payload.guess
        m.d.comb += [
            history.take.eq(self.i.valid & self.i.ready),
            history.payload.eq(self.i.payload),
            read.addr.eq(Mux(history.take, history.next_context, history.context)),
            guess.eq(rule.guess(read.data, history.draw)),
        ]
        with m.If(cleared != contexts):
            m.d.sync += cleared.eq(cleared + 1)
            m.d.comb += [
                write.addr.eq(cleared),
                write.data.eq(rule.layout.const(rule.start)),
                write.en.eq(1),
            ]
        with m.Else():
            m.d.comb += [
                self.i.ready.eq(self.o.ready | ~self.o.valid),
                write.addr.eq(history.context),
                write.data.eq(rule.learn(read.data, history.symbol, guess)),
                write.en.eq(history.take & history.whole),
            ]
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)
        return m
