"""What `check` finds, and how the findings of several scenarios make one verdict.

A reading is `met` if its figure keeps its bound. Otherwise it `is_missed`, unless it is `doubtful`:
the figure is not `exact`, and the true one may be good enough. A bound's `tolerance` is the excess
that rounding alone can cause.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fewbits import wording
from fewbits.exact.figures import Figures
from fewbits.judging.analysis import for_json
from fewbits.spec.bounds import CaseBound, Reading, Within
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement


@dataclass(frozen=True)
class Search:
    """The outcome of a search for constants.

    `parameters` meet the requirement or came nearest, after so many were `tried` of all the
    `choices`. Of those, so many were `refused`, since they could not be judged. If none passed,
    `conflict` has the fewest bounds that none met together, by their indices.
    """

    parameters: dict[str, int]
    tried: int
    choices: int
    refused: int
    conflict: tuple[int, ...]


@dataclass(frozen=True)
class Check:
    """Each bound of `requirement` with the figure that a core has. It is true if it passes.

    `faults` are the misses that are no bound's, such as a trap. `wrong_reset` names the decision
    after a reset, if that is not the one that was asked for. `doubt` says what stands in the way of
    a pass, if that is no miss. For a module, `search` is that for its constants, and `witnesses`
    are the files that were written.

    A programmable core has the check of each setting in `settings`. Its `requirement` is then the
    first's, and its `readings` are those of all.
    """

    requirement: Requirement
    readings: tuple[Reading, ...]
    notes: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    wrong_reset: str | None = None
    doubt: str | None = None
    search: Search | None = None
    witnesses: tuple[Path, ...] = ()
    settings: tuple["Check", ...] = ()

    @property
    def passed(self) -> bool:
        """Whether all of the requirement is shown to be met."""
        return not (self.faults or self.doubt) and all(reading.met for reading in self.readings)

    @property
    def failed(self) -> bool:
        """Whether something is shown to be missed. It may have neither passed nor failed."""
        return bool(self.faults) or any(reading.is_missed for reading in self.readings)

    @property
    def shortfall(self) -> str:
        """The bounds that are not shown to be met, and the faults, in words."""
        missed = [wording.named(r.bound, self.requirement) for r in self.readings if not r.met]
        return "; ".join([*dict.fromkeys(missed), *self.faults]) or self.doubt or ""

    @property
    def parts(self) -> tuple["Check", ...]:
        """The checks that each have one requirement: this one, or those of a core's settings."""
        return self.settings or (self,)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def bounds(self) -> list[dict[str, Any]]:
        """An entry for each bound, in samples. A figure that no float can hold is None.

        With several settings, each entry has the number of its `setting`.
        """
        settings = enumerate(self.settings)
        entries = [entry | {"setting": index} for index, part in settings for entry in part.bounds]
        return entries or list(map(self._entry, self.readings))

    def as_dict(self) -> dict[str, Any]:
        """Return the verdict for JSON."""
        return {
            "passed": self.passed,
            "bounds": self.bounds,
            "faults": list(self.faults),
            "wrong_reset": self.wrong_reset,
            "search": self.search and asdict(self.search),
            "witnesses": list(map(str, self.witnesses)),
            "notes": list(self.notes),
        }

    def with_fault(self, fault: str) -> "Check":
        """Return the same check with one more fault."""
        return replace(self, faults=(*self.faults, fault))

    def reset_to(self, decision: int, when: str) -> "Check":
        """Add a fault unless `decision` is the one that a reset should leave.

        `when` begins the fault's sentence, as in "it resets to". Only the first such fault is kept,
        and a requirement with a single decision has none.
        """
        names = self.requirement.decisions
        if decision == self.requirement.reset or len(names) == 1 or self.wrong_reset:
            return self
        faulty = self.with_fault(f"{when} {names[decision]}, and not to the first decision")
        return replace(faulty, wrong_reset=names[decision])

    def _entry(self, reading: Reading) -> dict[str, Any]:
        """Return one bound's entry for JSON. `met` is None if neither that nor a miss was shown."""
        bound = reading.bound
        rate = self.requirement.rate
        entry = {
            "decision": wording.decision_of(bound, self.requirement),
            "bound": bound.key,
            "needed": bound.needed,
            "got": for_json(reading.log),
            "exact": reading.exact,
            "met": None if reading.doubtful else reading.met,
            "case": bound.case if isinstance(bound, CaseBound) else None,
            "worst_at": reading.chain and str(reading.chain.source),
        }
        if rate and bound.unit == "samples":
            got = for_json(reading.log - math.log10(rate))
            entry |= {"needed_seconds": bound.needed / rate, "got_seconds": got}
        return entry

    def __repr__(self) -> str:
        return "<Check that passes>" if self else f"<Check that does not pass: {self.shortfall}>"


