"""How well a core does its job, in sentences for a header or a datasheet."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from fewbits import wording
from fewbits.files import CoreLike, load_saved
from fewbits.requirements.values import Hypotheses, hypotheses
from fewbits.spec.bounds import CaseBound, Reading
from fewbits.spec.health import HealthTest
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.predictor import Predictor
from fewbits.spec.saved import Saved
from fewbits.units import format_duration, format_power

if TYPE_CHECKING:
    from fewbits.judging.analysis import Analysis
    from fewbits.judging.verdict import Check

log = logging.getLogger(__name__)

# The numbers of samples for which a predictor's guarantee is stated.
_HORIZONS = (10**4, 10**6, 10**8)


def claims(core: CoreLike, p: Hypotheses | None) -> list[str]:
    """Return the sentences on how well `core` does, in ASCII, as HDL must stay.

    A programmable core gets those of each setting. Without `p`, a health test and a bare predictor
    get their own promises. Any other core is analyzed, under `p` or its saved requirement, and gets
    none if it has neither.
    """
    saved = load_saved(core)
    if saved.core.settings:
        return _settings(saved, p)
    if p is None and isinstance(saved.core, HealthTest | MonitoredHealth):
        from fewbits.documents.health_claims import health_claims

        return health_claims(saved.core)
    if p is None and not saved.requirement:
        return list(_guarantee(saved.core)) if isinstance(saved.core, Predictor) else []
    # These load numba, which a bare export can spare.
    from fewbits.judging.analyzing import analyze_saved
    from fewbits.judging.verdict import checked

    analysis, sentences = analyze_saved(saved, () if p is None else hypotheses(p)), list[str]()
    if asked := saved.requirement:
        own = analysis if p is None else analyze_saved(saved)
        sentences += _requirement(checked(asked, replace(own.log, cases=asked.cases)))
    sentences += [*_figures(analysis), *analysis.notes]
    return _in_ascii(sentences)


def _settings(saved: Saved, p: Hypotheses | None) -> list[str]:
    """State each setting's values, and how it does against its requirement or else under `p`.

    `core.settings` has the ports' values, and `saved.settings` the requirement for each. A core
    that was not designed has only the first.
    """
    from fewbits.judging.settings import check_all, described

    checks = check_all(saved).parts if saved.settings and p is None else ()
    sentences = []
    for index in range(len(saved.core.settings)):
        sentences.append(f"{described(saved, index)}.")
        if checks:
            sentences += _in_ascii(_requirement(checks[index]))
        else:
            sentences += claims(saved.setting(index), p)
    return sentences


def _in_ascii(sentences: Iterable[str]) -> list[str]:
    plain = (unicodedata.normalize("NFKD", each.replace("µ", "u")) for each in sentences)
    return [each.encode("ascii", "backslashreplace").decode() for each in plain]


def _requirement(result: "Check") -> Iterator[str]:
    """Yield a sentence on the requirement as a whole, one on each case, and one on each fault.

    A *fault* is a miss that is no bound's, such as a trap. A core that does not pass also gets a
    warning in the log.
    """
    asked, readings = result.requirement, result.readings
    if not result.passed:
        log.warning("This core does not meet its own requirement: %s", result.shortfall)

    def quoted(case: int | None) -> str:
        """List what each bound of `case` needs and got. None stands for the bounds on all cases."""
        own = (
            r
            for r in readings
            if (r.bound.case if isinstance(r.bound, CaseBound) else None) == case
        )
        return "; ".join(
            f"{each.bound.key} {wording.needed(each.bound, asked.rate)}: "
            f"{_outcome(each)} {wording.got(each, asked.rate)}"
            for each in own
        )

    settings = [
        f"{asked.rate:,.10g} samples a second" if asked.rate else "",
        f"{asked.word} on each clock" if asked.word > 1 else "",
        f"a tick every {asked.tick:,.12g} clocks" if asked.tick else "",
        "an alarm that stays up until clear" if asked.latch else "",
        quoted(None),
    ]
    yield f"Requirement: {'; '.join(filter(None, settings)) or 'by case'}."
    for k, case in enumerate(asked.cases):
        name = f"decision {case.decision} ({asked.decisions[case.decision]})"
        yield f"Required of {name} for {case.source}: {quoted(k) or 'no more'}."
    yield from (f"MISSED: {fault}." for fault in result.faults)


def _outcome(reading: Reading) -> str:
    return "got" if reading.met else "MISSED, with" if reading.is_missed else "NOT SHOWN, with"


def _figures(analysis: "Analysis") -> Iterator[str]:
    """Yield an analysis as sentences: an alarm's first times, or else errors and reaction.

    An alarm is a pulse or is latched. `analysis.log` has the figures as base-10 logarithms. The
    last sentence is left out where that chance is 0 or is not defined.
    """
    figures, rate = analysis.log, analysis.rate
    if analysis.is_alarm:
        for case, log_time in zip(figures.cases, analysis.log_first_alarms, strict=True):
            time = format_duration(log_time, rate)
            yield f"For {case.source}, the mean time from reset to an alarm: {time}."
        return
    priors = "/".join(f"{case.prior:.6g}" for case in figures.cases)
    yield (
        f"Error: {format_power(figures.log_error, 4)}, the long-run share of wrong decisions, "
        f"averaged with priors {priors}. Mean time between false alarms: "
        f"{format_duration(figures.log_false_alarm_every, rate)}."
    )
    yield f"Mean reaction, from the worst state: {format_duration(figures.log_reaction, rate)}."
    for case, error, spacing in zip(
        figures.cases, figures.log_errors, figures.log_wrong_every_by_case, strict=True
    ):
        yield (
            f"Decision {case.decision} stands for {case.source}: error {format_power(error, 4)}; "
            f"mean time between wrong episodes: {format_duration(spacing, rate)}."
        )
    if analysis.false_start:
        chance = analysis.false_start
        yield f"Chance of a wrong episode after reset, before it settles: {chance:.3g}."


def _guarantee(core: Predictor) -> Iterator[str]:
    """Yield how far a predictor can fall short of the best table, after each of `_HORIZONS`.

    The best table has one fixed guess for each context. `draw_bits` is 0 for a predictor that uses
    no randomness.
    """
    from fewbits.golden.guarantee import guarantee

    bounds = ", ".join(f"{guarantee(core, count):.3g} after {count:,}" for count in _HORIZONS)
    yield (
        f"Guarantee: on any sequence, the expected share of right guesses is below that of the "
        f"best table of order {core.order} in hindsight by at most {bounds} samples."
    )
    if core.draw_bits:
        yield "The guarantee takes the random draws to be ideal."
