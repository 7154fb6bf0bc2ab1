"""The command `design`, and how it prints its result."""

import math
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.analyze import show_analysis
from fewbits.cli.check import show_check
from fewbits.cli.loading import loading
from fewbits.cli.numbers import SOURCES_HELP, clock_rate_option, priors_option, rate_option
from fewbits.cli.options import json_option, save_option, switch, time_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json, show_table
from fewbits.spec.numbers import counted
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.design.family import Candidate
    from fewbits.designs.designed import Design, DesignedCore
    from fewbits.synth.targets import Size

_FASTEST_CLOCK = 1e9
_BEST = {"cells": "Smallest", "luts": "Fewest LUTs", "bits": "Fewest bits"}


@click.command()
@click.argument("files", metavar="[FILE.toml]...", nargs=-1)
@click.option("--p", metavar="P0,P1,...", help=f"{SOURCES_HELP} List the normal one first.")
@click.option("--error", metavar="E", help="The most error: the average, or E0,E1,... for each.")
@time_option("--false-alarm-every", help="The least mean time between wrong episodes.")
@time_option("--reaction", help="The longest mean time to a right decision.")
@time_option("--within", help="A deadline for it, from the worst state.")
@click.option("--confidence", metavar="C", help="For --within.  [default: 99%]")
@time_option("--glitch", help="The longest pulses that must change nothing.")
@time_option("--bounce", help="The longest bouncing that must give one change.")
@click.option("--burst", metavar="L", help="The rarer symbol comes in runs of this mean length.")
@click.option("--word", metavar="W", help="The samples on each clock.  [default: 1]")
@switch("--latch", help="Keep the alarm up until it is cleared.")
@click.option("--bits", metavar="B", help="Find the least error that fits in so many bits.")
@switch("--hysteresis", help="Ask for a decision that does not chatter.")
@click.option(
    "--minimize",
    metavar="cells|luts|bits",
    help="[default: cells, or bits for a bank]",
)
@priors_option
@rate_option
@clock_rate_option
@click.option(
    "--device",
    metavar="hx8k|up5k|ecp5|xc7|asic",
    help="What to minimize for. On the first three it also meets the clock.",
)
@switch("--synchronize", help="Put two flip-flops in front of the sample.")
@click.option("--predictor", metavar="CORE", help="Make a monitor; --p is then predictability.")
@click.option("--channels", metavar="N", help="Make a bank with so many channels.")
@click.option(
    "--bus", metavar="plain|wishbone|axi4-lite", help="Give that bank a port for firmware."
)
@save_option
@switch("--details", help="Add the figures, the limit and the candidates.")
@json_option
def design(
    files: tuple[str, ...], p: str | None, as_json: bool, details: bool, **options: Any
) -> None:
    """Find the smallest machine that meets a requirement: a file, or --p with its bounds.

    A TIME is a number of samples or, with --rate, a time such as 25us or 10years. It binds every
    hypothesis, and T0,T1,... binds each one. Several files give one core whose firmware chooses
    among them.
    """
    from pathlib import Path

    with loading():
        from fewbits.designs.between import flapping
        from fewbits.designs.settings import SettingsDesign
        from fewbits.verbs.design import design_core

    if (not files) == (p is None):
        raise click.UsageError("give either a requirement file, or --p with its bounds")
    if options["confidence"] and not options["within"]:
        raise click.UsageError("--confidence is for a deadline, so it needs --within")
    with progress():
        found = design_core(list(map(Path, files)) or str(p).split(","), **options)
        # The comparisons take as long again, so they are worked out only if they are shown.
        figures = (as_json or details) and found.as_dict()
    if as_json:
        show_json(figures)
        return
    _show_core(found)
    if isinstance(found, SettingsDesign):
        click.echo("\n".join(found.tables), nl=False)
        return
    show_check(found.check)
    if found.between:
        click.echo("\nBetween the cases, only a hold band promises anything:\n")
        show_table([_between_row(found, *each) for each in found.between])
    if warning := flapping(found.requirement, found.between):
        click.echo(f"\n{warning}")
    if found.core.deciding.kind == "table" and not options["output"]:
        click.echo("\nA table does not fit on one line; save it with -o.")
    if details:
        _show_details(found)
    elif found.is_monitor:  # Its notes say which of its figures are simulated.
        click.echo("\n" + "\n".join(found.analysis.notes))


