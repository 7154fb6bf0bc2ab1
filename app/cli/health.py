"""The command `health`."""

import textwrap
from typing import Any

import click

from fewbits.cli.numbers import NUMBER, rate_option
from fewbits.cli.options import json_option, save_option, switch
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json


@click.command()
@click.option(
    "--entropy", type=NUMBER, required=True, metavar="H", help="A sample's min-entropy, in bits."
)
@click.option("--width", default=1, help="A sample's bits, from 1 to 8.")
@click.option("--alpha", type=NUMBER, default="2^-30", help="The chance of a false alarm.")
@switch("--smallest", help="One small test in place of both (section 4.5).")
@click.option("--monitor", metavar="CORE", help="Put this monitor beside it, in one module.")
@rate_option
@save_option
@json_option
def health(as_json: bool, **options: Any) -> None:
    """Make the health tests of NIST SP 800-90B for a noise source."""
    from fewbits.documents.health_claims import health_claims
    from fewbits.verbs.health import health

    with progress():
        found = health(**options)
    if as_json:
        show_json(found.as_dict())
        return
    click.secho(f"{found.core}, in {found.core.state_bits} bits\n", bold=True)
    for sentence in health_claims(found.core, found.rate):
        click.echo(textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  "))
