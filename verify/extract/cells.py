"""Has Yosys break the cells of a design into gates, and reads those into a `Netlist`.

Nothing is optimized on the way, because Yosys's optimizations choose a value for each x.

`Netlist.drive` gives a net its driver. A string in place of one is a *fault*: the reason to refuse
the module if that net turns out to matter. A net is a number, and a constant is a string such as
"0".
"""

import json
from collections.abc import Callable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.synth.tools import yosys
from fewbits.verify.extract.netlist import Bit, FlipFlop, Gate, Netlist, Port
from fewbits.verify.extract.storage import ClockEdge, find_latches, split_events

# The pin of each kind of storage that loads it asynchronously.
_LOAD_PINS = {"$dff": "", "$adff": "ARST", "$aldff": "ALOAD", "$dlatch": "EN"}
# Registers stay whole, with their names and lines. So do buffers, which show up double drivers.
_WHOLE = (*_LOAD_PINS, "$tribuf", "$buf")
MAX_SIGNAL_BITS = 1 << 19
# Yosys cannot add up widths, so it asserts how many signals there are of each width or more.
_FITS = "; ".join(
    f"select -assert-max {(MAX_SIGNAL_BITS >> bits) - 1} s:{1 << bits}:{1 << 30}"
    for bits in reversed(range(MAX_SIGNAL_BITS.bit_length()))
)
# A large RAM stays whole, and is a fault only if the decision reads it.
TO_GATES = f"""
{_FITS}
memory_collect; memory_map r:WR_PORTS=0 r:SIZE<=128 r:SIZE<=4096 r:WIDTH<=8 %i; dffunmap
wreduce -keepdc t:$shr; techmap -map shifts.v
techmap {" ".join(f"-dont_map {kind}" for kind in _WHOLE)}
write_json netlist.json
"""
TO_VERILOG = "\nflatten; opt; rename -top core; write_verilog -noattr core.v"
"""Ends a script by writing the design as one plain module, with its operators still whole."""
RULES = {"shifts.v": (resources.files(__package__) / "shifts.v").read_text()}
"""The files that `TO_GATES` reads."""
_GATES = {"$buf", "$_BUF_", "$_NOT_", "$_AND_", "$_OR_", "$_XOR_", "$_XNOR_", "$_MUX_"}
_UNSUPPORTED = {
    "$tribuf": "is a tri-state net",
    "$mem_v2": "comes from a RAM that is too large to analyze; cut the module after it",
}

Json = dict[str, Any]


class TooManyBitsError(InputError):
    """A module has more signals than can be read, of which `widest` is one of the widest."""

    def __init__(self, widest: str) -> None:
        super().__init__(
            f"the module's signals, such as {widest}, have over {MAX_SIGNAL_BITS:,} bits in all, "
            "which is the limit; give --top the part that decides, or use a smaller parameter"
        )


def read_tops(folder: Path) -> dict[str, Json]:
    """Return by name the top modules that `TO_GATES` wrote into `folder`."""
    modules = json.loads((folder / "netlist.json").read_bytes())["modules"]
    return {name: each for name, each in modules.items() if "top" in each["attributes"]}


def run_yosys(script: str, files: Mapping[str, str]) -> Json:
    """Run a `script` that reads one design from `files`, and return that design's gates."""
    with workspace({**files, **RULES}) as folder:
        yosys(script + TO_GATES, folder)
        (module,) = read_tops(folder).values()
    return module


def to_netlist(top: str, module: Json, locate: Callable[[str], str]) -> Netlist:
    """Return the netlist of a `module` in Yosys's JSON, with its ports, names and storage.

    The ports, named wires and cells are copied first. Then flip-flops with several edges get their
    clock and resets, and loops through multiplexers become latches. Yosys writes a constant with
    its highest bit first, so those are reversed.

    `locate` turns one of Yosys's `src` attributes into the user's `file:line`, for messages.
    """
    netlist = Netlist(top, "verilog", locate)
    for name, port in module["ports"].items():
        netlist.add_port(name, Port(port["direction"], _indexed(port)))
    for name, wire in module["netnames"].items():
        attributes = wire["attributes"]
        netlist.start(wire["bits"], attributes.get("init", "")[::-1])
        if not wire["hide_name"]:
            netlist.add_wire(name, _indexed(wire), attributes.get("src", ""))
    add_cells(netlist, module)
    # `rewriting` writes a list of events as a power, each bit of whose exponent is to rise.
    powers = (cell["connections"] for cell in module["cells"].values() if cell["type"] == "$pow")
    split_events(
        netlist,
        {pins["Y"][0]: [ClockEdge(bit, True) for bit in pins["B"][::-1]] for pins in powers},
    )
    find_latches(netlist)
    return netlist


def add_cells(netlist: Netlist, module: Json) -> None:
    """Drive each net of `netlist` by the cell that drives it in a `module` of Yosys's JSON."""
    for cell in module["cells"].values():
        kind, pins = cell["type"], cell["connections"]
        outputs = (pin for pin, way in cell["port_directions"].items() if way == "output")
        for index, bit in (each for pin in outputs for each in enumerate(pins[pin])):
            if kind in _GATES:
                # Each kind has the first one, two or three of these inputs.
                operands = tuple(pins[pin][index] for pin in "ABS" if pin in pins)
                netlist.drive(bit, Gate(kind, operands))
                continue
            netlist.drive(bit, _storage(netlist, cell, index))
            if "src" in cell["attributes"]:
                netlist.places[bit] = cell["attributes"]["src"]


def _storage(netlist: Netlist, cell: Json, index: int) -> FlipFlop | str:
    """Return bit `index` of a register or a latch, or for any other cell why it cannot be used.

    Every kind becomes a flip-flop with an active-high asynchronous load. A plain one never loads,
    `$adff` loads a constant, `$aldff` a net, and a latch loads its data while it is open.

    The fields of a `FlipFlop` are its clock, whether the edge is the rising one, its data, the net
    that makes it load, and the value that it loads.
    """
    kind, pins, parameters = cell["type"], cell["connections"], cell["parameters"]
    if kind not in _LOAD_PINS:
        return _UNSUPPORTED.get(kind, f"comes from {kind}, which has no model")
    load = pins.get(_LOAD_PINS[kind], "0")[0]
    if "1" not in parameters.get(f"{_LOAD_PINS[kind]}_POLARITY", "1"):
        load = netlist.add_gate(Gate("$_NOT_", (load,)))
    if kind == "$dlatch":
        return FlipFlop.latch(pins["Q"][index], load, pins["D"][index])
    loaded = pins.get("AD") or parameters.get("ARST_VALUE", "")[::-1]
    rising = "1" in parameters["CLK_POLARITY"]
    return FlipFlop(
        pins["CLK"][0], rising, pins["D"][index], load, loaded[index] if loaded else "0"
    )


def _indexed(wire: Json) -> dict[int, Bit]:
    """Return the bits of a wire by their index in the source, the least significant first.

    Yosys lists them in that order. `offset` is the lowest index, and `upto` marks a range such as
    `[0:7]`, whose least significant bit has the highest index.
    """
    first = wire.get("offset", 0)
    indices = range(first, first + len(wire["bits"]))
    return dict(zip(reversed(indices) if wire.get("upto") else indices, wire["bits"], strict=True))
