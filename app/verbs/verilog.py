"""`fewbits verilog`."""

from fewbits.files import CoreLike, PathLike, load, replacing
from fewbits.synth.verilog import export


def verilog(core: CoreLike, name: str | None = None, output: PathLike | None = None) -> str:
    """One self-contained Verilog module, which is also written to `output` if that is given."""
    text = export(load(core), name)
    if output is not None:
        with replacing(output, inputs=[core]) as draft:
            draft.write_text(text)
    return text
