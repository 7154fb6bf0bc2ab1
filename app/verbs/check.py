"""`fewbits check`."""

import logging
import math
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fewbits.design.monitors.learning import monitor_figures
from fewbits.exact.behaviour import LOG_RANGE
from fewbits.exact.figures import Figures
from fewbits.exact.machine import Machine
from fewbits.exact.powers import on_one_thread
from fewbits.files import HDL_SUFFIXES, load_saved
from fewbits.requirements.file import RequirementLike, load_requirement, load_with_module_keys
from fewbits.requirements.module import overridden
from fewbits.spec.bounds import CaseBound, Reading
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.monitor import Monitor
from fewbits.spec.programmable import Programmable
from fewbits.spec.requirement import Requirement
from fewbits.verbs.analysis import for_json
from fewbits.verbs.analyze import machine_of, require_match
from fewbits.verbs.monitoring import provenance
from fewbits.wording import decision_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Search:
    """The `parameters` that meet a requirement or came nearest, after so many were `tried` of all
    the `choices`. Of those, so many were `refused`, since they could not be judged.

    If none passed, `conflict` has the fewest bounds that none met together, by their indices.
    """

    parameters: dict[str, int]
    tried: int
    choices: int
    refused: int
    conflict: tuple[int, ...]


@dataclass(frozen=True)
class Check:
    """Each bound of `requirement` with the figure that a core has. It is true if all are met.

    `wrong_reset` names the decision after reset, if that is not the one that was asked for. For a
    module, `search` is that for its constants, and `witnesses` are the files that were written.
    """

    requirement: Requirement
    readings: tuple[Reading, ...]
    notes: tuple[str, ...] = ()
    wrong_reset: str | None = None
    search: Search | None = None
    witnesses: tuple[Path, ...] = ()

    @property
    def passed(self) -> bool:
        return self.wrong_reset is None and all(reading.met for reading in self.readings)

    @property
    def parts(self) -> tuple["Check", ...]:
        """Those that each have one requirement."""
        return (self,)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def bounds(self) -> list[dict[str, Any]]:
        """Times are in samples. A figure that is infinite or past a float's range is None."""
        return [self._entry(reading) for reading in self.readings]

    def as_dict(self) -> dict[str, Any]:
        verdict = {"passed": self.passed, "bounds": self.bounds, "wrong_reset": self.wrong_reset}
        search = self.search and asdict(self.search)
        witnesses = list(map(str, self.witnesses))
        return verdict | {"search": search, "witnesses": witnesses, "notes": list(self.notes)}

    def _entry(self, reading: Reading) -> dict[str, Any]:
        bound, rate = reading.bound, self.requirement.rate
        entry = {
            "decision": decision_of(bound, self.requirement),
            "bound": bound.key,
            "needed": bound.needed,
            "got": for_json(reading.log),
            "met": reading.met,
            "case": bound.case if isinstance(bound, CaseBound) else None,
            "worst_at": reading.conduct and str(reading.conduct.source),
        }
        if rate and bound.unit == "samples":
            got = for_json(reading.log - math.log10(rate))
            entry |= {"needed_seconds": bound.needed / rate, "got_seconds": got}
        return entry

    def __repr__(self) -> str:
        missed = [
            f"{each['bound']} for {each['decision']}" for each in self.bounds if not each["met"]
        ]
        return (
            "<Check that passes>" if self else f"<Check that misses {', '.join(missed) or 'reset'}>"
        )


@on_one_thread
def check(requirement: RequirementLike, core: Any = None, **options: Any) -> Check:
    """Hold `core` to every bound of `requirement`. A design alone is held to its own.

    In place of a core it takes a module, with `audit`'s options for it. Then `find` has ranges of
    its parameters to search, and `witness` is a folder for the inputs that show its faults.
    """
    requirement, keys = load_with_module_keys(requirement)
    given = overridden(keys, options)
    named = given.pop("module", None)
    if _is_a_module(module := named if core is None else core):
        from fewbits.verbs.check_module import check_module

        return check_module(load_requirement(requirement), module, **given)
    if stray := [name for name, each in overridden({}, options).items() if each]:
        raise InputError(f"{stray[0]} is for a module in {', '.join(HDL_SUFFIXES)} files")
    if core is None and isinstance(requirement, Requirement):
        raise InputError("give the core or the module to check, after the requirement")
    saved = load_saved(requirement if core is None else core)  # type: ignore[arg-type]
    if isinstance(saved.core, Programmable):
        from fewbits.verbs.settings import check_all, check_one

        is_alone = core is None and saved.settings
        return check_all(saved) if is_alone else check_one(saved, load_requirement(requirement))
    asked = load_requirement(requirement)
    _require_fit(saved.core, asked)
    moore, remarks = machine_of(saved.core)
    require_match(moore, asked.cases)
    log.info("Checking %s states", f"{moore.states:,}")
    if isinstance(saved.core, Monitor):
        figures = monitor_figures(saved.core, asked.cases)
        return checked(asked, figures, (*remarks, *provenance(saved.core, figures)))
    bits = saved.core.deciding.register_bits
    figures = Figures.of(moore, asked.cases, bits=bits, latch=asked.latch)
    return checked(asked, figures, remarks, moore)


def checked(
    asked: Requirement, figures: Figures, notes: tuple[str, ...] = (), moore: Machine | None = None
) -> Check:
    """With the machine `moore`, its decision after reset is checked too."""
    readings = tuple(bound.check(figures) for bound in asked.bounds)
    if any(abs(each.log) == LOG_RANGE for each in readings):
        notes += (
            f"An error of 1e-{LOG_RANGE} or a time of 1e{LOG_RANGE} samples means that or better.",
        )
    result = Check(asked, readings, notes)
    reset = asked.reset if moore is None else int(moore.decisions[moore.start])
    if reset == asked.reset or len(asked.decisions) == 1:
        return result
    return replace(result, wrong_reset=asked.decisions[reset])


def _is_a_module(given: object) -> bool:
    if isinstance(given, str | os.PathLike):
        return Path(given).suffix.lower() in HDL_SUFFIXES
    return isinstance(given, list | tuple) or hasattr(given, "elaborate")


def _require_fit(core: Core, asked: Requirement) -> None:
    """The figures would mean nothing for a core that cannot be wired up as the requirement says."""
    decider = core.deciding
    if (word := decider.word) != asked.word:
        raise InputError(
            f"the requirement has word = {asked.word}, and the core takes {word} a clock"
        )
    if asked.word > 1 and (given := getattr(decider, "input", None)) != asked.input:
        raise InputError(f"the requirement has input = {asked.input}, and the core {given}")
    if decider.latch != asked.latch:
        has, lacks = ("core", "requirement") if decider.latch else ("requirement", "core")
        raise InputError(f"the {has} has latch = true, and the {lacks} does not")
    period = getattr(decider, "period", None)
    if asked.tick and "tick" in decider.inputs and period != asked.tick:
        raise InputError(
            f"the requirement has a tick every {asked.tick:,} clocks, and the core every {period:,}"
        )
