"""Finds a signal or a column by its name, and a bit of it by `name[3]`."""

import re
from collections.abc import Sequence
from textwrap import shorten
from typing import Any, NamedTuple

from fewbits.samples.request import FIELDS, Request
from fewbits.spec.errors import InputError, flag

UNKNOWN = -1  # the level of x, z and the like

_LONGEST_LIST = 600  # characters
_WEAK_LEVELS = str.maketrans("lLhH", "0011")  # of VHDL


class Signal(NamedTuple):
    """A signal of a waveform file or a column of a table, or one bit of either."""

    name: str
    key: Any  # how the file refers to it
    indices: Sequence[int]  # of its bits from the right, or empty if the file does not say
    bit: int | None = None  # the one that is wanted, counted from the right

    @property
    def is_vector(self) -> bool:
        """Whether several bits are wanted."""
        return self.bit is None and len(self.indices) > 1

    def level(self, digits: str) -> int:
        """Return the value of the binary `digits`, or of the wanted bit, or `UNKNOWN`.

        As in a VCD, a short value is extended with zeros or with its leading unknown.
        """
        digits = digits.translate(_WEAK_LEVELS)
        if self.bit is not None:
            # A bit past the left end is 0, or the leading digit if that is unknown.
            digits = digits[::-1][self.bit : self.bit + 1] or digits[:1].replace("1", "0")
        # No alphabet has the symbol 256, so it stands for every larger value.
        return min(int(digits, 2), 256) if re.fullmatch("[01]+", digits) else UNKNOWN


def declare(label: str, key: Any, width: int = 0) -> Signal:
    """Return the signal that `label` declares. A range such as `[7:4]` is no part of its name.

    `key` is how the file refers to it. Without a range its bits are numbered from 0, and a `width`
    of 0 means that the file does not say.
    """
    if not (found := re.fullmatch(r"(.*?) ?\[(-?\d+)(?::|\.\.)(-?\d+)\]", label)):
        return Signal(label, key, range(width))
    left, right = int(found[2]), int(found[3])
    step = 1 if left >= right else -1
    return Signal(found[1], key, range(right, left + step, step))


def choose_signals(signals: list[Signal], request: Request, needs: str = "") -> dict[str, Signal]:
    """Return the signal of each field, in a file that `needs` some option to time its samples.

    A lone signal is the sample by default. Every other field must be one bit, and not the sample's.
    """
    chosen = {"sample": signals[0]} if len(signals) == 1 else {}
    chosen |= {FIELDS[key]: find(signals, name, key) for key, name in request.names.items()}
    sample = chosen.get("sample")
    if not sample or (needs and not request.clock and request.sample_rate is None):
        lack = needs if sample else "--signal"
        raise InputError(f"needs {lack}; its signals are {choices(signals)}")
    if request.alphabet > 2 and not sample.is_vector:
        raise InputError(f"the core reads {request.alphabet} symbols; give --signal a vector")
    for field, signal in chosen.items():
        # `[1:]` is all of a signal but its name, so an alias counts as the same signal.
        if field != "sample" and (signal.is_vector or signal[1:] == sample[1:]):
            raise InputError(f"--{field} {signal.name} must be a single bit other than --signal")
    return chosen


def find(signals: list[Signal], label: str, option: str) -> Signal:
    """Return the one of `signals` that the user's `label` names for an `option`, such as "clock".

    The label is first taken as a whole signal, whose range must match if it gives one. Failing
    that, `name[3]` is a bit of a vector, which has bits 0 to 63 if the file does not say. Several
    matches will do if they are aliases, with one key.
    """
    wanted = declare(label.removeprefix("!") if option in ("clock", "valid") else label, None)
    matches = [s for s in _named(signals, wanted.name) if wanted.indices in (range(0), s.indices)]
    if not matches and (found := re.fullmatch(r"(.*?) ?\[(-?\d+)\]", wanted.name)):
        for signal in _named(signals, found[1]):
            if (index := int(found[2])) in (indices := signal.indices or range(64)):
                matches.append(signal._replace(bit=indices.index(index)))
    if len({signal.key for signal in matches}) == 1:
        return matches[0]
    raise InputError(
        f"has {'several signals' if matches else 'nothing'} named {label!r}; "
        f"give {flag(option)} one of {choices(matches or signals)}"
    )


def choices(signals: list[Signal]) -> str:
    """Return the first few of `signals` as a list for a message."""
    labels = [f"{name}[{bits[-1]}:{bits[0]}]" if bits[1:] else name for name, _, bits, _ in signals]
    return shorten(", ".join(labels) or "none", _LONGEST_LIST, placeholder=" and more")


def _named(signals: list[Signal], name: str) -> list[Signal]:
    """Return the signals with this full name, or else this end of a path, or else in any case."""
    for start in ("", ".*[./|]", "(?i)", "(?i).*[./|]"):
        if matches := [s for s in signals if re.fullmatch(start + re.escape(name), s.name)]:
            break
    return matches
