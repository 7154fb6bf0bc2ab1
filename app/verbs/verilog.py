"""`fewbits verilog`."""

from fewbits.files import CoreLike, PathLike, load, replacing
from fewbits.spec.hypotheses import Chances
from fewbits.synth.verilog import export, module_name
from fewbits.verbs.claims import claims


def verilog(
    core: CoreLike,
    name: str | None = None,
    output: PathLike | None = None,
    p: Chances | None = None,
) -> str:
    """One self-contained Verilog module, which is also written to `output` if that is given.

    Its header has the exact figures for `p`, or for the `p` that the core was designed for.
    """
    spec = load(core)
    text = export(spec, module_name(spec, name), claims(core, p))
    if output is not None:
        with replacing(output, inputs=[core]) as draft:
            draft.write_text(text, encoding="utf-8")
    return text
