"""The command `analyze`, and the tables of figures that `design` and `audit` show too.

`analysis.log` has the figures as base-10 logarithms, and a chain for each case. Decision 0 is the
normal one, so a wrong episode in one of its cases is a *false alarm*.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.loading import loading
from fewbits.cli.module_options import feeding_options, hardware, module_options
from fewbits.cli.numbers import SOURCES_HELP, priors_option, rate_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import (
    Command,
    json_option,
    show_fields,
    show_json,
    show_table,
    with_options,
)
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.judging.analysis import Analysis, OutputTimes


def analysis_options(command: Command) -> Command:
    """Add --p and the other options of an analysis."""
    options = [
        click.option("--p", metavar="P0,P1,...", help=SOURCES_HELP),
        priors_option,
        rate_option,
        click.option("--steps", metavar="TIME", help="Follow the chance of being right this far."),
        click.option("--burst", metavar="L", help="Repeat for ones in runs of this mean length."),
        click.option("--plot", metavar="FILE", help="Draw the decision over all p: .png or .svg."),
    ]
    return with_options(command, options)


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="CORE | MODULE.v ...")
@analysis_options
@click.option("--setting", type=int, help="Which of a programmable core's; the first is 0.")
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


def _show_output_times(analysis: "Analysis", output_times: "OutputTimes") -> None:
    """Print what the output does under a single hypothesis, with a row for each of its values.

    A value that has no share of the time in the long run has None for its stay, and an empty cell.
    """
    first = _from_reset(output_times.log_first_change, analysis.rate)
    fields = {"source": output_times.source, "first change": first, "states": analysis.states}
    show_fields(fields | dict(_settling_fields(analysis)))
    click.echo()
    stays = (
        None if log is None else format_duration(log, analysis.rate, brief=True)
        for log in output_times.log_stays
    )
    show_table(
        [
            {"output": value, "share of time": format_power(share), "mean time to leave": stay}
            for value, (share, stay) in enumerate(zip(output_times.log_shares, stays, strict=True))
        ]
    )


def _from_reset(log_samples: float | None, rate: float | None) -> str:
    is_a_time = log_samples not in (None, math.inf)
    return format_duration(log_samples, rate) + " from reset, on average" * is_a_time


def _show_figures(analysis: "Analysis") -> None:
    """Print the main figures and a row for each case, or the form for a single hypothesis."""
    if analysis.output_times:
        _show_output_times(analysis, analysis.output_times)
        return
    lead = _alarm_fields if analysis.is_alarm else _level_fields
    show_fields(dict([*lead(analysis), *_settling_fields(analysis), ("states", analysis.states)]))
    click.echo()
    show_table([_case_row(analysis, k) for k in range(len(analysis.log.cases))])


def _alarm_fields(analysis: "Analysis") -> Iterator[tuple[str, object]]:
    """Yield the main figures of an alarm that is a pulse or is latched, each with its label.

    They are times, since such an alarm's error says little. The time to a true alarm is the longest
    among the cases whose decision is not 0.
    """
    times = zip(analysis.log_first_alarms, analysis.log.cases, strict=True)
    true = max((log for log, case in times if case.decision and log is not None), default=None)
    false = analysis.log_false_alarm_every
    yield "output", "a pulse" if analysis.pulses else "a latched alarm"
    yield (
        f"false alarm {'every' if analysis.pulses else 'after'}",
        format_duration(false, analysis.rate),
    )
    yield "true alarm after", _from_reset(true, analysis.rate)


def _level_fields(analysis: "Analysis") -> Iterator[tuple[str, object]]:
    """Yield the main figures of a decision that is a level and no event, each with its label.

    `log_false_start` is the chance of a wrong episode on the way from reset to the likeliest state.
    A machine that remembers having raised an alarm `settles_by_an_episode` instead, so the time to
    its first is shown. The limit is the least error that so many states allow, where that is known.
    """
    figures, rate = analysis.log, analysis.rate
    yield "error", f"{format_power(figures.log_error)}, an average over time and the hypotheses"
    yield "false alarm every", format_duration(analysis.log_false_alarm_every, rate)
    if (chance := analysis.log_false_start) is not None and chance > -math.inf:
        yield (
            "after reset",
            f"a wrong episode before it settles, with a chance of {format_power(chance, 3)}",
        )
    elif late := [
        each for each in figures.chains if analysis.knows_its_start and each.settles_by_an_episode
    ]:
        first = format_duration(min(each.log_first_change for each in late), rate)
        yield "after reset", f"the first false alarm comes after {first}, no sooner than later ones"
    if analysis.log_limit is not None:
        yield "limit", f"{format_power(analysis.log_limit)} for any machine of this size"
    yield "mean reaction", format_duration(figures.log_reaction, rate)
    yield "toggles", f"{format_power(max(figures.log_toggles.values()), 3)} per real change"


def _settling_fields(analysis: "Analysis") -> Iterator[tuple[str, object]]:
    """Yield how soon the decision is right after a change, if --steps asked for that.

    A curve that lacks some samples gives only upper bounds on those times.

    `settling.wrong` has the chance of being wrong after each of `settling.samples`. A time of 0 is
    shown as 1 sample, since it has no logarithm.
    """
    if settling := analysis.settling:
        steps = f"{settling.samples[-1]:,.0f}"
        yield f"right after {steps}", f"{1 - settling.wrong[-1]:.6%}"
        for confidence in (0.99, 0.999):
            within = analysis.within(confidence)
            time = format_duration(math.log10(within or 1), analysis.rate)
            time = time if settling.at_every_sample else f"at most {time}"
            yield (
                f"{confidence * 100:g}% right after",
                f"more than {steps} samples" if within is None else time,
            )


def _case_row(analysis: "Analysis", k: int) -> dict[str, object]:
    """Format case `k`: an alarm's first time, or else its error, reaction and wrong episodes.

    A chain that `latches` can end up wrong for good. Its time between episodes is then the mean
    time from reset to the first.
    """
    figures, rate = analysis.log, analysis.rate
    row = {
        "right decision": analysis.names[figures.cases[k].decision],
        "source": str(figures.cases[k].source),
    }
    if analysis.is_alarm:
        return row | {
            "first alarm after": format_duration(analysis.log_first_alarms[k], rate, brief=True)
        }
    spacing = format_duration(figures.log_wrong_every_by_case[k], rate, brief=True)
    if figures.chains[k].latches:
        spacing = "can stay wrong" if spacing == "never" else f"stays wrong; first after {spacing}"
    return row | {
        "error": format_power(figures.log_errors[k]),
        "mean reaction": format_duration(figures.log_reactions[k], rate, brief=True),
        "a wrong episode every": spacing,
    }
