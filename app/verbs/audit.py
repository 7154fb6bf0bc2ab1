"""`fewbits audit`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from amaranth import Elaboratable

from fewbits.exact.limit import log_limit
from fewbits.exact.paths import spell_counted
from fewbits.exact.power_up import representative_start
from fewbits.exact.structure import Structure, Trap, structure
from fewbits.exact.witnesses import step_of, witnesses
from fewbits.files import PathLike, replacing
from fewbits.requirements.module import MODULE_KEYS, ModuleOptions, overridden
from fewbits.requirements.values import Hypotheses, Numbers, hypotheses
from fewbits.spec.errors import ImpossibleError, InputError, require_range
from fewbits.spec.timed import MAX_WORD
from fewbits.spec.timing import Timing
from fewbits.units import parse_samples, samples_per_second
from fewbits.verbs.analysis import Analysis
from fewbits.verbs.analyze import analyze_machine
from fewbits.verbs.module import Module
from fewbits.verbs.rival import Audited, Rival
from fewbits.verbs.witness import Shown, of_reset_and_clear, write_witnesses
from fewbits.verify.extract.scenarios import Scenario
from fewbits.verify.extract.search import MAX_STATES
from fewbits.verify.extract.sources import Sources

log = logging.getLogger(__name__)

MAX_LISTED_INPUTS = 10_000


@dataclass(frozen=True, eq=False)
class Audit:
    """Each figure of `analysis`, such as `error` and `reaction`, is also an attribute.

    Of the module's `flip_flops`, `deciding_flip_flops` can affect the decision. `wrong_reset` is
    the output that a reset can leave a running module with, if that is not the one at power-up.
    `witnesses` are the files that were written.
    """

    top: str
    flip_flops: int
    deciding_flip_flops: int
    analysis: Analysis
    structure: Structure
    wrong_reset: int | None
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
        for symbol, clocks, event, _ in (step_of(self.audited.machine, *run) for run in trap.runs):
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
        sizes = {
            key: getattr(self, key)
            for key in ("top", "flip_flops", "deciding_flip_flops", "wrong_reset")
        }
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
    clock_rate: float | str | None = None,
    priors: Numbers | None = None,
    witness: PathLike | None = None,
    **options: Any,
) -> Audit:
    """The exact figures of `module`: Verilog, SystemVerilog or VHDL files, or an Amaranth design.

    `include` has folders to include from. `word`, `input`, `tick` and `clock_rate` are those of a
    requirement, and `witness` is a folder for the inputs that show its faults. The other options
    are those of `ModuleOptions` and of `analyze_machine`.
    """
    cases = hypotheses(p, priors, fewest=1)
    require_range("word", word, 1, MAX_WORD)
    if input not in ("flags", "count"):
        raise InputError(f"input must be flags or count, not {input!r}")
    rate = samples_per_second(options.get("rate"))
    if isinstance(tick, str):
        tick = parse_samples(tick, rate, word)
    reading = {key: options.pop(key) for key in MODULE_KEYS if key in options}
    read = Module(
        Sources.of(module, include),
        ModuleOptions(**overridden({}, reading)),
        cases,
        word=word,
        input=input,
        timing=Timing.of(word, rate, samples_per_second(clock_rate), tick and tick / word),
        whole_up_to=MAX_STATES,
    )
    if tick is not None and not read.pins.tick_port.bits:
        raise InputError(f"{read.netlist.top} has no input tick; name its strobe with --tick-port")
    scenario = _from_one_power_up(read)
    machine, analysis = scenario.machine, _analyze(read, scenario, **options)
    findings = structure(machine, max(len(cases), 2))
    terms = {key: options.get(key) for key in ("burst", "steps")}
    registers, after_reset = (
        len(read.scenarios.wired.circuit.registers),
        scenario.extraction.after_reset,
    )
    others = set([] if after_reset is None else after_reset.tolist()) - {
        machine.decisions[machine.start]
    }
    shown = (
        Shown(each, scenario) for each in witnesses(machine, cases) if scenario.can_be_replayed
    )
    return Audit(
        top=read.netlist.top,
        flip_flops=read.netlist.count_flip_flops(read.pins.decision.bits),
        deciding_flip_flops=registers,
        analysis=analysis,
        structure=findings,
        wrong_reset=None if scenario.extraction.running.unset else max(others, default=None),
        witnesses=write_witnesses(read, chain(of_reset_and_clear(read), shown), witness)
        if witness
        else (),
        module=read,
        audited=Audited(machine, registers, analysis, terms, findings.is_debouncer),
    )


def _from_one_power_up(module: Module) -> Scenario:
    """Give the nominal scenario, with one start in place of all that unset registers allow."""
    scenario = module.nominal
    if not (unset := scenario.extraction.running.unset):
        return scenario
    start = representative_start(scenario.unpruned, module.cases)
    if start is None:
        raise InputError(
            f"there is no reset or initial value for {', '.join(unset)}, "
            "and the figures depend on what is there at power-up"
        )
    return replace(scenario, unpruned=replace(scenario.unpruned, start=start, other_starts=()))


def _assumptions(module: Module, scenario: Scenario) -> Iterator[str]:
    """Say what the figures take for granted. `check` takes none of it."""
    pins = module.pins
    if scenario.tick:
        yield f"{pins.tick_port.name} comes on the last of every {scenario.tick:,} clocks."
    if scenario.clocks > 1:
        rounded = ", and periods are rounded to whole samples" * scenario.rounded
        yield f"A sample comes every {scenario.clocks:,} clocks{rounded}."
    if scenario.flickers:
        yield "A value that the output only passes through counts for the whole of its sample."
    if scenario.caveat:
        yield f"The figures are those of one possible run, since {scenario.caveat}."
    if module.timing.clocks is None and module.scenarios.longest_gap != 0:
        yield (
            "The state also moves while valid is low, or the output does; the figures take a "
            "sample every clock. Give --clock-rate if there are gaps."
        )
    if unset := scenario.extraction.running.unset:
        yield (
            f"There is no reset or initial value for {', '.join(unset)}. From every "
            "value the module ends up in the same states, and the figures are for those."
        )


def _analyze(module: Module, scenario: Scenario, **options: Any) -> Analysis:
    """With the module's own number of states, though fewer may have been analyzed."""
    if options.get("plot") and scenario.machine.chances_under:
        raise InputError("a plot sweeps p alone, so give each random input one chance")
    cases, states = module.cases, scenario.machine.whole_states
    remarks = (*module.remarks, *_assumptions(module, scenario))
    analysis = analyze_machine(
        scenario.analyzable, cases, remarks=remarks, inputs=module.files, **options
    )
    has_limit = analysis.log_limit is not None and not module.pins.random
    return replace(
        analysis,
        states=states,
        log_limit=log_limit(states, cases) if has_limit else None,
        burst=analysis.burst and replace(analysis.burst, states=states),
    )
