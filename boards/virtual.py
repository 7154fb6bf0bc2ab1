"""A board without the board: its gates, and a serial bridge that shares no code with them."""

import numpy as np
from numpy.typing import NDArray

from fewbits.boards.catalog import BOARDS, ICESTORM
from fewbits.boards.gates import OBSERVED, gate_level
from fewbits.boards.netlist import BoardDesign
from fewbits.sim.device import PATIENCE, unpack
from fewbits.spec.errors import InputError

Levels = NDArray[np.uint8]
"""A wire's level at each clock."""

_POWER_ON_CLOCKS = 1000
_IDLE_CLOCKS = 256


class VirtualBoard:
    """A board simulated gate by gate, whose clock runs only within `wait` and `exchange`.

    `pin` is the level on the sampled pin, and `leds` has a bit for each LED that is lit. The bridge
    takes `bit_clocks` for a bit, which need not be the board's own number, or whole.
    """

    def __init__(self, design: BoardDesign) -> None:
        """Build the chip's simulator, and run it with an idle line through its power-on reset.

        Only iCE40 netlists are given models of their cells. `design.divisor` is the board's own
        number of clocks in a bit.
        """
        if design.board.flow is not ICESTORM:
            names = [name for name, board in BOARDS.items() if board.flow is ICESTORM]
            raise InputError(f"only iCE40 boards can be virtual: {', '.join(names)}")
        self.bit_clocks = float(design.divisor)
        self.pin = 0
        self._chip = gate_level(design)
        self.wait(_POWER_ON_CLOCKS)

    def wait(self, clocks: int) -> Levels:
        """Run for so many clocks with the line idle, and return the levels on `tx`."""
        return self._drive(np.ones(clocks, np.uint8))

    def exchange(self, sent: bytes) -> bytes:
        """Send bytes with no gap between them, and return all that comes back.

        The board answers each byte with one. So the line idles in short runs until there are as
        many answers, or until `PATIENCE` clocks have passed.
        """
        received, line = b"", self._drive(encode(sent, self.bit_clocks))
        for _ in range(PATIENCE // _IDLE_CLOCKS):
            more, rest = decode(line, self.bit_clocks)
            if len(received := received + more) >= len(sent):
                break
            line = np.concatenate([rest, self.wait(_IDLE_CLOCKS)])
        return received

    def _drive(self, rx: Levels) -> Levels:
        """Run a clock for each level of `rx`, note the last LEDs, and return the levels on `tx`.

        The chip's input has `rx` in bit 0 and the sampled pin in bit 1. Its `exchange` runs a clock
        for each input, and `unpack` splits the outputs into the fields of `OBSERVED`.
        """
        observed = unpack(self._chip.exchange(rx | np.uint8(self.pin << 1)), OBSERVED)
        self.leds = int(observed["leds"][-1])
        return observed["tx"]


def encode(sent: bytes, bit_clocks: float) -> Levels:
    """Return the levels that send each byte: a low start bit, its bits, and a high stop bit."""
    # A frame is written here as a number, and is sent from its right.
    bits = [int(bit) for byte in sent for bit in reversed(f"1{byte:08b}0")]
    clocks = np.arange(int(len(bits) * bit_clocks))
    return np.array(bits, np.uint8).take((clocks / bit_clocks).astype(int))


def decode(line: Levels, bit_clocks: float) -> tuple[bytes, Levels]:
    """Return the bytes of the whole frames on `line`, and the levels of one that has only begun.

    It looks for the next low level, and samples the middles of the ten bits from there: start,
    eight of data, and stop. A frame whose stop bit is low is dropped.
    """
    middles = ((np.arange(10) + 0.5) * bit_clocks).astype(int)
    levels, received, start = line.tobytes(), bytearray(), 0
    while (start := levels.find(0, start)) >= 0:
        if start + middles[-1] >= len(line):
            return bytes(received), line[start:]
        _, *bits, stop = line[start + middles]
        if stop:
            received.extend(np.packbits(bits[::-1]))
        start += middles[-1]
    return bytes(received), line[:0]
