"""Writes the VHDL statements that move a value of any type to and from a row of bits.

The statements call on the bench. Each `take` reads the row's next bits, and each `put` writes them.
`fewbits_load` is a number to load into registers, and `fewbits_load_bits` has its 64 bits. A type's
`base` is `LOGIC` for `std_ulogic`, and `DISCRETE` for an integer or an enumeration.
"""

import re
from collections.abc import Iterator
from importlib import resources
from string import Template
from typing import NamedTuple

from fewbits.verify.extract.vhdl.outline import DISCRETE, LOGIC, Outline


def template(name: str) -> Template:
    """Return the VHDL file `name` of this package, as a template to fill in."""
    return Template((resources.files(__package__) / name).read_text())


READING = template("reading.vhd").template
"""The declarations that the statements need."""


class Statements(NamedTuple):
    """The VHDL that moves one value: `write` takes it from a row, and `read` puts it there.

    `load` gives `fewbits_load` to each vector and integer within the value that can hold it. All
    need `declare` before them.
    """

    write: str = ""
    read: str = ""
    load: str = ""
    declare: str = ""


def statements(outline: Outline, path: str, subtype: str, assign: str = "<=") -> Statements:
    """Return the statements for the object `path`, or raise `LookupError` for an unknown type.

    The parts for all its scalars are joined, field by field.

    `assign` is the operator with which `load` assigns: `<=` for a signal, and `:=` for a variable.
    """
    return Statements(*map("\n".join, zip(*_parts(outline, path, subtype, assign), strict=True)))


def _parts(outline: Outline, path: str, subtype: str, assign: str) -> Iterator[Statements]:
    """Yield the statements for each scalar within `path`, and the loops around them.

    A logic value takes one bit of the row, and an integer or an enumeration the bits of its
    position. An array becomes a loop in each of the three kinds of statement, and a vector of logic
    is loaded bit by bit if the number fits. A record's fields go from the last to the first.
    """
    base, name = outline.base(subtype), "fewbits_" + "_".join(re.findall(r"\w+", path))
    if base == LOGIC:
        yield Statements(f"{path} <= fewbits_take;", f"fewbits_put({path});")
    elif base == DISCRETE:
        low, high = f"{name}'pos({name}'low)", f"{name}'pos({name}'high)"
        yield Statements(
            f"{path} <= {name}'val(fewbits_take_number({low}, {high}));",
            f"fewbits_put_number({name}'pos({path}), fewbits_width({low}, {high}));",
            f"if {low} <= fewbits_load and fewbits_load <= {high} then "
            f"{path} {assign} {name}'val(fewbits_load); end if;",
            f"subtype {name} is {subtype};",
        )
    elif element := outline.element(subtype):
        index = f"{name}_index"
        yield Statements(*[f"for {index} in {path}'range loop"] * 3)
        yield from _parts(outline, f"{path}({index})", element, assign)
        if outline.base(element) == LOGIC:
            yield Statements(
                load=f"exit when abs real(fewbits_load) >= 2.0 ** {path}'length; {path}({index}) "
                f"{assign} fewbits_load_bits(abs ({index} - {path}'right) mod 64);"
            )
        yield Statements(*["end loop;"] * 3)
    elif fields := outline.fields(subtype):
        for field in reversed(fields):
            yield from _parts(outline, f"{path}.{field}", fields[field], assign)
    else:
        raise LookupError(subtype)
