"""`fewbits build`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from fewbits.boards.bitstream import make_bitstream
from fewbits.boards.catalog import board_named
from fewbits.boards.loader import load_bitstream
from fewbits.boards.netlist import BoardDesign
from fewbits.boards.protocol import identity
from fewbits.files import CoreLike, PathLike, load_saved
from fewbits.folders import write_folder


@dataclass(frozen=True)
class Build:
    """The counts include the serial link. `rate` is the one that the clock's division gives."""

    core: str
    identity: str
    board: str
    bitstream: str
    clock_mhz: float
    fmax_mhz: float
    cells: int
    cells_available: int
    brams: int
    brams_available: int
    pin: str | None
    rate: float | None


def build(
    core: CoreLike,
    board: str = "icebreaker",
    output: PathLike = "build",
    *,
    pin: str | int | None = None,
    rate: float | None = None,
    program: bool = False,
) -> Build:
    """Write a bitstream, its report and nextpnr's log to the folder `output`, if timing is met.

    While no host uses it, the core samples the package pin `pin`, `rate` times a second: by
    default at the rate that it was designed for, or else on every clock. `program` loads the board.
    """
    saved = load_saved(core)
    if pin is not None and rate is None and saved.requirement:
        rate = saved.requirement.rate
    design = BoardDesign(
        saved.core, board_named(board), None if pin is None else str(pin).upper(), rate
    )
    made = make_bitstream(design)  # It raises if timing is not met.
    path = Path(output, board + design.board.flow.suffix)
    # `period` is the clocks from one sample of the pin to the next, or None without a pin.
    result = Build(
        str(saved.core),
        identity(saved.core).hex(),
        board,
        str(path),
        design.clock / 1e6,
        made.fmax_mhz,
        *made.cells,
        *made.brams,
        pin=design.pin,
        rate=design.period and design.clock / design.period,
    )
    report = asdict(result) | {"bitstream": path.name, "tools": made.tools}
    files = {
        path.name: made.contents,
        f"{board}.report.json": json.dumps(report, indent=2).encode() + b"\n",
        f"{board}.log": made.log.encode(),
    }
    write_folder(path.parent, files, inputs=[core])
    if program:
        load_bitstream(design.board, path)
    return result
