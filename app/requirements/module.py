"""How a user's module is read and driven, as options or as keys of a requirement file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from fewbits.requirements.values import listed, number
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters


@dataclass(frozen=True, kw_only=True)
class ModuleOptions(Parameters):
    """`param` has values for the parameters of `top`. The others are those of `Roles`."""

    top: str | None = None
    param: dict[str, Any] = field(default_factory=dict)
    clock: str | None = None
    reset: str | None = None
    valid: str | None = None
    tick_port: str | None = None
    sample: str | None = None
    decision: str | None = None
    set: dict[str, bool | int | str] = field(default_factory=dict)
    chance: dict[str, Any] = field(default_factory=dict)
    values: tuple[int | str, ...] | None = None

    def validate(self) -> None:
        if self.clock and re.match(r"\d", self.clock):
            raise InputError("clock names a module's port; did you mean rate or clock_rate?")

    def chances(self, decisions: int) -> dict[str, list[float]]:
        """For each random input: one chance, or one under each of the `decisions`."""
        found = {port: list(map(number, listed(given))) for port, given in self.chance.items()}
        for port, chances in found.items():
            if len(chances) not in (1, decisions):
                raise InputError(f"give {port} one chance, or {decisions}: one for each decision")
            for each in chances:
                require_range(f"the chance of {port}", each, 0, 1)
        return found


PATH_KEYS = ("module", "include")
MODULE_KEYS = (*PATH_KEYS, *(each.name for each in fields(ModuleOptions)))


def module_key(key: str, given: Any, folder: Path) -> Any:
    """Its value in a requirement file in `folder`, checked."""
    if key not in PATH_KEYS:
        return getattr(ModuleOptions(**{key: given}), key)
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError('give a path in quotes, or a list of them such as ["top.v", "sync.v"]')
    return [folder / name for name in names]


def overridden(keys: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A file's `keys`, but for the `options` that are given. Tables are joined."""
    merged = dict(keys)
    for name, given in options.items():
        if isinstance(given, Mapping):
            merged[name] = {**keys.get(name, {}), **given}
        elif given is not None and not (isinstance(given, list | tuple) and not given):
            merged[name] = given
    return merged
