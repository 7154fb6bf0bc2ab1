"""Reads waveform files: VCD, FST, GHW and sigrok's sessions.

VCD is parsed here, with numpy over whole blocks of text, since pywellen takes no pipe and drops a
vector's range and a dump's last time.

A *word* here is text between white space, and a *code* is the short name by which a VCD refers to a
signal. A scalar changes in one word, as `1!`, and a vector in two, as `b101 !`. A *probe* is a
signal that a logic analyser recorded.
"""

import logging
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewbits.samples.request import CHUNK_SAMPLES, Chunk, Request
from fewbits.samples.sampling import refuse, rows_at, take_samples
from fewbits.samples.signals import UNKNOWN, Signal, choose_signals, declare
from fewbits.samples.streams import InputStream, blocks_of
from fewbits.samples.times import seconds_in
from fewbits.spec.errors import InputError
from fewbits.units import parse_rate

log = logging.getLogger(__name__)

_BLOCK_CHARACTERS = 1 << 18  # its arrays fit a processor's cache
_COMMENT = re.compile(r"\$comment\s.*?\$end", re.DOTALL)
_IS_VECTOR = np.isin(np.arange(256), list(b"bBrRsS"))  # by a word's first character
_IS_SCALAR = np.isin(np.arange(256), list(b"01lLhHxXzZuUwW-"))


