"""Gives GHDL's synthesis the standard's meaning of the parts of `numeric_std` that it gets wrong.

It does not read that package, but has its own version of each function. In GHDL 2.0, `resize` drops
the sign bit, `count < 16` compares four bits with 0, and `5 - level` is `level - 5`. Operations on
two vectors are right, so the functions here reduce the others to those. Declared inside a design
unit, they hide the package's.
"""

import re
from collections.abc import Iterator
from itertools import product

from fewbits.verify.extract.rewriting import Edit

_UNIT = re.compile(r"\b(architecture\s+\w+\s+of|package\s+body)\s+\w+\s+is\b")
_RESIZE = """
    function resize(v : ieee.numeric_std.signed; size : natural) return ieee.numeric_std.signed is
      variable result : ieee.numeric_std.signed(size - 1 downto 0) :=
        ieee.numeric_std.resize(v, size);
    begin
      if size > 0 and size < v'length then result(size - 1) := v(v'left); end if;
      return result;
    end;
    function resize(v, model : ieee.numeric_std.signed) return ieee.numeric_std.signed is
    begin return resize(v, model'length); end;"""


def overloads(code: str) -> Iterator[Edit]:
    """Declare the functions in each architecture and package body. No line moves.

    `code` is a file in lower case, without comments. Each edit is the start and the end of a unit's
    heading, and the text to put there.
    """
    functions = " ".join([*_RESIZE.split(), *_mixed_operators()])
    for unit in _UNIT.finditer(code):
        yield *unit.span(), f"library ieee; {unit[0]} {functions}"


def _mixed_operators() -> Iterator[str]:
    """Yield each operator between a vector `v` and an integer `n`, in both orders.

    Each converts `n` to a vector, and applies the package's operator on two vectors. For `-` and
    `*` that vector is as long as `v`. For the others it has 32 bits, so that `n` loses none, and a
    quotient or remainder is cut back to the length of `v`. An `order` of −1 swaps the operands.
    """
    operators = "- * / mod rem = /= < <= > >=".split()  # noqa: SIM905
    for kind, order, operator in product(("signed", "unsigned"), (1, -1), operators):
        vector = f"ieee.numeric_std.{kind}"
        size = "v'length" if operator in "-*" else 32
        result = f" {operator} ".join(["v", f"to_{kind}(n, {size})"][::order])
        if operator in ("/", "mod", "rem"):
            result = f"resize({result}, v'length)"
        yield (
            f'function "{operator}"({"; ".join([f"v : {vector}", "n : integer"][::order])}) '
            f"return {'boolean' if operator[-1] in '<=>' else vector} is "
            f"use ieee.numeric_std.all; begin return {result}; end;"
        )
