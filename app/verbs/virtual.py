"""`fewbits virtual`."""

from contextlib import AbstractContextManager

from fewbits.boards.catalog import board_named
from fewbits.boards.netlist import Design
from fewbits.boards.terminal import terminal
from fewbits.boards.virtual import VirtualBoard
from fewbits.files import CoreLike, load


def virtual(core: CoreLike, board: str = "icebreaker") -> AbstractContextManager[str]:
    """Gives the serial port of an iCE40 board that holds `core` and is simulated gate by gate."""
    return terminal(VirtualBoard(Design(load(core), board_named(board))).exchange)
