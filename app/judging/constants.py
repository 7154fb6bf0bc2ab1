"""`check --find`: searches a module's parameters or a core's keys for values that pass.

An *excess* is the decades by which a figure misses its bound, and is negative if there is room to
spare. `ConstantSearch` picks the values to try, from the excesses that `_measure` gives it.
"""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fewbits.design.constants import ConstantSearch, Excesses, Values
from fewbits.judging.judge import judge
from fewbits.judging.verdict import Check, Search, decided
from fewbits.requirements.values import value
from fewbits.spec.bounds import Reading
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Range, ends
from fewbits.subjects.subject import Subject

log = logging.getLogger(__name__)

MAX_SOUGHT = 4
_ACCURACY_WEIGHT = 0.05
"""What a decade of error counts for in decades of time, which a constant moves far less."""
# Values get an exact check if no rough excess is above this.
_WORTH_CHECKING = 0.01
_HOPELESS_REFUSALS = 5
"""If the first so many values are all refused, there is no use in going on."""


class Finder:
    """Searches the ranges in `find` for values of the subject's constants."""

    def __init__(self, asked: Requirement, subject: Subject, find: Mapping[str, Any]) -> None:
        if len(find) > MAX_SOUGHT:
            raise InputError(
                f"the search takes up to {MAX_SOUGHT} parameters, not {len(find)}; "
                "fix some with --param"
            )
        self._asked, self._subject, self._names = asked, subject, list(find)
        self._spans = [_span(*each) for each in find.items()]
        self._search = ConstantSearch(self._spans, self._measure)
        self._checked: dict[Values, tuple[Subject, Check]] = {}
        self._refusals: list[InputError] = []
        self._correction: Excesses | float = 0

    def run(self) -> tuple[Subject, Check]:
        """Search, and return the subject and verdict at the values that passed or came nearest.

        The search starts from the subject's own values, if it can. `search.tried` has what
        `_measure` gave for each choice, so None for the nearest means that all were refused.
        """
        search = self._search
        search.run(self._own_values())
        if search.tried[nearest := search.nearest] is None:
            raise self._refusals[0]
        subject, result = self._checked.get(nearest) or self._exactly(nearest, self._at(nearest))
        outcome = Search(
            dict(zip(self._names, nearest, strict=True)),
            tried=len(search.tried),
            choices=search.choices,
            refused=len(self._refusals),
            conflict=search.conflict,
        )
        return subject, replace(result, search=outcome)

    def _own_values(self) -> Values | None:
        """Return the subject's present values, if they are plain numbers within the ranges.

        Names are matched without regard to case, and one that the subject lacks is refused.
        """
        declared = self._subject.constants
        folded = {name.lower(): str(value).replace("_", "") for name, value in declared.items()}
        own = []
        for name, span in zip(self._names, self._spans, strict=True):
            if (text := folded.get(name.lower())) is None:
                raise InputError(
                    f"there is no parameter {name} to find; it has {', '.join(declared) or 'none'}"
                )
            if text.isdecimal() and int(text) in span:
                own.append(int(text))
        return tuple(own) if len(own) == len(self._names) else None

    def _measure(self, values: Values) -> Excesses | None:
        """Return how far `values` miss each bound: roughly, or exactly where they come near.

        The rough figures take one scenario and the corners of each range. They are corrected by how
        far the last exact check differed from its estimate, within small limits. Values that cannot
        be judged give None, unless all the first few fail alike, and that error is then raised.
        """
        asked = self._asked
        log.info("Trying %s", ", ".join(map("{}={}".format, self._names, values)))
        try:
            subject = self._at(values)
            corners = [case.source.corners for case in asked.cases]
            figures = subject.figures(next(iter(subject.scenarios)), probes=corners)
            rough = _weighed([bound.estimate(figures) for bound in asked.bounds])
            if (rough + self._correction).max() > _WORTH_CHECKING:
                return rough + self._correction
            _, result = self._exactly(values, subject)
        except InputError as error:
            self._refusals.append(error)
            all_fail = len(self._refusals) > len(self._search.tried)
            is_same = str(error) == str(self._refusals[0])
            if all_fail and is_same and len(self._refusals) >= _HOPELESS_REFUSALS:
                raise
            return None
        exact = _weighed(result.readings)
        self._correction = np.clip(exact - rough, -_WORTH_CHECKING, 5 * _WORTH_CHECKING)
        # A trap or a faulty reset is no bound's miss, and must not end the search.
        return np.maximum(exact, _WORTH_CHECKING) if result.faults else exact

    def _exactly(self, values: Values, subject: Subject) -> tuple[Subject, Check]:
        self._checked[values] = subject, decided(judge(self._asked, subject))
        return self._checked[values]

    def _at(self, values: Values) -> Subject:
        return self._subject.with_constants(dict(zip(self._names, values, strict=True)))


def _weighed(readings: tuple[Reading, ...] | list[Reading]) -> Excesses:
    """Put the readings' excesses on one scale, on which a miss by far stays finite.

    A bound on time has its own weight, its `lateness`. The arcsinh leaves small excesses as they
    are, and compresses large ones.

    `tolerance` is the excess that rounding alone can cause. `lateness` is 0 for a bound on
    accuracy, which gets `_ACCURACY_WEIGHT`.
    """
    excesses = np.clip([each.excess - each.bound.tolerance for each in readings], -1e9, 1e9)
    weights = [reading.bound.lateness or _ACCURACY_WEIGHT for reading in readings]
    return np.asarray(np.arcsinh(excesses * weights))


def _span(name: str, given: Any) -> range:
    """Read a range of whole numbers from `LOW..HIGH`, a pair of ends or a range."""
    if isinstance(given, range) and given.step == 1 and given:
        return given
    found = Range(low=given[0], high=given[-1]) if isinstance(given, list | tuple) else value(given)
    low, high = ends(found)[0], ends(found)[-1]
    if not (low < high < 2**62 and low % 1 == high % 1 == 0):
        raise InputError(f"give {name} a range of whole numbers to search, as in {name}=10..1e6")
    return range(int(low), int(high) + 1)
