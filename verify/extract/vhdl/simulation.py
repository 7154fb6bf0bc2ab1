"""Has GHDL simulate the user's own VHDL, through a bench that takes its ports as rows of bits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.verify.extract.netlist import Bit
from fewbits.verify.extract.rewriting import edited
from fewbits.verify.extract.vhdl.ghdl import errors_in, ghdl
from fewbits.verify.extract.vhdl.outline import LOGIC, code_of
from fewbits.verify.extract.vhdl.probes import probes
from fewbits.verify.extract.vhdl.reader import VhdlNetlist, declare
from fewbits.verify.extract.vhdl.statements import READING, statements, template

STEP_NANOSECONDS = 1000
"""Longer than the `after` delays that people write to make waves easier to read."""
_ROW_FEMTOSECONDS = 2 * STEP_NANOSECONDS * 10**6
_ROWS_PER_CLOCK = 3
_BENCH = "fewbits_bench"
_QUIET = ("--assert-level=none", "--ieee-asserts=disable")

Levels = NDArray[np.int8]
"""A row for each clock, of 0, 1, and -1 for any other value."""


@dataclass(frozen=True)
class Simulation:
    """What each net showed before each clock. `stop` says why there are fewer than were asked."""

    levels: dict[Bit, Levels]
    clocks: int
    stop: str | None


def simulate(
    netlist: VhdlNetlist,
    clock: Bit | None,
    inputs: dict[Bit, Levels],
    clocks: int,
    probed: Sequence[str] = (),
    loads: Sequence[int] = (0,),
) -> Simulation:
    """The ports are all seen, and so are inner signals of logic, vectors, integers and booleans.

    The registers `probed` are seen too. On each clock for which `loads` has a number other than 0,
    those that can hold it take it.
    """
    design, bench = netlist.design, _Bench(netlist, clock, probed, loads)
    rows = np.zeros((clocks, _ROWS_PER_CLOCK, len(bench.bits) + 1), np.uint8)
    for column, bit in enumerate(bench.bits):
        if bit == clock:
            rows[:, 1, column] = 1
        elif bit in inputs:
            rows[:, :, column] = inputs[bit][:, np.newaxis]
    rows += ord("0")
    rows[:, :, -1] = ord("\n")
    texts = {
        file: edited(text, probes(design.outline, code_of(text), bench.columns))
        for file, text in design.texts.items()
    } | {
        "shared.vhd": template("shared.vhd").substitute(width=len(bench.bits)),
        "bench.vhd": bench.text,
    }
    end = f"--stop-time={2 * STEP_NANOSECONDS * _ROWS_PER_CLOCK * clocks}ns"
    with workspace() as folder:
        design.write(folder, texts)
        (folder / "stimulus.txt").write_bytes(rows.tobytes())
        for command in (["-i", *design.options, *texts], ["-m", *design.options, _BENCH]):
            if (result := ghdl(*command, folder=folder)).returncode:
                cause = design.sources.restore_names(errors_in(result.stderr)[0])
                raise InputError(f"GHDL cannot simulate {netlist.top}: {cause}")
        result = ghdl("-r", *design.options, _BENCH, "--vcd=waves.vcd", end, *_QUIET, folder=folder)
        waves = _Waves(folder / "waves.vcd")
    stop = None
    if result.returncode or waves.clocks < clocks:
        stop = design.sources.restore_names(_why_it_stopped(result.stdout + result.stderr))
    clocks = min(clocks, waves.clocks)
    levels: dict[Bit, Levels] = {}
    named = {f"{_BENCH}.fewbits_design.{name}": bits[::-1] for name, bits in netlist.wires.items()}
    for name, bits in ({"fewbits_shared.fewbits_ports": bench.bits} | named).items():
        if (columns := waves.before_clocks(name, len(bits), clocks)) is not None:
            levels |= zip(bits, columns.T, strict=True)
    return Simulation(levels, clocks, stop)


def _why_it_stopped(printed: str) -> str:
    error = re.search(r"(?:error|info): ?(.*)", printed)
    return error[1] if error else "it ended early"


class _Bench:
    """`bits` are those of the ports, in the order of a row: each port from left to right.

    Those of the probed registers follow, and `columns` says where each is.
    """

    def __init__(
        self, netlist: VhdlNetlist, clock: Bit | None, probed: Sequence[str], loads: Sequence[int]
    ) -> None:
        design, outline = netlist.design, netlist.design.outline
        self.bits: list[Bit] = []
        drive, observe, subtypes = [], [], []
        for name, port in netlist.ports.items():
            start = f"fewbits_at := {len(self.bits)};"
            subtype = outline.port_subtype(design.entity, name) or ""
            try:
                made = statements(outline, name, subtype)
            except LookupError:
                if port.direction == "input":
                    raise InputError(
                        f"the input {name} of {netlist.top} has a type that no bench can be made "
                        "for; put the entity in one whose ports are plainer"
                    ) from None
                continue
            self.bits += reversed(port.bits.values())
            observe += [start, made.read]
            subtypes.append(made.declare)
            if port.direction == "input":
                drive += [start, made.write]
        self.columns: dict[str, range] = {}
        for name in probed:
            self.columns[name] = range(len(self.bits), len(self.bits) + len(netlist.wires[name]))
            self.bits += reversed(netlist.wires[name])
        ports = {name: each.subtype for each in design.entity.ports for name in each.names}
        # From U, the clock's first value would count as an edge.
        signals = [
            f"signal {name} : {subtype}"
            + (
                " := '0';"
                if netlist.wires.get(name) == [clock] and outline.base(subtype) == LOGIC
                else ";"
            )
            for name, subtype in ports.items()
        ]
        self.text = template("bench.vhd").substitute(
            context=design.entity.context,
            generics=f"generic ({declare(design.generics)});" if design.generics else "",
            declarations="\n".join([*signals, *subtypes]),
            entity=design.entity.name,
            ports=", ".join(f"{name} => {name}" for name in ports),
            drive="\n".join(drive),
            observe="\n".join(observe),
            step=STEP_NANOSECONDS,
            reading=READING,
            # Each begins with the clock's second row, when the first has been observed.
            loads=", ".join(
                f"{value} after {2 * STEP_NANOSECONDS * (_ROWS_PER_CLOCK * index + 1)} ns"
                for index, value in enumerate(loads)
            ),
        )


class _Waves:
    """GHDL's VCD, which has one declaration or change on each line. It may be cut short."""

    def __init__(self, path: Path) -> None:
        text = path.read_text("latin-1") if path.exists() else ""
        header, _, body = text.partition("$enddefinitions $end")
        self._codes: dict[str, str] = {}
        scopes = []
        for words in map(str.split, header.splitlines()):
            match words:
                case ["$scope", _, name, *_]:
                    scopes.append(name)
                case ["$upscope", *_]:
                    scopes.pop()
                case ["$var", _, _, code, name, *_]:
                    self._codes[".".join([*scopes, name.partition("[")[0]]).lower()] = code
        self._changes: dict[str, dict[int, str]] = {code: {} for code in self._codes.values()}
        row = 0
        for line in body.splitlines():
            if line.startswith("#"):
                row = int(line[1:]) // _ROW_FEMTOSECONDS
            elif line:
                value, code = line[1:].split() if line[0] in "br" else (line[0], line[1:])
                # It is seen in the first row of a clock, so a later change counts for the next.
                self._changes[code][-(-row // _ROWS_PER_CLOCK)] = value
        self.clocks = -(-row // _ROWS_PER_CLOCK)

    def before_clocks(self, name: str, width: int, clocks: int) -> Levels | None:
        """The leftmost bit first. An integer is written without its leading zeros."""
        changes = self._changes.get(self._codes.get(name, ""))
        if not changes:
            return None
        text = "".join(value.rjust(width, "0")[-width:] for value in changes.values())
        letters = np.frombuffer(text.encode(), "S1").reshape(-1, width)
        values = np.select(
            [np.isin(letters, [b"0", b"L"]), np.isin(letters, [b"1", b"H"])], [0, 1], -1
        )
        latest = np.searchsorted(list(changes), np.arange(clocks), side="right") - 1
        return values[latest].astype(np.int8)
