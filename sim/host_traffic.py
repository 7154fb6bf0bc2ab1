"""Random firmware, stalls and resets around a hosted bank, with what its model answers.

A *hosted* bank has a bus through which firmware reads its channels. The chances in this file only
mix the kinds of traffic, so that rare cases come up in a short test.

An access to the bus is a `Cycle`, so `yield from access(address)` gives the word read, and `yield
from access(address, data)` writes one. A *stand-in* is a quicker core with the same module.
"""

from collections import Counter
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, repeat
from random import Random
from typing import NamedTuple

from fewbits.golden.hosted_bank import Expected, HostedBankModel
from fewbits.hdl.benches.pins import PinLevels
from fewbits.rtl.hosted_bank import state_fields
from fewbits.spec.core import Core
from fewbits.spec.host import COMMAND, EVENT, INTERRUPT, STATE, STATUS, WORD_BITS, HostedBank

Levels = dict[str, int]
Outputs = Mapping[str, Expected]
Cycle = Generator[Levels, Outputs, int]
"""Yields a bus's inputs for each clock, is sent that clock's outputs, and returns what it read."""


class TrafficPhase(NamedTuple):
    """The chances of a sample, of a taken output, and that firmware turns to the events."""

    valid: float
    ready: float
    attentive: float


_PHASES = (
    TrafficPhase(1, 1, 0.5),
    TrafficPhase(1, 1, 0),
    TrafficPhase(0.7, 0.7, 0.7),
    TrafficPhase(1, 0.8, 0),
    TrafficPhase(0.2, 1, 0.8),
)
# Each of `_PHASES` lasts for so many recorded clocks, and then the next takes over.
_PHASE_CLOCKS = 250
# Commands mostly go to the channels of about so many of the latest samples.
_RECENT = 8


