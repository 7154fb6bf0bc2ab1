"""Analyzes a subject in its nominal scenario."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewbits.exact.deadline import MAX_STEPS
from fewbits.exact.figures import Figures
from fewbits.exact.limit import log_limit
from fewbits.exact.machine import Machine
from fewbits.exact.powers import on_one_thread
from fewbits.exact.structure import only_pulses
from fewbits.files import PathLike, replacing
from fewbits.judging.analysis import Analysis, Settling
from fewbits.requirements.values import GIVE_P, number
from fewbits.spec.cases import Case, deciding
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.saved import Saved
from fewbits.spec.sources import Bursts, Independent, Range
from fewbits.subjects.core import core_subject
from fewbits.subjects.subject import Conditions, Subject
from fewbits.units import parse_samples, samples_per_second

_TIMES_FOLLOWED = 48
"""The points of a settling curve, where one for each sample would be too many or too slow."""
_LOG_MOSTLY_WRONG = -0.6
"""A pulse is down at least half of the time, so only an error above a quarter can be one's."""


def analyze_saved(saved: Saved, cases: Sequence[Case] = (), **options: Any) -> Analysis:
    """Analyze a core, by default in the cases and at the rate that it was designed for.

    Hold bands are left out, since no decision is wrong there. Other `cases` do not take the
    requirement's names for the decisions. `options` are those of `analyze_subject`.
    """
    asked = saved.requirement
    if asked:
        options["rate"] = options.get("rate") or asked.rate
        options.setdefault("names", () if cases else asked.decisions)
    elif not cases:
        raise InputError(GIVE_P)
    conditions = Conditions(cases or deciding(asked.cases), latch=saved.core.deciding.latch)  # type: ignore[union-attr]
    return analyze_subject(core_subject(conditions, saved.core), **options)


@on_one_thread
def analyze_subject(
    subject: Subject,
    *,
    rate: float | str | None = None,
    burst: float | str | None = None,
    steps: float | str | None = None,
    names: Sequence[str] = (),
    figures: Figures | None = None,
) -> Analysis:
    """Find the exact figures of `subject`, unless they are at hand as `figures`.

    `rate`, `burst` and `steps` are those of `analyze`, and `names` those of the decisions.

    The figures are those of the *nominal* scenario, the nearest to what was stated. With `burst`,
    they are also found for bursty sources. The limit of Hellman (1972) is added only where the
    machine reads single samples and nothing else.
    """
    scenario = subject.nominal
    cases = subject.conditions.cases
    per_second = samples_per_second(rate)
    machine = scenario.analyzable
    states = scenario.machine.whole_states
    samples = parse_samples(steps, per_second, machine.word) if isinstance(steps, str) else steps

    if scenario.shows_x and steps:
        raise InputError("the output is unknown for a time after power-up, so leave out --steps")

    def analysis_of(figures: Figures, **extras: Any) -> Analysis:
        """Make the analysis of one set of figures, with any settling curve.

        The search for whether the output only pulses is spared unless some case after the first has
        an error that a pulse could have.
        """
        is_mostly_wrong = max(figures.log_errors[1:], default=-np.inf) > _LOG_MOSTLY_WRONG
        return Analysis(
            figures,
            machine,
            states=states,
            names=tuple(names) or tuple(f"H{k}" for k in range(len(cases))),
            rate=per_second,
            settling=None if samples is None else _settling(figures, machine, samples),
            knows_its_start=scenario.knows_its_start,
            shows_x=scenario.shows_x,
            pulses=is_mostly_wrong and only_pulses(machine),
            **extras,
        )

    bursty = None if burst is None else [_in_bursts(case, number(burst)) for case in cases]
    figures = replace(figures, cases=cases) if figures else subject.figures(scenario)
    has_limit = machine.word == 1 and subject.reads_only_samples
    return analysis_of(
        figures,
        burst=bursty and analysis_of(subject.figures(scenario, bursty)),
        log_limit=log_limit(states, cases) if has_limit else None,
        remarks=(*subject.notes(figures), *subject.assumptions()),
    )


def save_plot(analysis: Analysis, path: PathLike | None, inputs: Iterable[object]) -> None:
    """Plot each decision's long-run share against p, if there is a `path` to save it to.

    Any settling curve and a small machine's state diagram are added. The path may not be one of the
    files `inputs`. `analysis.log` is its `Figures`. A machine has `chances_under` if a random
    input's chance depends on which decision is right.
    """
    if path is not None:
        from fewbits.plots.analysis import plot_analysis  # matplotlib is slow to load

        machine = analysis.machine
        if machine.chances_under:
            raise InputError("a plot sweeps p alone, so give each random input one chance")
        settling = analysis.settling and (analysis.settling.samples, analysis.settling.wrong)
        with replacing(path, inputs) as draft:
            plot_analysis(draft, machine, analysis.log.cases, analysis.names, settling)


def _settling(figures: Figures, moore: Machine, steps: float) -> Settling:
    """Follow the chance of being wrong for so many `steps`, from the worst state and source.

    The curve has every sample where a clock is a sample and there is no timer, and else a few
    times.

    `period` is a timer's, `letters` is set for words, and `delay` is the clocks of any pipeline,
    which the chains leave out. A latch never comes back to decision 0, so a chain whose `truth` is
    0 is then not followed.
    """
    is_plain = moore.period is None and moore.letters is None
    require_range("steps", steps, 1, MAX_STEPS if is_plain else 1e18)
    samples = np.arange(int(steps) + 1) if is_plain else np.linspace(0, steps, _TIMES_FOLLOWED + 1)
    clocks = np.maximum(samples // moore.word - moore.delay, 0).astype(int)
    # The sources that are followed are those with the most error, and those with the latest
    # deadline.
    worst = {*figures.chains, *figures.worst(lambda each: each.log_rough_deadline(0.99))}
    curves = [each.wrong_at(clocks) for each in worst if each.truth or not figures.latch]
    return Settling(samples, np.max(curves, axis=0), is_plain)


def _in_bursts(case: Case, burst: float) -> Case:
    """Return the case with the same share of ones, in runs of mean length `burst`."""
    if not isinstance(case.source, Independent) or isinstance(p := case.source.p, tuple):
        raise InputError("--burst is for independent bits, not for other sources or alphabets")
    if p == 1:
        raise InputError("with p = 1 a burst never ends; leave out --burst, or lower that p")
    # Above p = 1/2, `Bursts` takes the length of the runs of zeros, which are shorter by this
    # factor. They last a sample or more, so this is also the least length of a run of ones. In a
    # range, it is the zeros that come in runs of the given length there.
    shortest = 1 if isinstance(p, Range) else max(1, p / (1 - p))
    if not burst >= shortest * (1 - 1e-12):
        raise InputError(f"with {case.source}, --burst must be at least {shortest:g}")
    return replace(case, source=Bursts(p=p, burst=max(burst / shortest, 1)))
