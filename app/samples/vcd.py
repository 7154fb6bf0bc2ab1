"""Value change dumps (IEEE 1364), sampled as a flip-flop would sample them.

A dump is a list of words, and is read as one here. pyvcd's tokenizer refuses dumps that
users have (VHDL's `U`, a space in a name, `$attrbegin`) and takes a cut-off word for the end.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from fewbits.samples.request import CHUNK_SAMPLES, Chunk, Request
from fewbits.samples.source import Source
from fewbits.spec.errors import InputError

_Words = Iterator[tuple[int, str]]  # each with its line

_LEVELS = {"0": 0, "1": 1, "l": 0, "L": 0, "h": 1, "H": 1}  # VHDL has weak levels too
_SCALAR_VALUES = frozenset("01lLhHxXzZuUwW-")
_MOST_CHOICES = 20


class _Signal(NamedTuple):
    name: str
    code: str
    width: int


def read_vcd(source: Source, request: Request) -> Iterator[Chunk]:
    words = ((line, word) for line, text in enumerate(source.text, 1) for word in text.split())
    signals = _read_declarations(words)
    signal = _choose(signals, request.signal, "--signal")
    clock = _choose(signals, request.clock, "--clock")
    if clock.width != 1 or clock.code == signal.code:
        raise InputError(f"--clock {request.clock} must be a single bit other than --signal")
    if signal.width == 1 and request.alphabet > 2:
        raise InputError(
            f"{signal.name} is a single bit, but the core reads {request.alphabet} symbols; "
            "give --signal a vector"
        )
    steps = _time_steps(words, {declared.code for declared in signals}, signal.code, clock.code)
    samples = _sample_on_edges(steps, signal, clock, request)
    while block := bytearray(islice(samples, CHUNK_SAMPLES)):
        yield {"sample": np.frombuffer(block, np.uint8)}


def _until_end(words: _Words) -> list[str]:
    return list(takewhile("$end".__ne__, (word for _, word in words)))


def _read_declarations(words: _Words) -> list[_Signal]:
    signals = []
    scopes: list[str] = []
    for line, keyword in words:
        if not keyword.startswith("$"):  # sigrok puts a note above the header
            continue
        match keyword, _until_end(words):
            case "$scope", [_, *name]:
                scopes.append(" ".join(name))
            case "$upscope", _:
                scopes = scopes[:-1]
            case "$var", [_, width, code, first, *rest] if width.isdecimal():
                # A vector's range is no part of its name, but the index of a lone bit is.
                leaf = " ".join([first, *rest]).replace(" [", "[")
                leaf = re.sub(r"\[-?\d+:-?\d+\]$", "", leaf)
                signals.append(_Signal(".".join([*scopes, leaf]), code, int(width)))
            case "$var", _:
                raise InputError(f"line {line}: $var needs a type, a width, a code and a name")
            case "$enddefinitions", _:
                return signals
    raise InputError("has no $enddefinitions, so it is not a whole VCD file; export it again")


def _choose(signals: list[_Signal], wanted: str | None, flag: str) -> _Signal:
    """Finds a signal by its full name, or by as much of the end of it as is unique."""
    matches = [signal for signal in signals if signal.name == wanted] or [
        signal for signal in signals if wanted and signal.name.endswith(f".{wanted}")
    ]
    if len({signal.code for signal in matches}) == 1:
        return matches[0]
    names = [signal.name for signal in matches or signals]
    choices = ", ".join(names[:_MOST_CHOICES])
    if len(names) > _MOST_CHOICES:
        choices += f" and {len(names) - _MOST_CHOICES:,} more"
    if wanted is None:
        raise InputError(f"a VCD file needs --signal and --clock; choose from {choices}")
    count = "several signals" if matches else "no signal"
    raise InputError(f"has {count} named {wanted!r}; give {flag} one of {choices}")


def _time_steps(
    words: _Words, codes: set[str], signal_code: str, clock_code: str
) -> Iterator[tuple[str, int, str, int]]:
    """The settled signal and clock at each time, each with the line that gave its value."""
    signal = clock = "x"
    signal_line = clock_line = now = 0
    for line, word in words:
        kind, code = word[0], word[1:]
        if kind == "#" and code.isdecimal():
            time = int(code)
            if time < now:
                raise InputError(f"line {line}: time goes back to {word}; export it again")
            if time > now:
                yield signal, signal_line, clock, clock_line
            now = time
            continue
        if kind in _SCALAR_VALUES:
            value = kind
        elif kind in "bBrRsS":
            value = code if kind in "bB" else word
            _, code = next(words, (line, ""))
        elif kind == "$":
            if word == "$comment":
                _until_end(words)
            continue
        else:
            code = ""
        if code == clock_code:
            clock, clock_line = value, line
        elif code == signal_code:
            signal, signal_line = value, line
        elif code not in codes:
            raise InputError(f"line {line}: {word!r} changes no declared signal; export it again")
    yield signal, signal_line, clock, clock_line


def _sample_on_edges(
    steps: Iterator[tuple[str, int, str, int]], signal: _Signal, clock: _Signal, request: Request
) -> Iterator[int]:
    symbols = {f"{symbol:b}": symbol for symbol in range(request.alphabet)} | _LEVELS
    before, before_line = "x", 0
    level: int | None = None
    gap = ""  # where the clock lost its level
    has_risen = False
    for value, value_line, clock_value, clock_line in steps:
        previous_level, level = level, _LEVELS.get(clock_value)
        if level is None:
            if has_risen:
                gap = gap or f"line {clock_line}: {clock.name} is {clock_value!r}"
        elif gap:
            raise InputError(f"{gap}, which may hide edges; dump an unbroken stretch")
        elif previous_level == 0 and level == 1:
            sample = symbols.get(before.lstrip("0") or "0")
            if sample is None:
                raise InputError(
                    f"line {before_line or clock_line}: {signal.name} is {before!r}, not "
                    f"{request.expected()}, at the clock edge on line {clock_line}; "
                    "dump a stretch in which it is valid"
                )
            has_risen = True
            yield sample
        before, before_line = value, value_line
    if not has_risen:
        raise InputError(f"has no samples, since {clock.name} never rises; check --clock")
