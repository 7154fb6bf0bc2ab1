"""`fewbits design` with several requirements, which gives one programmable core."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard, cast

from fewbits.design.settings import UnmetError, alike_buckets
from fewbits.designs.designed import DesignedCore
from fewbits.designs.refusals import refusal
from fewbits.documents.firmware import settings_files
from fewbits.judging.verdict import Check, checked, of_settings
from fewbits.requirements.file import RequirementLike, names_a_requirement
from fewbits.spec.errors import ImpossibleError, require_range
from fewbits.spec.programmable import MAX_SETTINGS, Programmable
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Setting
from fewbits.spec.timed import Bucket


@dataclass(frozen=True, eq=False, repr=False)
class SettingsDesign(DesignedCore):
    """One core with a setting for each requirement."""

    core: Programmable
    check: Check

    @property
    def tables(self) -> tuple[str, str]:
        """Return the settings' values, as a table for people and a C header."""
        return settings_files(self, f"fewbits_{self.core.kind}", self.check.parts)

    def as_dict(self) -> dict[str, Any]:
        """Return what `design --json` prints."""
        settings = [
            {"name": name, "values": self.core.values(k), "bounds": self.check.parts[k].bounds}
            for k, (name, _) in enumerate(self.settings)
        ]
        return super().as_dict() | {"bounds": self.check.bounds, "settings": settings}


def lists_requirements(given: object) -> TypeGuard[Sequence[RequirementLike]]:
    """Tell whether `given` is a list of whole requirements, and not of hypotheses."""

    def is_whole(each: object) -> bool:
        """Tell whether `each` is a requirement, or names a file that may hold one."""
        if isinstance(each, str):
            return Path(each).suffix.lower() in (".toml", ".json") or Path(each).is_file()
        return names_a_requirement(each)

    return isinstance(given, list | tuple) and any(map(is_whole, given))


def design_settings(
    given: Sequence[RequirementLike], asked: Sequence[Requirement]
) -> SettingsDesign:
    """Design one core for the requirements `asked`, which were read from those `given`.

    `alike_buckets` finds a bucket for each, which differ only in their numbers. Those become the
    settings of one programmable core, and each is checked against its own requirement.
    """
    require_range("the number of requirements", len(asked), 2, MAX_SETTINGS)
    settings = tuple(map(Setting, _names(given), asked))
    try:
        trials = alike_buckets(dict(settings))
    except UnmetError as unmet:
        cause = refusal(unmet.failure, channels=1, as_flags=False)
        raise ImpossibleError(f"among buckets for {unmet.name}, {cause}") from None
    core = Programmable.of([cast(Bucket, trials[name].core) for name, _ in settings])
    check = of_settings([checked(each, trials[name].figures) for name, each in settings])
    return SettingsDesign(core, asked[0], check, settings=settings)


def _names(given: Sequence[RequirementLike]) -> list[str]:
    """Name the settings after their files, as parts of identifiers, with numbers if two clash."""
    stems = [Path(each).stem if isinstance(each, str | os.PathLike) else "" for each in given]
    names = [re.sub(r"[^a-z0-9]+", "_", stem.lower()).strip("_") or "setting" for stem in stems]
    if len(set(names)) < len(names):
        return [f"{name}_{index}" for index, name in enumerate(names)]
    return names
