"""What a caller asks of the reader, and the chunks that it gets back."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from fewbits.spec.errors import InputError, require_range

Chunk = dict[str, NDArray[Any]]

CHUNK_SAMPLES = 1 << 20
DTYPES = {"sample": "uint8", "channel": "uint32"}
FORMATS = ("text", "table", "bytes", "packed", "npy", "vcd")

_FORMAT_OF_OPTION = {
    "column": "table",
    "channel_column": "table",
    "signal": "vcd",
    "clock": "vcd",
    "lsb_first": "packed",
}


@dataclass(frozen=True, kw_only=True)
class Request:
    format: str | None
    column: str | None
    channel_column: str | None
    signal: str | None
    clock: str | None
    lsb_first: bool
    alphabet: int
    channels: int | None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        require_range("alphabet", self.alphabet, 2, 256)
        if self.channels is not None:
            require_range("channels", self.channels, 1, 65_536)
        elif self.channel_column is not None:
            raise InputError("--channel-column is for a bank, and this core has no channels")

    @property
    def limits(self) -> dict[str, int]:
        """The fields of a chunk, each with the number that its values must stay below."""
        channel = {} if self.channels is None else {"channel": self.channels}
        return {"sample": self.alphabet, **channel}

    def expected(self, field: str = "sample") -> str:
        """Completes the sentence "'7' is not ..."."""
        limit = self.limits[field]
        return f"a {field} ({'0 or 1' if limit == 2 else f'0 to {limit - 1}'})"

    def check_applies_to(self, format: str) -> None:
        for option, owner in _FORMAT_OF_OPTION.items():
            if getattr(self, option) not in (None, False) and format != owner:
                flag = "--" + option.replace("_", "-")
                fix = "" if format == "array" else f", or pass --format {owner}"
                raise InputError(f"{flag} does not apply to {format} input; leave it out{fix}")
        if self.channels is not None and format not in ("table", "array"):
            raise InputError(f"{format} input has no channels; give a bank a table of both")
        if format == "packed" and self.alphabet > 2:
            raise InputError(
                f"packed input holds bits, but the core reads {self.alphabet} symbols; "
                "--format bytes reads one symbol per byte"
            )
        if format == "text" and self.alphabet > 10:
            raise InputError(
                f"text holds one digit per sample, but the core reads {self.alphabet} symbols; "
                "--format table reads one number per row"
            )
