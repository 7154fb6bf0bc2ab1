"""The one-line form of a core: `kind:key=value,key=value`.

A list is written `a/b/c`. A core inside another is `key=kind`, and its own keys `key.inner=value`.
Without `key=kind`, those keys change the inner core that is there by default.
"""

from collections import defaultdict
from typing import Any, get_args, get_origin

from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.kinds import declared_type, kind_named
from fewbits.spec.numbers import parse_number


def parse_core(text: str) -> Core:
    """Return the core that `text` describes."""
    name, _, rest = text.partition(":")
    settings: dict[str, str] = {}
    for setting in filter(str.strip, rest.split(",")):
        key, equals, value = map(str.strip, setting.partition("="))
        if not (key and equals and value):
            raise InputError(f"expected key=value, not {setting!r}; lists are written 1/2/3")
        if key in settings:
            raise InputError(f"{key} is given twice")
        settings[key] = value
    return _core(name.strip(), settings)


def _core(name: str, settings: dict[str, str]) -> Core:
    kind = kind_named(name)
    return kind(**_arguments(kind, settings))


def _arguments(kind: type[Core], settings: dict[str, str]) -> dict[str, Any]:
    """Parse `settings` into the arguments of `kind`, with each `key.inner` grouped by its key."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for path, value in settings.items():
        key, _, inner = path.partition(".")
        groups[key][inner] = value
    arguments: dict[str, Any] = {}
    # A monitor's default decider depends on its predictor, so that key comes last.
    for key in sorted(groups, key=lambda key: key == "decider"):
        arguments[key] = _argument(kind, key, groups[key], arguments)
    return arguments


def _argument(kind: type[Core], key: str, group: dict[str, str], others: dict[str, Any]) -> Any:
    """Parse one key, whose own value is `group[""]`. The rest of `group` is its inner keys.

    An inner core is built from its named kind. Without one, the default that the `others` keys give
    it is changed. A key whose type may be a tuple is split at each `/`.
    """
    declared = declared_type(kind, key)
    value = group.pop("", "")
    if isinstance(declared, type) and issubclass(declared, Core):
        if value:
            return _core(value, group)
        default = getattr(kind(**others), key)
        return default.changed(**_arguments(type(default), group))
    if group:
        raise InputError(f"{key} has no keys of its own")
    if any(get_origin(option) is tuple for option in (declared, *get_args(declared))):
        return [_scalar(item) for item in value.split("/")]
    return _scalar(value)


def _scalar(text: str) -> float | str | None:
    """Parse a number or `none`. Other words stay for the core to judge."""
    try:
        return None if text.lower() == "none" else parse_number(text)
    except InputError:
        return text
