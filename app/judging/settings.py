"""Holds a programmable core's settings to their requirements."""

from dataclasses import replace
from functools import lru_cache

from fewbits.judging.judge import judge, subject_for
from fewbits.judging.verdict import Check, of_settings
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved


def check_all(saved: Saved) -> Check:
    """Hold each setting to the requirement that it was designed for."""
    return of_settings(
        [_check(saved, index, each.requirement) for index, each in enumerate(saved.settings)]
    )


def check_one(saved: Saved, asked: Requirement) -> Check:
    """Hold to `asked` the setting that was designed for it, or else the one that comes nearest.

    The settings are tried until one passes. Failing that, one with no certain miss is preferred,
    and then the smallest excess over a bound.

    `saved.settings` has the requirements, if the core was designed, and `core.settings` the values.
    A check is true if it passes.
    """
    own = [index for index, each in enumerate(saved.settings) if each.requirement == asked]
    checks = []
    for index in own[:1] or range(len(saved.core.settings)):
        if check := _check(saved, index, asked):
            return check
        checks.append(check)
    return min(checks, key=lambda each: (each.failed, max(r.excess for r in each.readings)))


def described(saved: Saved, index: int) -> str:
    """Describe a setting, such as `Setting 2 (ber_1e_7): period = 80434`."""
    name = f" ({saved.settings[index].name})" if saved.settings else ""
    values = ", ".join(f"{port} = {value}" for port, value in saved.core.values(index).items())
    return f"Setting {index}{name}: {values}"


def _check(saved: Saved, index: int, asked: Requirement) -> Check:
    found = _check_bucket(saved.setting(index).core, asked)
    return replace(found, notes=(f"{described(saved, index)}.", *found.notes))


@lru_cache(64)
def _check_bucket(bucket: Core, asked: Requirement) -> Check:
    """Judge one setting once, since a bundle states the same figures in several files."""
    return judge(asked, subject_for(asked, bucket))
