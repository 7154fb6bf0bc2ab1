"""Has GHDL simulate the user's own VHDL, in a bench that reads its inputs as rows of bits.

A *row* has a bit for each port's nets, and then for each *probed* register: one that statements
added to the user's process can load and show.

The bench applies a row, waits a step, copies the ports to the signal `fewbits_ports`, and waits
another. So a row lasts two steps. `netlist.wires` has each signal's bits from the right.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.verify.extract.circuit import ONE, UNKNOWN, ZERO, Trits
from fewbits.verify.extract.netlist import Bit
from fewbits.verify.extract.vhdl.ghdl import errors_in, ghdl
from fewbits.verify.extract.vhdl.outline import LOGIC
from fewbits.verify.extract.vhdl.probes import probes
from fewbits.verify.extract.vhdl.reader import VhdlNetlist
from fewbits.verify.extract.vhdl.statements import READING, statements, template

STEP_NANOSECONDS = 1000
"""Longer than the `after` delays that people write to make waves easier to read."""
_CLOCK = (0, 1, 0)  # its level in each of its rows, while the other inputs hold
_ROW_NANOSECONDS = 2 * STEP_NANOSECONDS
_CLOCK_NANOSECONDS = len(_CLOCK) * _ROW_NANOSECONDS
_BENCH = "fewbits_bench"
_QUIET = ("--assert-level=none", "--ieee-asserts=disable")

_TRITS = np.full(256, UNKNOWN, np.uint8)  # by the character of a std_logic
_TRITS[list(b"0L1H")] = ZERO, ZERO, ONE, ONE

Stimulus = Mapping[Bit, NDArray[np.bool_]]
"""The level of each input on each clock."""


class Simulation(NamedTuple):
    """The `levels` that each visible net showed before each of so many `clocks`.

    `stop` says why there are fewer clocks than were asked for.
    """

    levels: dict[Bit, Trits]
    clocks: int
    stop: str | None

    def shown(self, bits: Sequence[Bit]) -> Trits:
        """Return a row of `bits` for each clock. Those that the simulation hides are unknown."""
        hidden = np.full(self.clocks, UNKNOWN, np.uint8)
        columns = [self.levels.get(bit, hidden)[: self.clocks] for bit in bits]
        return np.array(columns, np.uint8).reshape(len(bits), self.clocks).T


def simulate(
    netlist: VhdlNetlist,
    clock: Bit | None,
    inputs: Stimulus,
    clocks: int,
    probed: Sequence[str] = (),
    loads: Sequence[int] = (0,),
) -> Simulation:
    """Simulate the VHDL behind `netlist` for so many `clocks`, and return what its nets showed.

    The ports are all visible, and so are inner signals of logic, vectors, integers and booleans,
    and the registers `probed`. On each clock for which `loads` has a number other than 0, those of
    the probed registers that can hold that number take it.

    The inputs go to a file, as three lines of 0 and 1 for each clock, with the clock high in the
    second. GHDL imports, builds and runs the bench, and the levels are read back from its waves.

    `probes` gives the edits that add the probes to the user's text. A run that fails midway is no
    error here, and the result's `stop` has GHDL's reason.
    """
    design, columns = netlist.design, {}
    bench, row = _bench(netlist, clock, loads)
    for name in probed:
        start = len(row)
        row += reversed(netlist.wires[name])
        columns[name] = range(start, len(row))
    texts = design.edited(partial(probes, design.outline, columns))
    texts |= {"shared.vhd": template("shared.vhd").substitute(width=len(row)), "bench.vhd": bench}
    applied: dict[Bit | None, NDArray[Any]] = {
        bit: levels.repeat(len(_CLOCK)) for bit, levels in inputs.items()
    }
    applied[clock] = np.tile(_CLOCK, clocks)
    low = np.zeros_like(applied[clock])
    lines = np.transpose([applied.get(bit, low) for bit in row])
    end = f"--stop-time={_CLOCK_NANOSECONDS * clocks}ns"
    named = {f"{_BENCH}.fewbits_design.{name}": bits[::-1] for name, bits in netlist.wires.items()}
    wires = {"fewbits_shared.fewbits_ports": row} | named
    with workspace(texts, "latin-1") as folder:
        np.savetxt(folder / "stimulus.txt", lines, "%d", delimiter="")
        for command in (["-i", *design.options, *texts], ["-m", *design.options, _BENCH]):
            if (result := ghdl(*command, folder=folder)).returncode:
                cause = design.sources.restore_names(errors_in(result.stderr)[0])
                raise InputError(f"GHDL cannot simulate {netlist.top}: {cause}")
        result = ghdl("-r", *design.options, _BENCH, "--vcd=waves.vcd", end, *_QUIET, folder=folder)
        try:
            levels, reached = _read_waves(folder / "waves.vcd", wires)
        except (OSError, InputError):  # it stopped before its waves were whole
            levels, reached = {}, 0
    stop = None
    if result.returncode or reached < clocks:
        error = re.search(r"(?:error|info): ?(.*)", result.stdout + result.stderr)
        stop = design.sources.restore_names(error[1]) if error else "it ended early"
    return Simulation(levels, min(clocks, reached), stop)


def _bench(netlist: VhdlNetlist, clock: Bit | None, loads: Sequence[int]) -> tuple[str, list[Bit]]:
    """Return the text of a test bench, and the nets of its row: each port from left to right.

    Each port gets statements that copy it to the row, and an input also those that drive it from
    there. `fewbits_at` is their position in the row. An output of an unknown type is left out.
    """
    _, outline, entity, generics, *_ = netlist.design
    row: list[Bit] = []
    drive = observe = declarations = ""
    for name, subtype in entity.ports.items():
        # From U, the clock's first value would count as an edge.
        is_clock = netlist.wires.get(name) == [clock] and outline.base(subtype) == LOGIC
        initial = " := '0'" if is_clock else ""
        declarations += f"signal {name} : {subtype}{initial};\n"
    for name, port in netlist.ports.items():
        try:
            made = statements(outline, name, outline.port_subtype(entity, name))
        except LookupError:
            if port.direction == "input":
                raise InputError(
                    f"the input {name} of {netlist.top} has a type that no bench can be made "
                    "for; put the entity in one whose ports are plainer"
                ) from None
            continue
        start = f"fewbits_at := {len(row)};\n"
        row += reversed(port.bits.values())
        declarations += made.declare
        observe += start + made.read
        if port.direction == "input":
            drive += start + made.write
    text = template("bench.vhd").substitute(
        context=entity.context,
        generics=f"generic ({'; '.join(generics.values())});" if generics else "",
        declarations=declarations,
        entity=entity.name,
        ports=", ".join(f"{name} => {name}" for name in entity.ports),
        drive=drive,
        observe=observe,
        step=STEP_NANOSECONDS,
        reading=READING,
        # Each begins with the clock's second row, when the first has been observed.
        loads=", ".join(
            f"{value} after {index * _CLOCK_NANOSECONDS + _ROW_NANOSECONDS} ns"
            for index, value in enumerate(loads)
        ),
    )
    return text, row


def _read_waves(path: Path, wires: Mapping[str, Sequence[Bit]]) -> tuple[dict[Bit, Trits], int]:
    """Return the values of `wires` before each clock, and the number of clocks in GHDL's VCD.

    `wires` has each signal's bits from left to right. One that the VCD lacks is left out.

    The VCD gives a row of values for each time at which something changes. Each clock takes the
    last row before its own time, and the characters are turned into trits.

    `fields` tells `vcd_rows` each signal's code in the VCD, and how to read its digits. Its times
    are in femtoseconds.
    """
    from fewbits.samples.waves import open_vcd, vcd_rows  # pyarrow is slow to load

    with path.open(encoding="latin-1") as text:
        _, signals, blocks = open_vcd(text)
        fields = {
            name: (signal.key, partial(_padded, len(wires[name])))
            for signal in signals
            if (name := signal.name.lower()) in wires
        }
        chunks = list(vcd_rows(blocks, signals, fields))
    times = np.concatenate([chunk["time"] for chunk in chunks]) // 10**6
    # A clock is seen as it stands at the end of its first row.
    ends = np.arange(_ROW_NANOSECONDS, times[-1] + 1, _CLOCK_NANOSECONDS)
    seen = times.searchsorted(ends) - 1
    values: dict[Bit, Trits] = {}
    for name in filter(fields.__contains__, wires):
        digits = np.concatenate([chunk[name] for chunk in chunks])[seen].view(np.uint8)
        values |= zip(wires[name], _TRITS[digits].reshape(-1, len(wires[name])).T, strict=True)
    return values, len(seen)


def _padded(width: int, digits: str) -> bytes:
    """Return `digits` at this `width`, since an integer is written without its leading zeros."""
    return digits.rjust(width, "0")[-width:].encode("latin-1")
