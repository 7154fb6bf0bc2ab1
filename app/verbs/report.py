"""`fewbits report`: the size and the clock of a core or a module."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from fewbits.files import PathLike, load
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.rtl import component
from fewbits.spec.errors import InputError
from fewbits.subjects.opening import is_a_module
from fewbits.synth.resources import ICE40, Report, generic, mapped
from fewbits.synth.timing import (
    Chip,
    CorePort,
    Placement,
    between_registers,
    device_named,
    placed,
    require_fit,
    timing,
)
from fewbits.verify.extract.elaboration import elaborate, for_synthesis
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.sources import Sources


def report(
    core: Any,
    device: str | None = None,
    *,
    reset: str = "sync",
    registered: bool = False,
    top: str | None = None,
    param: Mapping[str, Any] | None = None,
    include: Iterable[PathLike] = (),
) -> Report:
    """Synthesize a core's export or a module, for iCE40 unless `device` is of another family.

    Args:
        core: A core, or a module as `audit` takes one.
        device: `hx8k`, `up5k` or `ecp5`, on which to place and route it with its ports registered.
        reset, registered: The style of a core's export, as for `verilog`.
        top, param, include: How to elaborate a module, as for `audit`.
    """
    target = None if device is None else device_named(device)
    # For a core, this raises if any of a module's options is set.
    if is_a_module(core, {"top": top, "param": param, "include": include}):
        if reset != "sync" or registered:
            raise InputError("--reset and --registered are for a core; a module is sized as it is")
        sources = Sources.of(core, include)
        netlist = elaborate(sources, top, param)
        name, state_bits = netlist.top, netlist.count_flip_flops()
        verilog = for_synthesis(sources, top, param or {})

        def place(chip: Chip) -> Placement:
            return placed(_with_registered_ports(verilog, netlist), chip)
    else:
        spec, style = load(core), Style(reset, registered)
        name, state_bits, verilog = str(spec), spec.state_bits, export(spec, style=style)

        def place(chip: Chip) -> Placement:
            return timing(component(spec, registered), chip, style)

    with ThreadPoolExecutor(1) as pool:
        # One run of Yosys counts generic gates while another maps to the family's LUTs.
        counting = pool.submit(generic, verilog)
        cells = mapped(verilog, target.family if target else ICE40)
        counts = counting.result()
    placement: dict[str, Any] = {"fmax_mhz": None, "cells": None}
    if target:
        require_fit(verilog, target)
        placement = vars(place(target))
    return Report(name, state_bits, **vars(counts), **vars(cells), device=device, **placement)


def _with_registered_ports(verilog: str, netlist: Netlist) -> str:
    """Put a module between flip-flops, on the one input that clocks its own.

    `origin` follows a flip-flop's clock back through ports and assignments. The result is Verilog
    with a new top module around the given one.
    """
    clocks = {netlist.origin(each.clock) for each in netlist.flip_flops.values()}
    names = [name for name, port in netlist.inputs.items() if clocks & {*port.bits.values()}]
    if len(names) != 1:
        raise InputError(f"--device times one clock, and {netlist.top} has {len(names)}")
    ports = [
        CorePort(name, len(port.bits), port.direction == "input")
        for name, port in netlist.ports.items()
        if name not in names
    ]
    return between_registers(verilog, ports, *names)
