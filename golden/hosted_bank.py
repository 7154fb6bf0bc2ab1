"""A hosted bank at its pins, clock by clock, as docs/reference.md describes it.

Samples and commands act on the channels at once. Only the news of them is delayed.
"""

from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewbits.golden.buses import SLAVES, Levels, Transfer
from fewbits.golden.decider import DeciderModel
from fewbits.spec.host import (
    COMMAND,
    EVENT,
    INTERRUPT,
    LATENCY,
    STATE,
    STATUS,
    WORD_BITS,
    Field,
    HostedBank,
    Register,
)

_NAMES = {
    "counter": ["level"],
    "block": ["level"],
    "steps": ["level"],
    "ladder": ["level"],
    "randomized": ["level"],
    "table": ["row"],
    "star": ["leg", "depth", "count"],
    "window": ["verdict", "count"],
    "bucket": ["level", "seen"],
    "timed_window": ["band", "count"],
    "streak": ["verdict", "count"],
}
"""What the datasheet calls the model's registers. The hardware may code any others as it likes."""


class Expected(NamedTuple):
    """A value, of which only the bits in `known` are specified."""

    value: int
    known: int = -1


_UNKNOWN = Expected(0, 0)


class Change(NamedTuple):
    channel: int
    decision: int


@dataclass
class _News:
    """What came of one clock."""

    output: dict[str, Expected] | None = None
    found: tuple[int, Expected] | None = None
    """A command's decision and state."""
    change: Change | None = None


@dataclass
class _Command:
    channel: int
    clear: int
    waited: int = 0
    served: bool = False


class _Events:
    """A change takes a clock to join the backlog, and one to go from there to an empty EVENT."""

    def __init__(self, capacity: int, counts: Counter[str]) -> None:
        self._room, self._counts = capacity - 1, counts
        self._arriving: Change | None = None
        self._backlog = deque[Change]()
        self._shown: Change | None = None
        self._overflowed = False

    @property
    def word(self) -> int:
        if self._shown:
            return _packed(EVENT, valid=1, **self._shown._asdict())
        return _packed(EVENT, lost=self._overflowed and not self._backlog)

    def are_pending(self) -> bool:
        return bool(self.word or self._backlog)

    def clock(self, change: Change | None, echo: int) -> None:
        """`echo` is what firmware writes to EVENT on this clock, or 0."""
        heeded = _unpacked(EVENT, self.word & echo)
        has_room = len(self._backlog) < self._room
        if self._backlog and not self._shown:
            self._shown = self._backlog.popleft()
        if self._arriving and not self._overflowed:
            self._counts["events" if has_room else "overflows"] += 1
            self._overflowed = not has_room
            if has_room:
                self._backlog.append(self._arriving)
        if heeded["valid"]:
            self._shown = None
        if heeded["lost"]:
            self._overflowed = False
        self._arriving = change


