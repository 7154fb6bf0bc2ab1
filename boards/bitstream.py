"""Places, routes and packs a design, and holds it to the board's size and clock."""

import json
import logging
import re
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack

from fewbits.boards.netlist import BoardDesign, synthesize
from fewbits.spec.errors import CheckError, ImpossibleError, InputError, ToolError
from fewbits.synth.cache import cached, whole
from fewbits.synth.tools import YOSYS, nextpnr

log = logging.getLogger(__name__)


Use = dict[str, tuple[int, int]]
"""How many cells of each kind a design takes, and how many the chip has."""


class Bitstream(NamedTuple):
    """A bitstream and its figures. `log` is nextpnr's, with the critical path.

    `cells` and `brams` each have the number that is used, and then the number on the chip.
    """

    contents: bytes
    log: str
    fmax_mhz: float
    cells: tuple[int, int]
    brams: tuple[int, int]
    tools: dict[str, str]


def make_bitstream(design: BoardDesign) -> Bitstream:
    """Return the cached bitstream of `design`, or raise an error if it is too large or slow.

    Yosys synthesizes it, nextpnr places and routes it, and the chip's packer writes the bitstream.
    The last two run only if the cache has no build from the same netlist, options and tool
    versions.

    `cached` calls `make` only for new `ingredients`. The netlist's file is named by a hash of its
    sources, so its name stands for its contents.
    """
    flow = design.board.flow
    tools = {tool.name: tool.version for tool in (YOSYS, flow.nextpnr, flow.packer)}
    netlist = synthesize(design)
    # Gowin's constraints do not carry the clock, so it is always given here too.
    options = f"{design.board.device} {flow.placing} --freq {design.clock / 1e6} --seed 1"

    def make(folder: Path) -> None:
        """Place, route and pack in `folder`, and save the `Bitstream` there as `packed`.

        `whole` returns a path, or raises an error if a tool left that file cut short.
        """
        (folder / flow.constraints).write_text(netlist.constraints)
        placement = _place(design, netlist.json, options, folder)
        log.info("Packing the bitstream")
        result = flow.packer.run(*flow.packing.split(), folder=folder)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2]
            raise ToolError(f"{flow.packer.name} failed: {cause}")
        clocks = json.loads(whole(folder / "report.json").read_text())["fmax"].values()
        fmax, use = min(clock["achieved"] for clock in clocks), _use(placement)
        if fmax * 1e6 < design.clock:
            raise CheckError(
                f"timing fails: {design.core} runs at {fmax:.1f} MHz, "
                f"and the clock of {design.board.name} is {design.clock / 1e6:g} MHz; "
                "choose a faster board or a simpler core"
            )
        contents = whole(folder / "bitstream").read_bytes()
        made = Bitstream(contents, placement, round(fmax, 1), use[flow.cell], use[flow.bram], tools)
        (folder / "packed").write_bytes(msgpack.encode(made))

    ingredients = [netlist.json.name, netlist.constraints, options, flow.packing, *tools.values()]
    return msgpack.decode(cached("packed", ingredients, make).read_bytes(), type=Bitstream)


def _place(design: BoardDesign, netlist: Path, options: str, folder: Path) -> str:
    """Run nextpnr and return its log. A wrong pin or a lack of room is named as such.

    If nextpnr fails, its log may still have the table of cells, which shows whether the design is
    too large. Any other failure is raised as it came.
    """
    log.info("Placing and routing")
    tool = design.board.flow.nextpnr
    try:
        return nextpnr(tool, netlist, options, folder)
    except ToolError as error:
        if design.pin and re.search(rf"(?i)\bpin\b.*\b{design.pin}\b", str(error)):
            raise InputError(f"the chip on {design.board.name} has no pin {design.pin}") from None
        if (path := folder / f"{tool.name}.log").exists():
            _require_fit(design, _use(path.read_text(errors="replace")))
        raise


def _require_fit(design: BoardDesign, use: Use) -> None:
    """Raise `ImpossibleError`, naming each kind of cell of which the chip has too few."""
    names = {design.board.flow.cell: "logic cells", design.board.flow.bram: "block RAMs"}
    short = [
        f"{used:,} {names.get(kind, kind)} (the chip has {available:,})"
        for kind, (used, available) in use.items()
        if used > available
    ]
    if short:
        raise ImpossibleError(
            f"with its serial link {design.core} is too large for {design.board.name}: "
            f"it needs {' and '.join(short)}"
        )


def _use(placement: str) -> Use:
    """Read the use of each kind of cell from the log. A design that is too large gets no report."""
    # A row of nextpnr's table looks like `ICESTORM_LC:  120/ 1280  9%`.
    rows = re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", placement)
    return {name: (int(used), int(available)) for name, used, available in rows}
