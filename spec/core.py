"""The base classes of every core's spec, with the questions that each kind answers for itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, fields, replace
from itertools import accumulate, groupby
from typing import Any, ClassVar, NamedTuple, Self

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
    """Return the number of bits that tell `values` values apart."""
    return (values - 1).bit_length()


def lowest_bits(widths: Mapping[str, int]) -> dict[str, int]:
    """Return where each field starts, if they lie side by side with the first lowest."""
    return dict(zip(widths, accumulate(widths.values(), initial=0), strict=False))


def at_most_four(values: int) -> int:
    """Scale a number of values down for a proof, keeping an unused code if they leave any."""
    return min(values, 4 if values.bit_count() == 1 else 3)


class BusPins(NamedTuple):
    """The name and width of each input and output pin of a bus."""

    inputs: dict[str, int]
    outputs: dict[str, int]


class Core(Parameters, ABC):
    """The parameters of one piece of hardware, which turns each input into one output."""

    kind: ClassVar[str]
    headline: ClassVar[tuple[str, ...]] = ()
    """The keys that the text form shows even at their defaults."""

    @property
    def alphabet(self) -> int:
        """The number of symbols. Samples are the symbols 0 to `alphabet` − 1."""
        return 2

    @property
    def word(self) -> int:
        """The samples in one input."""
        return 1

    @property
    def input(self) -> str:
        """How a word arrives: as "flags", a bit for each sample, or as the "count" of its ones."""
        return "flags"

    @property
    def tick_period(self) -> int | None:
        """The valid clocks from one pulse on the port `tick` to the next, if there is that port."""
        return None

    @property
    def channels(self) -> int | None:
        """The number of channels, if each input names one."""
        return None

    @property
    def host_pins(self) -> BusPins:
        """The pins of a host's bus and interrupt, if there are any."""
        return BusPins({}, {})

    @property
    def firmware_ports(self) -> dict[str, int]:
        """The name and width of each input that firmware sets."""
        return {}

    @property
    def settings(self) -> tuple[dict[str, int], ...]:
        """The numbers of each setting among which firmware chooses. A fixed core has none."""
        return ()

    def bucket(self, setting: int) -> "Decider":
        """Return the fixed core that decides as this one does in the setting with that index."""
        raise InputError(f"only a programmable core has settings, not a {self.kind}")

    def values(self, setting: int) -> dict[str, int]:
        """Return what each of the `firmware_ports` must hold in the setting with that index."""
        self.bucket(setting)  # It refuses a setting that does not exist.
        return {port: self.settings[setting][port] for port in self.firmware_ports}

    def scaled_down(self) -> Self:
        """Return the same core with no more state than the model checker can handle."""
        return self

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
        """The bits that the algorithm remembers: counters, history, tables and the LFSR."""

    @property
    def deciding(self) -> "Decider":
        """The machine that takes this core's decisions."""
        raise InputError(f"a {self.kind} takes no decisions, so it has no error to analyze")

    @property
    def remarks(self) -> tuple[str, ...]:
        """Sentences on how the figures of that machine apply to the whole core."""
        return ()

    @classmethod
    def restored(cls, **keys: Any) -> "Core":
        """Return the core that a saved file with `keys` holds."""
        return cls(**keys)

    def changed(self, **keys: Any) -> Self:
        """Return the same core with other values for `keys`."""
        return replace(self, **keys)

    def __str__(self) -> str:
        settings = ",".join(self._keys_as_text())
        return f"{self.kind}:{settings}" if settings else self.kind

    def _keys_as_text(self) -> Iterator[str]:
        """Yield `key=value` for each key shown, headline first, and `key.inner` for a core's."""
        shown = filter(self._is_shown, fields(self))
        for field in sorted(shown, key=lambda field: field.name not in self.headline):
            value = getattr(self, field.name)
            if isinstance(value, Core):
                yield f"{field.name}={value.kind}"
                yield from (f"{field.name}.{setting}" for setting in value._keys_as_text())
            else:
                yield f"{field.name}={_as_text(value)}"

    def _is_shown(self, field: Field[Any]) -> bool:
        return field.name in self.headline or getattr(self, field.name) != field.default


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
    def hypotheses(self) -> int:
        """The number of decisions, which are the indices 0 to `hypotheses` − 1."""
        return 2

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
        """The decider itself."""
        return self

    @property
    def stages(self) -> int:
        """The pipeline stages that count a word, each of which delays it by a valid clock."""
        return 0

    def narrowed(self, word: int) -> Self:
        """Return the same decider for words of at most `word` samples."""
        return self

    def with_narrowest_port(self) -> Self:
        """Return the same decider with a sample port that is no wider than it needs."""
        return self

    def polarity(self) -> Sequence[int]:
        """Return the decisions from a low rate of ones to a high one.

        The last entry is the lowest decision that endless ones allow. A kind needs this to be
        inside a monitor or behind a synchronizer.
        """
        raise InputError(f"a {self.kind} cannot judge a predictor's hits")

    @property
    def alarms_on_ones(self) -> bool:
        """Whether endless ones keep it from decision 0, and more ones never lead back there."""
        passing = [passes for passes, _ in groupby(each == 0 for each in self.polarity())]
        return not passing[-1] and passing.count(True) <= 1

    @property
    def resting_sample(self) -> int:
        """The bit that leads to decision 0, which a synchronizer holds after reset.

        It is 0 if the lowest rate of ones gives decision 0, and otherwise 1. If `polarity` tells
        only where endless ones lead, it is 1 if they allow decision 0.
        """
        *lower, last = self.deciding.polarity()
        return int(lower[0] != 0 if lower else last == 0)

    @property
    def lfsr(self) -> Lfsr | None:
        """The LFSR from which a randomized machine gets one draw for each sample."""
        return None

    @property
    def outputs(self) -> dict[str, int]:
        """The one output, `decision`, and its width."""
        return {"decision": bits_for(self.hypotheses)}

    @property
    def state_bits(self) -> int:
        """The bits of the machine, and of any synchronizer and LFSR."""
        return self.register_bits + self.synchronizer_bits + (self.lfsr.length if self.lfsr else 0)


def _as_text(value: object) -> str:
    """Write a key's value as text: a list as `a/b/c`, or by its length if long or nested."""
    match value:
        case bool() | None:
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case tuple() if len(value) > LONGEST_SHOWN_LIST or isinstance(value[0], tuple):
            return f"<{len(value)} entries>"
        case tuple():
            return "/".join(map(_as_text, value))
        case _:
            return str(value)
