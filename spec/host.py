"""A bank that firmware can read: its keys, its pins and its map of registers."""

from typing import Literal, NamedTuple, Self

from fewbits.spec.bank import MAX_CHANNELS, Bank
from fewbits.spec.core import BusPins, bits_for
from fewbits.spec.errors import InputError, require_range

WORD_BITS = 32
LATENCY = 5
LEAST_EVENTS = 4
MAX_EVENTS = 1 << 16
MAX_PATIENCE = 16 * MAX_CHANNELS
_PROVED_PATIENCE = 4


class RegisterField(NamedTuple):
    """A field of a register: `bits` bits from bit `low` up."""

    low: int
    bits: int
    meaning: str

    @property
    def mask(self) -> int:
        """The word that has ones in just this field."""
        return (1 << self.bits) - 1 << self.low


class Register(NamedTuple):
    """One register of the host port, whose `address` counts words."""

    name: str
    address: int
    meaning: str
    fields: dict[str, RegisterField]


COMMAND = Register(
    "COMMAND",
    0,
    "Write it to read a channel into STATUS and STATE. It reads as 0.",
    {
        "channel": RegisterField(0, 16, "The channel"),
        "clear": RegisterField(31, 1, "Also return the channel to its state after reset"),
    },
)
STATUS = Register(
    "STATUS",
    1,
    "How the last command went.",
    {
        "busy": RegisterField(0, 1, "A command is under way"),
        "refused": RegisterField(1, 1, "The last command was ignored: BUSY, or no such channel"),
        "delayed": RegisterField(2, 1, "A sample had to wait for a command; write 1 to lower it"),
        "decision": RegisterField(16, 8, "That of the channel last read, from before any clearing"),
    },
)
EVENT = Register(
    "EVENT",
    2,
    "The oldest change of decision, or 0. Write back what you read, to remove it.",
    {
        "channel": RegisterField(0, 16, "The channel that changed"),
        "decision": RegisterField(16, 8, "Its new decision"),
        "lost": RegisterField(30, 1, "In place of an event: the queue overflowed here"),
        "valid": RegisterField(31, 1, "This is an event"),
    },
)
INTERRUPT = Register(
    "INTERRUPT",
    3,
    "It is 0 after reset.",
    {"enable": RegisterField(0, 1, "Raise irq while EVENT is not 0")},
)
STATE = Register(
    "STATE", 4, "The state of the channel last read, lowest word first, unless BUSY.", {}
)
REGISTERS = (COMMAND, STATUS, EVENT, INTERRUPT, STATE)


class HostedBank(Bank):
    """A bank with registers on a `bus`, and a queue of up to `events` changes of decision.

    A command shares a clock that has no sample, or one of its own channel. After `patience` clocks
    with neither, it takes the next for itself. By default that is one rotation of the channels.
    """

    kind = "hosted_bank"
    headline = ("channels", "bus")

    bus: Literal["plain", "wishbone", "axi4-lite"] = "plain"
    events: int = 256
    patience: int | None = None

    def validate(self) -> None:
        """Check the bank, and then the bus, the queue and the patience."""
        super().validate()
        require_range("events", self.events, LEAST_EVENTS, MAX_EVENTS)
        if self.events.bit_count() != 1:
            raise InputError(f"events must be a power of two, not {self.events:,}")
        require_range("patience", self.longest_wait, 1, MAX_PATIENCE)

    @property
    def longest_wait(self) -> int:
        """The `patience` in effect."""
        return self.channels if self.patience is None else self.patience

    @property
    def longest_command(self) -> int:
        """The most clocks with BUSY high: the wait, a clock of its own, and the latency."""
        return self.longest_wait + 1 + LATENCY

    @property
    def state_words(self) -> int:
        """The number of STATE registers that a channel's state fills."""
        return -(-self.decider.register_bits // WORD_BITS)

    @property
    def address_bits(self) -> int:
        """The width of an address that counts words."""
        return bits_for(STATE.address + self.state_words)

    @property
    def host_pins(self) -> BusPins:
        """The pins of the bus, and the interrupt."""
        address = self.address_bits
        word = WORD_BITS
        if self.bus == "plain":
            inputs = {"host_address": address, "host_write": 1, "host_write_data": word}
            outputs = {"host_read_data": word}
        elif self.bus == "wishbone":
            inputs = {
                "wb_cyc_i": 1,
                "wb_stb_i": 1,
                "wb_we_i": 1,
                "wb_adr_i": address,
                "wb_dat_i": word,
            }
            outputs = {"wb_ack_o": 1, "wb_dat_o": word}
        else:  # Its addresses count bytes.
            inputs = {
                "s_axi_awvalid": 1, "s_axi_awaddr": address + 2,
                "s_axi_wvalid": 1, "s_axi_wdata": word, "s_axi_wstrb": 4, "s_axi_bready": 1,
                "s_axi_arvalid": 1, "s_axi_araddr": address + 2, "s_axi_rready": 1,
            }  # fmt: skip
            outputs = {
                "s_axi_awready": 1, "s_axi_wready": 1, "s_axi_bvalid": 1, "s_axi_bresp": 2,
                "s_axi_arready": 1, "s_axi_rvalid": 1, "s_axi_rdata": word, "s_axi_rresp": 2,
            }  # fmt: skip
        return BusPins(inputs, outputs | {"irq": 1})

    def scaled_down(self) -> Self:
        """Return the bank scaled down, with the shortest queue and a short patience.

        That is small enough for a model checker. A patience of None stays, since it follows the
        number of channels, which the bank has cut to four at most.
        """
        patience = self.patience and min(self.patience, _PROVED_PATIENCE)
        return super().scaled_down().changed(events=LEAST_EVENTS, patience=patience)
