"""`fewbits check`."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from fewbits.design.monitors.learning import monitor_figures
from fewbits.exact.figures import Figures
from fewbits.exact.powers import on_one_thread
from fewbits.files import HDL_SUFFIXES, load_saved
from fewbits.requirements.file import RequirementLike, load_requirement, load_with_module_keys
from fewbits.requirements.module import overridden
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.monitor import Monitor
from fewbits.spec.programmable import Programmable
from fewbits.spec.requirement import Requirement
from fewbits.units import samples_per_second
from fewbits.verbs.analyze import machine_of, require_match
from fewbits.verbs.monitoring import provenance
from fewbits.verbs.verdict import ROUNDED_TIMING, Check, checked, common_to, decided

log = logging.getLogger(__name__)


@on_one_thread
def check(
    requirement: RequirementLike,
    core: Any = None,
    *,
    clock_rate: float | str | None = None,
    **options: Any,
) -> Check:
    """Hold `core` to every bound of `requirement`. A design alone is held to its own.

    In place of a core it takes a module, with `audit`'s options for it. Then `find` has ranges of
    its parameters to search, and `witness` is a folder for the inputs that show its faults.
    `clock_rate` takes the place of the requirement's.

    If it can show neither a pass nor a miss, it raises InputError with what is lacking.
    """
    requirement, keys = load_with_module_keys(requirement)

    def asked() -> Requirement:
        stated = load_requirement(requirement)
        return replace(stated, clock_rate=samples_per_second(clock_rate) or stated.clock_rate)

    given = overridden(keys, options)
    named = given.pop("module", None)
    if _is_a_module(module := named if core is None else core):
        from fewbits.verbs.check_module import check_module

        return check_module(asked(), module, **given)
    if stray := [name for name, each in overridden({}, options).items() if each]:
        raise InputError(f"{stray[0]} is for a module in {', '.join(HDL_SUFFIXES)} files")
    if core is None and isinstance(requirement, Requirement):
        raise InputError("give the core or the module to check, after the requirement")
    saved = load_saved(requirement if core is None else core)  # type: ignore[arg-type]
    if isinstance(saved.core, Programmable):
        from fewbits.verbs.settings import check_all, check_one

        return decided(
            check_all(saved) if core is None and saved.settings else check_one(saved, asked())
        )
    return decided(check_core(asked(), saved.core))


def check_core(asked: Requirement, core: Core) -> Check:
    """Judge `core` at each whole period that stands for the requirement's tick."""
    _require_fit(core, asked)
    if "tick" not in core.deciding.inputs:
        return _check_as_it_is(asked, core)
    if (asked.timing.clocks or 1) > 1:
        # A tick also acts between samples, where only the gates say what happens.
        from fewbits.verbs.check_module import check_export

        return check_export(asked, core.deciding)
    checks = [
        (f"a tick every {period:,} clocks", _check_as_it_is(asked, core.changed(period=period)))
        for period in asked.timing.ticks(1)
    ]
    return common_to(checks, ROUNDED_TIMING, are_rounded=True)


def _check_as_it_is(asked: Requirement, core: Core) -> Check:
    moore, remarks = machine_of(core)
    require_match(moore, asked.cases)
    log.info("Checking %s states", f"{moore.states:,}")
    if isinstance(core, Monitor):
        figures = monitor_figures(core, asked.cases)
        return checked(asked, figures, (*remarks, *provenance(core, figures)))
    figures = Figures.of(moore, asked.cases, bits=core.deciding.register_bits, latch=asked.latch)
    return checked(asked, figures, remarks).reset_to(int(moore.decisions[moore.start]))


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
    if "tick" in decider.inputs and (period := getattr(decider, "period", 0)):
        if asked.tick is None:
            raise InputError(
                "the core has a tick port, and the requirement has no tick; "
                f'say how often it comes, as in tick = "{period} clocks"'
            )
        if period not in asked.timing.ticks(1):
            raise InputError(
                f"the requirement has a tick every {asked.tick:,.10g} clocks, "
                f"and the core every {period:,}"
            )
