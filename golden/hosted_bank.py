"""A hosted bank at its pins, clock by clock, as docs/cores/hosted-bank.md describes it.

Samples and commands act on the channels at once. Only the news of them is delayed.

Firmware gives a *command* to read, and perhaps clear, one channel. An *event* here is a change of a
channel's decision, which is queued for firmware. The *news* of a clock is all that came of it, on
its way through the pipeline.
"""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewbits.golden.buses import SLAVES, Levels
from fewbits.golden.decider import DeciderModel
from fewbits.spec.host import (
    COMMAND,
    EVENT,
    INTERRUPT,
    LATENCY,
    STATE,
    STATUS,
    WORD_BITS,
    HostedBank,
    Register,
    RegisterField,
)


class Expected(NamedTuple):
    """A value, of which only the bits in `known` are specified."""

    value: int
    known: int = -1


_UNKNOWN = Expected(0, 0)


class _News(NamedTuple):
    """What came of one clock: a sample's output, a command's decision and state, and an event."""

    output: dict[str, Expected] | None = None
    found: tuple[int, Expected] | None = None
    event: int = 0


@dataclass
class _Command:
    channel: int
    clear: int
    waited: int = 0
    served: int = False


class _Events:
    """The queue of events, each as the word that EVENT shows. The word 0 stands for none.

    An event takes a clock to join the backlog, and one to go from there to an empty EVENT.
    """

    def __init__(self, capacity: int, counts: Counter[str]) -> None:
        """Start empty. One of the `capacity` events is `_shown`, and the backlog holds the rest.

        `counts` is the owner's tally, to which it adds the events and the overflows.
        """
        self._room, self._counts = capacity - 1, counts
        self._arriving = self._shown = 0
        self.backlog = deque[int]()
        self._overflowed = False

    @property
    def word(self) -> int:
        """What EVENT reads as."""
        return self._shown or _packed(EVENT, lost=self._overflowed and not self.backlog)

    def clock(self, event: int, echo: int) -> None:
        """Take one clock with a new `event`, on which firmware writes `echo` to EVENT, or 0.

        Firmware acknowledges a flag by writing it back: `valid` removes the event that is shown,
        and `lost` ends an overflow. From an overflow until then, all events are dropped.
        """
        echoed = _unpacked(EVENT, self.word & echo)
        has_room = len(self.backlog) < self._room
        if self.backlog and not self._shown:
            self._shown = self.backlog.popleft()
        if self._arriving and not self._overflowed:
            self._counts["events" if has_room else "overflows"] += 1
            self._overflowed = not has_room
            if has_room:
                self.backlog.append(self._arriving)
        if echoed["valid"]:
            self._shown = 0
        if echoed["lost"]:
            self._overflowed = False
        self._arriving = event


