"""`fewbits report`: the size and the clock of a core or a module."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from fewbits.files import PathLike, load
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.spec.errors import InputError
from fewbits.subjects.opening import is_a_module
from fewbits.synth.resources import Report, generic
from fewbits.synth.targets import CHIPS, target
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
    """Synthesize a core's export or a module, and count what it takes on a device.

    Args:
        core: A core, or a module as `audit` takes one.
        device: `hx8k`, `up5k` or `ecp5`, on which it is also placed and routed with its ports
            registered, or `xc7` or `asic`. Without one it is sized as for `hx8k`, and not placed.
        reset, registered: The style of a core's export, as for `verilog`.
        top, param, include: How to elaborate a module, as for `audit`.
    """
    chip = CHIPS.get(device)
    # For a core, this raises if any of a module's options is set.
    if is_a_module(core, {"top": top, "param": param, "include": include}):
        if reset != "sync" or registered:
            raise InputError("--reset and --registered are for a core; a module is sized as it is")
        sources = Sources.of(core, include)
        netlist = elaborate(sources, top, param)
        name, state_bits = netlist.top, netlist.count_flip_flops()
        verilog = for_synthesis(sources, top, param or {})
        clock = _clock_of(netlist) if chip else ""
    else:
        spec = load(core)
        name, state_bits, clock = str(spec), spec.state_bits, "clk"
        verilog = export(spec, "core", style=Style(reset, registered))

    with ThreadPoolExecutor(1) as pool:
        # One run of Yosys counts generic gates while another maps to the target.
        counting = pool.submit(generic, verilog)
        size = asdict(target(device).mapped(verilog))
    if chip:
        size |= chip.placed(verilog, clock)._asdict()
    return Report(
        core=name, state_bits=state_bits, device=device, **vars(counting.result()), **size
    )


def _clock_of(netlist: Netlist) -> str:
    """Name the one input that clocks a module's flip-flops.

    `origin` follows a flip-flop's clock back through ports and assignments.
    """
    clocks = {netlist.origin(each.clock) for each in netlist.flip_flops.values()}
    names = [name for name, port in netlist.inputs.items() if clocks & {*port.bits.values()}]
    if len(names) != 1:
        raise InputError(
            f"--device times one clock, and {netlist.top} has {len(names)}; "
            "leave it out, or give --top a part with one clock"
        )
    return names[0]
