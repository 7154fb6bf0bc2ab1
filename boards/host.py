"""The host's side of the serial protocol.

A command is one byte, an opcode above `ARGUMENT_BITS` of argument, and the board answers each with
one byte. LOAD shifts its argument into the input word, and STEP does so too and then feeds the
core. `reading` gives a READ for each address of a range, such as `CHECKSUM`. RESET restarts the
core and the checksum, and hands the core to the host (`TAKE`) or back to any pin (`RELEASE`).
"""

import os
import re
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NoReturn

import numpy as np

from fewbits.boards.protocol import (
    ARGUMENT_BITS,
    BAUD,
    CHECKSUM,
    IDENTITY,
    OUTPUT,
    QUEUE_BYTES,
    RELEASE,
    TAKE,
    Opcode,
    command,
    identity,
    reading,
)
from fewbits.sim.device import Device, Payloads, as_integers, payload_type
from fewbits.spec.core import Core
from fewbits.spec.errors import CheckError, InputError
from fewbits.synth.tools import installed

PATIENCE_SECONDS = 2.0
"""The longest wait for an answer. Clearing the largest RAM takes a twentieth of it."""

BATCH_BYTES = QUEUE_BYTES - 32
"""The rest of the queue is for the checksum, and for the greeting of a run that follows at once."""
_GREETING_BYTES = 8
_STANDARD_BAUD = 38_400
_MOST_STALE_BYTES = 16 * QUEUE_BYTES


@contextmanager
def connect(core: Core, port: str) -> Iterator[Device]:
    """Yield the board on the serial port `port`, which must hold `core`, fresh from reset.

    It reads the hash of the loaded core's spec from the board, and compares it with that of `core`.
    On leaving, it resets the core and gives it back to any sampled pin.
    """
    installed("pyserial", "boards")
    import serial

    # A pseudo-terminal has no speed, and macOS takes only standard ones for it.
    is_pseudo = re.fullmatch(r"/dev/(pts/|ttys)[0-9]+", os.path.realpath(port))
    try:
        line = serial.Serial(
            port,
            _STANDARD_BAUD if is_pseudo else BAUD,
            timeout=PATIENCE_SECONDS,
            write_timeout=PATIENCE_SECONDS,
            exclusive=True,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot open {port} as a serial port: {error.args[-1]}") from None
    with line:
        try:
            session = Session(line)
            if (loaded := session.ask(reading(IDENTITY))) != identity(core):
                raise CheckError(
                    f"the board on {port} holds another core ({loaded.hex()}), "
                    f"not {core} ({identity(core).hex()}); build and load that one"
                )
            yield RemoteCore(core, session)
        finally:
            with suppress(OSError):
                line.write([command(Opcode.RESET, RELEASE)])


class Session:
    """Resets the board on the open pyserial port `line`, and returns only answers that check."""

    def __init__(self, line: Any) -> None:
        """Greet the board, whose checksum then starts from 0 as the host's does."""
        self._line = line
        self._checksum = 0
        with self._unplugging():
            self._greet()

    def ask(self, commands: bytes) -> bytes:
        """Send at most `BATCH_BYTES` commands, and return their answers.

        Reads of the board's checksum follow the commands. The host keeps the same running CRC-32,
        over each command and then its answer, and the two must agree.
        """
        count, answers = len(commands), b""
        with self._unplugging():
            self._line.write(commands + reading(CHECKSUM))
            while missing := count + len(CHECKSUM) - len(answers):
                answers += self._line.read(missing) or self._explain_shortfall()
        pairs = bytes(chain(*zip(commands, answers, strict=False)))
        self._checksum = zlib.crc32(pairs, self._checksum)
        if int.from_bytes(answers[count:], "little") != self._checksum:
            raise self._fault("a byte was damaged: the board's checksum differs from the host's")
        return answers[:count]

    def _greet(self) -> None:
        """Reset the board, and skip any answers to an aborted run by waiting for a random echo.

        The board answers LOAD and RESET with the command itself. So once a greeting of random LOADs
        and a RESET has come back, nothing older is still on its way.
        """
        loads = (
            command(Opcode.LOAD, secrets.randbits(ARGUMENT_BITS)) for _ in range(_GREETING_BYTES)
        )
        greeting = bytes([*loads, command(Opcode.RESET, TAKE)])
        self._line.write(greeting)
        received = b""
        while not received.endswith(greeting):
            more = self._line.read(1)
            if not more and len(received) < len(greeting):
                self._explain_shortfall()
            if not more or len(received) > _MOST_STALE_BYTES:
                raise self._fault("a byte of the greeting was damaged, or this is no fewbits board")
            received += more

    def _explain_shortfall(self) -> NoReturn:
        """Raise the reason for missing answers. If the board still answers, the line lost them."""
        self._line.write([command(Opcode.LOAD)])
        if not self._line.read(1):
            raise self._fault("the board is silent; is it powered, and its bitstream loaded?")
        raise self._fault("a byte was lost, or several were")

    @contextmanager
    def _unplugging(self) -> Iterator[None]:
        """Turn an error of the port, as from a pulled cable, into a `CheckError` that names it."""
        try:
            yield
        except OSError as error:
            raise self._fault(f"the port failed: {error}") from None

    def _fault(self, cause: str) -> CheckError:
        return CheckError(f"on {self._line.port}, {cause}")


class RemoteCore:
    """A core on a board, as a `Device`.

    Each input is some LOADs and a STEP, then a READ for each further byte of its output.
    """

    def __init__(self, core: Core, session: Session) -> None:
        self._core, self._session = core, session

    def exchange(self, inputs: Payloads) -> Payloads:
        """Send the next inputs in batches that fit the board's queue, and return their outputs.

        Each input becomes one row of commands. The LOADs and the STEP carry its bits, highest
        first. The answers from the STEP on are its output, lowest byte first.
        """
        output_bits = sum(self._core.outputs.values())
        shifts = np.arange(0, sum(self._core.inputs.values()), ARGUMENT_BITS)[::-1]
        reads = reading(OUTPUT[1 : -(-output_bits // 8)])
        row = [command(Opcode.LOAD)] * (len(shifts) - 1) + [command(Opcode.STEP), *reads]
        commands = np.tile(np.array(row, np.uint8), (len(inputs), 1))
        words = np.array(as_integers(inputs), object)[:, np.newaxis]
        commands[:, : len(shifts)] |= ((words >> shifts) % 2**ARGUMENT_BITS).astype(np.uint8)
        batches = np.split(commands.ravel(), range(BATCH_BYTES, commands.size, BATCH_BYTES))
        answers = np.frombuffer(b"".join(map(self._session.ask, map(bytes, batches))), np.uint8)
        output_bytes = answers.reshape(commands.shape)[:, len(shifts) - 1 :]
        return (output_bytes @ 256 ** np.arange(1 + len(reads))).astype(payload_type(output_bits))