class HostedBankModel:
    """Fresh from reset. `layout` says where each part of a state lies in the STATE registers."""

    def __init__(self, core: HostedBank, layout: Mapping[str, Field], registered: bool = False):
        self._core, self._layout, self._latency = core, layout, LATENCY + registered
        bits = sum(field.bits for field in layout.values())
        self._state_words = -(-bits // WORD_BITS)
        self._deciders = DeciderModel(core.decider, core.channels)
        self._bus, self._answer = SLAVES[core.bus](), Expected(0)
        self._now, self.counts = 0, Counter[str]()
        self._news = deque([_News()] * self._latency, self._latency)
        """The latest first."""
        self._untaken: dict[str, Expected] | None = None
        self._command: _Command | None = None
        self._decision, self._state = 0, Expected(0)
        self._refused = self._delayed = self._enabled = self._irq = False
        self._events = _Events(core.events, self.counts)

    def outputs(self, pins: Levels) -> dict[str, Expected]:
        """Return the outputs during a clock on which the inputs are `pins`."""
        offer, handshake = self._offer(), self._bus.handshake(pins)
        levels = {"in_ready": self._is_ready(), "out_valid": offer is not None, "irq": self._irq}
        return (
            {name: Expected(int(level)) for name, level in (levels | handshake).items()}
            | (offer or {"out_channel": _UNKNOWN, "out_decision": _UNKNOWN})
            | {self._bus.data_pin: self._answer}
        )

    def clock(self, pins: Levels) -> None:
        transfer, offer, was_busy = self._bus.clock(pins), self._offer(), bool(self._command)
        if transfer.read is not None:
            self._answer = self._read(transfer.read)
        self._irq = self._enabled and self._events.are_pending()
        delaying = bool(not self._untaken and self._is_overdue() and pins["in_valid"])
        change = None if self._untaken else self._advance(pins)
        self._events.clock(change, echo=transfer.data if transfer.write == EVENT.address else 0)
        self._write(transfer, was_busy)
        self._delayed |= delaying
        self.counts["delays"] += delaying
        self._untaken = None if pins["out_ready"] else offer
        self._now += 1

    def _offer(self) -> dict[str, Expected] | None:
        return self._untaken or self._news[-1].output

    def _is_ready(self) -> bool:
        return self._now >= self._core.channels and not self._untaken and not self._is_overdue()

    def _is_overdue(self) -> bool:
        command = self._command
        return bool(command and not command.served and command.waited == self._core.longest_wait)

    def _advance(self, pins: Levels) -> Change | None:
        """Do all that stands still during a stall, and give the change that is now due."""
        due = self._news[LATENCY - 1]
        self._news.appendleft(self._act(pins) if self._now >= self._core.channels else _News())
        if due.found:
            (self._decision, self._state), self._command = due.found, None
        return due.change

    def _turn(self, sampled: int | None) -> _Command | None:
        """The command, if it can share this clock with a sample of the channel `sampled`."""
        command = self._command
        if command is None or command.served:
            return None
        command.served = sampled in (None, command.channel)
        command.waited += 1
        return command if command.served else None

    def _act(self, pins: Levels) -> _News:
        sampled = pins["in_channel"] if pins["in_valid"] and self._is_ready() else None
        deciders, command, news = self._deciders, self._turn(sampled), _News()
        channel = command.channel if command else sampled
        if channel is None:
            return news
        if channel >= self._core.channels:
            return _News({"out_channel": Expected(channel), "out_decision": _UNKNOWN})
        before = deciders.decision(channel)
        if command:
            news.found = before, self._packed_state(channel)
            self.counts["clears" if command.clear else "reads"] += 1
            if command.clear:
                deciders.restart(channel)
        if sampled is not None:
            decision = self._step(channel, pins["in_sample"])
            news.output = {"out_channel": Expected(channel), "out_decision": Expected(decision)}
        if (after := deciders.decision(channel)) != before:
            news.change = Change(channel, after)
        return news

    def _step(self, channel: int, sample: int) -> int:
        bits = self._core.inputs["sample"]
        limbs = np.frombuffer(sample.to_bytes(8 * -(-bits // 64), "little"), "<u8")
        samples = limbs[np.newaxis] if bits > 8 else limbs.astype(np.uint8)
        inputs = {"sample": samples, "channel": np.array([channel], np.uint32)}
        return int(self._deciders.feed(inputs)["decision"][0])

    def _packed_state(self, channel: int) -> Expected:
        kind, (registers, phase) = self._core.decider.kind, self._deciders.held(channel)
        parts = dict(zip(_NAMES.get(kind, []), registers, strict=False)) | {"timer": phase}
        if kind in ("star", "window"):
            parts["position"] = phase
        value = sum(parts.get(name, 0) << field.low for name, field in self._layout.items())
        hidden = sum(field.mask for name, field in self._layout.items() if name not in parts)
        return Expected(value, ~hidden)

    def _read(self, address: int) -> Expected:
        busy, word = self._command is not None, address - STATE.address
        if 0 <= word < self._state_words:
            value, known = (part >> word * WORD_BITS for part in self._state)
            return _UNKNOWN if busy else Expected(value % (1 << WORD_BITS), known)
        flags = {"busy": busy, "refused": self._refused, "delayed": self._delayed}
        words = {
            STATUS.address: _packed(STATUS, decision=self._decision, **flags),
            EVENT.address: self._events.word,
            INTERRUPT.address: _packed(INTERRUPT, enable=self._enabled),
        }
        return Expected(words.get(address, 0))

    def _write(self, transfer: Transfer, was_busy: bool) -> None:
        if transfer.write == COMMAND.address:
            asked = _unpacked(COMMAND, transfer.data)
            self._refused = was_busy or asked["channel"] >= self._core.channels
            if not self._refused:
                self._command = _Command(asked["channel"], asked["clear"])
        elif transfer.write == STATUS.address and _unpacked(STATUS, transfer.data)["delayed"]:
            self._delayed = False
        elif transfer.write == INTERRUPT.address:
            self._enabled = bool(_unpacked(INTERRUPT, transfer.data)["enable"])


def _packed(register: Register, **values: int) -> int:
    return sum(value << register.fields[name].low for name, value in values.items())


def _unpacked(register: Register, word: int) -> dict[str, int]:
    return {name: (word & field.mask) >> field.low for name, field in register.fields.items()}
