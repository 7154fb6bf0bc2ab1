import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.analyze import show_analysis
from fewbits.cli.check import show_check
from fewbits.cli.numbers import SOURCES_HELP, priors_option, rate_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import json_option, show_json, show_table
from fewbits.spec.host import BUSES
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.design.choose import Candidate
    from fewbits.synth.resources import Packed
    from fewbits.verbs.captured import Replay
    from fewbits.verbs.designed import Design

_FASTEST_CLOCK = 1e9


@click.command()
@click.argument("files", metavar="[FILE.toml]...", nargs=-1)
@click.option("--p", metavar="P0,P1,...", help=f"{SOURCES_HELP} List the normal one first.")
@click.option("--error", metavar="E", help="The most error: the average, or E0,E1,... for each.")
@click.option(
    "--false-alarm-every", metavar="TIME", help="The least mean time between wrong spells."
)
@click.option("--reaction", metavar="TIME", help="The longest mean time to a right decision.")
@click.option("--within", metavar="TIME", help="A deadline for it, from the worst state.")
@click.option("--confidence", metavar="C", help="For --within.  [default: 99%]")
@click.option("--glitch", metavar="TIME", help="The longest pulses that must change nothing.")
@click.option("--bounce", metavar="TIME", help="The longest bouncing that must give one change.")
@click.option("--burst", metavar="L", help="The rarer symbol comes in runs of this mean length.")
@click.option("--word", metavar="W", help="The samples on each clock.  [default: 1]")
@click.option("--latch", is_flag=True, help="Keep the alarm up until it is cleared.")
@click.option("--bits", metavar="B", help="Find the least error that fits in so many bits.")
@click.option("--hysteresis", is_flag=True, help="Ask for a decision that does not chatter.")
@click.option(
    "--minimize",
    type=click.Choice(["cells", "luts", "bits"]),
    help="[default: cells, or bits for a bank]",
)
@priors_option
@rate_option
@click.option("--clock-rate", metavar="RATE", help="The core's clock, if samples come more slowly.")
@click.option("--synchronize", is_flag=True, help="Put two flip-flops in front of the sample.")
@click.option("--predictor", metavar="CORE", help="Make a monitor; --p is then predictability.")
@click.option("--channels", metavar="N", help="Make a bank with so many channels.")
@click.option("--bus", type=click.Choice(BUSES), help="Give that bank a port for firmware.")
@click.option("-o", "--output", metavar="FILE", help="Save the core as JSON, for every other verb.")
@json_option
def design(files: tuple[str, ...], p: str | None, as_json: bool, **options: Any) -> None:
    """Find the smallest machine that meets a requirement: a file, or --p with its bounds.

    A TIME is a number of samples or, with --rate, a time such as 25us or 10years. It binds every
    hypothesis, and T0,T1,... binds each one. Several files give one core whose firmware chooses
    among them.
    """
    from pathlib import Path

    from fewbits.verbs.design import design_core
    from fewbits.verbs.design_settings import SettingsDesign

    if (not files) == (p is None):
        raise click.UsageError("give either a requirement file, or --p with its bounds")
    if options["confidence"] and not options["within"]:
        raise click.UsageError("--confidence is for a deadline, so it needs --within")
    with progress():
        found = design_core(list(map(Path, files)) or str(p).split(","), **options)
        figures = found.as_dict()
    if as_json:
        show_json(figures)
    elif isinstance(found, SettingsDesign):
        size = f"{found.cells:,} iCE40 cells and {found.core.state_bits:,} bits"
        click.secho(f"One core for {len(files)} requirements, in {size}:", bold=True)
        click.echo(
            f"{found.core}\n{_clock(figures['clock_rate'])}\n{found.tables.markdown()}\n{found.tables.header()}",
            nl=False,
        )
    else:
        _show(found, _clock(figures["clock_rate"]), saved=options["output"] is not None)


