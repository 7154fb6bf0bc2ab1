"""`fewbits audit`."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from amaranth import Elaboratable

from fewbits.exact.limit import log_limit
from fewbits.exact.paths import spell_counted
from fewbits.exact.structure import Structure, Trap, structure
from fewbits.exact.witnesses import step_of, witnesses
from fewbits.files import PathLike, replacing
from fewbits.requirements.module import MODULE_KEYS, ModuleOptions, overridden
from fewbits.requirements.values import Hypotheses, Numbers, clocks_per_tick, hypotheses
from fewbits.spec.errors import ImpossibleError, InputError, require_range
from fewbits.spec.timed import MAX_WORD
from fewbits.units import parse_samples, samples_per_second
from fewbits.verbs.analysis import Analysis
from fewbits.verbs.analyze import analyze_machine
from fewbits.verbs.module import Module
from fewbits.verbs.rival import Audited, Rival
from fewbits.verbs.witness import write_witnesses
from fewbits.verify.extract.search import MAX_STATES
from fewbits.verify.extract.sources import Sources

log = logging.getLogger(__name__)

MAX_LISTED_INPUTS = 10_000


@dataclass(frozen=True, eq=False)
class Audit:
    """Each figure of `analysis`, such as `error` and `reaction`, is also an attribute.

    Of the module's `flip_flops`, `deciding_flip_flops` can affect the decision. `witnesses` are
    the files that were written.
    """

    top: str
    flip_flops: int
    deciding_flip_flops: int
    analysis: Analysis
    structure: Structure
    witnesses: tuple[Path, ...]
    module: Module
    audited: Audited

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("analysis"), name)

    @cached_property
    def rival(self) -> Rival:
        """The smallest design found that is as good. It is searched for when first asked for."""
        return self.audited.find_rival()

    def save_rival(self, path: PathLike) -> None:
        with replacing(path, self.module.files) as draft:
            if self.rival.design is None:
                raise ImpossibleError(f"nothing was saved to {path}: {self.rival.obstacle}")
            draft.write_text(self.rival.design.to_json(), newline="\n")

    def way_into(self, trap: Trap, most: int = 12) -> str | None:
        """Such as `1×15 0`. A word is its number of ones, and a random input is named where it
        is at its rarer level."""
        if trap.runs is None:
            return None
        pins, runs = self.module.pins, []
        for symbol, clocks, event in (step_of(self.module.machine, *run) for run in trap.runs):
            levels = zip(pins.random, pins.events[event], pins.events[0], strict=True)
            rare = (f",{pin.name}={level}" for pin, level, usual in levels if level != usual)
            runs.append((f"{symbol}{''.join(rare)}", clocks))
        return spell_counted(runs, most)

    def as_dict(self) -> dict[str, Any]:
        """For JSON, without the rival."""
        traps = [
            {
                "decision": trap.decision,
                "states": trap.states,
                "samples": trap.clocks * self.module.word,
                "inputs": trap.inputs if trap.clocks <= MAX_LISTED_INPUTS else None,
                "runs": self.way_into(trap, MAX_LISTED_INPUTS),
            }
            for trap in self.structure.traps
        ]
        sizes = {key: getattr(self, key) for key in ("top", "flip_flops", "deciding_flip_flops")}
        found = asdict(replace(self.structure, traps=())) | {"traps": traps}
        return (
            sizes | self.analysis.as_dict() | found | {"witnesses": list(map(str, self.witnesses))}
        )


def audit(
    module: PathLike | Iterable[PathLike] | Elaboratable,
    p: Hypotheses,
    *,
    include: Iterable[PathLike] = (),
    word: int = 1,
    input: str = "flags",
    tick: float | str | None = None,
    priors: Numbers | None = None,
    witness: PathLike | None = None,
    **options: Any,
) -> Audit:
    """The exact figures of `module`: Verilog, SystemVerilog or VHDL files, or an Amaranth design.

    `include` has folders to include from. `word`, `input` and `tick` are those of a requirement,
    and `witness` is a folder for the inputs that show its faults. The other options are those of
    `ModuleOptions` and of `analyze_machine`.
    """
    cases = hypotheses(p, priors, fewest=1)
    require_range("word", word, 1, MAX_WORD)
    if input not in ("flags", "count"):
        raise InputError(f"input must be flags or count, not {input!r}")
    if isinstance(tick, str):
        tick = parse_samples(tick, samples_per_second(options.get("rate")), word)
    reading = {key: options.pop(key) for key in MODULE_KEYS if key in options}
    read = Module(
        Sources.of(module, include),
        ModuleOptions(**overridden({}, reading)),
        cases,
        word=word,
        input=input,
        tick=None if tick is None else clocks_per_tick(tick, word),
        whole_up_to=MAX_STATES,
    )
    if tick is not None and not read.pins.tick_port.bits:
        raise InputError(f"{read.netlist.top} has no input tick; name its strobe with --tick-port")
    machine, analysis = read.machine, _analyze(read, **options)
    findings = structure(machine, max(len(cases), 2))
    terms = {key: options.get(key) for key in ("burst", "steps")}
    return Audit(
        top=read.netlist.top,
        flip_flops=read.netlist.count_flip_flops(read.pins.decision.bits),
        deciding_flip_flops=read.extraction.registers,
        analysis=analysis,
        structure=findings,
        witnesses=write_witnesses(read, witnesses(machine, cases), witness) if witness else (),
        module=read,
        audited=Audited(machine, read.extraction.registers, analysis, terms, findings.is_debouncer),
    )


def _analyze(module: Module, **options: Any) -> Analysis:
    """With the module's own number of states, though fewer may have been analyzed."""
    if options.get("plot") and module.machine.chances_under:
        raise InputError("a plot sweeps p alone, so give each random input one chance")
    cases, states = module.cases, module.machine.whole_states
    analysis = analyze_machine(
        module.analyzable, cases, remarks=module.remarks, inputs=module.files, **options
    )
    has_limit = analysis.log_limit is not None and not module.pins.random
    return replace(
        analysis,
        states=states,
        log_limit=log_limit(states, cases) if has_limit else None,
        burst=analysis.burst and replace(analysis.burst, states=states),
    )