def checked(asked: Requirement, figures: Figures, notes: tuple[str, ...] = ()) -> Check:
    """Read each bound from `figures`, and look for a decision that is out of reach.

    `qualified` adds to a reading whether it is exact and whether a miss is certain.
    """
    readings = tuple(each.bound.qualified(each) for each in figures.readings(asked.bounds))
    traps = (
        f"there is a trap: under {source}, some states never lead to "
        + asked.decisions[asked.cases[case].decision]
        for case, source in figures.trapped.items()
    )
    return Check(asked, readings, notes, faults=tuple(traps))


def of_settings(parts: Sequence[Check]) -> Check:
    """Join the checks of a programmable core's settings into one."""
    return Check(
        parts[0].requirement,
        tuple(reading for part in parts for reading in part.readings),
        faults=_faults(parts),
        doubt=_first_doubt(parts),
        settings=tuple(parts),
    )


def worst_of(views: Sequence[Check]) -> Check:
    """Join the checks of one and the same run, so that a miss in any of them counts.

    Each bound takes its worst reading, with a certain miss before any other. The faults are pooled.
    """
    readings = (
        max(same, key=lambda each: (each.is_missed, each.excess))
        for same in zip(*(view.readings for view in views), strict=True)
    )
    return replace(
        max(views, key=lambda view: bool(view.wrong_reset)),
        readings=tuple(readings),
        faults=_faults(views),
        doubt=_first_doubt(views),
    )


def common_to(checks: Sequence[tuple[str, Check]], remedy: str, are_rounded: bool) -> Check:
    """Join the checks of the named ways in which a run may go: a miss counts if it is in all.

    If they `are_rounded`, the truth lies between them, so the worst figure is only a bound.

    Each bound takes its worst reading, which is doubtful if it is not shown to be met and some run
    does not surely miss. If any run fails, that is put as a doubt, with the `remedy`. The doubt
    matters only where no miss is common to all.
    """
    results = [check for _, check in checks]
    readings = []
    for same in zip(*(check.readings for check in results), strict=True):
        most = max(each.excess for each in same)
        worst, *ties = (each for each in same if each.excess >= most - each.bound.tolerance)
        exact = worst.exact and (1 + len(ties) == len(same) or not are_rounded)
        doubtful = (worst.doubtful or not worst.met) and not all(each.is_missed for each in same)
        readings.append(worst._replace(exact=exact, doubtful=doubtful))
    first = results[0]
    doubt = _first_doubt(results)
    faults = tuple(fault for fault in first.faults if all(fault in c.faults for c in results))
    if failing := [(name, check) for name, check in checks if check.failed]:
        name, check = failing[0]
        missed = [wording.named(r.bound, check.requirement) for r in check.readings if r.is_missed]
        what = f"it misses {missed[0]}" if missed else check.faults[0]
        doubt = f"with {name} {what}, but not in every run that is possible; {remedy}"
    wrong_reset = first.wrong_reset if all(check.wrong_reset for check in results) else None
    return replace(
        first, readings=tuple(readings), faults=faults, wrong_reset=wrong_reset, doubt=doubt
    )


def decided(result: Check) -> Check:
    """Give back a `result` that passed or failed, and refuse one that has shown neither.

    Without a `doubt`, some reading must be doubtful, and the error names the first.
    """
    if result.passed or result.failed:
        return result
    if result.doubt:
        raise InputError(f"cannot tell: {result.doubt}")
    part, reading = next((p, r) for p in result.parts for r in p.readings if r.doubtful)
    asked = part.requirement
    raise InputError(
        f"cannot tell if {wording.named(reading.bound, asked)} is met: it needs "
        f"{wording.needed(reading.bound, asked.rate)}, and is {wording.got(reading, asked.rate)}; "
        "leave that bound more room"
        + ", or bound the mean reaction in place of a deadline"
        * isinstance(reading.bound, Within)
    )


def _faults(checks: Sequence[Check]) -> tuple[str, ...]:
    """Pool the faults of `checks`, each of them once."""
    return tuple(dict.fromkeys(fault for check in checks for fault in check.faults))


def _first_doubt(checks: Sequence[Check]) -> str | None:
    return next((check.doubt for check in checks if check.doubt), None)
