"""Verilog as Yosys writes it, which has operations and instances that no export has."""

from amaranth import ClockDomain, Module, Signal
from amaranth.back import rtlil
from amaranth.lib import wiring

from fewbits.hdl.export import TOP
from fewbits.hdl.ports import flat_ports
from fewbits.sim.harness import Harness
from fewbits.synth.tools import yosys_product

_SCRIPT = """
read_rtlil design.il
hierarchy -top top
proc -norom
flatten -noscopeinfo
memory_collect
opt -nodffe -nosdff -keepdc
wreduce -keepdc
opt_clean -purge
attrmap -remove src -remove hdlname -remove unused_bits -remove full_case -remove parallel_case
attrmap -modattr -remove top -remove src -remove generator
write_verilog -noparallelcase design.v
"""


def through_yosys(hardware: wiring.Component) -> str:
    """Return `hardware` in its harness, as the module `top`."""
    sources = {"design.il": to_rtlil(Harness(hardware))}
    return yosys_product("design.v", _SCRIPT, sources).read_text()


def to_rtlil(hardware: wiring.Component) -> str:
    m = Module()
    m.domains.sync = sync = ClockDomain()
    m.submodules.core = hardware
    ports = [sync.clk, sync.rst]
    for name, (flow, value) in flat_ports(hardware).items():
        port = Signal(len(value), name=name)
        m.d.comb += value.eq(port) if flow == wiring.In else port.eq(value)
        ports.append(port)
    return str(rtlil.convert(m, name=TOP, ports=ports, emit_src=False))
