"""Runs GHDL, and reads the netlist that it prints with `--out=dump`.

Its Verilog would be easier to read, but is not the same circuit: there GHDL 2.0 loses `when others`
and some initial values, and every version takes `mod` of a negative number as unsigned.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fewbits.spec.errors import InputError, ToolError

SIGNALS = ("signal", "isignal", "output", "ioutput", "inout", "iinout")
"""The kinds of cell that stand for a signal, a variable or a port."""

_NET = re.compile(r"\{n(\d+)w(\d+)\}")
_PORT = re.compile(r"^    (input|output|inout) (.*?)(?:\[[\d:?]+\])?;", re.MULTILINE)
_INSTANCE = re.compile(
    r"^(?:    # (?P<place>.*)\n)?    instance (?P<name>.*)\{i\d+\}: \$?(?P<kind>.*)\n"
    r"(?P<body>(?:      .*\n)*)",
    re.MULTILINE,
)


def ghdl(*arguments: str, folder: Path) -> subprocess.CompletedProcess[str]:
    """Run GHDL in `folder`, and return its status and what it printed."""
    program = shutil.which("ghdl")
    if program is None:
        raise ToolError(
            "reading VHDL needs GHDL 2.0 or later on the PATH; install ghdl with apt, dnf, "
            "Homebrew or MSYS2, or from https://github.com/ghdl/ghdl/releases"
        )
    return subprocess.run(
        [program, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="latin-1",
    )


def errors_in(printed: str) -> list[str]:
    """Return each error that GHDL `printed` as `file:line: message`, without the warnings.

    If none has a place, the result is GHDL's own message of failure, or else its last line.
    """
    placed = re.findall(
        r"(?m)^([\w-]+\.vhd:\d+):\d+:(?>(?:@\w+:)? ?(?:error: ?)?)(?!warning|note)(.*)", printed
    )
    if placed:
        return [f"{at}: {text}" for at, text in placed]
    own_or_last = r"(?m)^(?:Message|raised|\S*ghdl\S*?:(?!warning|note|info)).*|^.*(?=\s*\Z)"
    said = re.findall(own_or_last, printed)
    return [f"ghdl failed: {said[0]}"]


class GhdlNet(NamedTuple):
    """A vector of bits, which prints as the Verilog `wire` that stands for it."""

    wire: str
    width: int

    def __str__(self) -> str:
        return self.wire if self.width else "1'b0"


UNCONNECTED = GhdlNet("", 0)


@dataclass(frozen=True, eq=False)
class Cell:
    """One operator, constant or signal. Its `kind` is GHDL's name for it, such as `add`."""

    kind: str
    place: str
    parameters: list[int]
    inputs: list[GhdlNet]
    outputs: list[GhdlNet]


class FlatDesign:
    """The netlist that GHDL printed as `dump`, with each instance replaced by its module's cells.

    A signal without a label joins each port of an instance to the net outside. `drivers` has the
    cell that drives each net, and `wires` declares all the nets in Verilog. Each of `labels` has
    the user's dotted name for a net, the net, and a direction if it is a top port.
    """

    def __init__(self, dump: str) -> None:
        self.cells: list[Cell] = []
        self.nets: list[GhdlNet] = []
        self.labels: list[tuple[str, GhdlNet, str | None]] = []
        parts = re.split(r"^  module \{m\d+\} ", dump, flags=re.MULTILINE)[1:]
        # GHDL declares its own cells as modules too, with a $. The top is the first of the rest.
        self._modules = {text.partition("\n")[0]: text for text in parts if text[0] != "$"}
        self._add_module(next(iter(self._modules.values())), "")
        self.drivers = {net: cell for cell in self.cells for net in cell.outputs}
        self.wires = [f"logic [{net.width - 1}:0] {net};" for net in self.nets if net.width]

    def _add_module(self, text: str, prefix: str) -> Cell:
        """Add one instance of the module `text`, whose signals' names get a `prefix`.

        Return the cell that stands for the world outside, whose outputs are the module's inputs.

        The dump lists that cell as the module's first instance. The ports, with the inputs first,
        are paired with its nets. Instances of other modules are added in turn, and a signal gets a
        label if the last part of its name has the backslash with which GHDL marks a user's names.
        """
        # Each instance numbers its nets alike, so the count of nets so far makes their names
        # unique.
        scope = f"n{len(self.nets)}_"
        cells = [(each["name"], _cell(each, scope)) for each in _INSTANCE.finditer(text)]
        self.nets += [net for _, cell in cells for net in cell.outputs]
        _, outside = cells.pop(0)
        ports = sorted(_PORT.findall(text), key=lambda port: port[0] != "input")
        for (mode, name), net in zip(ports, outside.outputs + outside.inputs, strict=True):
            direction = None if prefix else mode.replace("inout", "output")
            self.labels.append((prefix + _plain(name), net, direction))
        for name, cell in cells:
            path = prefix + _plain(name)
            if cell.kind in self._modules:
                self._add_instance(path, cell)
            elif cell.outputs:
                self.cells.append(cell)
                if cell.kind in SIGNALS and re.search(r"\\[^.]*$", name):
                    self.labels.append((path, cell.outputs[0], None))
        return outside

    def _add_instance(self, name: str, cell: Cell) -> None:
        """Add the module that `cell` instantiates, and a signal for each of its ports.

        The signals lead from the cell's inputs into the module, and from the module to the
        cell's outputs. A module with no instances at all is an entity that was not given.
        """
        text = self._modules[cell.kind]
        if not _INSTANCE.search(text):
            raise InputError(
                f"{name} is an instance of {_plain(cell.kind)}, whose entity is not among the "
                "files; add its file"
            )
        ports = self._add_module(text, f"{name}.")
        pairs = zip(cell.inputs + ports.inputs, ports.outputs + cell.outputs, strict=True)
        self.cells += [Cell("signal", cell.place, [], [source], [net]) for source, net in pairs]


def _cell(instance: re.Match[str], scope: str) -> Cell:
    """Parse one instance of the dump. The wires of its nets begin with `scope`.

    A net is printed as `{n12w8}`, with its number and its width.
    """
    cell = Cell(instance["kind"], instance["place"] or "", [], [], [])
    for line in instance["body"].splitlines():
        nets = [GhdlNet(scope + number, int(width)) for number, width in _NET.findall(line)]
        match line.split()[0]:
            case "parameters":
                cell.parameters.extend(map(int, re.findall(r"(?<=[= ])\d+(?= |$)", line)))
            case "input":
                cell.inputs.extend(nets or [UNCONNECTED])
            case "outputs":
                cell.outputs.extend(nets)
    return cell


def _plain(name: str) -> str:
    """Return one of GHDL's names as a user would write it.

    `\\Lanes.%1.\\count` is `lanes#1.count`: GHDL counts a generate's turns, not its indices.
    """
    name = re.sub(r"^%\d+", "process", name).replace(".%", "#")
    return name.replace("\\", "").lower()
