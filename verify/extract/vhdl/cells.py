"""Writes GHDL's combinational cells as Verilog operators, which Yosys can break into gates.

Whatever VHDL leaves undefined, such as a division by zero or an index out of range, becomes x.

A `GhdlNet` prints as the name of its Verilog wire. `drivers` has the cell that drives each net.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from fewbits.verify.extract.vhdl.ghdl import Cell, GhdlNet

# The Verilog of each kind of cell. {0}, {1}... are its inputs, and {width} is that of its output.
_OPERATORS = {
    "port": "{0}", "nop": "{0}", "enable": "{0}", "trunc": "{0}", "extend": "{0}",
    "extract": "{0}[{parameters[0]} +: {width}]",
    "const_SB32": "32'sd{parameters[0]}", "const_X": "{width}'bx", "const_Z": "{width}'bx",
    "not": "~{0}", "red_and": "&{0}", "red_or": "|{0}", "red_xor": "^{0}",
    "and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}",
    "nand": "~({0} & {1})", "nor": "~({0} | {1})", "xnor": "{0} ~^ {1}",
    "eq": "{0} == {1}", "ne": "{0} != {1}",
    "lt": "{0} < {1}", "le": "{0} <= {1}", "gt": "{0} > {1}", "ge": "{0} >= {1}",
    "min": "{0} < {1} ? {0} : {1}", "max": "{0} < {1} ? {1} : {0}",
    "neg": "-{0}", "abs": "{0}[{width} - 1] ? -{0} : {0}",
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}",
    "div": "{1} ? {0} / {1} : {width}'sbx",
    "rem": "{1} ? {0} % {1} : {width}'sbx",
    # Verilog's remainder has the sign of the dividend, and VHDL's `mod` that of the divisor.
    "mod": "{1} ? {0} % {1} + ((({0} < 0) ^ ({1} < 0)) && {0} % {1} ? {1} : 1'sb0) : {width}'sbx",
    "lsl": "{0} << {1}", "lsr": "{0} >> {1}", "asr": "$signed({0}) >>> {1}",
    "ror": "{{{0}, {0}}} >> {1} % {width}", "rol": "{{{0}, {0}}} << {1} % {width} >> {width}",
    "mux2": "{0} ? {2} : {1}", "mux4": "{0}[1] ? ({0}[0] ? {4} : {3}) : ({0}[0] ? {2} : {1})",
}  # fmt: skip


Index = tuple[Any, ...]
"""A net that picks an array's element, the bits from one element to the next, and the last one."""


def procedure(cell: Cell, drivers: Mapping[GhdlNet, Cell]) -> str | None:
    """Return the Verilog statements that give the output of `cell` its value.

    The result is None for a cell that is no operator, such as a signal or a clock edge.

    `dyn_insert` writes an element of an array at a variable index, and `dyn_extract` reads one.
    Their first parameter is a fixed offset in bits. Any other cell is one assignment.
    """
    output = cell.outputs[0]
    if cell.kind == "dyn_insert":
        array, data, address = cell.inputs
        writes = _write_element(output, _indices(address, drivers), cell.parameters[0], data)
        return f"{output} = {array}; {' '.join(writes)}"
    if cell.kind == "dyn_extract":
        array, address = cell.inputs
        indices = _indices(address, drivers)
        return f"{output} = {_read_element(array, indices, cell.parameters[0], output.width)};"
    value = expression(cell.kind, cell.parameters, cell.inputs, output.width)
    return value and f"{output} = {value};"


def expression(
    kind: str, parameters: Sequence[int], inputs: Sequence[GhdlNet], width: int
) -> str | None:
    """Return the Verilog expression for a cell of this `kind`, or None if there is none.

    A constant comes in parameters of 32 bits, lowest first. One that may have unknown bits has a
    pair for each: the value, and a mask of those bits. `pmux` picks by a one-hot select, and has a
    default. The other kinds are looked up in `_OPERATORS`.
    """
    match kind:
        case "const_UB32" | "const_bit":
            words = [f"32'd{value}" for value in parameters]
        case "const_UL32" | "const_log":
            pairs = zip(parameters[::2], parameters[1::2], strict=True)
            words = [f"32'd{value} ^ 32'd{unknown} & 32'bx" for value, unknown in pairs]
        case "concat2" | "concat3" | "concat4" | "concatn":
            words = [net.wire for net in reversed(inputs) if net.width]
        case "pmux":
            one_hot, default, *entries = inputs
            choices = [f"{one_hot}[{place}] ? {entry} : " for place, entry in enumerate(entries)]
            return "".join(reversed(choices)) + str(default)
        case _:
            # A first letter u or s says whether the inputs are unsigned or signed.
            operator = _OPERATORS.get(kind) or _OPERATORS.get(kind.lstrip("us"))
            operands = (f"$signed({net})" if kind[0] == "s" else net for net in inputs)
            return operator and operator.format(*operands, parameters=parameters, width=width)
    return f"{{{', '.join(reversed(words))}}}"


def _indices(address: GhdlNet, drivers: Mapping[GhdlNet, Cell]) -> list[Index]:
    """Return the index for each dimension of an address, which is a sum of `memidx` cells.

    A `memidx` has the index as its input, and the rest of an `Index` as parameters.
    """
    cell = drivers[address]
    if cell.kind == "memidx":
        return [(*cell.inputs, *cell.parameters)]
    return [index for term in cell.inputs for index in _indices(term, drivers)]


def _read_element(array: GhdlNet, indices: Sequence[Index], start: int, width: int) -> str:
    """Return a tree of multiplexers for the `width` bits that `indices` lead to from `start`.

    It lists the choices for the first index, each of which is a tree for the other indices. Each
    bit of that index then halves the list, from the lowest. A choice that is missing is x.
    """
    if not indices:
        return f"{array}[{start} +: {width}]"
    (net, step, last), *inner = indices
    choices = [_read_element(array, inner, start + at * step, width) for at in range(last + 1)]
    for place in range(net.width):
        pairs = zip_longest(choices[::2], choices[1::2], fillvalue=f"{width}'bx")
        choices = [f"({net}[{place}] ? {high} : {low})" for low, high in pairs]
    return choices[0]


def _write_element(
    array: GhdlNet, indices: Sequence[Index], start: int, data: GhdlNet
) -> Iterator[str]:
    """Yield a statement for each element of `array`, which takes `data` if `indices` lead to it.

    With an index out of range any element may have been written, so all become x.
    """
    is_outside = " || ".join(f"{net} > {last}" for net, _, last in indices)
    offsets = {"1": start}  # by the condition that picks each
    for net, step, last in indices:
        offsets = {
            f"{is_chosen} && {net} == {at}": offset + at * step
            for is_chosen, offset in offsets.items()
            for at in range(last + 1)
        }
    for is_chosen, offset in offsets.items():
        element = f"{array}[{offset} +: {data.width}]"
        yield f"{element} = {is_outside} ? {data.width}'bx : {is_chosen} ? {data} : {element};"
