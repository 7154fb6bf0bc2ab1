"""Writes a user's value for a generic as VHDL, according to the generic's subtype.

`Outline` reads the types from the source. For a subtype, `marks` has those names, `element` the
subtype of an array's elements, `bounds` an array's range, and `limits` a number's least and
greatest value. The last three are VHDL text, or else empty or None. `LOGIC` is `std_ulogic`.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from fewbits.spec.errors import InputError
from fewbits.verify.extract.vhdl.outline import LOGIC, Outline

_DECIMAL = r"[-+]?\d+(?:_\d+)*(?:\.\d+)?(?:e[-+]?\d{1,3})?"
_PHYSICAL = rf"({_DECIMAL}) ?([a-z]\w*)"
_LITERAL = r"""\d+#[\da-f_]+#|[a-z]\w*|'[ -~]'|\d*[us]?[boxd]?"[ !#-~]*\""""


class GenericValue(NamedTuple):
    """A generic's `value` as VHDL text, and the VHDL condition that it `fits` the generic.

    GHDL's synthesis does not check that itself, so the condition must be asserted.
    """

    value: str
    fits: str = "true"


def generic_value(name: str, text: str, subtype: str, outline: Outline) -> GenericValue:
    """Return the user's `text` for the generic `name` as a VHDL value of its `subtype`.

    For a vector, digits with a leading 0, as in `0101`, are its bits, and others its value.

    The names of the subtype and of those that it derives from pick the form: a string, a vector, a
    boolean, a bit, a quantity or a number. A number also gets the condition that it is in range.
    """
    marks = outline.marks(subtype)
    if "string" in marks:
        text = '"' + text.removeprefix('"').removesuffix('"') + '"'
    elif outline.element(subtype):
        return _vector(name, f'"{text}"' if _matches("0[01]+", text) else text, subtype, outline)
    elif "boolean" in marks and text in ("0", "1"):
        text = "true" if text == "1" else "false"
    elif {"bit", LOGIC} & marks and text in ("0", "1"):
        text = f"'{text}'"
    elif units := outline.units_of(subtype):
        return _physical(name, text, units)
    elif (number := _number(text)) is not None:
        text = _real(number) if "real" in marks or number != int(number) else str(int(number))
        limits = outline.limits(subtype)
        return GenericValue(
            text, f"({limits[0]}) <= ({text}) and ({text}) <= ({limits[1]})" if limits else "true"
        )
    return _literal(name, text)


def _physical(name: str, text: str, units: list[str]) -> GenericValue:
    """Return a number with one of a physical type's `units`, or else the name of a constant."""
    if _matches(r"[a-z]\w*", text):
        return GenericValue(text)
    quantity = _matches(_PHYSICAL, text.lower())
    unit = quantity and ("sec" if quantity[2] == "s" and "sec" in units else quantity[2])
    if not quantity or unit not in units:
        raise InputError(f"generic {name} needs a number with one of the units {', '.join(units)}")
    return GenericValue(f"{_real(Decimal(quantity[1]))} {unit}")


def _vector(name: str, text: str, subtype: str, outline: Outline) -> GenericValue:
    """Return a number as a vector, whose width GHDL works out, since it may depend on generics.

    The number is written in the fewest bits that hold it, in two's complement if it is negative.
    `spare` is VHDL for the vector's other bits, which are filled with the sign, and must not be
    fewer than none. Any other text is taken as a literal.
    """
    bounds = outline.bounds(subtype)
    digits = _matches(r'([bx]?)"([\da-f_]+)"', text)
    number = _number(f"0{digits[1] or 'b'}{digits[2].replace('_', '')}" if digits else text)
    if bounds is None or number is None or number != int(number):
        return _literal(name, text)
    whole = int(number)
    needed = max(whole.bit_length(), 1) if whole >= 0 else (~whole).bit_length() + 1
    spare = f"abs (({bounds.left}) - ({bounds.right})) + 1 - {needed}"
    bits = f"{whole % (1 << needed):0{needed}b}"
    return GenericValue(f"""(1 to {spare} => '{int(whole < 0)}') & "{bits}\"""", f"{spare} >= 0")


def _literal(name: str, text: str) -> GenericValue:
    """Return `text` as it stands, if it is a literal or a name and so can be no other VHDL."""
    if not _matches(_LITERAL, text):
        raise InputError(
            f'generic {name} cannot be {text!r}; write a number, true, 10ms, x"ff", '
            "a constant's name, or a plain string"
        )
    return GenericValue(text)


def _number(text: str) -> Decimal | None:
    """Read a decimal, or an integer that begins with `0x` or `0b`. Any other text is None."""
    if _matches(_DECIMAL, text):
        return Decimal(text)
    return Decimal(int(text, 0)) if _matches(r"0x[\da-f]+|0b[01]+", text) else None


def _real(number: Decimal) -> str:
    """Return `number` as a literal of VHDL's type `real`, which needs a point."""
    text = f"{number:f}"
    return text if "." in text else f"{text}.0"


def _matches(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE)
