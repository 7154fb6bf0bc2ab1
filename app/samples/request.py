"""What a caller asks of the reader, and the chunks that it gets back."""

import re
from dataclasses import dataclass
from typing import Any, TypedDict

from numpy.typing import NDArray

from fewbits.spec.errors import InputError, flag, require_choice, require_range

Chunk = dict[str, NDArray[Any]]

CHUNK_SAMPLES = 1 << 20
DTYPES = {"sample": "uint8", "channel": "uint32"}
FORMATS = ("text", "hex", "table", "bytes", "packed", "npy", "vcd", "waves", "sigrok")
RADIXES = {"bin": 2, "oct": 8, "dec": 10, "hex": 16}

FIELDS = {
    "column": "sample", "signal": "sample", "channel_column": "channel",
    "clock": "clock", "valid": "valid", "out_of": "out_of",
}  # fmt: skip
"""The field of a chunk that each option names a signal or a column for."""

_LARGEST_COUNT = 2**53
_WITH_SIGNALS = ("table", "vcd", "waves", "sigrok")
_LARGEST_ALPHABET = {"packed": 2, "hex": 2, "text": 10}
_FORMATS_OF_OPTION = {
    **dict.fromkeys(["column", "signal", "clock", "valid"], _WITH_SIGNALS),
    **dict.fromkeys(["channel_column", "ones", "radix", "out_of"], ("table",)),
    **dict.fromkeys(["every_row", "time_unit"], ("table", "vcd")),
    "sample_rate": ("table", "vcd", "sigrok"),  # pywellen does not tell when a dump ends
    "lsb_first": ("packed",),
    "format": FORMATS,
}


class FileOptions(TypedDict, total=False):
    """The keywords that say how to read a sample file, for every function that takes one.

    Attributes:
        format: The file's format, where its content does not show it.
        column: The column of a table that has the samples, by name or number.
        channel_column: The column that has each sample's channel, for a bank.
        signal: The signal of a waveform that has the samples.
        clock: The signal whose rising edges take the samples, or with "!" its falling ones.
        valid: The signal that is 1 for the samples to keep, or with "!" 0.
        sample_rate: The rate at which to sample a waveform that has no clock.
        every_row: Whether each row of a table with times is one sample all the same.
        lsb_first: Whether the bits of a byte or a word come lowest first.
        ones: What counts as a one, as for `--ones`.
        time_unit: The unit of a table's times, where it names none.
        radix: The base of a table's values: "bin", "oct", "dec" or "hex".
    """

    format: str | None
    column: str | int | None
    channel_column: str | int | None
    signal: str | None
    clock: str | None
    valid: str | None
    sample_rate: float | str | None
    every_row: bool
    lsb_first: bool
    ones: str | None
    time_unit: str | None
    radix: str | None


def file_options(keywords: FileOptions) -> FileOptions:
    """Return a function's `keywords`, and refuse any other than these, as Python would."""
    for name in keywords.keys() - FileOptions.__annotations__:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    return keywords


@dataclass(frozen=True, kw_only=True)
class Request:
    """The `FileOptions`, and what the caller needs of the samples.

    `alphabet` and `channels` are the limits to check against. `for_rate` says that the samples will
    estimate a rate, for which counts `out_of` so many will do, and windows around a trigger will
    not.
    """

    format: str | None = None
    column: str | int | None = None
    channel_column: str | int | None = None
    signal: str | None = None
    clock: str | None = None
    valid: str | None = None
    sample_rate: float | str | None = None
    every_row: bool = False
    lsb_first: bool = False
    ones: str | None = None
    time_unit: str | None = None
    radix: str | None = None
    out_of: str | int | float | None = None
    for_rate: bool = False
    alphabet: int = 2
    channels: int | None = None

    def __post_init__(self) -> None:
        """Refuse an option that is out of range, or two that do not go together."""
        require_choice("--format", self.format or "text", FORMATS)
        require_choice("--radix", self.radix or "dec", RADIXES)
        if self.out_of is not None and (self.clock or self.valid):
            raise InputError("--out-of goes with neither --clock nor --valid")
        require_range("alphabet", self.alphabet, 2, 256)
        if self.channels is not None:
            require_range("channels", self.channels, 1, 65_536)
        elif self.channel_column is not None:
            raise InputError("--channel-column is for a bank, and this core has no channels")
        if self.column is not None and self.signal is not None:
            raise InputError("--column and --signal both name the samples; give one")
        if bool(self.clock) + (self.sample_rate is not None) + self.every_row > 1:
            raise InputError("give only one of --clock, --sample-rate and --every-row")

    @property
    def names(self) -> dict[str, str]:
        """The signals or columns that the caller named, by their options."""
        names = {key: str(name) for key in FIELDS if (name := getattr(self, key)) is not None}
        # `out_of` names a column, unless it is a number.
        if re.fullmatch(r"-?\d[-+\d.eE^]*", str(self.out_of)):
            del names["out_of"]
        return names

    def limit(self, field: str) -> int:
        """Return the number that a field's values must stay below.

        With `out_of` the cells are counts, which a float must hold exactly. A clock, a valid or a
        trigger is one bit.
        """
        if self.out_of is not None:
            return _LARGEST_COUNT
        return {"sample": self.alphabet, "channel": self.channels}.get(field) or 2

    def expected(self, field: str = "sample") -> str:
        """Return the words for a field's values that complete the sentence "'7' is not ..."."""
        if field == "time":
            return "a time such as 0.2, 200 us or 2030-01-31 12:00:00.2; --every-row ignores times"
        if self.ones and field == "sample":
            return "a value to compare"
        if self.out_of is not None:
            return "a count in plain digits"
        most = self.limit(field) - 1
        return f"a {field} (0 {'or' if most == 1 else 'to'} {most})"

    def check_applies_to(self, format: str) -> None:
        """Refuse options, channels or an alphabet that this `format` cannot have."""
        for option, owners in _FORMATS_OF_OPTION.items():
            if getattr(self, option) not in (None, False) and format not in owners:
                fix = f", or pass --format {owners[0]}" if format in ("text", "bytes") else ""
                raise InputError(
                    f"{flag(option)} does not apply to {format} input; leave it out{fix}"
                )
        if self.channels is not None and format not in ("table", "array"):
            raise InputError(f"{format} input has no channels; give a bank a table of both")
        if self.alphabet > _LARGEST_ALPHABET.get(format, 256):
            raise InputError(
                f"{format} input cannot hold {self.alphabet} symbols; --format table reads one in "
                "each row, and --format bytes one in each byte"
            )
