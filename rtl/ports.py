"""The ports that cores share, and the way from a spec to its hardware."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from amaranth import Module, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from fewbits.spec.core import Core


@singledispatch
def component(core: Core, registered: bool = False) -> wiring.Component:
    """Return the hardware for `core`, as an Amaranth component in the `sync` domain.

    If `registered`, its decision or guess comes straight from flip-flops.
    """
    raise NotImplementedError(f"{core.kind} has no hardware")


def stream_ports(core: Core) -> dict[str, wiring.Member]:
    """Return the stream `i` of the core's inputs, and `o`, which has one output for each."""
    return {
        "i": In(stream.Signature(data.StructLayout(core.inputs))),
        "o": Out(stream.Signature(data.StructLayout(core.outputs))),
    }


class StreamComponent(wiring.Component):
    """The hardware of `core` with its `stream_ports`, and any `more_ports`."""

    def __init__(self, core: Any, registered: bool = False, **more_ports: wiring.Member) -> None:
        self.core, self.registered = core, registered
        super().__init__(stream_ports(core) | more_ports)


def drive(m: Module, target: object, **ports: Value | int) -> None:
    """Drive ports of `target` combinationally, as a named port connection does in Verilog."""
    m.d.comb += [getattr(target, name).eq(value) for name, value in ports.items()]


def members(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> dict[str, wiring.Member]:
    """Return the ports of a component, given the name and shape of each."""
    sides = (In, inputs), (Out, outputs)
    return {name: flow(width) for flow, widths in sides for name, width in widths.items()}
