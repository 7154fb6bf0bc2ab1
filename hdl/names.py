"""What a module or a net may be called.

Pygments' lexers know most keywords of both languages, and the rest are listed here.
"""

import re

from pygments.lexer import Lexer
from pygments.lexers.hdl import SystemVerilogLexer, VhdlLexer
from pygments.token import Keyword, Name

from fewbits.spec.errors import InputError

# The lexer knows the first two only before a name. Icarus adds the others to IEEE 1800-2017.
_MORE_VERILOG = "class extends bool wone wreal".split()  # noqa: SIM905
# These are the rest of IEEE 1076-2019, and then the names that an entity's own text needs.
_MORE_VHDL = """
assume assume_guarantee context cover default fairness force inherit parameter private property
protected release report restrict restrict_guarantee sequence strong unaffected view vmode vprop
vunit
ieee std work std_logic std_logic_vector signed unsigned integer natural string resize rising_edge
to_integer to_unsigned to_signed boolean
""".split()  # noqa: SIM905
_PRINTED = """
clk rst rst_n unused unknowns word at_least compared bound place rtl
choose chooser chosen if_high if_low to_std_logic
""".split()  # noqa: SIM905

_LONGEST = 200


def require_verilog_name(name: str) -> None:
    """Raise `InputError` unless `name` can name a Verilog module."""
    plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and len(name) <= _LONGEST
    if not plain or is_verilog_keyword(name):
        raise InputError(
            f"{name!r} cannot name a module: use letters, digits and _, and no Verilog keyword"
        )


def require_vhdl_name(name: str) -> None:
    """Raise `InputError` unless `name` can name a VHDL entity."""
    plain = re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) and len(name) <= _LONGEST
    if not plain or _is_vhdl_keyword(name.lower()):
        raise InputError(
            f"{name!r} cannot name an entity: begin with a letter, go on with letters, digits and "
            "single _ between them, and avoid VHDL's own words"
        )


def is_reserved(name: str) -> bool:
    """Say whether either language, or a printer, has its own use for a `name` in lower case."""
    return name in _PRINTED or is_verilog_keyword(name) or _is_vhdl_keyword(name)


def is_verilog_keyword(word: str) -> bool:
    """Say whether `word` is a keyword of Verilog, of SystemVerilog or of Icarus."""
    return word in _MORE_VERILOG or _token_type(SystemVerilogLexer(), word) is not Name


def _is_vhdl_keyword(word: str) -> bool:
    return word in _MORE_VHDL or _token_type(VhdlLexer(), word) is Keyword


def _token_type(lexer: Lexer, word: str) -> object:
    kind, _ = next(lexer.get_tokens(word))
    return kind
