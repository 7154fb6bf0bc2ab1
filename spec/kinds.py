"""Every kind of core, by name, and the way from plain values to a core and back."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from fewbits.spec.bank import Bank
from fewbits.spec.core import Core
from fewbits.spec.counter import Block, Counter
from fewbits.spec.errors import InputError, require_choice
from fewbits.spec.health import Health, SmallHealth
from fewbits.spec.host import HostedBank
from fewbits.spec.line import Ladder, Steps
from fewbits.spec.monitor import Monitor
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.predictor import Predictor
from fewbits.spec.programmable import Programmable
from fewbits.spec.randomized import Randomized
from fewbits.spec.star import Star
from fewbits.spec.streak import Streak
from fewbits.spec.table import Table
from fewbits.spec.timed import Bucket, TimedWindow
from fewbits.spec.window import Window

_KINDS: list[type[Core]] = [
    Counter,
    Block,
    Star,
    Steps,
    Ladder,
    Table,
    Window,
    Randomized,
    Bucket,
    TimedWindow,
    Streak,
    Programmable,
    Predictor,
    Monitor,
    Health,
    SmallHealth,
    MonitoredHealth,
    Bank,
    HostedBank,
]
KINDS = {kind.kind: kind for kind in _KINDS}
_OFF_UNLESS_WRITTEN = ("latch", "synchronize", "hold", "lfsr_bits", "flip_flops")


def kind_named(name: Any) -> type[Core]:
    """Return the class of the kind called `name`, or refuse it with a list of the kinds."""
    require_choice("core called", name, KINDS)
    return KINDS[name]


def declared_type(kind: type[Core], key: str) -> Any:
    """Return the type of one key of `kind`, or refuse it with a list of the keys."""
    types = {field.name: field.type for field in fields(kind)}
    if key not in types:
        keys = ", ".join(dict.fromkeys([*kind.headline, *types]))
        raise InputError(f"{kind.kind} has no key {key!r}; its keys are {keys}")
    return types[key]


def from_plain(plain: Mapping[str, Any]) -> Core:
    """Return the core of kind `plain["kind"]`, whose keys are the other entries. Cores may nest.

    `restored` is the kind's constructor, except that a monitor's also accepts the backwards decider
    that an earlier release could save.
    """
    kind = kind_named(plain.get("kind"))
    arguments = {key: value for key, value in plain.items() if key != "kind"}
    for key, value in arguments.items():
        declared_type(kind, key)  # It refuses an unknown key.
        if isinstance(value, Mapping):
            arguments[key] = from_plain(value)
    return kind.restored(**arguments)


def to_plain(core: Core) -> dict[str, Any]:
    """Return the keys of `core` as plain values, defaults too, so that those can change.

    Only the keys in `_OFF_UNLESS_WRITTEN` are left out while they are off. An inner core becomes a
    mapping of its own.
    """
    plain: dict[str, Any] = {"kind": core.kind}
    for field in fields(core):
        value = getattr(core, field.name)
        if value or field.name not in _OFF_UNLESS_WRITTEN:
            plain[field.name] = to_plain(value) if isinstance(value, Core) else value
    return plain