def read_vcd(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read the samples of one signal in a VCD, at a clock's edges or at an even rate.

    `unit` is the seconds in one step of its times, from its timescale or else from `--time-unit`. A
    file from Vivado's ILA needs no clock, since it is sampled once on each step. Its trigger is
    read too if the samples are for a rate, so that windows around it can be refused.
    """
    header, signals, blocks = open_vcd(source.text)
    scale = re.search(r"\$timescale\s+(\d+\.?\d*)\s*(\w+)", header)
    unit = float(scale[1]) * seconds_in(scale[2]) if scale else seconds_in(request.time_unit)
    # Vivado's ILA adds this signal, and writes a sample for each "ps" whatever its clock was.
    triggers = [signal for signal in signals if re.search(r"(^|\.)_TRIGGER$", signal.name)]
    chosen = choose_signals(signals, request, needs="" if triggers else "--clock or --sample-rate")
    if triggers and request.for_rate and not request.every_row:
        chosen["trigger"] = triggers[0]
    if triggers and not request.clock:
        if request.sample_rate is not None:
            raise InputError(
                "is from Vivado's ILA, where each ps is a sample; leave out --sample-rate"
            )
        request, unit = replace(request, sample_rate=1, every_row=False), 1
    fields = {field: (signal.key, signal.level) for field, signal in chosen.items()}
    return take_samples(vcd_rows(blocks, signals, fields), request, unit)


def open_vcd(text: TextIO) -> tuple[str, list[Signal], Iterator[str]]:
    """Return a VCD's header, the signals that it declares, and the rest in blocks of lines."""
    header = ""
    for line in text:
        before, mark, rest = line.partition("$enddefinitions")
        header += before
        if mark:
            blocks = iter(lambda: text.read(_BLOCK_CHARACTERS) + text.readline(), "")
            return header, list(_declarations(header)), chain([rest], blocks)
    raise InputError("has no $enddefinitions, so it is not a whole VCD; export it again")


def _declarations(header: str) -> Iterator[Signal]:
    """Yield each signal that a VCD's `header` declares, with its dotted path and its code."""
    scopes: list[str] = []
    for keyword, words in re.findall(r"(?s)(\$\w+)(.*?)\s\$end\b", header):
        match keyword, words.split():
            case "$scope", [_, *name]:
                scopes.append(" ".join(name))
            case "$upscope", _:
                scopes = scopes[:-1]
            case "$var", [_, width, code, *name] if width.isdecimal():
                label = ".".join([*scopes, " ".join(name).replace(" [", "[")])
                yield declare(label, code, int(width))


def vcd_rows(
    blocks: Iterable[str],
    signals: list[Signal],
    fields: Mapping[str, tuple[str, Callable[[str], Any]]],
) -> Iterator[Chunk]:
    """Yield a row for each "time" of a VCD, with the values to which `fields` have then settled.

    Each field has the code of its signal, and a function that interprets that signal's digits. The
    last row of a block is held back, since the next block may change it.

    Each block is split into words, and each `#` word begins a row, after the row that was held
    back. `changes` are the words that end in a code, and `targets` the indices of their signals. A
    scalar's value is looked up by its first character, and a vector's is read from the word before
    its code. Each value is then repeated down the rows until its signal's next change.
    """
    codes = list({signal.key for signal in signals})
    declared = pa.array(codes, pa.binary())
    scalars = {
        key: np.array([read(chr(n)) for n in range(256)]) for key, (_, read) in fields.items()
    }
    # Before the first row every signal is x, at a time of −1 that is never yielded.
    last = {field: values[[ord("x")]] for field, values in scalars.items()} | {
        "time": np.array([-1])
    }
    comment = ""  # one that a block left open
    for block in blocks:
        block, mark, rest = _COMMENT.sub("", comment + block).partition("$comment")
        comment = mark + rest
        spans, first, is_code = _split(block)
        is_time = (first == ord("#")) & ~is_code
        changes = np.flatnonzero(is_code | _IS_SCALAR[first])
        targets = pc.index_in(spans.take(2 * changes), declared).fill_null(-1).to_numpy()
        # A word must be a time, a vector's value, a keyword or a change of a declared signal.
        is_sound = is_time | np.roll(is_code, -1) | (first == ord("$"))
        is_sound[changes] = targets >= 0
        times = np.append(last["time"], spans.take(2 * np.flatnonzero(is_time)).cast(pa.int64()))
        rows, row_of = {"time": times}, np.cumsum(is_time)
        if 0 in row_of[changes[:1]]:  # values may come before the first time
            times[0] = max(times[0], 0)
        refuse(rows, np.bincount(row_of[~is_sound]), "a word changes no declared signal")
        refuse(rows, np.diff(times) < 0, "the next time is earlier")
        for field, (code, read) in fields.items():
            own = changes[targets == codes.index(code)]
            values = scalars[field][first[own]]
            vectors = spans.take(2 * own[is_code[own]] - 2).dictionary_encode()
            levels = [read(digits.decode()) for digits in vectors.dictionary.to_pylist()]
            values[is_code[own]] = np.take(levels, vectors.indices.to_numpy())
            lengths = np.diff(row_of[own], prepend=0, append=len(times))
            rows[field] = np.concatenate([last[field], values]).repeat(lengths)
        yield rows_at(rows, np.flatnonzero((np.diff(times) > 0) & (times[:-1] >= 0)))
        last = rows_at(rows, [-1])
    yield last


def _split(block: str) -> tuple[Any, Any, Any]:
    """Return the words of `block`, the first character of each, and which are a vector's code.

    The words are a pyarrow array of spans, in which word n is span 2n. Only a vector's code keeps
    its first character there, so that the span of any change is its signal's code.

    `bounds` has the start and the end of each word in turn, and serves as the array's offsets.
    `run` counts the words in a row, up to each, that begin like a vector's value. An odd count is a
    value, so the next word is its code.
    """
    content = np.frombuffer(f" {block} $end ".encode(), np.uint8)
    bounds = np.flatnonzero(np.diff(content > ord(" "))).astype(np.int32) + 1
    first = content[bounds[::2]]
    # A code may look like a vector's value, so in a run of such words every other one is a code.
    places = np.arange(len(first), dtype=np.int32)
    run = places - np.maximum.accumulate(np.where(_IS_VECTOR[first], -1, places))
    is_code = np.roll(run & 1 == 1, 1)
    bounds[::2] += ~is_code
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers), first, is_code


