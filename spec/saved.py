"""The JSON form of a core. Every later release must open every version written here."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Any

from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.kinds import from_plain, to_plain
from fewbits.spec.requirement import Requirement

VERSION = 1


@dataclass(frozen=True)
class Saved:
    """A core, and the requirement that it was designed for, if any."""

    core: Core
    requirement: Requirement | None

    def to_json(self) -> str:
        requirement = self.requirement and asdict(self.requirement)
        sections = {"version": VERSION, "core": to_plain(self.core), "requirement": requirement}
        return _indented(sections, "") + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Saved":
        try:
            sections = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from None
        match sections:
            case {"version": int(version)} if version > VERSION:
                raise InputError(f"its version, {version}, needs a later release of fewbits")
            case {"version": 1, "core": dict(core), **rest} if set(rest) <= {"requirement"}:
                return cls(from_plain(core), _requirement(rest.get("requirement")))
        raise InputError('a saved core looks like {"version": 1, "core": {"kind": ...}}')


def _requirement(plain: Any) -> Requirement | None:
    if plain is None:
        return None
    keys = [field.name for field in fields(Requirement)]
    if not isinstance(plain, dict) or not {"p"} <= set(plain) <= set(keys):
        raise InputError(f"a requirement has p, and may have {', '.join(keys[1:])}")
    return Requirement(**plain)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"{max(keys, key=keys.count)!r} is given twice")
    return entries


def _indented(value: Any, margin: str) -> str:
    """A line for each key. `json.dumps` would give one to each number of a table, too."""
    if not isinstance(value, dict):
        return json.dumps(value)
    inner = margin + "  "
    lines = [f'{inner}"{key}": {_indented(entry, inner)}' for key, entry in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
