"""Frozen parameters that check their own types, whether from Python, text or JSON."""

from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar, Literal, dataclass_transform, get_args, get_origin

import msgspec

from fewbits.spec.errors import InputError, require_choice


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Parameters:
    """Converts each field to its declared type, then calls `validate`."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        """Make each subclass a frozen dataclass, whose annotated attributes are its keys."""
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for field in fields(self):
            value = _convert(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)
        self.validate()

    def validate(self) -> None:
        """Raise InputError unless the values make sense together."""


def _convert(name: str, value: object, declared: Any) -> object:
    """Return `value` as the `declared` type, or refuse it under its key's `name`.

    Nested `Parameters`, alone or in a tuple, have checked themselves and need only be of the right
    class. Anything else is reduced to built-in types, and converted leniently by msgspec.
    """
    if type(value) is declared:
        return value
    if isinstance(declared, type) and issubclass(declared, Parameters):
        if not isinstance(value, declared):
            raise InputError(f"{name} must be a {declared.__name__.lower()}, not {value}")
        return value
    if get_origin(declared) is Literal:
        require_choice(name, value, get_args(declared))
    element = next(iter(get_args(declared)), None) if get_origin(declared) is tuple else None
    if isinstance(value, tuple) and isinstance(element, type) and issubclass(element, Parameters):
        return tuple(_convert(name, each, element) for each in value)
    try:
        # Amaranth rejects numpy's integers, so they become Python's here.
        plain = msgspec.to_builtins(value, enc_hook=lambda array: array.tolist())
        return msgspec.convert(plain, declared, strict=False)
    except (msgspec.ValidationError, AttributeError) as error:
        raise InputError(f"{name} cannot be {value!r:.60}: {error}") from None
