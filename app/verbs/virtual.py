"""`fewbits virtual`."""

import sys
from contextlib import AbstractContextManager

from fewbits.boards.catalog import board_named
from fewbits.boards.netlist import BoardDesign
from fewbits.boards.virtual import VirtualBoard
from fewbits.files import CoreLike, load
from fewbits.spec.errors import InputError


def virtual(core: CoreLike, board: str = "icebreaker") -> AbstractContextManager[str]:
    """Gives the serial port of an iCE40 board that holds `core` and is simulated gate by gate."""
    if sys.platform == "win32":
        raise InputError("a virtual board needs a pseudo-terminal, which Windows lacks; use WSL")
    from fewbits.boards.terminal import terminal  # It imports modules that only POSIX has.

    return terminal(VirtualBoard(BoardDesign(load(core), board_named(board))).exchange)
