"""`fewbits design` with several requirements."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeGuard, cast

from fewbits.design.settings import alike_buckets
from fewbits.judging.settings import SettingsCheck
from fewbits.judging.verdict import checked
from fewbits.requirements.file import RequirementLike
from fewbits.spec.errors import require_range
from fewbits.spec.programmable import MAX_SETTINGS, Programmable
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved, Setting
from fewbits.spec.timed import Bucket
from fewbits.verbs.designed import clock_of
from fewbits.verbs.documents.firmware import Tables


@dataclass(frozen=True, eq=False)
class SettingsDesign(Saved):
    """One core with a setting for each requirement. Every verb takes it in place of a core."""

    core: Programmable
    check: SettingsCheck

    @cached_property
    def cells(self) -> int:
        from fewbits.hdl.export import export
        from fewbits.synth.resources import packed

        return packed(export(self.core)).cells

    @property
    def tables(self) -> Tables:
        return Tables(self, f"fewbits_{self.core.kind}", self.check.parts)

    def as_dict(self) -> dict[str, Any]:
        settings = [
            {"name": each.name, "values": self.core.values(index), "bounds": part.bounds}
            for index, (each, part) in enumerate(zip(self.settings, self.check.parts, strict=True))
        ]
        summary = {"core": str(self.core), "state_bits": self.core.state_bits, "cells": self.cells}
        clock = max(clock_of(each.requirement) or 0 for each in self.settings) or None
        return summary | {"clock_rate": clock, "bounds": self.check.bounds, "settings": settings}

    def __repr__(self) -> str:
        return f"<Design of {self.core.state_bits:,} bits: {self.core}>"


def lists_requirements(given: object) -> TypeGuard[Sequence[RequirementLike]]:
    """Whether `given` is a list of whole requirements, and not of hypotheses."""

    def is_whole(each: object) -> bool:
        if isinstance(each, str):
            return Path(each).suffix.lower() in (".toml", ".json") or Path(each).is_file()
        return isinstance(each, Requirement | Saved | Mapping | os.PathLike)

    return isinstance(given, list | tuple) and any(map(is_whole, given))


def design_settings(asked: Mapping[str, Requirement]) -> SettingsDesign:
    require_range("the number of requirements", len(asked), 2, MAX_SETTINGS)
    trials = alike_buckets(asked)
    core = Programmable.of([cast(Bucket, trials[name].core) for name in asked])
    check = SettingsCheck.of([checked(asked[name], trials[name].figures) for name in asked])
    settings = tuple(Setting(name, requirement) for name, requirement in asked.items())
    return SettingsDesign(core, settings[0].requirement, check, settings=settings)


def names_of(given: Sequence[RequirementLike]) -> list[str]:
    """From the files' own, as parts of identifiers. They are numbered if two would be alike."""
    stems = [Path(each).stem if isinstance(each, str | os.PathLike) else "" for each in given]
    names = [re.sub(r"[^a-z0-9]+", "_", stem.lower()).strip("_") or "setting" for stem in stems]
    if len(set(names)) < len(names):
        return [f"{name}_{index}" for index, name in enumerate(names)]
    return names
