"""The JSON form of a core. Every later release must open every version written here."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from fewbits.spec.bounds import BOUNDS
from fewbits.spec.cases import Case
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.kinds import from_plain, to_plain
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import SOURCES
from fewbits.spec.version_1 import Version1

VERSION = 4
_NUMBERS = re.compile(r'\[\n[^\[\]{}"]*]')
"""A list of numbers that is spread over lines. No JSON string has a line break in it."""


class Setting(NamedTuple):
    """What one setting of a programmable core was designed for."""

    name: str
    requirement: Requirement


@dataclass(frozen=True)
class Saved:
    """A core, and the requirement that it was designed for, if any.

    A programmable core has one in each of `settings`, and `requirement` is then the first.
    """

    core: Core
    requirement: Requirement | None
    settings: tuple[Setting, ...] = field(default=(), kw_only=True)

    def setting(self, index: int) -> "Saved":
        """Return the fixed core and the requirement of one setting of a programmable core.

        `core.bucket` gives that fixed core, and refuses a core that is not programmable. The
        requirement is None if none were saved.
        """
        bucket = self.core.bucket(index)
        return Saved(bucket, self.settings[index].requirement if self.settings else None)

    def to_json(self) -> str:
        """Return the text of the saved file, in the present version of the format."""
        sections: dict[str, Any] = {"version": VERSION, "core": to_plain(self.core)}
        if self.settings:
            sections["requirements"] = {name: _plain(asked) for name, asked in self.settings}
        else:
            sections["requirement"] = self.requirement and _plain(self.requirement)
        return _NUMBERS.sub(_on_one_line, json.dumps(sections, indent=2)) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Saved":
        """Parse a saved file of any version up to the present one.

        A programmable core may have `requirements`, with one for each setting by name. Any other
        file has at most one `requirement` beside its version and core.
        """
        try:
            sections = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from None
        match sections:
            case {"version": int(version)} if version > VERSION:
                raise InputError(
                    f"its version, {version}, needs a later release of fewbits; upgrade it"
                )
            case {"version": 2 | 3 | 4, "core": dict(core), "requirements": dict(by_name)}:
                return _with_settings(from_plain(core), by_name)
            case {"version": 1 | 2 | 3 | 4 as version, "core": dict(core), **rest} if set(rest) <= {
                "requirement"
            }:
                made = from_plain(core if version > 2 else _with_former_defaults(core))
                plain = rest.get("requirement")
                return cls(made, None if plain is None else _requirement(version, plain))
        raise InputError('a saved core looks like {"version": 4, "core": {"kind": ...}}')


def _with_former_defaults(core: dict[str, Any]) -> dict[str, Any]:
    """Fill in the defaults that version 3 changed, which a file written by hand may rely on."""
    former = {"down": 4, "top": 31} if core.get("kind") == "small_health" else {}
    return former | {
        key: _with_former_defaults(value) if isinstance(value, dict) else value
        for key, value in core.items()
    }


def _with_settings(core: Core, named: dict[str, Any]) -> Saved:
    """Pair a programmable core with its saved requirements, which are in its settings' order."""
    settings = tuple(Setting(name, _requirement(VERSION, plain)) for name, plain in named.items())
    if not 0 < len(core.settings) == len(settings):
        raise InputError("requirements must have one entry for each setting of a programmable core")
    if not all(re.fullmatch(r"[a-z0-9_]+", name) for name in named):
        raise InputError("a requirement's name may have only small letters, digits and _")
    return Saved(core, settings[0].requirement, settings=settings)


def _plain(requirement: Requirement) -> dict[str, Any]:
    """Return `requirement` as plain values, with the `kind` of each source and bound added.

    Only a hold band has the key `only_holds`.
    """
    plain = asdict(requirement)
    for case, entry in zip(requirement.cases, plain["cases"], strict=True):
        entry["source"] = {"kind": case.source.kind} | entry["source"]
        if not case.only_holds:
            del entry["only_holds"]
    return plain | {"bounds": [{"kind": each.key} | asdict(each) for each in requirement.bounds]}


def _requirement(version: int, plain: Any) -> Requirement:
    """Rebuild a requirement from the plain values of that `version`, by each part's `kind`."""
    try:
        if version == 1:
            return Version1(**plain).requirement()
        cases = (
            Case(**each | {"source": _made(SOURCES, **each["source"])}) for each in plain["cases"]
        )
        bounds = (_made(BOUNDS, **each) for each in plain["bounds"])
        return Requirement(**plain | {"cases": tuple(cases), "bounds": tuple(bounds)})
    except (TypeError, KeyError) as error:
        raise InputError(f"its requirement is not as `design` saves one: {error}") from None


def _made(kinds: Mapping[str, Any], kind: str, **keys: Any) -> Any:
    return kinds[kind](**keys)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object's pairs as a dict, and refuse a key that comes twice."""
    entries = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"{key!r} is given twice")
        entries[key] = value
    return entries


def _on_one_line(numbers: re.Match[str]) -> str:
    return json.dumps(json.loads(numbers[0]))
