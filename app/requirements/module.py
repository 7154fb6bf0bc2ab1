"""Reads the options for a user's module, from the command line or from a requirement file."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from fewbits.requirements.values import listed, number
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.wiring import Wiring

PATH_KEYS = ("module", "include")
MODULE_KEYS = (*PATH_KEYS, *(each.name for each in fields(Wiring)))
FEEDING_KEYS = ("word", "input", "tick")
"""Keys of a requirement that a command without one takes as options for a module."""


def module_key(key: str, given: Any, folder: Path) -> Any:
    """Check the value of a key in a requirement file, and start any paths at its `folder`.

    Any key that is no path is a field of `Wiring`, whose constructor checks and converts it.
    """
    if key not in PATH_KEYS:
        return getattr(Wiring(**{key: given}), key)
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError('give a path in quotes, or a list of them such as ["top.v", "sync.v"]')
    return [folder / name for name in names]


def module_options(arguments: Mapping[str, Any], /, **keys: Any) -> dict[str, Any]:
    """Pick the options for a module that are set among a function's `arguments`.

    They take the place of a requirement file's `keys`, except that tables are joined.
    """
    # The first key, `module`, comes only from a file.
    for name in (*MODULE_KEYS[1:], *FEEDING_KEYS):
        given = arguments.get(name)
        if given and isinstance(given, Mapping):
            keys[name] = {**keys.get(name, {}), **given}
        elif given or given == 0:
            keys[name] = given
    return keys


def chances_of(wiring: Wiring, decisions: int) -> dict[str, list[float]]:
    """Read each random input's chance of being high: one, or one under each of the `decisions`."""
    found = {port: list(map(number, listed(given))) for port, given in wiring.chance.items()}
    for port, chances in found.items():
        if len(chances) not in (1, decisions):
            raise InputError(f"give {port} one chance, or {decisions}: one for each decision")
        for each in chances:
            require_range(f"the chance of {port}", each, 0, 1)
    return found
