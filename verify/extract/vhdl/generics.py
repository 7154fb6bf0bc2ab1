"""Writes a user's value for a generic as VHDL, according to the generic's subtype.

`Outline` reads the types from the source. For a subtype, `marks` has those names, `element` the
subtype of an array's elements, `bounds` an array's range, and `limits` a number's least and
greatest value. The last three are VHDL text, or else empty. `LOGIC` is `std_ulogic`.
"""

import re
from decimal import Decimal

from fewbits.spec.errors import InputError
from fewbits.verify.extract.vhdl.outline import LOGIC, Outline

_DECIMAL = r"[-+]?\d+(?:_\d+)*(?:\.\d+)?(?:e[-+]?\d{1,3})?"
_PHYSICAL = rf"({_DECIMAL}) ?([a-z]\w*)"
_LITERAL = r"""\d+#[\da-f_]+#|[a-z]\w*|'[ -~]'|\d*[us]?[boxd]?"[ !#-~]*\""""


def generic_value(name: str, text: str, subtype: str, outline: Outline) -> tuple[str, str]:
    """Return the user's `text` for the generic `name` as a VHDL value of its `subtype`.

    With it comes the VHDL condition that it is in range, which GHDL's synthesis does not check.

    The names of the subtype and of those that it derives from pick the form: a string, a vector, a
    boolean, a bit, a quantity or a number. For a vector, digits with a leading 0, as in `0101`, are
    its bits, and others its value. Any other text must be a literal or a name, so that it can be no
    other VHDL.
    """
    marks = outline.marks(subtype)
    if "string" in marks:
        text = '"' + text.removeprefix('"').removesuffix('"') + '"'
    elif outline.element(subtype):
        text = f'"{text}"' if _matches("0[01]+", text) else text
        if vector := _vector(text, subtype, outline):
            return vector
    elif "boolean" in marks:
        text = {"0": "false", "1": "true"}.get(text, text)
    elif {"bit", LOGIC} & marks and text in ("0", "1"):
        text = f"'{text}'"
    elif (units := outline.units_of(subtype)) and not _matches(r"[a-z]\w*", text):
        return _physical(name, text, units), "true"
    elif (number := _number(text)) is not None:
        text = _real(number) if "real" in marks or number != int(number) else str(int(number))
        limits = outline.limits(subtype)
        return text, "({0}) <= ({2}) and ({2}) <= ({1})".format(*limits, text) if limits else "true"
    if not _matches(_LITERAL, text):
        raise InputError(
            f'generic {name} cannot be {text!r}; write a number, true, 10ms, x"ff", '
            "a constant's name, or a plain string"
        )
    return text, "true"


def _physical(name: str, text: str, units: list[str]) -> str:
    """Return a number with one of a physical type's `units`, among which s may stand for sec."""
    if quantity := _matches(_PHYSICAL, text.lower()):
        number, unit = quantity.groups()
        unit = "sec" if unit == "s" and "sec" in units else unit
        if unit in units:
            return f"{_real(Decimal(number))} {unit}"
    raise InputError(f"generic {name} needs a number with one of the units {', '.join(units)}")


def _vector(text: str, subtype: str, outline: Outline) -> tuple[str, str] | None:
    """Return a number as a vector, whose width GHDL works out, since it may depend on generics.

    The number is written in the fewest bits that hold it, in two's complement if it is negative.
    `spare` is VHDL for the vector's other bits, which are filled with the sign, and must not be
    fewer than none. That is the condition in the result, which is None for any other text.
    """
    left, right, _ = outline.bounds(subtype)
    digits = _matches(r'([bx]?)"([\da-f_]+)"', text)
    number = _number(f"0{digits[1] or 'b'}{digits[2].replace('_', '')}" if digits else text)
    if not left or number is None or number != (whole := int(number)):
        return None
    unsigned = whole % (2 << (~whole).bit_length()) if whole < 0 else whole
    bits = f"{unsigned:b}"
    spare = f"abs (({left}) - ({right})) + 1 - {len(bits)}"
    return f"""(1 to {spare} => '{int(whole < 0)}') & "{bits}\"""", f"{spare} >= 0"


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
