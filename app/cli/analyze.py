"""The command `analyze`, and the tables of figures that `design` and `audit` show too.

`analysis.log` has the figures as base-10 logarithms, and a chain for each case. Decision 0 is the
normal one, so a wrong episode in one of its cases is a *false alarm*.
"""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.loading import loading
from fewbits.cli.module_options import feeding_options, hardware, module_options
from fewbits.cli.numbers import SOURCES_HELP, priors_option, rate_option
from fewbits.cli.options import file_option, json_option, option_group, setting_option, time_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import (
    Row,
    show_fields,
    show_json,
    show_table,
)
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.judging.analysis import Analysis
    from fewbits.spec.cases import Case


analysis_options = option_group(
    click.option("--p", metavar="P0,P1,...", help=SOURCES_HELP),
    priors_option,
    rate_option,
    time_option("--steps", help="Follow the chance of being right this far."),
    click.option("--burst", metavar="L", help="Repeat for ones in runs of this mean length."),
    file_option("--plot", help="Draw the decision over all p: .png or .svg."),
)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="CORE | MODULE.v ...")
@analysis_options
@setting_option
@feeding_options
@module_options
@json_option
def analyze(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Say exactly how often a decider is wrong, and how fast it reacts."""
    with loading():
        from fewbits.verbs.analyze import analyze

    with progress():
        analysis = analyze(hardware(files), **options)
        figures = analysis.as_dict()
    if as_json:
        show_json(figures)
    else:
        show_analysis(analysis)


def show_analysis(analysis: "Analysis") -> None:
    """Print an analysis for people: its figures, those in bursts, and its notes."""
    _show_figures(analysis)
    if analysis.burst:
        click.echo("\nWith the ones in bursts:\n")
        _show_figures(analysis.burst)
    if analysis.notes:
        click.echo("\n" + "\n".join(analysis.notes))


def _show_figures(analysis: "Analysis") -> None:
    """Print the main figures, and a row for each case or, under one hypothesis, for each output.

    An output that has no share of the time in the long run has None for its stay.
    """
    rate, settling, states = analysis.rate, _settling_fields(analysis), {"states": analysis.states}
    if times := analysis.output_times:
        first = _from_reset(times.log_first_change, rate)
        show_fields({"source": times.source, "first change": first, **states, **settling})
        rows: list[Row] = [
            {
                "output": output,
                "share of time": format_power(times.log_shares[output]),
                "mean time to leave": None
                if stay is None
                else format_duration(stay, rate, brief=True),
            }
            for output, stay in enumerate(times.log_stays)
        ]
    else:
        lead = _alarm_fields if analysis.is_alarm else _level_fields
        show_fields(lead(analysis) | settling | states)
        rows = [_case_row(analysis, k, case) for k, case in enumerate(analysis.log.cases)]
    click.echo()
    show_table(rows)


def _from_reset(log_samples: float | None, rate: float | None) -> str:
    is_a_time = log_samples not in (None, math.inf)
    return format_duration(log_samples, rate) + " from reset, on average" * is_a_time


def _alarm_fields(analysis: "Analysis") -> dict[str, Any]:
    """Return the main figures of an alarm that is a pulse or is latched, by their labels.

    They are times, since such an alarm's error says little. The time to a true alarm is the longest
    among the cases whose decision is not 0.
    """
    times = zip(analysis.log_first_alarms, analysis.log.cases, strict=True)
    true = max((log for log, case in times if case.decision and log is not None), default=None)
    output, when = ("a pulse", "every") if analysis.pulses else ("a latched alarm", "after")
    return {
        "output": output,
        f"false alarm {when}": format_duration(analysis.log.log_false_alarm_every, analysis.rate),
        "true alarm after": _from_reset(true, analysis.rate),
    }


def _level_fields(analysis: "Analysis") -> dict[str, Any]:
    """Return the main figures of a decision that is a level and no event, by their labels.

    `log_false_start` is the chance of a wrong episode on the way from reset to the likeliest state.
    A machine that remembers having raised an alarm `settles_by_an_episode` instead, so the time to
    its first is shown. The limit is the least error that so many states allow, where that is known.
    """
    figures, rate = analysis.log, analysis.rate
    start = limit = None
    if (chance := analysis.log_false_start) is not None and chance > -math.inf:
        start = f"a wrong episode before it settles, with a chance of {format_power(chance, 3)}"
    elif late := [
        each.log_first_change
        for each in figures.chains
        if analysis.knows_its_start and each.settles_by_an_episode
    ]:
        start = (
            f"the first false alarm comes after {format_duration(min(late), rate)}, "
            "no sooner than later ones"
        )
    if analysis.log_limit is not None:
        limit = f"{format_power(analysis.log_limit)} for any machine of this size"
    return {
        "error": f"{format_power(figures.log_error)}, an average over time and the hypotheses",
        "false alarm every": format_duration(analysis.log.log_false_alarm_every, rate),
        "after reset": start,
        "limit": limit,
        "mean reaction": format_duration(analysis.log_reaction, rate),
        "toggles": f"{format_power(max(figures.log_toggles.values()), 3)} per real change",
    }


def _settling_fields(analysis: "Analysis") -> dict[str, Any]:
    """Return how soon the decision is right after a change, if --steps asked for that.

    A curve that lacks some samples gives only upper bounds on those times.

    `settling.wrong` has the chance of being wrong after each of `settling.samples`. A time of 0 is
    shown as 1 sample, since it has no logarithm.
    """
    fields = {}
    if settling := analysis.settling:
        steps = f"{settling.samples[-1]:,.0f}"
        fields[f"right after {steps}"] = f"{1 - settling.wrong[-1]:.6%}"
        for label, confidence in {"99% right after": 0.99, "99.9% right after": 0.999}.items():
            within = analysis.within(confidence)
            time = format_duration(math.log10(within or 1), analysis.rate)
            time = time if settling.at_every_sample else f"at most {time}"
            fields[label] = f"more than {steps} samples" if within is None else time
    return fields


def _case_row(analysis: "Analysis", k: int, case: "Case") -> dict[str, Any]:
    """Format `case`, number `k`: an alarm's first time, or else its error, reaction and episodes.

    A chain that `latches` can end up wrong for good. Its time between episodes is then the mean
    time from reset to the first.
    """
    figures, time = analysis.log, partial(format_duration, rate=analysis.rate, brief=True)
    row = {"right decision": analysis.names[case.decision], "source": case.source}
    if analysis.is_alarm:
        return row | {"first alarm after": time(analysis.log_first_alarms[k])}
    spacing = time(figures.log_wrong_every_by_case[k])
    if figures.chains[k].latches:
        spacing = "can stay wrong" if spacing == "never" else f"stays wrong; first after {spacing}"
    return row | {
        "error": format_power(figures.log_errors[k]),
        "mean reaction": time(analysis.log_reactions[k]),
        "a wrong episode every": spacing,
    }