def _clock(hertz: float | None) -> str:
    """State the clock that the core needs, in a line of its own, if a rate was given."""
    if not hertz:
        return ""
    power = min(max(int(math.log10(hertz)) // 3, 0), 3)
    needs = f"It needs a clock of {hertz / 1000**power:,.6g} {('Hz', 'kHz', 'MHz', 'GHz')[power]}"
    advice = ", which no FPGA reaches. Take more samples on each clock with word (--word)"
    return f"{needs}{advice * (hertz > _FASTEST_CLOCK)}.\n"


def _show(design: "Design", clock: str, saved: bool) -> None:
    from fewbits.spec.bounds import Bits

    requirement, bits = design.requirement, design.core.state_bits
    best = {"cells": "Smallest", "luts": "Fewest LUTs", "bits": "Fewest bits"}[requirement.minimize]
    best = "Least error" if requirement.find(Bits) else best
    size = f"{design.cells:,} iCE40 cells and {bits:,} bit{'s' * (bits > 1)}"
    click.secho(f"{best} found, in {size}:", bold=True)
    click.echo(f"{design.core}\n{clock}")
    show_check(design.check)
    click.echo()
    show_analysis(design.analysis)
    if design.between:
        click.echo("\nBetween the cases nothing is promised:\n")
        show_table(list(_between(design)))
    click.echo()
    rows = list(map(partial(_row, design), design.candidates, design.sizes))
    if design.least_bits:
        rows.append({"machine": "limit (any machine)", "bits": design.least_bits})
    show_table(rows)
    for note in _notes(design, saved):
        click.echo(f"\n{note}")
    if design.replays:
        click.echo("\nThe captures, replayed from reset:\n")
        show_table([_replayed(each) for each in design.replays])


def _replayed(replay: "Replay") -> dict[str, object]:
    return asdict(replay) | {"right_after": replay.right_after or "never"}


def _between(design: "Design") -> Iterator[dict[str, object]]:
    asked = design.requirement
    for source, decision, log_share, log_spacing in design.between:
        time = format_duration(log_spacing, asked.rate, brief=True)
        if asked.latch:
            yield {"source": str(source), "first alarm after": time}
        else:
            percent = (
                "over 99.99" if log_share > math.log10(0.9999) else format_power(log_share + 2, 4)
            )
            share = f"{asked.decisions[decision]} {percent}%"
            yield {"source": str(source), "share of the time": share, "leaves it every": time}


def _row(design: "Design", candidate: "Candidate", size: "Packed") -> dict[str, object]:
    """The bits are the register's, which a bank has once for each channel."""
    role, core = candidate.role, candidate.core
    logs, asked = design.row(candidate), design.requirement
    misses = [
        each.bound.key if each.bound in asked.bounds else "slow" for each in candidate.trial.misses
    ]

    def time(key: str) -> str | None:
        return None if logs[key] is None else format_duration(logs[key], asked.rate, brief=True)

    sized, speed = design.sized(candidate), "deadline" if design.deadline else "mean reaction"
    return {
        "machine": role if role in sized.kind else f"{role} ({sized.kind})",
        "bits": f"{core.register_bits}+{core.lfsr.length}" if core.lfsr else sized.state_bits,
        "cells": size.cells,
        "LUTs": size.luts,
        "average error": None if asked.latch else format_power(logs["error"], 3),
        "false alarm every": time("false_alarm_every"),
        speed: time("deadline" if design.deadline else "reaction") or "never",
        "toggles": None if logs["toggles"] is None else format_power(logs["toggles"], 3),
        "meets all": "yes"
        if candidate.meets
        else f"no: {misses[0] if misses else candidate.objection}",
    }


def _notes(design: "Design", saved: bool) -> Iterator[str]:
    if design.candidates[0].core.kind == "table" and not saved:
        yield "A table does not fit on one line; save it with -o."
    if design.core.kind == "randomized":
        yield "It is randomized, since any other machine would have too many states to analyze."
    if (ours := design.deadline) and (ideal := design.ideal_deadline):
        time = format_duration(math.log10(ideal.samples), design.requirement.rate, brief=True)
        yield (
            f"The deadline is {ours.samples / ideal.samples:.2f} times that of an ideal CUSUM test "
            f"as accurate, {time}."
        )
