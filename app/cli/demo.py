"""The command `demo`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.options import json_option
from fewbits.cli.progress import progress
from fewbits.cli.sample_options import sample_options
from fewbits.cli.tables import show_json, show_table

if TYPE_CHECKING:
    from fewbits.synth.resources import Report
    from fewbits.verbs.run import Run


@click.command()
@click.argument("file", required=False)
@sample_options
@json_option
def demo(file: str | None, as_json: bool, **reading: Any) -> None:
    """Simulate, check and synthesize the machines of both papers."""
    from fewbits.verbs.demo import demo

    with progress():
        showings = demo(file, **reading)
    if as_json:
        show_json([{"input": s.source, **s.run.as_dict(), **asdict(s.report)} for s in showings])
        return
    show_table([_row(*showing, named=file is None) for showing in showings])
    if file:
        click.echo(f"\nRead {file} as {showings[0].run.format}.")
    click.echo(
        "\nEach core ran clock by clock, and each output was checked against its model."
        "\nA result is the commonest decision, or a predictor's score over its envelope."
        "\nYosys counted the flip-flops and memory bits in the exported Verilog."
    )


def _row(source: str, run: "Run", report: "Report", named: bool) -> dict[str, object]:
    """Format one core's run and size. Its input is shown only if `named`.

    A predictor's result is its share of right guesses, beside the Bayes envelope of Cover and
    Shenhar (1977). A decider's is the decision that it held the longest, with that share.
    """
    if "score" in run.figures:
        result = f"{run.score:.3f}/{run.envelope:.3f}"
    else:
        share = max(run.occupancy)
        result = f"H{run.occupancy.index(share)} {share:.2%}"
    order = f" k={run.core.order}" if hasattr(run.core, "order") else ""
    return {
        "core": run.core.kind + order,
        "input": source if named else None,
        "samples": run.samples,
        "mismatches": run.mismatches,
        "result": result,
        "state bits": report.state_bits,
        "flip flops": report.flip_flops,
        "memory bits": report.memory_bits,
    }