@dataclass
class Traffic:
    """A random test of a hosted bank: every pin on each of `clocks`.

    `counts` says how often each kind of event happened in them.
    """

    core: HostedBank
    stand_in: Core | None = None
    """What the module is once the bench has set its parameters, if it does."""
    registered: bool = False
    seed: int = 0
    clocks: list[PinLevels] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._random = Random(self.seed)
        self._phase, self._channels = _PHASES[0], [0]

    def round(self, inputs: Iterable[int], lead: Iterable[int] = ()) -> None:
        """Append a reset, `lead` at full rate, and `inputs` beside firmware. Both are packed.

        Each input is offered, after random stalls, until the model takes it. On every clock the
        pins and the model's outputs are recorded, and the firmware, a generator, is sent those
        outputs and gives the bus's next levels. While it is `calm` there are no stalls, and the bus
        is idle.

        A packed input has its channel above its sample. The model decides as the stand-in does, if
        there is one, but lays out its STATE registers as the real module does. After reset the bank
        takes no input while it clears its RAM, and firmware sleeps through all but the last clocks
        of that.
        """
        behaves_as = self.core.changed(decider=(self.stand_in or self.core).deciding)
        model = HostedBankModel(behaves_as, state_fields(self.core), self.registered)
        self._record({"rst": 1, "out_ready": 1}, outputs={})
        cycles = self._firmware()
        bus = next(cycles)
        quiet = dict.fromkeys(bus, 0)
        # Firmware starts while the RAM is being cleared, unless that would make the file long.
        asleep = max(self.core.channels - _RECENT, 0)
        for packed, leading in chain(zip(lead, repeat(True)), zip(inputs, repeat(False))):
            channel, sample = divmod(packed, 1 << self.core.inputs["sample"])
            valid = taken = False
            while not taken:
                calm = leading or asleep > 0
                valid |= calm or self._chance(self._phase.valid)
                pins = (quiet if calm else bus) | {
                    "rst": 0,
                    "in_valid": valid,
                    "in_sample": sample,
                    "in_channel": channel,
                    "out_ready": calm or self._chance(self._phase.ready),
                }
                outputs = model.outputs(pins)
                self._record(pins, outputs)
                model.clock(pins)
                taken, asleep = valid and bool(outputs["in_ready"].value), asleep - 1
                if not calm:
                    bus = cycles.send(outputs)
                    self._phase = _PHASES[len(self.clocks) // _PHASE_CLOCKS % len(_PHASES)]
            self._channels = [channel, *self._channels[:_RECENT]]
        self.counts.update(model.counts)

    def _record(self, inputs: Levels, outputs: Outputs) -> None:
        """Append one clock, or lengthen the last if it is the same."""
        clock = PinLevels(1, inputs, outputs)
        # The first field is the number of repeats, and the others are the pins.
        if self.clocks and self.clocks[-1][1:] == clock[1:]:
            clock = clock._replace(repeats=self.clocks.pop().repeats + 1)
        self.clocks.append(clock)

    def _chance(self, chance: float) -> bool:
        return self._random.random() < chance

    def _below(self, bound: int) -> int:
        """Draw an integer below `bound`. Only `random()` is promised never to change."""
        return int(self._random.random() * bound)

    def _firmware(self) -> Cycle:
        """Use the registers as the manual says, and now and then write anything to anywhere.

        It enables the interrupt. Each turn then either reads an event and writes it back, which
        removes it, or makes a random write and read, or gives a command. After a command it mostly
        waits until that is done, and reads the state.
        """
        access = {"plain": self._plain, "wishbone": self._wishbone, "axi4-lite": self._axi}[
            self.core.bus
        ]
        addresses = 1 << self.core.address_bits
        yield from access(INTERRUPT.address, 1)
        while True:
            if self._chance(self._phase.attentive):
                yield from access(EVENT.address, (yield from access(EVENT.address)))
            elif self._chance(0.2):
                yield from access(self._below(addresses), self._below(1 << WORD_BITS))
                yield from access(self._below(addresses))
            else:
                yield from access(COMMAND.address, self._command())
                busy = STATUS.fields["busy"].mask
                while (yield from access(STATUS.address)) & busy and self._chance(0.95):
                    pass
                for word in range(self.core.state_words):
                    yield from access(STATE.address + word)

    def _command(self) -> int:
        """Draw a command, mostly for a channel that has just had a sample.

        Otherwise it is for any channel, or for the one past the last. A quarter of them also clear
        it.
        """
        channel = self._channels[self._below(len(self._channels))]
        if self._chance(0.3):
            channel = self._below(self.core.channels + 1)
        return channel | COMMAND.fields["clear"].mask * self._chance(0.25)

    def _noise(self, **levels: int) -> Levels:
        """Return `levels`, with a random one on every other input of the bus."""
        inputs = self.core.host_pins.inputs
        return {name: self._below(1 << bits) for name, bits in inputs.items()} | levels

    def _plain(self, address: int, data: int | None = None) -> Cycle:
        """Write `data` on the plain bus, or read if there is none."""
        if data is not None:
            yield self._noise(host_address=address, host_write=1, host_write_data=data)
            return 0
        yield self._noise(host_address=address, host_write=0)
        return (yield self._noise(host_write=0))["host_read_data"].value

    def _wishbone(self, address: int, data: int | None = None) -> Cycle:
        """Write or read on Wishbone, sometimes after an idle or an aborted cycle."""
        if self._chance(0.3):
            if self._chance(0.3):  # a read that the master aborts before its ACK
                yield self._noise(wb_cyc_i=1, wb_stb_i=1, wb_we_i=0)
            yield self._noise() | {("wb_cyc_i", "wb_stb_i")[self._below(2)]: 0}
        request = self._noise(wb_cyc_i=1, wb_stb_i=1, wb_we_i=data is not None, wb_adr_i=address)
        if data is not None:
            request["wb_dat_i"] = data
        while not (outputs := (yield request))["wb_ack_o"].value:
            pass
        return outputs["wb_dat_o"].value

    def _axi(self, address: int, data: int | None = None) -> Cycle:
        """Write or read on AXI4-Lite, with a random delay on every channel.

        `unsent` has the pins of the request's channels. Each is offered from a random clock on,
        until the slave is ready for it. The response's ready is random, like all other pins, and
        the access ends when it meets valid. Addresses count bytes, and now and then a write has
        random strobes.
        """
        unsent: dict[str, Levels] = {"ar": {"s_axi_araddr": 4 * address}}
        if data is not None:
            strobes = self._below(16) if self._chance(0.1) else 0b1111
            written = {"s_axi_wdata": data, "s_axi_wstrb": strobes}
            unsent = {"aw": {"s_axi_awaddr": 4 * address}, "w": written}
        response, offered = "r" if data is None else "b", set[str]()
        while True:
            offered |= {channel for channel in unsent if self._chance(0.7)}
            pins = self._noise() | {f"s_axi_{it}valid": it in offered for it in ("ar", "aw", "w")}
            for channel in offered:
                pins |= unsent[channel]
            outputs = yield pins
            if outputs[f"s_axi_{response}valid"].value and pins[f"s_axi_{response}ready"]:
                return outputs["s_axi_rdata"].value
            for channel in [it for it in offered if outputs[f"s_axi_{it}ready"].value]:
                offered.remove(channel)
                del unsent[channel]
