"""The command `audit`.

`audit.structure.stuck` has an entry for each symbol, on an input that stays at it. The output is
then constant after `settles_within` samples, or never for None, and `fewest_to_flip` is the
shortest pulse that changes it again, if any does.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.analyze import analysis_options, show_analysis
from fewbits.cli.module_options import feeding_options, module_options, witness_option
from fewbits.cli.options import json_option, output_option, switch
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_fields, show_json, show_table
from fewbits.spec.numbers import counted
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.designs.audited import Audit
    from fewbits.designs.rival import Figure
    from fewbits.exact.structure import Stuck


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@analysis_options
@feeding_options
@module_options
@witness_option
@switch("--no-design", help="Do not look for a smaller machine.")
@output_option(help="Save the designed machine as JSON.")
@json_option
def audit(
    files: tuple[str, ...],
    no_design: bool,
    output: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say exactly how often your own Verilog or VHDL is wrong, and where it gets stuck.

    A PORT may be one bit, as in status[2], and takes a leading ! if it is active low.
    """
    from fewbits.files import require_distinct
    from fewbits.verbs.audit import audit

    if no_design and output is not None:
        raise click.UsageError("-o saves the designed machine, so leave out --no-design")
    require_distinct(output, options["plot"])
    with progress():
        result = audit(files, **options)
        figures = result.as_dict()
    if not as_json:
        _show_audit(result)
    if not no_design:
        with progress():
            if output is not None:
                result.save_rival(output)
            figures |= result.rival.as_dict()
        if not as_json:
            _show_rival(result)
    if as_json:
        show_json(figures)


def _show_audit(audit: "Audit") -> None:
    """Print the module's size, any figures as a debouncer, its analysis, and what inputs can do."""
    idle = audit.flip_flops - audit.deciding_flip_flops
    others = f", of which {idle:,} cannot affect the decision" if idle > 0 else ""
    click.secho(f"{audit.top}: {audit.flip_flops:,} flip-flops{others}\n", bold=True)
    if audit.structure.is_debouncer:
        show_fields(_as_a_debouncer(audit))
        click.echo()
    show_analysis(audit.analysis)
    click.echo()
    show_fields(dict(_findings(audit)))


def _as_a_debouncer(audit: "Audit") -> dict[str, str]:
    """Return a debouncer's shortest glitch that passes, and its delay, by their labels.

    A level's `glitch` is the longest pulse that a train may have without effect, so one sample more
    passes. The single pulse is named too if it must be longer.

    A debouncer has the same `fewest_to_flip` at both levels, so the first serves. Neither that nor
    `settles_within` is None for it, and `or 1` is only for the type checker.
    """
    stuck = audit.structure.stuck
    alone, delay = stuck[0].fewest_to_flip or 1, max(each.settles_within or 1 for each in stuck)
    trains = [each.glitch + 1 for each in audit.structure.levels if each.glitch is not None]
    shortest = _duration(audit, alone)
    if (in_a_train := min(trains, default=alone)) < alone:
        shortest = f"{_duration(audit, in_a_train)} in a train, and {shortest} alone"
    return {
        "glitch": f"the shortest that passes is {shortest}",
        "delay": f"the output follows a steady input within {_duration(audit, delay)}",
    }


def _findings(audit: "Audit") -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each trap, stuck input, tolerance, faulty reset and witness.

    A trap's `clocks` are the length of the shortest input that leads into it, and 0 if reset does.
    `structure.levels` is empty unless the output follows a steady input. A tolerance of None has no
    limit.
    """
    structure = audit.structure
    if not structure.traps:
        yield "traps", "none" if structure.stuck else "not sought"
    for trap in structure.traps:
        way = f"after {_samples(trap.clocks * audit.module.conditions.word)} from reset"
        way += f": {audit.way_into(trap)}" if trap.runs else ""
        yield f"never {trap.decision} again", way if trap.clocks else "from reset on"
    for stuck in structure.stuck:
        yield f"stuck at {stuck.sample}", _outcome(stuck)
    for level in structure.levels:
        yield (
            f"tolerates at {level.sample}",
            f"glitches of {_duration(audit, level.glitch)}, "
            f"and a bounce of {_duration(audit, level.bounce)} on the way there",
        )
    if audit.wrong_reset is not None:
        yield "reset", f"can leave a running module's output at {audit.wrong_reset}"
    flips = structure.fewest_to_flip
    if flips.from_reset:
        again = f", and {_samples(flips.after_a_flip)} after a flip" if flips.after_a_flip else ""
        yield "fewest to flip", f"{_samples(flips.from_reset)} from reset{again}"
    if audit.witnesses:
        yield "witnesses", ", ".join(map(str, audit.witnesses))


def _outcome(stuck: "Stuck") -> str:
    """Say where a stuck input leads: to endless changes, or to a decision that a pulse may flip."""
    if stuck.settles_within is None:
        return f"the output can keep changing, with a period of {_samples(stuck.period or 0)}"
    either = ", depending on the state," if stuck.decisions[1:] else ""
    flip = _samples(stuck.fewest_to_flip) if stuck.fewest_to_flip else "nothing"
    return (
        f"settles at {' or '.join(map(str, stuck.decisions))}{either} "
        f"within {_samples(stuck.settles_within)}; then {flip} can flip it"
    )


def _duration(audit: "Audit", samples: int | None) -> str:
    if samples is None:
        return "any length"
    return format_duration(math.log10(samples), audit.analysis.rate) if samples else "0 samples"


_samples = partial(counted, noun="sample")


def _show_rival(audit: "Audit") -> None:
    """Print the designed machine that is as good as the user's, with their figures side by side.

    `audited.figures` gives the same named figures for either analysis, each as a logarithm.
    """
    rival, own_bits = audit.rival, audit.deciding_flip_flops
    if rival.design is None or rival.analysis is None:
        click.echo(f"\nFound no designed machine that is as good: {rival.obstacle}")
        return
    core = rival.design.core
    remark = "" if core.state_bits < own_bits else " (no smaller)"
    click.secho(f"\nSmallest found that is as good{remark}:", bold=True)
    click.echo(f"{core}\n")

    def shown(figure: "Figure") -> str:
        if figure.kind.unit == "samples":
            return format_duration(figure.log, audit.analysis.rate, brief=True)
        return format_power(figure.log, 3)

    own, theirs = map(audit.audited.figures, (audit.analysis, rival.analysis))
    rows = (
        {"figure": key, "yours": shown(own[key]), "designed": shown(theirs[key])} for key in own
    )
    show_table([{"figure": "bits", "yours": own_bits, "designed": core.state_bits}, *rows])
