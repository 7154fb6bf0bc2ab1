from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.analyze import duration, show_analysis
from fewbits.cli.numbers import NUMBER, NUMBERS, SOURCES, SOURCES_HELP, priors_option, rate_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import json_option, show_json, show_table
from fewbits.spec.quantities import format_power

if TYPE_CHECKING:
    from fewbits.verbs.design import Design


@click.command()
@click.option("--p", type=SOURCES, required=True, help=f"{SOURCES_HELP} List the normal one first.")
@click.option("--error", type=NUMBERS, help="The most error: overall, or one for each hypothesis.")
@click.option("--reaction", metavar="TIME", help="The longest mean time to a right decision.")
@click.option("--within", metavar="TIME", help="A deadline for it, from the worst state.")
@click.option("--confidence", type=NUMBER, default="99%", help="For --within.  [default: 99%]")
@click.option(
    "--false-alarm-every", metavar="TIME", help="The least mean time between them, in H0."
)
@click.option("--bits", type=NUMBER, help="Find the least error that fits in so many bits.")
@click.option("--hysteresis", is_flag=True, help="Ask for a decision that does not chatter.")
@click.option("--minimize", type=click.Choice(["bits", "luts"]), default="bits", show_default=True)
@priors_option
@rate_option
@click.option("--predictor", metavar="CORE", help="Make a monitor; --p is then its hit rates.")
@click.option("--channels", type=NUMBER, help="Make a bank with so many channels.")
@click.option("-o", "--output", metavar="FILE", help="Save the core as JSON, for every other verb.")
@json_option
def design(error: list[float] | None, as_json: bool, **options: Any) -> None:
    """Find the smallest machine that meets a requirement.

    A TIME is a number of samples or, with --rate, a time such as 25us or 10years.
    """
    from fewbits.verbs.design import design_core

    with progress():
        found = design_core(error=error[0] if error and len(error) == 1 else error, **options)
        figures = found.as_dict()
    if as_json:
        return show_json(figures)
    requirement = found.requirement
    best = "Least error" if requirement.bits else "Fewest LUTs" * (requirement.minimize == "luts")
    click.secho(f"{best or 'Smallest'} found, in {found.core.state_bits:,} bits:", bold=True)
    click.echo(f"{found.core}\n")
    show_analysis(found.analysis)
    click.echo()
    return show_table(trade_off(found))


def trade_off(design: "Design") -> list[dict[str, object]]:
    """The bits are the register's, which a bank has once for each channel."""
    rows: list[dict[str, object]] = []
    for (role, core, meets, error, reaction, toggles), luts in zip(
        design.candidates, design.luts, strict=True
    ):
        rows.append(
            {
                "machine": f"{role} ({core.kind})" if role != core.kind else role,
                "bits": f"{core.register_bits}+{core.lfsr.length}"
                if core.lfsr
                else core.state_bits,
                "LUTs": luts,
                "error": format_power(error, 3),
                "mean reaction": None
                if reaction is None
                else duration(reaction, design.requirement.rate),
                "toggles": None if toggles is None else format_power(toggles, 3),
                "meets all": meets,
            }
        )
    if design.least_bits is not None:
        rows.append({"machine": "limit (any machine)", "bits": design.least_bits})
    return rows
