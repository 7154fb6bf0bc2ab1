"""`fewbits prove`."""

from dataclasses import asdict, dataclass
from typing import Any

from fewbits.files import CoreLike, load
from fewbits.hdl.export import export, printer
from fewbits.hdl.style import Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.spec.core import Core
from fewbits.verify.proofs.claim import Claim, claims_about
from fewbits.verify.proofs.vhdl import prove_vhdl


@dataclass(frozen=True)
class Proof:
    """The outcome of `prove`. Each of `claims` names the core and the depth that it holds for."""

    core: Core
    claims: list[Claim]

    @property
    def proved(self) -> bool:
        """Whether every claim holds as it is stated."""
        return all(claim.proved for claim in self.claims)

    @property
    def unbounded(self) -> bool:
        """Whether every claim holds for all time."""
        return self.proved and all(claim.depth is None for claim in self.claims)

    @property
    def scaled_to(self) -> Core | None:
        """The smaller core that stood in for this one, if any did."""
        small = self.core.scaled_down()
        return None if small == self.core else small

    def as_dict(self) -> dict[str, Any]:
        """Return the keys of `prove --json`."""
        return {
            "core": str(self.core),
            "proved": self.proved,
            "unbounded": self.unbounded,
            "scaled_to": self.scaled_to and str(self.scaled_to),
            "claims": [asdict(claim) | {"proved": claim.proved} for claim in self.claims],
        }


def prove(
    core: CoreLike, *, reset: str = "sync", registered: bool = False, vhdl: bool = False
) -> Proof:
    """Prove the exported Verilog: a decider's as it is, and a stream core's at a small size.

    Args:
        core: The core, as its text, a path, a spec or a design.
        reset: The kind of reset, as for `verilog`.
        registered: Whether the decision or the guess comes straight from flip-flops.
        vhdl: Whether to prove also that the exported VHDL is the same circuit.
    """
    spec, style = load(core), Style(reset, registered)
    translation = []
    if vhdl:  # This comes first, since it needs a tool that may be missing.
        small = spec.scaled_down()
        texts = export(small, style=style), export(small, style=style, language=Vhdl)
        translation.append(prove_vhdl(str(small), printer(small, name=None, style=style), *texts))
    return Proof(spec, [*claims_about(spec, style), *translation])
