"""`fewbits check` on a user's own module."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from fewbits.exact.witnesses import Demands, witnesses
from fewbits.files import PathLike
from fewbits.requirements.module import ModuleOptions
from fewbits.spec.bounds import Glitch, Within
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.verbs.find_constants import Finder
from fewbits.verbs.judge_module import judge
from fewbits.verbs.module import Module
from fewbits.verbs.verdict import Check, decided
from fewbits.verbs.witness import Shown, of_reset_and_clear, write_witnesses
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.states import FEW_STATES

_NO_WITNESS = (
    "No witness was written, since no one short input was found that shows what is missed."
)


def check_module(
    asked: Requirement,
    module: Any,
    *,
    include: Any = (),
    find: Mapping[str, Any] | None = None,
    witness: PathLike | None = None,
    **options: Any,
) -> Check:
    """Hold `module` to `asked`, with the options that `check` describes."""
    read = _read(asked, Sources.of(module, include), ModuleOptions(**options))
    read, result = Finder(asked, read, find).run() if find else (read, decided(judge(asked, read)))
    if witness is not None:
        result = replace(result, witnesses=write_witnesses(read, _faults(read, result), witness))
        if not (result.witnesses or result.passed):
            result = replace(result, notes=(*result.notes, _NO_WITNESS))
    return result


def check_export(asked: Requirement, core: Core) -> Check:
    """Judge the Verilog that `core` exports, as any other module."""
    from fewbits.hdl.export import export  # slow to import

    return judge(asked, _read(asked, Sources.of_text(export(core)), ModuleOptions()))


def _read(asked: Requirement, sources: Sources, options: ModuleOptions) -> Module:
    return Module(
        sources,
        options,
        asked.cases,
        word=asked.word,
        input=asked.input,
        timing=asked.timing,
        latch=asked.latch,
        whole_up_to=FEW_STATES,
    )


def _faults(module: Module, result: Check) -> Iterator[Shown]:
    """A latch is meant to be a trap, and a glitch or a bounce is a fault only if too short."""
    asked = result.requirement
    missed = (reading.bound for reading in result.readings if reading.is_missed)
    tolerated = {
        (bound.key, asked.cases[bound.case].likelier): bound
        for bound in missed
        if isinstance(bound, Glitch)
    }
    deadlines = [bound.needed for bound in asked.bounds if isinstance(bound, Within)]
    demands = Demands(max(deadlines, default=0), tolerated)
    yield from of_reset_and_clear(module)
    if scenario := next((each for each in module.scenarios if each.can_be_replayed), None):
        for each in witnesses(scenario.machine, asked.cases, demands):
            if not (asked.latch and (each.kind, each.subject) == ("trap", 0)):
                yield Shown(each, scenario)