def _show_core(design: "DesignedCore") -> None:
    """Print the core under its size, and then the clock that it needs and the one it reaches."""
    from fewbits.spec.bounds import Bits

    asked = design.requirement
    best = "Least error" if asked.find(Bits) else _BEST[asked.minimize]
    title = (
        f"One core for {len(design.settings)} requirements" if design.settings else f"{best} found"
    )
    size = getattr(design.size, design.target.measure)
    click.secho(
        f"{title}, in {size:,} {design.target.unit} and {counted(design.core.state_bits, 'bit')}:",
        bold=True,
    )
    click.echo(design.core)
    if design.clock_rate:
        click.echo(_needed_clock(design.clock_rate))
    if design.fmax_mhz:
        click.echo(f"It reaches {design.fmax_mhz:g} MHz on {asked.device}.")
    click.echo()


def _needed_clock(hertz: float) -> str:
    """State the clock that the core needs."""
    # This is the power of 1,000 that picks the unit.
    power = min(max(int(math.log10(hertz)) // 3, 0), 3)
    needs = f"It needs a clock of {hertz / 1000**power:,.6g} {('Hz', 'kHz', 'MHz', 'GHz')[power]}"
    advice = ", which no FPGA reaches. Take more samples on each clock with word (--word)"
    return f"{needs}{advice * (hertz > _FASTEST_CLOCK)}."


def _show_details(design: "Design") -> None:
    """Print a design's figures, the machines compared with it, and any replays.

    `least_bits` is the fewest that Hellman and Cover's limit allows any machine. The ideal CUSUM
    test meets the same bounds on accuracy.
    """
    click.echo()
    show_analysis(design.analysis)
    click.echo()
    rows = list(map(partial(_row, design), design.candidates, design.sizes))
    if design.least_bits:
        rows.append({"machine": "limit (any machine)", "bits": design.least_bits})
    show_table(rows)
    if (ours := design.deadline) and (ideal := design.ideal_deadline):
        click.echo(
            f"\nThe deadline is about {ours.samples / ideal.samples:.2f} times that of an ideal "
            f"CUSUM test as accurate, which is at most {_time(design, math.log10(ideal.samples))}."
        )
    if design.replays:
        click.echo("\nThe captures, replayed from reset:\n")
        show_table(
            [
                {key.replace("spells", "episodes"): value for key, value in asdict(each).items()}
                | {"right_after": each.right_after or "never"}
                for each in design.replays
            ]
        )


def _between_row(
    design: "Design", source: object, decision: int, log_share: float, log_wrong_every: float
) -> dict[str, object]:
    """Format what the core does under one source between its cases.

    `decision` is the one that it mostly takes there, `log_share` its share of the time, and
    `log_wrong_every` the mean time between departures from it. For a latch, that time is from reset
    to the alarm.
    """
    time = _time(design, log_wrong_every)
    if design.requirement.latch:
        return {"source": str(source), "first alarm after": time}
    # Adding 2 to the logarithm turns the share into a percentage.
    percent = "over 99.99" if log_share > math.log10(0.9999) else format_power(log_share + 2, 4)
    share = f"{design.requirement.decisions[decision]} {percent}%"
    return {"source": str(source), "share of the time": share, "leaves it every": time}


def _row(design: "Design", each: "Candidate", size: "Size") -> dict[str, object]:
    """Format one candidate. Its bits are the register's, which a bank has for each channel.

    A randomized core's LFSR is shown after a plus. The last column names the first bound that it
    misses. That is "slow" for the limit on time that the search adds to a requirement without one.
    A machine that misses none can still be ruled out, and its `objection` then says why.
    """
    logs = design.log_figures(each)
    asked = design.requirement
    core = each.core
    lfsr = core.deciding.lfsr
    misses = (bound.key if bound in asked.bounds else "slow" for bound, *_ in each.misses)
    heading = "deadline at most" if design.deadline else "mean reaction"
    log_time = logs["deadline" if design.deadline else "reaction"]
    return {
        "machine": each.role if each.role in core.kind else f"{each.role} ({core.kind})",
        "bits": f"{core.deciding.register_bits}+{lfsr.length}" if lfsr else core.state_bits,
        "cells": size.cells,
        "LUTs": size.luts,
        "transistors": size.transistors,
        "average error": None if asked.latch else format_power(logs["error"], 3),
        "false alarm every": _time(design, logs["false_alarm_every"]),
        heading: _time(design, math.inf if log_time is None else log_time),
        "toggles": None if logs["toggles"] is None else format_power(logs["toggles"], 3),
        "meets all": "yes" if each.meets else f"no: {next(misses, each.objection)}",
    }


def _time(design: "Design", log_samples: float) -> str:
    """Write a duration briefly: as a time if the requirement has a rate, and else in samples."""
    return format_duration(log_samples, design.requirement.rate, brief=True)
