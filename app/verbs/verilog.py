"""`fewbits verilog` and `fewbits vhdl`."""

from fewbits.documents.claims import claims, header_lines
from fewbits.files import CoreLike, PathLike, load, write_text
from fewbits.hdl.export import printer, with_header
from fewbits.hdl.style import Style
from fewbits.hdl.syntax import Syntax
from fewbits.hdl.verilog import Verilog
from fewbits.hdl.vhdl import Vhdl
from fewbits.requirements.values import Hypotheses


def verilog(
    core: CoreLike,
    name: str | None = None,
    output: PathLike | None = None,
    p: Hypotheses | None = None,
    *,
    reset: str = "sync",
    registered: bool = False,
) -> str:
    """One self-contained Verilog module, which is also written to `output` if that is given.

    Its header has the exact figures for `p`, or for the `p` that the core was designed for.
    `reset` is `sync`, `sync-low`, `async` or `async-low`. With `registered`, the decision comes
    straight from flip-flops.
    """
    return _written(Verilog, core, name, output, p, Style(reset, registered))


def vhdl(
    core: CoreLike,
    name: str | None = None,
    output: PathLike | None = None,
    p: Hypotheses | None = None,
    *,
    reset: str = "sync",
    registered: bool = False,
) -> str:
    """The same as `verilog`, as an entity that is valid as both VHDL-93 and VHDL-2008."""
    return _written(Vhdl, core, name, output, p, Style(reset, registered))


def _written(
    language: type[Syntax],
    core: CoreLike,
    name: str | None,
    output: PathLike | None,
    p: Hypotheses | None,
    style: Style,
) -> str:
    """Return the core's text in a `language`, under its figures, and write any `output`."""
    spec = load(core)
    syntax, (stated, _) = printer(spec, name, style, language), claims(core, p)
    text = with_header(syntax, spec, header_lines(stated))
    if output is not None:
        write_text(output, text, inputs=[core])
    return text
