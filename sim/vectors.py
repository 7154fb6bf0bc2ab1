"""Test vectors: inputs that change a core's output, and what its model gives for them.

A *stand-in* is a quicker core with the same module, which a bench gets by setting its parameters. A
`Row` is one packed input and its packed output, with the number of times that they repeat.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from fewbits.golden.model import Columns, model
from fewbits.hdl.benches.bench import Bench, Row
from fewbits.hdl.flatten import constants
from fewbits.hdl.syntax import Syntax
from fewbits.rtl import component
from fewbits.sim.device import as_integers, pack
from fewbits.sim.stand_ins import stand_ins
from fewbits.sim.stimulus import SymbolRun, provocations, random_inputs, run_inputs
from fewbits.spec.core import Core
from fewbits.spec.errors import ImpossibleError

# The random inputs with which all vectors end.
RANDOM_INPUTS = 1 << 11
_QUICK = 1 << 19
"""Inputs that a simulator gets through in seconds."""
# The most inputs that are tried, if no quick ones change the output.
_PATIENT = 1 << 26
_CHUNK = 1 << 18


@dataclass(frozen=True)
class Vectors:
    """Inputs and outputs of `core`, which may be a stand-in for the one that was asked for."""

    core: Core
    rows: list[Row]

    def __len__(self) -> int:
        return sum(row.repeats for row in self.rows)

    @property
    def changes(self) -> int:
        """How often an output's last field, the decision or the guess, changes."""
        return len(list(_same_output(self.core, self.rows))) - 1


def vectors_for(core: Core) -> Vectors:
    """Return vectors that are always the same for one core, and never have a constant output.

    They are the first that take the decision there and back quickly, or else that change it at all.

    The core and then each stand-in is tried with random inputs alone, and if those change too
    little, with provoking runs in front. A latch need only change once. As a last resort, far
    longer runs are tried.

    Random inputs alone must change the output three times, or a latch's once. `timer_counts` is
    what a core's own timer counts up to, and a core with a long one is tried after its stand-ins.
    """
    candidates = [core, *stand_ins(core)]
    decider = getattr(core, "decider", core)
    if getattr(decider, "timer_counts", 0) > _QUICK // 4:
        candidates.append(candidates.pop(0))  # Its own timer would hardly run out.
    enough = 1 if getattr(core, "latch", False) else 2
    found = []
    for candidate in candidates:
        vectors = _vectors(candidate, runs=[])
        if vectors.changes < 2 * enough - 1:
            vectors = _vectors(candidate, _provoking(candidate, enough, _QUICK))
        if vectors.changes >= enough:
            return vectors
        found.append(vectors)
    patient = (_vectors(each, _provoking(each, changes=1, budget=_PATIENT)) for each in candidates)
    for vectors in chain(found, patient):
        if vectors.changes:
            return vectors
    raise ImpossibleError(
        f"no input of up to {_PATIENT:,} samples was found that changes this core's output, "
        "so a test bench could not tell it from a dead one"
    )


def bench_for(core: Core, syntax: Syntax, vectors: Vectors, clearing: int) -> Bench:
    """Return the bench for `vectors`. If they are a stand-in's, it sets that one's constants.

    `syntax` prints the real core's module, which may take no input for `clearing` clocks after
    reset. `constants` gives the value of each constant in the stand-in's hardware, by name.
    """
    settings = {}
    if vectors.core != core:
        settings = constants(component(vectors.core, syntax.style.registered), syntax.module.name)
    return Bench(core, syntax, vectors.rows, clearing, settings)


def _provoking(core: Core, changes: int, budget: int) -> list[SymbolRun]:
    """Return runs of up to `budget` inputs, which change the output up to `changes` times.

    For each further change it appends the first of the core's `provocations` that brings it about,
    and cuts the runs off at that change.
    """
    runs: list[SymbolRun] = []
    for wanted in range(1, changes + 1):
        for sequence in provocations(core):
            attempt = _cut([*runs, *sequence], budget)
            if length := _inputs_until(core, attempt, wanted):
                runs = _cut(attempt, length)
                break
    return runs


def _inputs_until(core: Core, runs: list[SymbolRun], changes: int) -> int | None:
    """Count the inputs until the output has changed so often, from what a first sample leaves."""
    inputs = 1  # the one that makes the last change
    for changed, rows in enumerate(_same_output(core, _rows(core, runs))):
        if changed == changes:
            return inputs
        inputs += sum(row.repeats for row in rows)
    return None


def _same_output(core: Core, rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    """Group rows in which an output's last field, the decision or the guess, stays the same."""
    # The last field is the highest, so shifting by the others' widths leaves it alone.
    *others, _ = core.outputs.values()
    return (group for _, group in groupby(rows, lambda row: row.outputs >> sum(others)))


def _cut(runs: Iterable[SymbolRun], length: int) -> list[SymbolRun]:
    """Return `runs`, shortened to `length` inputs in all."""
    kept = []
    for run in runs:
        kept.append(run._replace(length=min(run.length, length)))
        length -= kept[-1].length
    return kept


def _vectors(core: Core, runs: list[SymbolRun]) -> Vectors:
    """Return the vectors of `runs`, followed by random inputs."""
    return Vectors(core, list(_rows(core, runs, random_inputs(core, RANDOM_INPUTS))))


def _rows(core: Core, runs: list[SymbolRun], *afterwards: Columns) -> Iterator[Row]:
    """Feed a fresh model `runs` and any further inputs, and yield its run-length encoded trace."""
    reference = model(core)
    chunks = (
        run_inputs(core, run._replace(length=min(_CHUNK, run.length - done)))
        for run in runs
        for done in range(0, run.length, _CHUNK)
    )
    for inputs in chain(chunks, afterwards):
        given, answers = pack(inputs, core.inputs), pack(reference.feed(inputs), core.outputs)
        both = np.column_stack([given, answers])
        # A row begins wherever the input or the output differs from the one before.
        firsts = np.flatnonzero(np.r_[True, (both[1:] != both[:-1]).any(axis=1)])
        repeats = np.diff(firsts, append=len(given)).tolist()
        yield from map(Row, repeats, as_integers(given[firsts]), as_integers(answers[firsts]))
