"""`fewbits audit`: all that can be said of a module without a requirement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fewbits.designs.audited import Audit
from fewbits.designs.rival import Audited
from fewbits.exact.structure import Structure, structure
from fewbits.files import PathLike
from fewbits.judging.analyzing import analyze_subject, save_plot
from fewbits.judging.witness import write_witnesses
from fewbits.requirements.module import module_options
from fewbits.requirements.values import Hypotheses, Numbers, hypotheses
from fewbits.subjects.opening import open_module

_MOST_UNMERGED_MOVES = 1 << 19
"""Beyond this, a trap's states are counted once those that decide alike have been merged."""


def audit(
    module: Any,
    p: Hypotheses,
    *,
    priors: Numbers | None = None,
    rate: float | str | None = None,
    burst: float | str | None = None,
    steps: float | str | None = None,
    plot: PathLike | None = None,
    witness: PathLike | None = None,
    word: int | None = None,
    input: str | None = None,
    tick: float | str | None = None,
    clock_rate: float | str | None = None,
    include: Iterable[PathLike] = (),
    top: str | None = None,
    param: Mapping[str, Any] | None = None,
    clock: str | None = None,
    reset: str | None = None,
    valid: str | None = None,
    tick_port: str | None = None,
    sample: str | None = None,
    decision: str | None = None,
    set: Mapping[str, int | str] | None = None,
    chance: Mapping[str, Any] | None = None,
    values: Sequence[int | str] | None = None,
) -> Audit:
    """Find the exact figures of a module, and where it gets stuck.

    Args:
        module: Verilog, SystemVerilog or VHDL files, or an Amaranth design.
        p: P(sample = 1) for output 0, then for output 1, and so on.
        priors, rate, burst, steps, plot: As for `analyze`.
        witness: A folder for the inputs that show its faults.
        word, input, tick, clock_rate: As the keys of a requirement.
        include: The folders to include files from.
        top: The module, if several are at the top.
        param: Values for its parameters or generics.
        clock, reset, valid, tick_port, sample, decision: The port that plays each role, with a
            leading `!` if it is active low. The decision may be an inner signal.
        set: A value for each other input.
        chance: The chance of each other input that is high at random.
        values: What a wider sample port carries for each symbol.
    """
    options, cases = module_options(locals()), hypotheses(p, priors, fewest=1, rate=rate)
    subject = open_module(module, cases, rate=rate, clock_rate=clock_rate, **options)
    analysis = analyze_subject(subject, rate=rate, burst=burst, steps=steps)
    save_plot(analysis, plot, subject.files)
    scenario, terms = subject.nominal, {"burst": burst, "steps": steps}
    is_large = not scenario.machine.period and scenario.machine.moves.size > _MOST_UNMERGED_MOVES
    if scenario.shows_x:
        findings = Structure()
    else:
        # Traps are sought for each decision, and a single hypothesis still has two.
        findings = structure(
            scenario.analyzable if is_large else scenario.machine, max(len(cases), 2)
        )
        if not scenario.knows_its_start:
            findings = replace(
                findings, fewest_to_flip=replace(findings.fewest_to_flip, from_reset=None)
            )
    # The first entry is the decision after power-up, and any other that after a later reset.
    (_, at_power_up), *running = scenario.resets()
    return Audit(
        top=subject.netlist.top,
        flip_flops=subject.netlist.count_flip_flops(subject.pins.decision.bits),
        deciding_flip_flops=subject.bits,
        analysis=analysis,
        structure=findings,
        wrong_reset=next((output for _, output in running if output != at_power_up), None),
        witnesses=write_witnesses(subject, [scenario], witness) if witness else (),
        module=subject,
        audited=Audited(scenario.machine, subject.bits, analysis, terms, findings.is_debouncer),
    )
