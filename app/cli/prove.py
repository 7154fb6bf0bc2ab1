"""The command `prove`."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.export_options import export_options
from fewbits.cli.options import json_option, switch
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json, show_table
from fewbits.spec.errors import CheckError

if TYPE_CHECKING:
    from fewbits.verbs.prove import Proof
    from fewbits.verify.proofs.claim import Claim


@click.command()
@click.argument("core")
@export_options
@switch("--vhdl", help="Also prove that the VHDL is the same. It needs GHDL.")
@json_option
def prove(core: str, as_json: bool, **options: Any) -> None:
    """Prove that a core's exported Verilog does what was analyzed.

    A decider is proved as it is. A predictor, a monitor or a bank is proved at a small size.
    """
    from fewbits.verbs.prove import prove

    with progress():
        proof = prove(core, **options)
    if as_json:
        show_json(proof.as_dict())
    else:
        _show(proof)
    for claim in proof.claims:
        if not claim.proved:
            raise CheckError(f"the claim {claim.name!r} is not proved: {claim.failure}")


def _show(proof: "Proof") -> None:
    """Print a table of claims for each thing that was proved, and say how far the proof holds.

    A large core's claims are proved on a smaller one, which is `scaled_to`. A claim holds for all
    time, or only to a depth in clocks.
    """
    for subject, claims in groupby(proof.claims, lambda claim: claim.subject):
        click.secho(f"{subject}\n", bold=True)
        show_table([{"claim": c.statement, "for": c.scope, "proved": _extent(c)} for c in claims])
        click.echo()
    if proof.scaled_to:
        click.echo(f"The stream claims are for that scaled-down core, not for {proof.core} itself.")
    if proof.proved:
        click.echo("Proved, for all time." if proof.unbounded else "Proved, to the depths shown.")


def _extent(claim: "Claim") -> str:
    if not claim.proved:
        return f"NO: {claim.failure}"
    return "unbounded" if claim.depth is None else f"for {claim.depth} clocks from power-up"
