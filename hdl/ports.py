"""A component's ports, as HDL names them."""

from amaranth import Value
from amaranth.lib import data, wiring

_STREAM_PREFIXES = {"i": "in", "o": "out"}


def flat_ports(hardware: wiring.Component) -> dict[str, tuple[wiring.Flow, Value]]:
    """Return each port's direction and value, by its name in HDL.

    `i.valid` is `in_valid`, and `o.payload.guess` is `out_guess`.

    A member's path is joined with `_`, and a structured payload becomes a port for each field.
    """
    ports = {}
    for (first, *rest), member, value in hardware.signature.flatten(hardware):
        prefix = _STREAM_PREFIXES.get(first, first)
        if isinstance(value, data.View):
            for field, _ in value.shape():
                ports[f"{prefix}_{field}"] = member.flow, value[field]
        else:
            ports["_".join([prefix, *rest])] = member.flow, value
    return ports
