"""Writes the inputs that show a module's faults, for the user's own simulator.

A `Witness` is its kind, its `subject`, the steps that `lead` from reset, those of the `fault`, and
the decision that is `wanted` after them. The subject is the stuck sample or, for a trap, reset or
clear, that decision. A `HeldInput` is a symbol, or a word's number of ones, held for some steps.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fewbits.exact.timers.shortened import TooDeepError, shortened
from fewbits.exact.witnesses import HeldInput, Missed, Witness, leads, witnesses
from fewbits.files import PathLike
from fewbits.folders import update_folder
from fewbits.hdl.benches.replay import FaultReplay, InputRun, PortBit, Strobe, replay_vcd
from fewbits.hdl.benches.replay_benches import replay_verilog, replay_vhdl
from fewbits.judging.verdict import Check
from fewbits.spec.bounds import Glitch, Within
from fewbits.spec.errors import InputError
from fewbits.spec.numbers import counted
from fewbits.spec.timing import Timing
from fewbits.subjects.module import ModuleSubject
from fewbits.verify.extract.clearing import Clearing
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Drive, Pin
from fewbits.verify.extract.scenarios import ModuleScenario
from fewbits.verify.extract.vhdl.ports import bench_ports
from fewbits.verify.extract.vhdl.reader import VhdlNetlist

_RECORD = "witnesses.sha256"


_NO_WITNESS = (
    "No witness was written. A miss that comes only by chance has none, and none is sought in a "
    "module that is cut or that counts over about 1,000 errors."
)

Shown = tuple[Witness, ModuleScenario]
"""A witness, and the scenario in whose steps it is counted."""


def with_witnesses(result: Check, module: ModuleSubject, folder: PathLike) -> Check:
    """Write the inputs that show what `result` misses, and add their paths to it.

    The search is told the longest deadline, and each missed bound on glitches or bounces, by its
    key and its case's steady sample. `Bounce` is a kind of `Glitch`.
    """
    asked = result.requirement
    missed = (reading.bound for reading in result.readings if reading.is_missed)
    too_short = {
        (bound.key, asked.cases[bound.case].likelier): bound
        for bound in missed
        if isinstance(bound, Glitch)
    }
    deadlines = [bound.needed for bound in asked.bounds if isinstance(bound, Within)]
    paths: tuple[Path, ...] = ()
    with suppress(TooDeepError):
        paths = write_witnesses(
            module, module.scenarios, folder, max(deadlines, default=0), too_short
        )
    notes = () if paths or result.passed else (_NO_WITNESS,)
    return replace(result, witnesses=paths, notes=(*result.notes, *notes))


def write_witnesses(
    module: ModuleSubject,
    scenarios: Iterable[ModuleScenario],
    folder: PathLike,
    deadline: float = 0,
    missed: Missed | None = None,
) -> tuple[Path, ...]:
    """Write a VCD and a test bench in the module's language for each fault, as `trap_0_tb.v`.

    It takes the first of `scenarios` that a bench can follow. As in a bundle, no file is replaced
    unless an earlier call wrote it, and it is still the same.

    Faults of reset and clear come first. `deadline` and `missed` come from a requirement. By
    default, each glitch and bounce is shown at the least length that gets through.
    """
    if module.pins.cut:
        return ()  # a bench drives only the ports
    shown = list(_of_reset_and_clear(module))
    alarm = module.conditions.latch and max(case.decision for case in module.conditions.cases)
    for scenario in islice((each for each in scenarios if each.can_be_replayed), 1):
        for witness in witnesses(scenario.machine, module.conditions.cases, deadline, missed):
            # A latched alarm is meant never to come back, so that trap is no fault.
            if not (witness.kind == "trap" and witness.subject < alarm):
                shown.append((witness, scenario))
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


def _of_reset_and_clear(module: ModuleSubject) -> Iterator[Shown]:
    """Show a reset or a clear that leaves the wrong decision, with a sample on every clock.

    For reset, it leads to the nearest state from which a reset leaves another decision than at
    power-up. For clear, it leads to an alarm that a quiet input keeps up, and tries one clock of
    clear with valid high and then low. `leads` gives the input from reset and the state, or
    nothing.

    `after_reset` has the decision that a reset leaves from each state, or is None if it clears
    everything. `short.origins` maps the shortened machine's states to those. `clocks_to_show`
    counts the clocks after a clear until the alarm is up for good, or is None if the clear works.
    """
    scenario = module.scenarios.first
    if scenario.clocks > 1:
        with suppress(InputError):  # it may have too many states at that pace
            tick = module.conditions.timing.tick and module.conditions.timing.tick * scenario.clocks
            scenario = replace(module.scenarios, timing=Timing(clocks=1, tick=tick)).first
    if scenario.clocks > 1:
        return
    found, wired = scenario.extraction, module.wired
    short, quiet = shortened(found.running.machine), module.conditions.cases[0].likelier
    steady = HeldInput(quiet * module.conditions.word, short.machine.delay)
    first = int(found.machine.decisions[found.machine.start])
    if found.after_reset is not None:
        for lead, _ in leads(short, found.after_reset[short.origins] != first):
            controls = {"reset": True, "valid": wired.reset_needs_valid}
            reset = steady._replace(clocks=wired.reset_clocks, controls=controls)
            yield Witness("reset", first, lead, (reset,), first), scenario
    alarms = short.settled(short.column(quiet)) & (short.whole.decisions != first)
    for lead, state in leads(short, alarms) if wired.pins.clear.bits else ():
        # The lead ends with `steady`, so that the words on their way in are quiet ones too.
        for valid in (True, False):
            if clocks := Clearing(found.running, valid).clocks_to_show(short.origins[state]):
                clear = steady._replace(clocks=1, controls={"clear": True, "valid": valid})
                fault = (clear, steady._replace(clocks=clocks))
                yield Witness("clear", first, (*lead, steady), fault, first), scenario
                break


def _replay(module: ModuleSubject, witness: Witness, scenario: ModuleScenario) -> FaultReplay:
    """Translate a witness from the machine's steps into levels on the module's own ports.

    The replay is a reset, the witness's lead and then its fault. Each step lasts for the scenario's
    clocks to a sample. A tick, and `valid` if there are gaps, are not part of those runs but
    periodic strobes: the tick on the last clock of its period, and `valid` on the first of each
    step.
    """
    netlist, pins, wired = module.netlist, module.pins, module.wired
    has_gaps = scenario.clocks > 1 and bool(pins.valid.bits)

    def values(drive: Drive) -> dict[str, int]:
        """Return the number on each input port, held ones too, for one clock of `drive`.

        `pins.driven` pairs each role's pin with its value, `level` inverts that for an active-low
        pin, and `ties` has the levels of all other input bits.
        """
        levels = pins.ties | {
            bit: bool(pin.level(value) >> place & 1)
            for pin, value in pins.driven(drive)
            for place, bit in enumerate(pin.bits)
        }
        return {
            name: sum(levels.get(bit, 0) << place for place, bit in enumerate(port.bits.values()))
            for name, port in netlist.inputs.items()
        }

    def runs(steps: tuple[HeldInput, ...], comment: str) -> Iterator[InputRun]:
        """Yield the ports' values and the clocks for each step. The first carries the comment."""
        for symbol, clocks, event, controls in steps:
            if clocks:
                drive = Drive(symbol, event, valid=not has_gaps)._replace(**controls)
                yield InputRun(values(drive), clocks * scenario.clocks, comment)
                comment = ""

    strobes = []
    if (tick := _port_bit(netlist, pins.tick_port)) and scenario.tick:
        strobes.append(Strobe(tick, scenario.tick, scenario.tick - 1))
    if has_gaps and (valid := _port_bit(netlist, pins.valid)):
        strobes.append(Strobe(valid, scenario.clocks, 0))
    story, lead, fault = _story(witness, pins.decision.name)
    return FaultReplay(
        top=netlist.top,
        parameters=module.wiring.param,
        inputs={name: len(port.bits) for name, port in netlist.inputs.items()},
        clock=_port_bit(netlist, pins.clock),
        strobes=strobes,
        decision=pins.decision.name,
        wanted=pins.decision.level(witness.wanted),
        reads_early=scenario.extraction.reads_early,
        story=story,
        reset=InputRun(values(wired.in_reset), wired.reset_clocks, "reset"),
        runs=(*runs(witness.lead, lead), *runs(witness.fault, fault)),
        counts_changes=witness.kind == "bounce",
    )


