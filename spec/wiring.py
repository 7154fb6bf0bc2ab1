"""How a user's module is elaborated, and what each of its ports is for."""

import re
from dataclasses import field
from typing import Any

from fewbits.spec.errors import InputError
from fewbits.spec.parameters import Parameters


class Wiring(Parameters):
    """The options for a module, which are also keys of a requirement file.

    `top` names the module, and `param` has values for its parameters.

    Each role names a port, or one bit of it as `status[2]`, with a leading `!` if active low. One
    that is None falls to the name that fewbits exports, and only `sample` and `decision` must be
    there. `decision` may be an inner signal.

    `set` holds other inputs, and `chance` has those that are high at random, with one chance or
    one under each decision. `values` is what the sample port carries for each symbol.
    """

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
        """Refuse a frequency where the name of the clock's port belongs."""
        if self.clock and re.match(r"\d", self.clock):
            raise InputError("clock names a module's port; did you mean rate or clock_rate?")
