"""The board's side of the serial protocol.

The host sends one-byte commands, and each gets one byte back. LOAD shifts its argument into the low
end of the input word. STEP does so too, gives the word to the core, and is answered with the low
byte of its output. READ is answered with the byte at its argument's address, where the checksum
comes first. RESET says whether the host takes the core or releases it to the board's pin. LOAD and
RESET are answered with the command itself.
"""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from fewbits.boards.protocol import (
    ARGUMENT_BITS,
    CHECKSUM,
    OUTPUT,
    RELEASE,
    Opcode,
    identity,
)
from fewbits.spec.core import Core

COMMAND = data.StructLayout({"argument": ARGUMENT_BITS, "opcode": 8 - ARGUMENT_BITS})


class Link(wiring.Component):
    """Obeys `commands` one at a time, each of which stays in its stream until it is answered.

    `inputs` goes to the core, and `output` is the core's latest, new in a clock after `fresh`.
    `take` and `release` are high for one clock of the RESET that asks for them.
    """

    def __init__(self, core: Core) -> None:
        self.core = core
        super().__init__(
            {
                "commands": In(stream.Signature(8)),
                "answers": Out(stream.Signature(8)),
                "inputs": Out(stream.Signature(data.StructLayout(core.inputs))),
                "output": In(8 * len(OUTPUT)),
                "fresh": In(1),
                "take": Out(1),
                "release": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        """Build the state machine that takes a command, waits for the core and answers.

        Only a STEP goes through `offer` and `collect`. The CRC takes the command in `listen` and
        its answer in `answer`, and the answer to a RESET restarts it.
        """
        m = Module()
        m.submodules.crc = crc = CRC32_ISO_HDLC(data_width=8).create()
        command = COMMAND(self.commands.payload)
        word = self.inputs.payload.as_value()
        # Everything enters the checksum but the reads of the checksum itself.
        summed = (command.opcode != Opcode.READ) | (command.argument >= CHECKSUM.stop)
        m.d.comb += self.answers.payload.eq(self._answer(command, crc.crc))

        with m.FSM():
            with m.State("listen"), m.If(self.commands.valid):
                m.d.comb += [crc.data.eq(command), crc.valid.eq(summed)]
                m.next = "answer"
                with m.Switch(command.opcode):
                    with m.Case(Opcode.LOAD):
                        m.d.sync += word.eq(Cat(command.argument, word))
                    with m.Case(Opcode.STEP):
                        m.d.sync += word.eq(Cat(command.argument, word))
                        m.next = "offer"
                    with m.Case(Opcode.RESET):
                        m.d.comb += self.release.eq(command.argument == RELEASE)
                        m.d.comb += self.take.eq(~self.release)
            with m.State("offer"):
                m.d.comb += self.inputs.valid.eq(1)
                with m.If(self.inputs.ready):
                    m.next = "collect"
            with m.State("collect"), m.If(self.fresh):
                m.next = "answer"
            with m.State("answer"):
                m.d.comb += [self.answers.valid.eq(1), crc.data.eq(self.answers.payload)]
                with m.If(self.answers.ready):
                    m.d.comb += [
                        self.commands.ready.eq(1),
                        crc.start.eq(command.opcode == Opcode.RESET),
                        crc.valid.eq(summed & ~crc.start),
                    ]
                    m.next = "listen"
        return m

    def _answer(self, command: data.View, checksum: Value) -> Value:
        """Return the byte that answers `command`.

        `identity` is a hash of the core's spec, by which the host knows what the board holds.
        """
        # These are READ's 16 bytes in the order of their addresses, which take 4 bits.
        readable = Cat(checksum, self.output, *(Const(byte, 8) for byte in identity(self.core)))
        echo_or_output = Mux(command.opcode == Opcode.STEP, self.output[:8], command.as_value())
        read = readable.word_select(command.argument[:4], 8)
        return Mux(command.opcode == Opcode.READ, read, echo_or_output)
