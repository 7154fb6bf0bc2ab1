"""The command `fit`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.numbers import NUMBER
from fewbits.cli.options import file_option, json_option
from fewbits.cli.progress import progress
from fewbits.cli.sample_options import sample_options
from fewbits.cli.tables import show_fields, show_json

if TYPE_CHECKING:
    from fewbits.design.fitting.fit import Fit


@click.command()
@click.argument("capture")
@sample_options
@click.option(
    "--out-of", metavar="NAME|N", help="Rows count ones, out of this column or number of samples."
)
@click.option(
    "--confidence",
    type=NUMBER,
    default="95%",
    help="The chance that all the ranges hold the truth.",
)
@file_option("--plot", help="Draw gaps, bursts and rate: .png, .svg or .pdf.")
@json_option
def fit(capture: str, as_json: bool, **options: Any) -> None:
    """Find the rate of ones in a capture, and its bursts.

    CAPTURE may be compressed, or - for standard input.
    """
    from fewbits.verbs.fit import fit

    with progress():
        result = fit(capture, **options)
    if as_json:
        keys = (
            "samples",
            "ones",
            "p",
            "p_range",
            "confidence",
            "independent",
            "examined",
            "warnings",
        )
        show_json(
            {key: getattr(result, key) for key in keys}
            | {"regimes": result.regimes and list(map(asdict, result.regimes))}
        )
    else:
        show_fields(_for_people(result))


def _for_people(result: "Fit") -> dict[str, object]:
    """Word a fit as labelled fields. Of its two regimes, the first is between bursts.

    `regimes` is None if the samples look independent. They are fitted to `examined` samples, which
    may be only a part of the capture.
    """
    fields = {
        "samples": result.samples,
        "ones": result.ones,
        "p": _with_range(result.p, result.p_range),
        "independent": "no sign against it" if result.independent else "no",
    }
    for name, regime in zip(("between_bursts", "in_a_burst"), result.regimes or (), strict=False):
        length = _with_range(regime.length, regime.length_range)
        fields[name] = f"p {_with_range(regime.p, regime.p_range)}, mean length {length}"
    if result.examined < result.samples:
        fields["runs_from"] = f"{result.examined:,} samples, spread evenly"
    fields["confidence"] = f"{100 * result.confidence:g}%, for all ranges together"
    return fields


def _with_range(value: float, span: tuple[float, float]) -> str:
    """Write a value with its range, in the fewest digits from 3 to 9 that tell the three apart."""
    for digits in range(3, 10):
        shown = [f"{float(f'{number:.{digits}g}'):,.10g}" for number in (value, *span)]
        if len(set(shown)) == len({value, *span}):
            break
    return "{} ({} to {})".format(*shown)