def read_waves(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read the samples of one signal in an FST or GHW file, at a clock's edges.

    pywellen gives each chosen signal's changes, which are merged into rows by their times.
    """
    try:
        import pywellen
    except ImportError:  # it has no wheel for Windows
        raise InputError("FST and GHW need pywellen, which is not installed; save a VCD") from None
    with source.on_disk() as path:
        try:
            variables = list(pywellen.Waveform(str(path)).all_vars())
            by_key = {str(each.signal_id): each for each in variables}
            signals = [declare(v.full_name, str(v.signal_id), v.bitwidth or 0) for v in variables]
            chosen = choose_signals(signals, request, needs="--clock")
            changes = {field: _changes(by_key[each.key], each) for field, each in chosen.items()}
        except BaseException as error:  # a panic in Rust has no class that could be imported
            raise EOFError(error) if type(error).__name__ == "PanicException" else error from None
    return take_samples(_merged(changes), request)


def _merged(changes: Mapping[str, Any]) -> Iterator[Chunk]:
    """Yield a row for each time at which any field changes, with what each has then settled to."""
    times = np.unique(np.concatenate([each["time"] for each in changes.values()]))
    for part in np.split(times, range(CHUNK_SAMPLES, len(times), CHUNK_SAMPLES)):
        yield {"time": part} | {
            field: each["level"][each["time"].searchsorted(part, "right") - 1]
            for field, each in changes.items()
        }


def _changes(variable: Any, signal: Signal) -> Any:
    """Return the "time" and the "level" of each change of one of pywellen's variables.

    An unknown level at time −1 comes first, so that every time has a change before it.
    """
    if signal.bit is not None:  # pywellen keeps a vector's range to itself
        log.warning("The bits of %s are counted from 0 at its right", signal.name)
    level = cache(lambda value: signal.level(f"{value:b}" if type(value) is int else str(value)))
    changes = ((time, level(value)) for time, value in variable.signal)
    return np.fromiter(chain([(-1, UNKNOWN)], changes), [("time", "i8"), ("level", "i2")])


def read_sigrok(source: InputStream, request: Request) -> Iterator[Chunk]:
    """Read the samples of one probe in a session of sigrok or PulseView.

    A session is a zip archive. Its metadata names the probes from 1, and gives the bytes of a
    sample as `unitsize`. The samples are in the files logic-1-1, logic-1-2 and so on, which are
    read as one stream. A probe's key is its bit in a sample.
    """
    with source.on_disk() as path, zipfile.ZipFile(path) as archive:
        metadata = zipfile.Path(archive, "metadata").read_text("utf-8", "replace")
        settings = dict(re.findall(r"(\w+) *= *(.*\S)", metadata))
        probes = re.findall(r"probe([1-9]\d*) *= *(.*\S)", metadata)
        size = int(settings.get("unitsize", 0))
        signals = [Signal(name, int(n) - 1, [0]) for n, name in probes if int(n) <= 8 * size]
        names = [name for name in archive.namelist() if name.startswith("logic-1")]
        if names != ["logic-1"]:  # the first version has no chunks
            names = [f"logic-1-{number + 1}" for number in range(len(names))]
        files = (zipfile.Path(archive, name).open("rb") for name in names)
        # Sampling at a rate stops just before the last row, so one more says when the last ends.
        end = [bytes(size)] if request.sample_rate else []
        logic = InputStream(chain(chain.from_iterable(map(blocks_of, files)), end))
        blocks = _probes(logic, size, choose_signals(signals, request))
        rate = request.sample_rate and settings.get("samplerate")
        # To sigrok, a small m is mega too.
        yield from take_samples(blocks, request, 1 / parse_rate(rate.upper()) if rate else 0)


def _probes(logic: InputStream, size: int, chosen: dict[str, Signal]) -> Iterator[Chunk]:
    """Yield the levels of the `chosen` probes, from a stream with `size` bytes for each sample.

    A probe's key is its bit, counted from the lowest of the first byte. Times count samples.
    """
    for number, block in enumerate(blocks_of(logic.bytes, CHUNK_SAMPLES * size)):
        units = np.frombuffer(block, np.uint8).reshape(-1, size)
        rows = {field: units[:, s.key // 8] >> s.key % 8 & 1 for field, s in chosen.items()}
        yield rows | {"time": np.arange(len(units)) + number * CHUNK_SAMPLES}
