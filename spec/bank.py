"""Many deciders that take turns."""

from dataclasses import dataclass
from typing import ClassVar

from fewbits.spec.core import Core, Decider, bits_for
from fewbits.spec.counter import Counter
from fewbits.spec.errors import InputError, require_range

MAX_CHANNELS = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Bank(Core):
    """One copy of `decider` for each channel, with their states in block RAM.

    Each input names a channel and brings its sample. Each output repeats the channel, with its
    decision after that sample. A randomized decider's one LFSR serves all channels.
    """

    kind = "bank"
    headline: ClassVar[tuple[str, ...]] = ("channels",)

    channels: int = 256
    decider: Decider = Counter()

    def validate(self) -> None:
        require_range("channels", self.channels, 2, MAX_CHANNELS)
        if self.decider.latch:
            raise InputError(
                "a bank's decider cannot have a latch; a hosted_bank queues each alarm"
            )
        if self.decider.synchronize:
            raise InputError("a bank's samples come with their channels, so it cannot synchronize")
        if self.decider.firmware_ports:
            raise InputError("a bank's decider must have fixed numbers, and not take them on ports")
        if "tick" in self.decider.inputs:
            raise InputError("a bank keeps a timer for each channel, so it needs timer=own")

    @property
    def alphabet(self) -> int:
        return self.decider.alphabet

    @property
    def word(self) -> int:
        return self.decider.word

    @property
    def inputs(self) -> dict[str, int]:
        return self.decider.inputs | {"channel": bits_for(self.channels)}

    @property
    def outputs(self) -> dict[str, int]:
        return {"channel": bits_for(self.channels)} | self.decider.outputs

    @property
    def state_bits(self) -> int:
        return self.decider.state_bits + (self.channels - 1) * self.decider.register_bits

    @property
    def deciding(self) -> Decider:
        return self.decider

    @property
    def remarks(self) -> tuple[str, ...]:
        return (f"The figures are for each of the {self.channels:,} channels, in its own samples.",)
