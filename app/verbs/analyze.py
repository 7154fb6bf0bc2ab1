"""`fewbits analyze`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fewbits.design.monitors.learning import monitor_figures
from fewbits.exact.deadline import MAX_STEPS
from fewbits.exact.figures import Figures
from fewbits.exact.limit import log_limit
from fewbits.exact.machine import Machine
from fewbits.exact.powers import on_one_thread
from fewbits.exact.structure import only_pulses
from fewbits.exact.tables import analyzable, machine
from fewbits.files import CoreLike, PathLike, load_saved, replacing
from fewbits.golden.lfsr import Draws
from fewbits.requirements.values import Hypotheses, Numbers, hypotheses, listed, number
from fewbits.spec.cases import Case, cases_of
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.monitor import Monitor
from fewbits.spec.sources import Bursts, Independent, Range
from fewbits.units import parse_samples, samples_per_second
from fewbits.verbs.analysis import Analysis, Settling
from fewbits.verbs.monitoring import provenance

log = logging.getLogger(__name__)

MAX_STATES_WITH_LFSR = 1 << 19
_TIMES_FOLLOWED = 48
"""Where a curve would take too many points, or too long for each."""


def analyze(
    core: CoreLike,
    p: Hypotheses | None = None,
    *,
    priors: Numbers | None = None,
    setting: int | None = None,
    **options: Any,
) -> Analysis:
    """The exact figures of a decider, where `p` lists P(sample = 1) under each hypothesis.

    A saved core brings its own cases and rate, and `setting` chooses among a programmable one's.
    The other options are those of `analyze_machine`.
    """
    saved = load_saved(core) if setting is None else load_saved(core).setting(setting)
    moore, remarks = machine_of(saved.core)
    if (requirement := saved.requirement) and options.get("rate") is None:
        options["rate"] = requirement.rate
    if p is not None:
        cases: Sequence[Case] = hypotheses(p, priors)
    elif requirement:
        cases, options["names"] = _reweighted(requirement.cases, priors), requirement.decisions
    else:
        raise InputError("give --p, the chance of a one under each hypothesis, such as 0.75,0.4")
    if isinstance(saved.core, Monitor):
        if options.get("burst") is not None:
            raise InputError("a monitor judges hits, so --burst does not apply to it")
        require_match(moore, cases)
        options["figures"] = monitor_figures(saved.core, cases)
        remarks += tuple(provenance(saved.core, options["figures"]))
    options |= {"latch": saved.core.deciding.latch, "bits": saved.core.deciding.register_bits}
    analysis = analyze_machine(moore, cases, remarks=remarks, inputs=[core], **options)
    # The limit is for machines that read the samples themselves.
    return replace(analysis, log_limit=None) if isinstance(saved.core, Monitor) else analysis


def machine_of(core: Core) -> tuple[Machine, tuple[str, ...]]:
    """The machine to analyze for `core`, and remarks on how its figures apply."""
    decider, remarks = core.deciding, core.remarks
    moore = machine(decider)
    if lfsr := decider.lfsr:
        if decider is core and lfsr.period * moore.states <= MAX_STATES_WITH_LFSR:
            moore = moore.unrolled(moore.events(Draws(lfsr).take(lfsr.period), lfsr.width))
        else:
            remarks += ("The figures take the LFSR's draws to be ideally random.",)
    return analyzable(moore), remarks


@on_one_thread
def analyze_machine(
    moore: Machine,
    cases: Sequence[Case],
    *,
    rate: float | str | None = None,
    burst: float | str | None = None,
    steps: float | str | None = None,
    plot: PathLike | None = None,
    latch: bool = False,
    bits: int = 0,
    names: Sequence[str] = (),
    remarks: Iterable[str] = (),
    inputs: Iterable[object] = (),
    figures: Figures | None = None,
) -> Analysis:
    """The exact figures of any machine whose states are all reachable, unless they are at hand.

    `rate` is in samples per second, `burst` is a mean run of ones to repeat the figures for, and
    `steps` is how far to follow the chance of being right after a change. `plot` names a picture
    to draw, which may not be one of the files `inputs`. `names` are those of the decisions, and
    `remarks` join the notes.
    """
    per_second = samples_per_second(rate)
    require_match(moore, cases)
    samples = parse_samples(steps, per_second, moore.word) if isinstance(steps, str) else steps
    log.info("Analyzing %s states", f"{moore.states:,}")

    def solved(figures: Figures, **extras: Any) -> Analysis:
        is_mostly_wrong = max(figures.log_errors[1:], default=-np.inf) > -0.6
        return Analysis(
            figures,
            states=moore.whole_states,
            names=tuple(names) or tuple(f"H{k}" for k in range(len(cases))),
            rate=per_second,
            settling=None if samples is None else _settling(figures, moore, samples),
            pulses=is_mostly_wrong and only_pulses(moore),
            **extras,
        )

    bursty = None if burst is None else [_in_bursts(case, number(burst)) for case in cases]
    analysis = solved(
        figures or Figures.of(moore, cases, bits=bits, latch=latch),
        burst=bursty and solved(Figures.of(moore, bursty, latch=latch)),
        log_limit=log_limit(moore.whole_states, cases) if moore.word == 1 else None,
        remarks=tuple(remarks),
    )
    if plot is not None:
        from fewbits.plots.analysis import plot_analysis

        settling = analysis.settling and (analysis.settling.samples, analysis.settling.wrong)
        with replacing(plot, inputs) as draft:
            plot_analysis(draft, moore, cases, analysis.names, settling)
    return analysis


def require_match(moore: Machine, cases: Sequence[Case]) -> None:
    alphabet = moore.alphabet if moore.letters is None else 2
    if cases[0].alphabet != alphabet:
        raise InputError(
            f"the machine reads {alphabet} symbols and p describes {cases[0].alphabet}; "
            "a distribution is written 0.2/0.3/0.5"
        )
    decisions, wanted = max(int(moore.decisions.max()) + 1, 2), len({c.decision for c in cases})
    if wanted not in (1, decisions):
        raise InputError(f"the machine has {decisions} decisions, and the hypotheses have {wanted}")


def _settling(figures: Figures, moore: Machine, steps: float) -> Settling:
    """At every sample, where a clock is a sample and there is no timer."""
    is_plain = moore.period is None and moore.letters is None
    require_range("steps", steps, 1, MAX_STEPS if is_plain else 1e18)
    samples = np.arange(int(steps) + 1) if is_plain else np.linspace(0, steps, _TIMES_FOLLOWED + 1)
    clocks = np.maximum(samples // moore.word - moore.delay, 0).astype(int)
    worst = {*figures.behaviours, *figures.worst(lambda each: each.log_rough_deadline(0.99))}
    curves = [each.wrong_at(clocks) for each in worst if each.truth or not figures.latch]
    return Settling(samples, np.max(curves, axis=0), is_plain)


def _reweighted(cases: Sequence[Case], priors: Numbers | None) -> Sequence[Case]:
    if priors is None:
        return cases
    weights = [number(each) for each in listed(priors)]
    return cases_of([case.source for case in cases], weights, [case.decision for case in cases])


def _in_bursts(case: Case, burst: float) -> Case:
    """The same share of ones, in runs of mean length `burst`."""
    if not isinstance(case.source, Independent) or isinstance(p := case.source.p, tuple):
        raise InputError("--burst is for independent bits, not for other sources or alphabets")
    if isinstance(p, Range):  # above a half, it is the zeros that come in runs of that length
        return replace(case, source=Bursts(p=p, burst=burst))
    if p == 1:
        raise InputError("with p = 1 a burst never ends, so --burst does not apply")
    shortest = max(1, p / (1 - p))
    if not burst >= shortest * (1 - 1e-12):
        raise InputError(f"with p = {p:g}, --burst must be at least {shortest:g}")
    return replace(case, source=Bursts(p=p, burst=max(burst / shortest, 1)))
