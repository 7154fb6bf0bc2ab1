"""Writes the inputs that show a module's faults, for the user's own simulator."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fewbits.exact.timers.shortened import shortened
from fewbits.exact.witnesses import Step, Witness, leads
from fewbits.files import PathLike
from fewbits.hdl.benches.replay import Line, Replay, Run, Strobe, replay_vcd
from fewbits.hdl.benches.replay_benches import replay_verilog, replay_vhdl
from fewbits.spec.errors import InputError
from fewbits.spec.timing import Timing
from fewbits.verbs.folders import update_folder
from fewbits.verbs.module import Module
from fewbits.verify.extract.clearing import Clearing
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Drive, Pin
from fewbits.verify.extract.scenarios import Scenario
from fewbits.verify.extract.vhdl.ports import bench_ports
from fewbits.verify.extract.vhdl.reader import VhdlNetlist

_RECORD = "witnesses.sha256"


class Shown(NamedTuple):
    """A witness, and the scenario whose clocks it is counted in."""

    witness: Witness
    scenario: Scenario


def write_witnesses(module: Module, shown: Iterable[Shown], folder: PathLike) -> tuple[Path, ...]:
    """Write a VCD and a test bench in the module's language for each, such as `trap_0_tb.v`.

    As in a bundle, no file is replaced unless an earlier call wrote it, and it is still the same.
    """
    texts = {}
    for witness, scenario in shown:
        name, replay = f"{witness.kind}_{witness.subject}", _replay(module, witness, scenario)
        texts[f"{name}.vcd"] = replay_vcd(replay)
        if isinstance(module.netlist, VhdlNetlist):
            ports = bench_ports(module.netlist, module.pins.decision.bits, replay.wanted)
            texts[f"{name}_tb.vhd"] = replay_vhdl(replay, f"{name}_tb", ports)
        else:
            texts[f"{name}_tb.v"] = replay_verilog(replay, f"{name}_tb")
    if texts:
        files = {name: text.encode() for name, text in texts.items()}
        update_folder(Path(folder), files, _RECORD, module.files)
    return tuple(Path(folder, name) for name in texts)


def of_reset_and_clear(module: Module) -> Iterator[Shown]:
    """Show a reset or a clear that leaves the wrong decision, with a sample on every clock."""
    scenario = module.nominal
    if scenario.clocks > 1:
        with suppress(InputError):  # it may have too many states at that pace
            tick = module.timing.tick and module.timing.tick * scenario.clocks
            scenario = next(iter(replace(module.scenarios, timing=Timing(1, tick))))
    if scenario.clocks > 1:
        return
    found, wired = scenario.extraction, module.scenarios.wired
    short, quiet = shortened(found.running.machine), module.cases[0].likelier
    first = int(found.machine.decisions[found.machine.start])
    if found.after_reset is not None:
        for lead, _ in leads(short, found.after_reset[short.origins] != first):
            controls = (("reset", True), ("valid", wired.reset_needs_valid))
            fault = (Step(0, wired.reset_clocks, controls=controls),)
            yield Shown(Witness("reset", first, lead, fault, first), scenario)
    alarms = short.settled(short.column(quiet)) & (short.whole.decisions != first)
    for lead, state in leads(short, alarms) if wired.pins.clear.bits else ():
        # The words on their way in are quiet ones too.
        steady = Step(quiet * module.word, short.machine.delay)
        for valid in (True, False):
            if clocks := Clearing(found.running, quiet, valid).clocks_to_show(short.origins[state]):
                clear = steady._replace(clocks=1, controls=(("clear", True), ("valid", valid)))
                fault = (clear, steady._replace(clocks=clocks))
                yield Shown(Witness("clear", first, (*lead, steady), fault, first), scenario)
                break


def _replay(module: Module, witness: Witness, scenario: Scenario) -> Replay:
    netlist, pins, wired = module.netlist, module.pins, module.scenarios.wired
    has_gaps = scenario.clocks > 1 and bool(pins.valid.bits)

    def values(drive: Drive) -> dict[str, int]:
        levels = pins.ties | {
            bit: bool(pin.level(value) >> place & 1)
            for pin, value in pins.driven(drive)
            for place, bit in enumerate(pin.bits)
        }
        return {
            name: sum(levels.get(bit, 0) << place for place, bit in enumerate(port.bits.values()))
            for name, port in netlist.inputs.items()
        }

    def runs(steps: tuple[Step, ...], comment: str, counts_changes: bool) -> Iterator[Run]:
        for index, step in enumerate(step for step in steps if step.clocks):
            drive = Drive(step.symbol, step.event, valid=not has_gaps)._replace(
                **dict(step.controls)
            )
            run = Run(values(drive), step.clocks * scenario.clocks)
            yield run if index else run._replace(comment=comment, counts_changes=counts_changes)

    strobes = []
    if (tick := _line(netlist, pins.tick_port)) and scenario.tick:
        strobes.append(Strobe(tick, scenario.tick, scenario.tick - 1))
    if has_gaps and (valid := _line(netlist, pins.valid)):
        strobes.append(Strobe(valid, scenario.clocks, 0))
    story, lead, fault = _story(witness, pins.decision.name)
    return Replay(
        top=netlist.top,
        parameters=module.options.param,
        inputs={name: len(port.bits) for name, port in netlist.inputs.items()},
        clock=_line(netlist, pins.clock),
        strobes=tuple(strobes),
        decision=pins.decision.name,
        wanted=pins.decision.level(witness.wanted),
        reads_early=scenario.extraction.reads_early,
        story=story,
        reset=Run(values(wired.in_reset), wired.reset_clocks, "reset"),
        runs=(
            *runs(witness.lead, lead, False),
            *runs(witness.fault, fault, witness.kind == "bounce"),
        ),
    )


def _story(witness: Witness, output: str) -> tuple[str, str, str]:
    """Say what a witness shows, and give a comment on each of its two parts."""
    stuck, wanted = f"the sample stuck at {witness.subject}", f"decision {witness.wanted}"
    samples = f"{witness.pulse or 0:,} sample{'s' * (witness.pulse != 1)}"
    pulses = (
        f"pulses of up to {samples} change"
        if witness.is_train
        else f"a glitch of {samples} changes"
    )
    match witness.kind:
        case "trap":
            story = f"After this input, {output} never gives {wanted} again."
            return story, "into the trap", "it stays there; a mended one may need longer"
        case "wrap":
            return f"With {stuck}, {output} does not come to rest at {wanted}.", "on the way", stuck
        case "glitch":
            return f"With {stuck}, {pulses} {output}.", "to rest", "the glitch"
        case "bounce":
            story = f"With a bounce of {samples}, {output} does not change to {wanted} just once."
            return story, "to rest", "the bounce"
    story = f"After this input, {witness.kind} does not bring {output} back to {wanted}."
    return story, "on the way", witness.kind


def _line(netlist: Netlist, pin: Pin) -> Line | None:
    for name, port in netlist.inputs.items():
        for place, (number, bit) in enumerate(port.bits.items()):
            if bit in pin.bits:
                return Line(name, place, number)
    return None
