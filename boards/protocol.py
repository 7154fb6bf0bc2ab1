"""The serial protocol. The host sends one-byte commands, and the board answers each with one byte.

So a lost byte always leaves the answers short, and a damaged one leaves their number right and
their checksum wrong.
"""

import hashlib
import json
from enum import IntEnum

from fewbits.spec.core import Core
from fewbits.spec.kinds import to_plain

VERSION = 1
BAUD = 1_000_000
"""It divides every board's clock, and that of their USB bridges."""

QUEUE_BYTES = 512
"""The commands that a board can hold while its core stalls: one iCE40 block RAM."""

ARGUMENT_BITS = 6


class Opcode(IntEnum):
    """The top two bits of a command. The other six are its argument."""

    LOAD = 0
    """Shift the argument into the low end of the input word. The answer is the command."""
    STEP = 1
    """The same, then give the word to the core. The answer is the low byte of its output."""
    READ = 2
    """The answer is the byte at the argument's address."""
    RESET = 3
    """Restart the core and the checksum. The answer is the command."""


TAKE, RELEASE = 0, 1
"""RESET's arguments: whether the core then listens to the host, or to the board's own pin."""

# READ's addresses, lowest byte first. The checksum is the CRC-32 of every command and its answer
# since RESET, without those that read the checksum.
CHECKSUM = range(0, 4)
OUTPUT = range(4, 8)
IDENTITY = range(8, 16)


def command(opcode: Opcode, argument: int = 0) -> int:
    """Return the byte of one command."""
    return opcode << ARGUMENT_BITS | argument


def reading(addresses: range) -> bytes:
    """Return the commands that read these addresses."""
    return bytes(command(Opcode.READ, address) for address in addresses)


def identity(core: Core) -> bytes:
    """Return a hash of the whole spec. Its text form would abbreviate long tables."""
    text = json.dumps([VERSION, to_plain(core)], sort_keys=True)
    return hashlib.sha256(text.encode()).digest()[: len(IDENTITY)]
