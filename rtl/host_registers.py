"""The registers that firmware sees of a bank.

Each `Register` has a word address, and named fields of `bits` bits from bit `low` up. An `Access`
is what the bus reads and writes on one clock.
"""

from collections.abc import Mapping

from amaranth import Cat, Const, Module, Mux, Signal, Value

from fewbits.rtl.buses import Access
from fewbits.rtl.event_queue import EventQueue
from fewbits.rtl.labels import constant, named, new_signal
from fewbits.rtl.logic import at_least
from fewbits.rtl.ports import drive
from fewbits.spec.host import (
    COMMAND,
    EVENT,
    INTERRUPT,
    REGISTERS,
    STATE,
    STATUS,
    WORD_BITS,
    HostedBank,
    Register,
)


class HostRegisters:
    """The host's registers, which run on every clock so that no stall holds up the bus.

    While `busy`, the bank owes a command for `channel`, which it may have to `clear`. It answers in
    `decision` and `state`, and pushes each change into `queue`.
    """

    def __init__(self, core: HostedBank) -> None:
        """Declare the registers, a named constant for each one's address, and the queue of events.

        `channel` and `clear` need no reset, since they matter only while `busy`. The queue has room
        for `core.events` of the bank's outputs, each of which is a channel and its decision.
        """
        self._core = core
        self._addresses = {
            register.address: constant(f"{register.name}_ADDRESS", register.address)
            for register in REGISTERS
        }
        self.busy = new_signal("busy", "a command is under way")
        self.channel = new_signal(
            "wanted", "the command's channel", range(core.channels), reset_less=True
        )
        self.clear = new_signal("clear", "the command also clears", reset_less=True)
        self.decision = new_signal(
            "found_decision", "the decision that the last command found", core.outputs["decision"]
        )
        self.state = new_signal(
            "found_state", "the state that the last command found", core.decider.register_bits
        )
        self._refused = new_signal("refused", "the last command was ignored")
        self._delayed = new_signal("delayed", "a sample had to wait for a command")
        self._enable = new_signal("irq_enable", "events raise the interrupt")
        self.queue = EventQueue(sum(core.outputs.values()), core.events)

    def write(self, m: Module, bus: Access, *, finishing: Value, delaying: Value) -> None:
        """Add all that changes the registers: the bus, and the bank's two strobes.

        A write to COMMAND sets `busy` until the bank is `finishing`. It is refused while busy, or
        for a channel that does not exist. `delaying` sets the flag `delayed`. Writing a 1 clears
        that flag in STATUS, and in EVENT pops the queue (`valid`) or ends an overflow (`lost`).
        """

        def written(register: Register) -> Value:
            address = self._addresses[register.address]
            return named(f"to_{register.name}", bus.write & (bus.write_address == address))

        command, event = _fields(COMMAND, bus.write_data), _fields(EVENT, bus.write_data)
        unknown = at_least(command["channel"], constant("CHANNELS", self._core.channels))
        refusing = named("refusing", self.busy | unknown)
        to_command, to_event = written(COMMAND), written(EVENT)
        with m.If(self.busy):
            m.d.sync += self.busy.eq(~finishing)
        with m.Else():  # The data is taken at all times, which spares a wide enable the decoding.
            m.d.sync += [
                self.busy.eq(to_command & ~refusing),
                self.channel.eq(command["channel"]),
                self.clear.eq(command["clear"]),
            ]
        lowering = written(STATUS) & _fields(STATUS, bus.write_data)["delayed"]
        m.d.sync += self._delayed.eq(delaying | self._delayed & ~lowering)
        # As gates, since an iCE40's clock enable would add too long a wire to the decoding.
        to_interrupt, enable = written(INTERRUPT), _fields(INTERRUPT, bus.write_data)["enable"]
        m.d.sync += [
            self._refused.eq(to_command & refusing | ~to_command & self._refused),
            self._enable.eq(to_interrupt & enable | ~to_interrupt & self._enable),
        ]
        drive(m, self.queue, pop=to_event & event["valid"], resume=to_event & event["lost"])

    def read(self, m: Module, bus: Access, answer: Signal) -> None:
        """Add the choice of the word that the bus reads.

        It is a chain of multiplexers on the address, which gives 0 where there is no register. The
        words of STATE after its first have no named address, so they use the plain number.
        """
        chosen = Const(0)
        for address, word in reversed(self._words().items()):
            chosen = Mux(bus.read_address == self._addresses.get(address, address), word, chosen)
        with m.If(bus.read):
            m.d.sync += answer.eq(chosen)

    @property
    def interrupting(self) -> Value:
        """Whether the interrupt is enabled and an event is pending."""
        return self._enable & self.queue.pending

    def _words(self) -> dict[int, Value]:
        """Return what each address reads as.

        An entry of the queue has the channel in its low bits, and the decision above. The state
        spans several addresses, lowest bits first.
        """
        queue, split = self.queue, len(self.channel)
        head = named("oldest", Mux(queue.valid, queue.head, 0), "the decision above the channel")
        event = {"channel": head[:split], "decision": head[split:]}
        status = {"busy": self.busy, "refused": self._refused, "delayed": self._delayed}
        return {
            STATUS.address: _word(STATUS, status | {"decision": self.decision}),
            EVENT.address: _word(EVENT, event | {"lost": queue.lost, "valid": queue.valid}),
            INTERRUPT.address: _word(INTERRUPT, {"enable": self._enable}),
        } | {
            STATE.address + word: self.state[word * WORD_BITS :][:WORD_BITS]
            for word in range(self._core.state_words)
        }


def _fields(register: Register, word: Value) -> dict[str, Value]:
    return {name: word[field.low :][: field.bits] for name, field in register.fields.items()}


def _word(register: Register, values: Mapping[str, Value]) -> Value:
    """Return `values` at their fields of `register`, lowest first, with zeros between."""
    word = Cat()
    for name, field in register.fields.items():
        word = Cat(word, Const(0, field.low - len(word)), values[name])
    return word
