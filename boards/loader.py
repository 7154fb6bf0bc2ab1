"""Calls the program that a board's owners usually load it with."""

import logging
import shutil
import subprocess
from pathlib import Path

from fewbits.boards.catalog import Board
from fewbits.spec.errors import ToolError

log = logging.getLogger(__name__)


def load_bitstream(board: Board, bitstream: Path) -> None:
    name, *options = board.loader.split()
    if (program := shutil.which(name)) is None:
        raise ToolError(f"{bitstream} is built, but {name} is not on the PATH to load it")
    log.info("Loading the board")
    # An absolute path cannot be taken for an option.
    result = subprocess.run(
        [program, *options, bitstream.absolute()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        cause = " ".join(result.stdout.strip().splitlines()[-2:]) or f"status {result.returncode}"
        raise ToolError(f"{bitstream} is built, but {name} failed: {cause}")