class HostedBankModel:
    """A hosted bank fresh from reset. `layout` places each part of a state in STATE."""

    def __init__(
        self, core: HostedBank, layout: Mapping[str, RegisterField], registered: bool = False
    ):
        """Start the deciders, the bus, the registers and the pipeline as reset leaves them.

        A `registered` output takes a clock more. `_answer` is the word that the bus read last, and
        `_untaken` an output that was offered and refused. `_decision` and `_state` are what the
        last command found. `counts` tallies reads, clears, delays, events and overflows.
        """
        self._core, self._layout, latency = core, layout, LATENCY + registered
        self._state_bits = sum(field.bits for field in layout.values())
        self._deciders = DeciderModel(core.decider, core.channels)
        self._bus, self._answer = SLAVES[core.bus](), Expected(0)
        self._now, self.counts = 0, Counter[str]()
        self._news = deque([_News()] * latency, latency)
        """The latest first."""
        self._untaken: dict[str, Expected] | None = None
        self._command: _Command | None = None
        self._decision, self._state = 0, Expected(0)
        self._refused = self._delayed = self._enabled = self._irq = False
        self._events = _Events(core.events, self.counts)

    def outputs(self, pins: Levels) -> dict[str, Expected]:
        """Return the outputs during a clock on which the inputs are `pins`.

        An `offer` is the stream's output. Without one, its payload is unspecified.
        """
        offer, handshake = self._offer(), self._bus.handshake(pins)
        levels = {"in_ready": self._is_ready(), "out_valid": offer is not None, "irq": self._irq}
        return (
            {name: Expected(int(level)) for name, level in (levels | handshake).items()}
            | (offer or {"out_channel": _UNKNOWN, "out_decision": _UNKNOWN})
            | {self._bus.data_pin: self._answer}
        )

    def clock(self, pins: Levels) -> None:
        """Take one clock on which the inputs are `pins`.

        The bus reads the registers as they were before the clock. Unless an untaken output stalls
        the bank, this clock's news enters the pipeline, and the news of `LATENCY` clocks ago is
        `due`: it finishes its command and queues its event. The bus writes last. For the first
        `channels` clocks the bank is clearing its RAM, and serves no sample or command.
        """
        read, write, data = self._bus.clock(pins)
        offer, was_busy = self._offer(), bool(self._command)
        if read is not None:
            self._answer = self._read(read)
        self._irq = self._enabled and bool(self._events.word or self._events.backlog)
        delaying = bool(not self._untaken and self._is_overdue() and pins["in_valid"])
        due = _News()
        if not self._untaken:  # Samples and commands stand still during a stall.
            due = self._news[LATENCY - 1]
            self._news.appendleft(self._act(pins) if self._now >= self._core.channels else _News())
        if due.found:
            (self._decision, self._state), self._command = due.found, None
        self._events.clock(due.event, echo=data if write == EVENT.address else 0)
        self._write(write, data, was_busy)
        self._delayed |= delaying
        self.counts["delays"] += delaying
        self._untaken = None if pins["out_ready"] else offer
        self._now += 1

    def _offer(self) -> dict[str, Expected] | None:
        """Return the output that still waits to be taken, or else any in the oldest news."""
        return self._untaken or self._news[-1].output

    def _is_ready(self) -> bool:
        return self._now >= self._core.channels and not self._untaken and not self._is_overdue()

    def _is_overdue(self) -> bool:
        """Say whether a command has waited so long that it takes this clock from the samples."""
        command = self._command
        return bool(command and not command.served and command.waited == self._core.longest_wait)

    def _act(self, pins: Levels) -> _News:
        """Serve any command that can share this clock, and then any sample.

        A clock reaches one channel, so a command is served if there is no sample, or one for its
        own channel. It finds the state from before its clear and the sample. A decision that ends
        up changed makes an event.

        A sample for a channel past the last changes nothing, and its decision is unspecified.
        """
        deciders, command = self._deciders, self._command
        is_sampled = pins["in_valid"] and self._is_ready()
        channel = pins["in_channel"] if is_sampled else None
        found = None
        if command and not command.served:
            command.waited += 1
            command.served = channel in (None, command.channel)
            if command.served:
                channel = command.channel
                found = deciders.decision(channel), self._packed_state(channel)
                self.counts["clears" if command.clear else "reads"] += 1
        if channel is None:
            return _News()
        if channel >= self._core.channels:
            return _News({"out_channel": Expected(channel), "out_decision": _UNKNOWN})
        before = deciders.decision(channel)
        if command and found and command.clear:
            deciders.restart(channel)
        if is_sampled:
            self._step(channel, pins["in_sample"])
        after = deciders.decision(channel)
        output = {"out_channel": Expected(channel), "out_decision": Expected(after)}
        event = _packed(EVENT, valid=1, channel=channel, decision=after) if after != before else 0
        return _News(output if is_sampled else None, found, event)

    def _step(self, channel: int, sample: int) -> None:
        """Give one sample to a channel.

        The deciders take a sample of up to 8 bits as a byte, and a wider one as a row of 64-bit
        integers, lowest first.
        """
        bits = self._core.inputs["sample"]
        limbs = np.frombuffer(sample.to_bytes(8 * -(-bits // 64), "little"), "<u8")
        samples = limbs[np.newaxis] if bits > 8 else limbs.astype(np.uint8)
        self._deciders.feed({"sample": samples, "channel": np.array([channel], np.uint32)})

    def _packed_state(self, channel: int) -> Expected:
        """Return a channel's state as STATE shows it. Fields that the model lacks are unknown.

        `held` gives the model's registers by name. It lacks those that the hardware may code in its
        own way.
        """
        parts = self._deciders.held(channel)
        value = sum(parts.get(name, 0) << field.low for name, field in self._layout.items())
        hidden = sum(field.mask for name, field in self._layout.items() if name not in parts)
        return Expected(value, ~hidden)

    def _read(self, address: int) -> Expected:
        """Return what the bus reads at `address`, which is 0 where there is no register.

        STATE spans several addresses, lowest bits first, and is unspecified during a command.
        """
        busy, low = bool(self._command), (address - STATE.address) * WORD_BITS
        if 0 <= low < self._state_bits:
            value, known = self._state
            return _UNKNOWN if busy else Expected((value >> low) % (1 << WORD_BITS), known >> low)
        words = {
            STATUS.address: _packed(
                STATUS,
                busy=busy,
                refused=self._refused,
                delayed=self._delayed,
                decision=self._decision,
            ),
            EVENT.address: self._events.word,
            INTERRUPT.address: _packed(INTERRUPT, enable=self._enabled),
        }
        return Expected(words.get(address, 0))

    def _write(self, address: int | None, data: int, was_busy: bool) -> None:
        """Apply any write to COMMAND, STATUS or INTERRUPT.

        A command is refused while another is under way, or if its channel does not exist. Writing a
        1 to `delayed` clears that flag.
        """
        if address == COMMAND.address:
            asked = _unpacked(COMMAND, data)
            self._refused = was_busy or asked["channel"] >= self._core.channels
            if not self._refused:
                self._command = _Command(**asked)
        elif address == STATUS.address and _unpacked(STATUS, data)["delayed"]:
            self._delayed = False
        elif address == INTERRUPT.address:
            self._enabled = bool(_unpacked(INTERRUPT, data)["enable"])


def _packed(register: Register, **values: int) -> int:
    return sum(value << register.fields[name].low for name, value in values.items())


def _unpacked(register: Register, word: int) -> dict[str, int]:
    return {name: (word & field.mask) >> field.low for name, field in register.fields.items()}
