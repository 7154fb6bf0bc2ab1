"""`fewbits design`."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from fewbits.design.choose import Chooser, NoneFoundError
from fewbits.design.monitors.choose import TooSlowError, choose_monitor
from fewbits.design.settings import UnmetError
from fewbits.exact.powers import on_one_thread
from fewbits.files import CoreLike, PathLike, load, replacing, require_json_name
from fewbits.requirements.captures import Captures
from fewbits.requirements.file import RequirementLike, load_requirement, names_a_requirement
from fewbits.requirements.flags import flag, from_flags
from fewbits.requirements.values import Hypotheses, number
from fewbits.spec.bank import Bank
from fewbits.spec.bounds import Bits
from fewbits.spec.core import ONE_BIT_ONLY
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.spec.host import HostedBank
from fewbits.spec.predictor import Predictor
from fewbits.spec.requirement import Requirement
from fewbits.units import samples_per_second
from fewbits.verbs.captured import refuse_if_too_short, replays
from fewbits.verbs.design_settings import (
    SettingsDesign,
    design_settings,
    lists_requirements,
    names_of,
)
from fewbits.verbs.designed import Design, prices
from fewbits.verbs.refusals import offering, refusal, require_consistent


@on_one_thread
def design_core(
    p: Hypotheses | RequirementLike | Sequence[RequirementLike],
    *,
    minimize: str | None = None,
    predictor: CoreLike | None = None,
    channels: int | str | None = None,
    bus: str | None = None,
    synchronize: bool = False,
    clock_rate: float | str | None = None,
    output: PathLike | None = None,
    **bounds: Any,
) -> Design | SettingsDesign:
    """The smallest core found that meets a requirement, or ImpossibleError with what binds.

    `p` is a requirement file or its keys as a dict, or else the hypotheses, with the command's
    options as `bounds`. With a `predictor` the core is a monitor, and with `channels` a bank, which
    a `bus` opens to firmware. It is saved to `output`, if that is given. A list of requirements
    gives one programmable core. `synchronize` and `clock_rate` set those keys of any requirement.
    """
    p = p[0] if lists_requirements(p) and len(p) == 1 else p
    is_whole = names_a_requirement(p) or lists_requirements(p)
    if is_whole and (given := [name for name, setting in bounds.items() if setting]):
        raise InputError(f"a requirement file has its own bounds, so leave out {flag(given[0])}")
    require_json_name(output)
    if bus is not None and channels in (None, 1, "1"):
        raise InputError("a bus is for a bank, so it needs --channels of 2 or more")
    given_keys = {"synchronize": synchronize, "clock_rate": samples_per_second(clock_rate)}
    keys = {key: setting for key, setting in given_keys.items() if setting}
    if lists_requirements(p):
        return _for_several(
            p, keys, output, minimize=minimize, predictor=predictor, channels=channels
        )
    captures = Captures()
    try:
        requirement = load_requirement(p, captures) if is_whole else from_flags(p, **bounds)  # type: ignore[arg-type]
    except InputError:
        refuse_if_too_short(p, captures, 1)  # type: ignore[arg-type]
        raise
    requirement = _designable(requirement, keys, as_flags=not is_whole)
    if captures.by_case and predictor is not None:
        raise InputError("a capture gives a source's rate, not a predictor's; give a monitor p")
    if requirement.find(Bits) and minimize not in (None, "bits"):
        raise InputError(
            f"bits asks for the least error, so it cannot go with --minimize {minimize}"
        )
    if requirement.find(Bits) or channels not in (None, 1, "1"):  # a bank's cost is its memory
        minimize = minimize or "bits"
    if minimize is not None:
        requirement = replace(requirement, minimize=minimize)  # type: ignore[arg-type]
    around = _surroundings(requirement, predictor, None if channels is None else number(channels))
    if bus is not None and isinstance(around, Bank):
        around = HostedBank(channels=around.channels, bus=bus)
    inputs = [p, predictor, *(each.samples for each in captures.by_case.values())]
    with nullcontext() if output is None else replacing(output, inputs) as draft:
        count = around.channels if isinstance(around, Bank) else 1
        try:
            by_size = (
                None if requirement.minimize == "bits" else partial(prices, requirement.minimize)
            )
            design = _design(requirement, Chooser(count, by_size), around)
        except TooSlowError as failure:
            offer = offering(requirement, failure.offer(requirement), as_flags=not is_whole)
            raise ImpossibleError(f"{offer}, since {failure}") from None
        except NoneFoundError as failure:
            refuse_if_too_short(p, captures, count)  # type: ignore[arg-type]
            raise refusal(failure, count, as_flags=not is_whole) from None
        design = replace(design, replays=replays(design.candidates[0].core, requirement, captures))
        if draft:
            draft.write_text(design.to_json(), newline="\n")
    return design


def _design(requirement: Requirement, chooser: Chooser, around: Predictor | Bank | None) -> Design:
    if isinstance(around, Predictor):
        monitor, chosen = choose_monitor(around, requirement, chooser)
        return Design(monitor, requirement, [chosen])
    candidates = chooser.choose(requirement)
    decider = candidates[0].core
    return Design(replace(around, decider=decider) if around else decider, requirement, candidates)


def _designable(requirement: Requirement, keys: dict[str, Any], as_flags: bool) -> Requirement:
    """Give `requirement` the options' `keys`, and refuse it at once if no search could meet it."""
    requirement = replace(requirement, **keys)
    if len(requirement.decisions) < 2:
        raise InputError("a design needs cases with at least two different decisions")
    if requirement.synchronize and requirement.word * requirement.cases[0].alphabet > 2:
        raise InputError(ONE_BIT_ONLY)
    require_consistent(requirement, as_flags)
    return requirement


def _for_several(
    given: Sequence[RequirementLike],
    keys: dict[str, Any],
    output: PathLike | None,
    **options: object,
) -> SettingsDesign:
    for name in (name for name, setting in options.items() if setting is not None):
        raise InputError(f"several requirements give one programmable bucket; leave out --{name}")
    captures = [Captures() for _ in given]
    loaded = zip(names_of(given), map(load_requirement, given, captures), strict=True)
    asked = {name: _designable(each, keys, as_flags=False) for name, each in loaded}
    inputs = [*given, *(each.samples for found in captures for each in found.by_case.values())]
    with nullcontext() if output is None else replacing(output, inputs) as draft:
        try:
            design = design_settings(asked)
        except UnmetError as unmet:
            cause = refusal(unmet.failure, 1, as_flags=False)
            raise ImpossibleError(f"among buckets for {unmet.name}, {cause}") from None
        if draft:
            draft.write_text(design.to_json(), newline="\n")
    return design


def _surroundings(
    requirement: Requirement, predictor: CoreLike | None, channels: Any
) -> Predictor | Bank | None:
    """What the decider will work with, made first so that mistakes show at once."""
    if requirement.synchronize and (predictor is not None or channels not in (None, 1)):
        raise InputError("synchronize is for a single decider, and not for a bank or a monitor")
    if predictor is None:
        if channels not in (None, 1) and (requirement.latch or requirement.tick):
            raise InputError("a bank has no latch and no tick port; leave those out, or --channels")
        return None if channels in (None, 1) else Bank(channels=channels)
    if channels is not None:
        raise InputError("a monitor has one channel; leave out --channels or --predictor")
    if not isinstance(guessing := load(predictor), Predictor):
        raise InputError(f"predictor must be a predictor, not {guessing}")
    return guessing
