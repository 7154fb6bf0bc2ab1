"""What a user asks of a decider."""

import sys
from dataclasses import dataclass
from typing import Literal

from fewbits.spec.errors import InputError, require_range
from fewbits.spec.hypotheses import Hypotheses
from fewbits.spec.quantities import samples_per_second

MAX_DESIGN_HYPOTHESES = 8
MAX_DESIGN_BITS = 20


@dataclass(frozen=True, kw_only=True)
class Requirement(Hypotheses):
    """Bounds on a decider's figures. Times are in samples, and `rate` in samples per second.

    `error` bounds the weighted error, or each hypothesis's own. `reaction` bounds the mean time to
    a right decision, and `within` the time by which it has come with probability `confidence`,
    both from the worst state. `false_alarm_every` is the least mean time between wrong spells
    under H0. With `bits`, the least error that fits is sought instead of the least size.
    """

    error: float | tuple[float, ...] | None = None
    reaction: float | None = None
    within: float | None = None
    confidence: float = 0.99
    false_alarm_every: float | None = None
    bits: int | None = None
    hysteresis: bool = False
    minimize: Literal["bits", "luts"] = "bits"
    rate: float | None = None

    def validate(self) -> None:
        super().validate()
        require_range("the number of hypotheses in p", len(self), 2, MAX_DESIGN_HYPOTHESES)
        if len(set(self.distributions)) < len(self):
            raise InputError("two hypotheses in p are the same, so nothing can tell them apart")
        if self.alphabet > 2 and len(self) > 2:
            raise InputError("with more than two symbols, design takes two hypotheses")
        if (self.error, self.false_alarm_every, self.bits) == (None, None, None):
            raise InputError("give --error, --false-alarm-every or --bits")
        if self.error is self.bits is self.reaction is self.within is None:
            raise InputError("--false-alarm-every also needs --reaction, --within or --error")
        if isinstance(self.error, tuple) and len(self.error) != len(self):
            raise InputError(f"give one error, or {len(self)}: one for each hypothesis")
        errors = self.error if isinstance(self.error, tuple) else (self.error,)
        for name, chance in [("confidence", self.confidence), *(("error", e) for e in errors)]:
            if chance is not None and not 0 < chance < 1:
                raise InputError(f"{name} must lie between 0 and 1, not {chance:g}")
        for name in ("reaction", "within", "false_alarm_every"):
            samples = getattr(self, name)
            if samples is not None and not 1 <= samples <= sys.float_info.max:
                raise InputError(f"{name} must be at least one sample, not {samples:g}")
        if self.bits is not None and self.minimize == "luts":
            raise InputError(
                "--bits asks for the least error, so it cannot go with --minimize luts"
            )
        if self.bits is not None:
            require_range("bits", self.bits, 1, MAX_DESIGN_BITS)
        samples_per_second(self.rate)
