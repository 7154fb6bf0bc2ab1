"""How well a core does its job, in sentences and tables for a header or a datasheet."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from fewbits import wording
from fewbits.documents.texts import plain_table
from fewbits.files import CoreLike, load_saved
from fewbits.requirements.values import Hypotheses, hypotheses
from fewbits.spec.bounds import CaseBound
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


def claims(core: CoreLike, p: Hypotheses | None) -> tuple[list[str], list[str]]:
    """Return the paragraphs on how well `core` does, and more that only a datasheet has room for.

    A programmable core gets those of each setting. Without `p`, a health test and a bare predictor
    get their own promises. Any other core gets the bounds of its saved requirement, and its figures
    under `p`. The datasheet has the figures for the requirement too, of which some have no bound.
    """
    saved = load_saved(core)
    if saved.core.settings:
        return list(_settings(saved, p)), []
    if p is None and isinstance(saved.core, HealthTest | MonitoredHealth):
        from fewbits.documents.health_claims import health_claims

        return health_claims(saved.core), []
    if p is None and not saved.requirement:
        return list(_guarantee(saved.core)) if isinstance(saved.core, Predictor) else [], []
    # These load numba, which a bare export can spare.
    from fewbits.judging.analyzing import analyze_saved
    from fewbits.judging.verdict import checked

    analysis, stated = analyze_saved(saved, () if p is None else hypotheses(p)), list[str]()
    if asked := saved.requirement:
        own = analysis if p is None else analyze_saved(saved)
        stated += _requirement(checked(asked, replace(own.log, cases=asked.cases)))
    figures = list(_figures(analysis))
    if p is None:
        return [*stated, *analysis.notes], figures
    return [*stated, *figures, *analysis.notes], []


def header_lines(paragraphs: Iterable[str]) -> list[str]:
    """Return the lines of some paragraphs in ASCII, as HDL must stay."""
    text = unicodedata.normalize("NFKD", "\n".join(paragraphs).replace("µ", "u"))
    return text.encode("ascii", "backslashreplace").decode().splitlines()


def bound_rows(result: "Check", labels: Sequence[str]) -> Iterator[list[str]]:
    """Yield a row for each bound: the label of its case, its key, what is needed and what was got.

    Durations are times if there is a rate, and else samples.
    """
    rate = result.requirement.rate
    for reading in result.readings:
        bound, brief = reading.bound, bool(rate)
        outcome = "" if reading.met else " (MISSED)" if reading.is_missed else " (NOT SHOWN)"
        yield [
            labels[bound.case] if isinstance(bound, CaseBound) else "all",
            bound.key,
            wording.needed(bound, rate, brief),
            wording.got(reading, rate, brief) + outcome,
        ]


def _settings(saved: Saved, p: Hypotheses | None) -> Iterator[str]:
    """State each setting's values, and how it does against its requirement or else under `p`.

    `core.settings` has the ports' values, and `saved.settings` the requirement for each. A core
    that was not designed has only the first.
    """
    from fewbits.judging.settings import check_all, described

    checks = check_all(saved).parts if saved.settings and p is None else ()
    for index in range(len(saved.core.settings)):
        yield f"{described(saved, index)}."
        yield from _requirement(checks[index]) if checks else claims(saved.setting(index), p)[0]


def _requirement(result: "Check") -> Iterator[str]:
    """Yield a sentence on the requirement and on each case, a table of the bounds, and any faults.

    A *fault* is a miss that is no bound's, such as a trap. A core that does not pass also gets a
    warning in the log.
    """
    asked, labels = result.requirement, []
    if not result.passed:
        log.warning("This core does not meet its own requirement: %s", result.shortfall)
    settings = [
        f"{asked.rate:,.10g} samples a second" if asked.rate else "",
        f"{asked.word} on each clock" if asked.word > 1 else "",
        f"a tick every {asked.tick:,.12g} clocks" if asked.tick else "",
        "an alarm that stays up until clear" if asked.latch else "",
    ]
    yield f"Requirement: {'; '.join(filter(None, settings)) or 'by case'}."
    for k, case in enumerate(asked.cases):
        name = asked.decisions[case.decision]
        labels.append(f"{k} ({name})")
        yield f"Case {k} needs decision {case.decision} ({name}), for {case.source}."
    yield plain_table(["Case", "Bound", "Needed", "Got"], bound_rows(result, labels))
    yield from (f"MISSED: {fault}." for fault in result.faults)


def _figures(analysis: "Analysis") -> Iterator[str]:
    """Yield an alarm's first times, or else the average error and a table of each case's figures.

    An alarm is a pulse or is latched. `analysis.log` has the figures as base-10 logarithms. The
    last sentence is left out where that chance is 0 or is not defined.
    """
    figures, rate = analysis.log, analysis.rate
    time = partial(format_duration, rate=rate, brief=bool(rate))
    if analysis.is_alarm:
        for case, log_time in zip(figures.cases, analysis.log_first_alarms, strict=True):
            yield f"For {case.source}, the mean time from reset to an alarm: {time(log_time)}."
        return
    priors = "/".join(f"{case.prior:.6g}" for case in figures.cases)
    yield (
        f"Error: {format_power(figures.log_error, 4)}, the long-run share of wrong decisions, "
        f"averaged with priors {priors}."
    )
    rows = (
        [
            f"{case.decision}, for {case.source}",
            format_power(figures.log_errors[k], 4),
            time(figures.log_wrong_every_by_case[k]),
            time(figures.log_reactions[k]),
        ]
        for k, case in enumerate(figures.cases)
    )
    yield plain_table(["Decision", "Error", "A wrong episode every", "Worst mean reaction"], rows)
    if chance := analysis.false_start:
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
