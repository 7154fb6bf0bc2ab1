"""Reads a design in Amaranth, be it a `wiring.Component` or a plain `Elaboratable`."""

import re
from collections.abc import Iterator

from amaranth import Elaboratable, Fragment, Module, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl import ValueCastable
from amaranth.lib import wiring

from fewbits.hdl.export import TOP
from fewbits.hdl.ports import flat_ports
from fewbits.verify.extract.cells import run_yosys, to_netlist
from fewbits.verify.extract.netlist import Netlist

_SCRIPT = f"read_rtlil design.il; hierarchy -top {TOP}; proc -norom -noopt; flatten -noscopeinfo"


def to_rtlil(design: Elaboratable) -> str:
    """Return `design` in RTLIL, the language of Yosys.

    The ports are those of its signature, or else its public attributes that are signals. Such a
    signal is an output if the design drives it. Each clock domain adds its own ports.
    """
    if isinstance(getattr(design, "signature", None), wiring.Signature):
        fragment, signals = _with_signature(design)
    else:
        # A transformer such as `DomainRenamer` wraps the design that has the attributes.
        holder = getattr(design, "_elaboratable_", design)
        fragment, signals = Fragment.get(design, None), list(_attributes(holder))
    for domain in fragment.domains.values():
        signals += [(each.name, each) for each in (domain.clk, domain.rst) if each is not None]
    # A signal that has two names is one port, by the first. Amaranth infers a direction of None.
    ports: dict[int, tuple[str, Signal, None]] = {}
    for name, signal in signals:
        ports.setdefault(id(signal), (name, signal, None))
    return str(rtlil.convert(fragment, name=TOP, ports=list(ports.values())))


def _with_signature(design: Elaboratable) -> tuple[Fragment, list[tuple[str, Signal]]]:
    """Elaborate `design` with a new signal for each port, which may be one field of another.

    A small module joins each new signal to the member that it stands for, in that member's
    direction, and is added to the design as a subfragment.
    """
    m, ports = Module(), []
    for name, (flow, value) in flat_ports(design).items():
        port = Signal(len(Value.cast(value)), name=name)
        ports.append((name, port))
        m.d.comb += Value.cast(value).eq(port) if flow == wiring.In else port.eq(value)
    fragment = Fragment.get(design, None)
    fragment.add_subfragment(Fragment.get(m, None), "ports")
    return fragment, ports


def _attributes(holder: object, prefix: str = "") -> Iterator[tuple[str, Signal]]:
    """Yield the public signals of `holder` by name, also those in lists and interfaces.

    None may be missed, since an input that is no port would be a constant.
    """
    members = enumerate(holder) if isinstance(holder, list | tuple) else vars(holder).items()
    for key, member in members:
        name = f"{prefix}{key}"
        value = Value.cast(member) if isinstance(member, ValueCastable) else member
        if name.startswith("_"):
            continue
        if isinstance(value, Signal):
            yield name, value
        elif isinstance(value, list | tuple | wiring.PureInterface):
            yield from _attributes(value, f"{name}_")


def read_rtlil(text: str) -> Netlist:
    """Return the netlist of a design that `to_rtlil` wrote."""
    return to_netlist(TOP, run_yosys(_SCRIPT, {"design.il": text}), _place)


def _place(source: str) -> str:
    """Return the `file:line` in one of Yosys's source attributes."""
    place = re.match(r"[^|]+?\.py:\d+", source)
    return place[0] if place else ""
