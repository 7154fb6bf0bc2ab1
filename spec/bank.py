"""A bank: one decider for each of many channels, which share its logic and a block RAM."""

from typing import ClassVar, Self

from fewbits.spec.core import Core, Decider, at_most_four, bits_for
from fewbits.spec.counter import Counter
from fewbits.spec.errors import InputError, require_range

MAX_CHANNELS = 1 << 16
_PROVED_WORD = 4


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
        """Refuse a decider that needs more than a sample and a row of RAM."""
        require_range("channels", self.channels, 2, MAX_CHANNELS)
        if self.decider.latch:
            raise InputError(
                "a bank's decider cannot have a latch; a hosted_bank queues each alarm"
            )
        if self.decider.synchronize:
            raise InputError("a bank's samples come with their channels, so it cannot synchronize")
        if self.decider.firmware_ports:
            raise InputError("a bank's decider must have fixed numbers, and not take them on ports")
        if self.decider.tick_period:
            raise InputError("a bank keeps a timer for each channel, so it needs timer=own")

    @property
    def alphabet(self) -> int:
        """The decider's number of symbols."""
        return self.decider.alphabet

    @property
    def word(self) -> int:
        """The samples in one of the decider's words."""
        return self.decider.word

    @property
    def input(self) -> str:
        """How the decider's words arrive."""
        return self.decider.input

    @property
    def inputs(self) -> dict[str, int]:
        """The decider's inputs, and the channel."""
        return self.decider.inputs | {"channel": bits_for(self.channels)}

    @property
    def outputs(self) -> dict[str, int]:
        """The channel, and its decision."""
        return {"channel": bits_for(self.channels)} | self.decider.outputs

    @property
    def state_bits(self) -> int:
        """The bits of every channel's state, and of any shared LFSR.

        A decider's `state_bits` include its LFSR, and its `register_bits` do not.
        """
        return self.decider.state_bits + (self.channels - 1) * self.decider.register_bits

    @property
    def deciding(self) -> Decider:
        """The decider of each channel."""
        return self.decider

    @property
    def remarks(self) -> tuple[str, ...]:
        """The remark that the figures are for one channel."""
        return (f"The figures are for each of the {self.channels:,} channels, in its own samples.",)

    def scaled_down(self) -> Self:
        """Return the bank with at most four channels, and words of at most four samples.

        That is small enough for a model checker. Three channels stand for a number that is no power
        of two, so that the port still has an unused code.
        """
        decider = self.decider.narrowed(_PROVED_WORD)
        return self.changed(channels=at_most_four(self.channels), decider=decider)
