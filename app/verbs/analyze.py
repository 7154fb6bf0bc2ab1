"""`fewbits analyze`: the exact figures of a core or a module."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fewbits.files import PathLike, load_saved
from fewbits.judging.analysis import Analysis
from fewbits.judging.analyzing import analyze_saved, analyze_subject, save_plot
from fewbits.requirements.module import module_options
from fewbits.requirements.values import Hypotheses, Numbers, hypotheses, listed, number
from fewbits.spec.cases import cases_of
from fewbits.spec.saved import Saved
from fewbits.subjects.opening import is_a_module, open_module


def analyze(
    core: Any,
    p: Hypotheses | None = None,
    *,
    priors: Numbers | None = None,
    rate: float | str | None = None,
    burst: float | str | None = None,
    steps: float | str | None = None,
    plot: PathLike | None = None,
    setting: int | None = None,
    word: int | None = None,
    input: str | None = None,
    tick: float | str | None = None,
    clock_rate: float | str | None = None,
    include: Iterable[PathLike] = (),
    top: str | None = None,
    param: Mapping[str, Any] | None = None,
    clock: str | None = None,
    reset: str | None = None,
    valid: str | None = None,
    tick_port: str | None = None,
    sample: str | None = None,
    decision: str | None = None,
    set: Mapping[str, int | str] | None = None,
    chance: Mapping[str, Any] | None = None,
    values: Sequence[int | str] | None = None,
) -> Analysis:
    """Find exactly how often a decider is wrong, and how fast it reacts.

    Args:
        core: A core, a design, or a module as `audit` takes one.
        p: P(sample = 1) under each hypothesis. A saved core brings its own cases and rate.
        priors: The hypotheses' weights in the average error.
        rate: The samples a second, to give times in seconds too.
        burst: A mean length for runs of ones, to repeat all figures for.
        steps: The samples or the time for which to follow the chance of being right.
        plot: A picture to draw, as .png, .svg or .pdf.
        setting: Which of a programmable core's settings to take.

    The options from `word` on are for a module, and `audit` describes them.
    """
    options: dict[str, Any] = module_options(locals()) | {"clock_rate": clock_rate}
    terms: dict[str, Any] = {"rate": rate, "burst": burst, "steps": steps}
    # For a core, this raises if any of a module's options is set.
    if is_a_module(core, options):
        module = open_module(core, hypotheses(p, priors, fewest=1, rate=rate), rate=rate, **options)
        analysis, inputs = analyze_subject(module, **terms), module.files
    else:
        saved, inputs = load_saved(core), (core,)
        saved = saved if setting is None else saved.setting(setting)
        # Priors without `p` weigh the saved requirement's own cases anew.
        if p is None and priors is not None and (asked := saved.requirement):
            sources, decisions = zip(*((c.source, c.decision) for c in asked.cases), strict=True)
            hold_bands = [k for k, case in enumerate(asked.cases) if case.only_holds]
            cases = cases_of(sources, list(map(number, listed(priors))), decisions, hold_bands)
            saved = Saved(saved.core, replace(asked, cases=cases))
        analysis = analyze_saved(
            saved, () if p is None else hypotheses(p, priors, rate=rate), **terms
        )
    save_plot(analysis, plot, inputs)
    return analysis
