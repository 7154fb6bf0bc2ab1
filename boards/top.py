"""All that goes into the FPGA: a core, its serial link, its LEDs and perhaps a sampled pin."""

from amaranth import Cat, Module, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from fewbits.boards.link import Link
from fewbits.boards.protocol import QUEUE_BYTES
from fewbits.boards.sampler import Gatherer, Sampler
from fewbits.boards.uart import Receiver, Transmitter
from fewbits.rtl.decider import streamed
from fewbits.rtl.ports import stream_ports
from fewbits.spec.core import Core


class Top(wiring.Component):
    """The chip's logic, without its I/O cells. A bit on `rx` and `tx` lasts `divisor` clocks.

    With a `period`, the core samples `pin` once in that many clocks, except while a host has taken
    it. `leds` shows the latest decision or guess, then any alarm.
    """

    rx: In(1, init=1)
    tx: Out(1, init=1)
    pin: In(1)
    leds: Out(8)

    def __init__(self, core: Core, divisor: int, period: int | None = None) -> None:
        self.core = core
        self.divisor = divisor
        self.period = period
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        """Connect the core to the serial link, the LEDs and any pin.

        A host's RESET restarts the core a clock later. The core's output is always taken, into the
        register `latest`, which the link and the LEDs read.

        A RESET pulses either the link's `take`, as a host begins, or its `release`, as it leaves. A
        release restarts the core only if a pin then feeds it. `fresh` tells the link that the
        output for its input has come.
        """
        m = Module()
        m.submodules.link = link = Link(self.core)
        self._add_serial_port(m, link)

        restart = Signal()
        hardware = streamed(self.core)
        m.submodules.core = ResetInserter(restart)(hardware)
        if self.period is None:
            wiring.connect(m, link.inputs, hardware.i)
            m.d.comb += link.fresh.eq(hardware.o.valid)
            m.d.sync += restart.eq(link.take)
        else:
            self._share_with_pin(m, link, hardware, Sampler(self.period), restart)
            m.d.sync += restart.eq(link.take | link.release)

        # A core's last output field is its decision or guess.
        *_, verdict = self.core.outputs
        latest = Signal.like(hardware.o.payload)
        with m.If(restart):
            m.d.sync += latest.eq(0)
        with m.Elif(hardware.o.valid):
            m.d.sync += latest.eq(hardware.o.payload)
        m.d.comb += [
            hardware.o.ready.eq(1),
            link.output.eq(latest),
            self.leds.eq(Cat(latest[verdict], *self._alarms(hardware))),
        ]
        return m

    def _add_serial_port(self, m: Module, link: Link) -> None:
        """Add the UART, with a queue between its receiver and the link's commands."""
        m.submodules.receiver = receiver = Receiver(self.divisor)
        # The host sends no more than the queue holds before it awaits the answers, so neither a
        # stalled core nor a host whose clock runs fast can overflow it.
        m.submodules.queue = queue = SyncFIFOBuffered(width=8, depth=QUEUE_BYTES + 1)
        m.submodules.transmitter = transmitter = Transmitter(self.divisor)
        m.d.comb += [
            receiver.line.eq(self.rx),
            queue.w_data.eq(receiver.byte),
            queue.w_en.eq(receiver.valid),
            self.tx.eq(transmitter.line),
        ]
        wiring.connect(m, queue.r_stream, link.commands)
        wiring.connect(m, link.answers, transmitter.i)

    def _share_with_pin(
        self, m: Module, link: Link, hardware: wiring.Component, sampler: Sampler, restart: Value
    ) -> None:
        """Feed the core from the pin, except while a host has taken it.

        The flag `hosted` chooses between the link's stream and the gathered samples. The stream
        that is not chosen is always ready, so its inputs are dropped.
        """
        m.submodules.sampler = sampler
        gatherer = Gatherer(self.core)
        m.submodules.gatherer = ResetInserter(restart)(gatherer)
        wiring.connect(m, sampler.o, gatherer.i)
        hosted = Signal()
        with m.If(link.take | link.release):
            m.d.sync += hosted.eq(link.take)
        m.d.comb += [
            sampler.pin.eq(self.pin),
            gatherer.o.ready.eq(hardware.i.ready | hosted),
            # While the pin has the core, a stray STEP is answered at once and feeds nothing.
            link.inputs.ready.eq(hardware.i.ready | ~hosted),
            link.fresh.eq(hardware.o.valid | ~hosted),
        ]
        for source, chosen in ((link.inputs, hosted), (gatherer.o, ~hosted)):
            with m.If(chosen):
                m.d.comb += [
                    hardware.i.valid.eq(source.valid),
                    hardware.i.payload.eq(source.payload),
                ]

    def _alarms(self, hardware: wiring.Component) -> list[Value]:
        """Return the core's outputs beside its streams, such as a monitor's `alarm`, for the LEDs.

        A port that only repeats a field of the output stream is left out, and so are a host bus's.
        """
        if self.core.host_pins.inputs:  # A board leaves its bus idle.
            return []
        streamed_names = {*stream_ports(self.core), *self.core.outputs}
        return [
            getattr(hardware, name)
            for name, member in hardware.signature.members.items()
            if member.flow == Out and name not in streamed_names
        ]
