"""Claims about exported hardware, and the choice of the proof that establishes them for a core."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import singledispatch
from typing import Protocol

from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.spec.core import Core


@dataclass(frozen=True)
class Claim:
    """A `statement` about the core `subject`, in the cases that `scope` names.

    It is proved unless `failure` says why not: for all time, or for `depth` clocks from power-up.
    """

    name: str
    statement: str
    subject: str
    scope: str
    failure: str | None = None
    depth: int | None = None

    @property
    def proved(self) -> bool:
        """Whether the claim holds as it is stated."""
        return self.failure is None


class CoreProof(Protocol):
    """The proof of one module of Verilog."""

    @property
    def parts(self) -> Mapping[str, Style]:
        """The keys of the inner cores that are also proved alone, each with its style."""

    def claims(self) -> Iterator[Claim]:
        """Try to prove each claim, and yield it with its outcome."""


@singledispatch
def proof_of(core: Core, verilog: str, style: Style) -> CoreProof:
    """Return the proof that `verilog` implements `core`. A kind inherits its base class's."""
    raise NotImplementedError(f"{core.kind} has no proof")


def claims_about(core: Core, style: Style) -> Iterator[Claim]:
    """Prove the inner cores of `core` at their full size, and then `core`, scaled down.

    `scaled_down` shrinks a core to what a model checker can handle, and leaves a decider as it is.
    Each key of `parts` is the attribute of `core` that holds an inner core.
    """
    small = core.scaled_down()
    proof = proof_of(small, export(small, style=style), style)
    for key, inner_style in proof.parts.items():
        yield from claims_about(getattr(core, key), inner_style)
    yield from proof.claims()
