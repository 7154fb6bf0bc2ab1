"""Holds a programmable core's settings to their requirements."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from fewbits.judging.judge import judge, subject_for
from fewbits.judging.verdict import Check
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved


@dataclass(frozen=True, kw_only=True, repr=False)
class SettingsCheck(Check):
    """The `readings` of every setting. `requirement` is the first's, and `parts` has each one's."""

    settings: tuple[Check, ...]

    @property
    def parts(self) -> tuple[Check, ...]:
        """The check of each setting."""
        return self.settings

    @property
    def bounds(self) -> list[dict[str, Any]]:
        """The entries of all the settings, each with the number of its `setting`."""
        parts = enumerate(self.parts)
        return [entry | {"setting": index} for index, part in parts for entry in part.bounds]

    @classmethod
    def of(cls, parts: list[Check]) -> "SettingsCheck":
        """Join the checks of the settings into one."""
        readings = tuple(reading for part in parts for reading in part.readings)
        return cls(
            parts[0].requirement,
            readings,
            faults=tuple(fault for part in parts for fault in part.faults),
            doubt=next(filter(None, (part.doubt for part in parts)), None),
            settings=tuple(parts),
        )


def check_all(saved: Saved) -> SettingsCheck:
    """Hold each setting to the requirement that it was designed for."""
    return SettingsCheck.of(
        [_check(saved, index, each.requirement) for index, each in enumerate(saved.settings)]
    )


def check_one(saved: Saved, asked: Requirement) -> Check:
    """Hold to `asked` the setting that was designed for it, or else the one that comes nearest.

    The settings are tried until one passes. A pass is preferred, then one with no certain miss, and
    then the smallest excess over a bound.

    `saved.settings` has the requirements, if the core was designed, and `core.settings` the values.
    A check is true if it passes.
    """
    own = [index for index, each in enumerate(saved.settings) if each.requirement == asked]
    checks = []
    for index in own[:1] or range(len(saved.core.settings)):
        checks.append(_check(saved, index, asked))
        if checks[-1].passed:
            break
    return min(
        checks, key=lambda each: (not each, each.failed, max(r.excess for r in each.readings))
    )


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