def _story(witness: Witness, output: str) -> tuple[str, str, str]:
    """Say what a witness shows, and give a comment on each of its two parts.

    The parts are the lead and the fault. A *wrap* is a stuck input under which the output does not
    come to rest where it should. The last form is for a reset or a clear.
    """
    stuck, wanted = f"the sample stuck at {witness.subject}", f"decision {witness.wanted}"
    samples = counted(witness.pulse or 0, "sample")
    pulses = (
        f"pulses of up to {samples} change"
        if witness.is_train
        else f"a glitch of {samples} changes"
    )
    match witness.kind:
        case "trap":
            story = f"After this input, {output} never gives {wanted} again."
            return story, "into the trap", "it stays there; a fixed one may need longer"
        case "wrap":
            return f"With {stuck}, {output} does not come to rest at {wanted}.", "on the way", stuck
        case "glitch":
            return f"With {stuck}, {pulses} {output}.", "to rest", "the glitch"
        case "bounce":
            story = f"With a bounce of {samples}, {output} does not change to {wanted} just once."
            return story, "to rest", "the bounce"
    story = f"After this input, {witness.kind} does not bring {output} back to {wanted}."
    return story, "on the way", witness.kind


def _port_bit(netlist: Netlist, pin: Pin) -> PortBit | None:
    """Find the input port of a one-bit `pin`, its place from bit 0, and its declared index."""
    for name, port in netlist.inputs.items():
        for place, (number, bit) in enumerate(port.bits.items()):
            if bit in pin.bits:
                return PortBit(name, place, number)
    return None
