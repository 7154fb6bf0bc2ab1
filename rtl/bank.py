"""The bank: a decider's transition logic around a block RAM."""

from amaranth import Cat, Module, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.logic import at_least
from fewbits.rtl.pipeline import Datapath, StreamPipeline, delay_line
from fewbits.rtl.ports import component, drive
from fewbits.rtl.ram_pipeline import RamPipeline
from fewbits.rtl.rule import Inputs, rule
from fewbits.spec.bank import Bank


@component.register(Bank)
class DeciderBank(StreamPipeline):
    """Takes a channel's sample on every clock, even the same channel's, and yields its decision.

    After reset it clears one channel per clock before it takes any. A channel number past the
    last changes nothing, and its decision means nothing.
    """

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the RAM of states, with the decider's logic between its read and its write.

        The table gives a channel's state as `entry`, `latency` clocks after its address, with every
        earlier update in it. The sample is delayed to meet it there. The new state is `written` a
        clock later, and the decision is read from that.

        `take` says that `payload` is an input. The `Datapath` that is returned has the output, its
        latency in clocks, and whether an input can be taken. The table takes none until it has
        cleared itself. The LFSR, if any, moves on with each update.
        """
        core, logic = self.core, rule(self.core.decider)
        m.submodules.table = table = RamPipeline(
            logic.layout, depth=core.channels, start=logic.start
        )
        exists = named("exists", ~at_least(payload.channel, constant("CHANNELS", core.channels)))
        modify = take & exists
        *_, updating = delay_line(m, modify, table.latency, "updating", reset=True)
        *_, sample = delay_line(m, payload.sample, table.latency, "sample")
        *_, channel = delay_line(m, payload.channel, table.latency + 1, "channel")
        draw = random_draw(m, core.decider.lfsr, updating)
        drive(
            m,
            table,
            address=payload.channel,
            exists=exists,
            modify=modify,
            updated=logic.successor(m, table.entry, Inputs(sample, draw)),
        )
        decision = named("decided", logic.decide(table.written))
        return Datapath(Cat(channel, decision), table.latency + 1, table.ready)
