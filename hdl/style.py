"""The house rules that an export follows."""

from dataclasses import dataclass

from fewbits.spec.errors import require_choice

RESETS = ("sync", "sync-low", "async", "async-low")


@dataclass(frozen=True)
class Style:
    """The kind of `reset`, and whether the decision is `registered`: straight from a flip-flop."""

    reset: str = "sync"
    registered: bool = False

    def __post_init__(self) -> None:
        require_choice("reset", self.reset, RESETS)

    @property
    def asynchronous(self) -> bool:
        """Whether reset acts without a clock."""
        return self.reset.startswith("async")

    @property
    def active_low(self) -> bool:
        """Whether a low level resets."""
        return self.reset.endswith("low")

    @property
    def reset_port(self) -> str:
        """The name of the reset's port."""
        return "rst_n" if self.active_low else "rst"

    @property
    def reset_in_words(self) -> str:
        """The kind of reset, as a phrase for a header or a datasheet."""
        timing = "asynchronous" if self.asynchronous else "synchronous"
        return f"{timing} and active {'low' if self.active_low else 'high'}"
