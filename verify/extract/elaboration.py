"""Elaborates a user's Verilog, VHDL or Amaranth into one flat netlist of gates.

`Sources` holds the texts of Verilog or VHDL. A design in Amaranth has `rtlil` instead, which is
Yosys's own language, with its top and its parameters already chosen.
"""

from collections.abc import Mapping
from functools import lru_cache

from fewbits.spec.errors import InputError
from fewbits.spec.numbers import as_source_text
from fewbits.synth.tools import yosys_product
from fewbits.verify.extract.cells import TO_VERILOG
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.verilog import VerilogReader
from fewbits.verify.extract.vhdl.reader import VhdlReader


def elaborate(
    sources: Sources, top: str | None = None, parameters: Mapping[str, object] | None = None
) -> Netlist:
    """Return the netlist of module `top`, by default the only one that no other instantiates.

    A further call with the same `sources` is quicker, since their dialect is then known.
    """
    if sources.rtlil is None:
        return _reader(sources).netlist(top, _as_texts(parameters or {}))
    if parameters:
        raise InputError("a design in Amaranth takes its parameters when it is made")
    from fewbits.verify.extract.amaranth_design import read_rtlil  # slow to import

    return read_rtlil(sources.rtlil)


def for_synthesis(sources: Sources, top: str | None, parameters: Mapping[str, object]) -> str:
    """Return the same module as `elaborate` does, as one plain module `core` in Verilog."""
    if sources.rtlil is None:
        return _reader(sources).for_synthesis(top, _as_texts(parameters))
    script = f"read_rtlil design.il; hierarchy -auto-top; proc{TO_VERILOG}"
    return yosys_product("core.v", script, {"design.il": sources.rtlil}).read_text()


def _as_texts(parameters: Mapping[str, object]) -> dict[str, str]:
    """Write each parameter's value as text, with a boolean as 0 or 1."""
    return {name: as_source_text(value) for name, value in parameters.items()}


def parameter_defaults(sources: Sources, top: str | None = None) -> dict[str, str]:
    """Return the default of each parameter of `top` that can be set, as source text."""
    return {} if sources.rtlil else _reader(sources).defaults(top)


@lru_cache(maxsize=4)
def _reader(sources: Sources) -> VerilogReader | VhdlReader:
    """Return the one reader of `sources`, which remembers their dialect."""
    return VhdlReader(sources) if sources.language == "vhdl" else VerilogReader(sources)
