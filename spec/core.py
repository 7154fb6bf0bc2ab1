"""What every core has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import Field, dataclass, fields, replace
from typing import Any, ClassVar, Self

from fewbits.spec.errors import InputError
from fewbits.spec.lfsr import Lfsr
from fewbits.spec.parameters import Parameters

MAX_ALPHABET = 256
MAX_HYPOTHESES = 256
MAX_LEVELS = 1 << 24
MAX_BLOCK = 1 << 32
LONGEST_SHOWN_LIST = 32
SYNCHRONIZER_STAGES = 2
ONE_BIT_ONLY = (
    "synchronize needs samples of one bit, since the bits of a word or a symbol could arrive on "
    "different clocks; bring those across with a FIFO or a handshake"
)


def bits_for(values: int) -> int:
    """The bits that tell `values` values apart."""
    return (values - 1).bit_length()


@dataclass(frozen=True, kw_only=True)
class Core(Parameters, ABC):
    """The parameters of one piece of hardware, which turns each input into one output."""

    kind: ClassVar[str]
    headline: ClassVar[tuple[str, ...]] = ()
    """The keys that the text form shows even at their defaults."""

    @property
    def alphabet(self) -> int:
        """Samples are the symbols 0 to `alphabet` − 1."""
        return 2

    @property
    def word(self) -> int:
        """The samples in one input."""
        return 1

    @property
    def inputs(self) -> dict[str, int]:
        """The name and width of each field of one input."""
        return {"sample": bits_for(self.alphabet)}

    @property
    @abstractmethod
    def outputs(self) -> dict[str, int]:
        """The name and width of each field of one output."""

    @property
    @abstractmethod
    def state_bits(self) -> int:
        """All that the algorithm remembers: counters, history, tables and the LFSR."""

    @property
    def deciding(self) -> "Decider":
        """The machine that takes this core's decisions."""
        raise InputError(f"a {self.kind} takes no decisions, so it has no error to analyze")

    @property
    def remarks(self) -> tuple[str, ...]:
        """How the figures of that machine apply to the whole core."""
        return ()

    @classmethod
    def restored(cls, **keys: Any) -> "Core":
        """The core that a saved file with `keys` holds."""
        return cls(**keys)

    def changed(self, **keys: Any) -> Self:
        """The same core with other values for `keys`."""
        return replace(self, **keys)

    def __str__(self) -> str:
        settings = ",".join(self._settings())
        return f"{self.kind}:{settings}" if settings else self.kind

    def _settings(self) -> Iterator[str]:
        shown = filter(self._is_shown, fields(self))
        for field in sorted(shown, key=lambda field: field.name not in self.headline):
            value = getattr(self, field.name)
            if isinstance(value, Core):
                yield f"{field.name}={value.kind}"
                yield from (f"{field.name}.{setting}" for setting in value._settings())
            else:
                yield f"{field.name}={_spell(value)}"

    def _is_shown(self, field: Field[Any]) -> bool:
        return field.name in self.headline or getattr(self, field.name) != field.default


@dataclass(frozen=True, kw_only=True)
class Decider(Core):
    """A core that says, after every sample, which hypothesis it believes.

    With `latch`, decision 1 is an alarm that stays up until the input `clear` resets the machine.
    With `synchronize`, each sample first passes two flip-flops, one on each valid clock.
    """

    latch: bool = False
    synchronize: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.latch and self.hypotheses > 2:
            raise InputError("a latch holds one alarm, so it needs exactly two decisions")
        if self.synchronize and self.inputs["sample"] > 1:
            raise InputError(ONE_BIT_ONLY)

    @property
    @abstractmethod
    def hypotheses(self) -> int:
        """Decisions are the indices 0 to `hypotheses` − 1."""

    @property
    @abstractmethod
    def register_bits(self) -> int:
        """The width of the machine's state, without any LFSR or synchronizer."""

    @property
    def synchronizer_bits(self) -> int:
        """The flip-flops in front of the machine, each of which delays it by a valid clock."""
        return SYNCHRONIZER_STAGES * self.synchronize

    @property
    def deciding(self) -> "Decider":
        return self

    @property
    def firmware_ports(self) -> dict[str, int]:
        """The name and width of each input that firmware sets."""
        return {}

    @property
    def lfsr(self) -> Lfsr | None:
        """Where a randomized machine gets one draw for each sample."""
        return None

    @property
    def outputs(self) -> dict[str, int]:
        return {"decision": bits_for(self.hypotheses)}

    @property
    def state_bits(self) -> int:
        return self.register_bits + self.synchronizer_bits + (self.lfsr.length if self.lfsr else 0)


def _spell(value: object) -> str:
    match value:
        case bool() | None:
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case tuple() if len(value) > LONGEST_SHOWN_LIST or isinstance(value[0], tuple):
            return f"<{len(value)} entries>"
        case tuple():
            return "/".join(map(_spell, value))
        case _:
            return str(value)
