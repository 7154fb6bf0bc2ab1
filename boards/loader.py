"""Calls the program that a board's owners usually load it with."""

import logging
import re
import shutil
import subprocess
from pathlib import Path

from fewbits.boards.catalog import Board
from fewbits.spec.errors import ToolError

log = logging.getLogger(__name__)

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Both loaders end with 0 even if the chip did not start. CDONE is rightly low while the chip is
# held in reset, so only the last reading counts.
_FAILURE = re.compile(r"(?m)^(.*[ :])?FAIL *$|cdone: low(?![\s\S]*cdone: )")


def load_bitstream(board: Board, bitstream: Path) -> None:
    """Load `bitstream` into `board`, and raise `ToolError` unless the chip takes it."""
    name, *options = board.loader.split()
    if (program := shutil.which(name)) is None:
        raise ToolError(f"{bitstream} is built, but {name} is not on the PATH to load it")
    log.info("Loading the board")
    # An absolute path cannot be taken for an option.
    result = subprocess.run(
        [program, *options, bitstream.absolute()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    if result.returncode:
        cause = " ".join(result.stdout.strip().splitlines()[-2:]) or f"status {result.returncode}"
        raise ToolError(f"{bitstream} is built, but {name} failed: {cause}")
    if sign := _FAILURE.search(_COLOUR.sub("", result.stdout)):
        message = (
            f"{bitstream} is built, but the chip did not take it: {name} says {sign[0].strip()!r}"
        )
        raise ToolError("; ".join(filter(None, [message, board.advice])))
