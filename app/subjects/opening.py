"""Tells a module from a core, and opens either as a subject."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewbits.files import HDL_SUFFIXES
from fewbits.spec.cases import Case
from fewbits.spec.errors import InputError
from fewbits.spec.timed import require_word
from fewbits.spec.timing import Timing
from fewbits.units import parse_samples, samples_per_second

if TYPE_CHECKING:
    from fewbits.subjects.module import ModuleSubject


def is_a_module(given: object, options: Mapping[str, Any]) -> bool:
    """Tell whether `given` is a module. If not, refuse any `options` that only a module takes.

    A module is a file with a suffix of HDL, a list of files, or a design in Amaranth.
    """
    if isinstance(given, str | os.PathLike):
        if Path(given).suffix.lower() in HDL_SUFFIXES:
            return True
    elif isinstance(given, list | tuple) or hasattr(given, "elaborate"):
        return True
    for name in (name for name, value in options.items() if value):
        raise InputError(f"{name} is for a module in {', '.join(HDL_SUFFIXES)} files")
    return False


def open_module(
    module: Any,
    cases: Sequence[Case],
    *,
    rate: float | str | None = None,
    word: int | None = None,
    input: str | None = None,
    tick: float | str | None = None,
    clock_rate: float | str | None = None,
    **options: Any,
) -> "ModuleSubject":
    """Open a module for a command that has no requirement, and takes these keys as options.

    `rate` is in samples a second. `tick` is the samples or the time from one tick to the next,
    which `Timing` counts in words. `options` are the module's wiring. A long counter is searched
    with the other states for as long as they fit in `MAX_STATES`.
    """
    from fewbits.subjects.module import ModuleSubject  # slow to import, and a core needs none of it
    from fewbits.subjects.subject import Conditions
    from fewbits.verify.extract.search import MAX_STATES

    word, input = 1 if word is None else word, input or "flags"
    require_word(word, input)
    per_second = samples_per_second(rate)
    samples = parse_samples(tick, per_second, word) if isinstance(tick, str) else tick
    timing = Timing.of(word, per_second, samples_per_second(clock_rate), samples and samples / word)
    subject = ModuleSubject.of(Conditions(cases, word, input, timing), module, **options)
    subject = replace(subject, whole_up_to=MAX_STATES)
    if tick is not None and not subject.pins.tick_port.bits:
        top = subject.netlist.top
        raise InputError(f"{top} has no input tick; name its strobe with --tick-port")
    return subject
