"""A bank whose RAM also serves firmware's commands, and whose changes become events.

A *command* reads, and perhaps clears, one channel. An *access* is one clock's use of the RAM, and
its *age* is the clocks since it was chosen.

`delay_line` returns a value as it is now and at each later age, so its last entry is the oldest.
The base class builds `datapath` between the two streams, and stops its clock during a *stall*, when
an output is not taken. `_moving` is low then.
"""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from fewbits.rtl.buses import WRAPPERS
from fewbits.rtl.clearing_ram import ClearingRam
from fewbits.rtl.host_registers import HostRegisters
from fewbits.rtl.labels import constant, described, named, new_signal
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.logic import at_least, reached
from fewbits.rtl.pipeline import Datapath, StreamPipeline, delay_line, registered
from fewbits.rtl.ports import component, drive, members
from fewbits.rtl.rule import Inputs, rule
from fewbits.spec.host import WORD_BITS, HostedBank, RegisterField

_UPDATE = 4
"""The age at which an access meets its entry: a clock to choose it, and three in the RAM."""


@component.register(HostedBank)
class BankWithHostPort(StreamPipeline):
    """A bank's two streams, with a clock more of latency, and a bus.

    The RAM has one access on each clock. A command joins that of a sample of its own channel, and
    then acts just before it, or has the access of a clock without a sample. When its patience is
    spent, `in_ready` falls for one clock. Commands stand still during a stall, as samples do.
    """

    def __init__(self, core: HostedBank, registered: bool = False) -> None:
        """Add the bus's pins to the streams, and declare what the datapath tells the host's side.

        `_insisting` says that a command takes this clock from the samples, `_answered` that a
        command ends, and `_changing` that an access has changed its channel's decision.
        """
        self._logic = rule(core.decider)
        self._host = HostRegisters(core)
        self._insisting = Signal(name="insisting")
        self._answered, self._changing = Signal(name="answered"), Signal(name="changing")
        super().__init__(core, registered, **members(*core.host_pins))

    def elaborate(self, platform: object) -> Module:
        """Add the bus, the registers and the queue, which go on during a stall.

        The datapath's strobes stay as they are during a stall, so each counts only while `moving`.
        """
        m, host, moving = super().elaborate(platform), self._host, self._moving
        m.submodules.queue = host.queue
        answer = new_signal("answer", "the register that was read", WORD_BITS)
        bus = WRAPPERS[self.core.bus](m, self, answer)
        delaying = named("delaying", moving & self._insisting & self.i.valid)
        host.write(m, bus, finishing=moving & self._answered, delaying=delaying)
        host.read(m, bus, answer)
        changed = registered(m, moving & self._changing, "changed", "an event is due", reset=True)
        drive(m, host.queue, push=changed)
        drive(m, self, irq=registered(m, host.interrupting, "interrupting", reset=True))
        return m

    def datapath(self, m: Module, take: Value, payload: data.View) -> Datapath:
        """Build the RAM of states, whose accesses serve both samples and commands.

        `sampling`, `turns` and `channels` are indexed by age. They say whether an access has a
        sample, whether it is the command's, and its channel. Its address goes to the RAM at age 1,
        and it meets its entry at `_UPDATE`. There a command copies the state that the entry `held`.
        A clock later the new state is `written`, and a changed decision makes an event.

        The table is told at age 1 whether the access will `modify` its entry, and a clock before
        `_UPDATE` whether it `clears` it and whether it then `steps` it by a sample. `held` is the
        entry before both, and `entry` the one between them. The table's `exists` is its read
        enable. A sample whose channel is out of range touches no entry.

        `take` says that `payload` is an input. The `Datapath` that is returned has the output, its
        latency in clocks, and whether an input can be taken.
        """
        core, logic, host = self.core, self._logic, self._host
        m.submodules.table = table = ClearingRam(
            logic.layout, depth=core.channels, start=logic.start
        )
        in_range = named("exists", ~at_least(payload.channel, constant("CHANNELS", core.channels)))
        sampling = delay_line(m, take & in_range, _UPDATE, "sampling", reset=True)
        turns = self._turns(m, table.ready, suits=~take | (payload.channel == host.channel))
        channels = delay_line(m, Mux(take, payload.channel, host.channel), _UPDATE + 1, "channel")
        *_, sample = delay_line(m, payload.sample, _UPDATE, "sample")
        draw = random_draw(m, core.decider.lfsr, sampling[_UPDATE])
        modify = named("modify", sampling[1] | turns[1] & host.clear)
        drive(
            m,
            table,
            address=channels[1],
            exists=sampling[1] | turns[1],
            modify=modify,
            clears=turns[_UPDATE - 1] & host.clear,
            steps=sampling[_UPDATE - 1],
            stepped=logic.successor(m, table.entry, Inputs(sample, draw)),
        )
        previous = registered(m, logic.decide(table.held), "previous", "decision before an access")
        with m.If(turns[_UPDATE]):
            m.d.sync += host.state.eq(table.held)
        with m.If(turns[_UPDATE + 1]):
            m.d.sync += host.decision.eq(previous)
        *_, modified = delay_line(m, modify, _UPDATE, "modify", reset=True)
        decision = named("decided", logic.decide(table.written))
        result = Cat(channels[-1], decision)
        m.d.comb += [
            self._changing.eq(modified & (decision != previous)),
            host.queue.entry.eq(registered(m, result, "change", "an event's decision and channel")),
        ]
        return Datapath(result, _UPDATE + 1, table.ready & ~self._insisting)

    def _turns(self, m: Module, ready: Value, suits: Value) -> list[Value]:
        """Return by age whether an access is the command's, which takes the first that `suits`.

        `served` keeps the command from a second turn while its first is in the pipeline. After
        `patience` clocks that did not suit, `_insisting` holds off the samples for one, which then
        does.

        `ready` says that the RAM has been cleared after reset. A clock `suits` if it has no sample,
        or one of the command's channel.
        """
        served = new_signal("served", "the command has had its turn")
        turn = new_signal("turn", "the access that begins is the command's")
        waiting = named("waiting", self._host.busy & ready & ~served & ~turn)
        turns = [waiting & suits, *delay_line(m, turn, _UPDATE, "turn", reset=True)]
        patience = self.core.longest_wait
        waited = new_signal("waited", "clocks that did not suit it", range(patience))
        last = constant("LAST_WAIT", patience - 1, "the command's patience, less one")
        described(self._insisting, "the command takes this clock from the samples")
        m.d.sync += [
            turn.eq(turns[0]),
            served.eq((served | turn) & ~turns[-1]),
            waited.eq(Mux(waiting, waited + 1, 0)),
            self._insisting.eq(waiting & ~suits & reached(waited, last)),
        ]
        m.d.comb += self._answered.eq(turns[-1])
        return turns


def state_fields(core: HostedBank) -> dict[str, RegisterField]:
    """Return where each part of a channel's state lies, counting through the STATE registers.

    The rule's `layout` packs the parts into one word. A part of no bits is left out.
    """
    logic = rule(core.decider)
    return {
        name: RegisterField(place.offset, place.width, logic.fields[name].meaning)
        for name, place in logic.layout
        if place.width
    }
