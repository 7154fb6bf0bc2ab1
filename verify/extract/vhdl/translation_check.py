"""Checks the circuit that was made of a user's VHDL against GHDL's simulation of that VHDL.

GHDL's synthesis has had bugs, and VHDL can simulate otherwise than it synthesizes. So both are
given the same random inputs, and any difference is refused. This is a test, and no proof.

`lower` makes the circuit behind some nets, whose `step` gives the next state and those nets'
values. A simulation's `levels` has a trit on each clock for each net that GHDL's waves show, and
`shown` gives x for the others.
"""

import logging
from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import ONE, UNKNOWN, Circuit, Trits
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.netlist import Bit, Netlist
from fewbits.verify.extract.roles import Pins
from fewbits.verify.extract.vhdl.large_values import loaded_runs
from fewbits.verify.extract.vhdl.reader import VhdlNetlist
from fewbits.verify.extract.vhdl.simulation import simulate

log = logging.getLogger(__name__)

CLOCKS = 4096
RESET_CLOCKS = 16
_NARROW_BITS = 8
"""The widest register that random inputs alone can be expected to take through its range."""
# Each port draws one of each for a phase, so that counters reach their ends and filters flip.
_DENSITIES = (0, 0.01, 0.1, 0.5, 0.5, 0.9, 0.99, 1, 1)
_MEAN_RUNS = (1, 1, 4, 32)
_PHASE_CLOCKS = (16, 64, 256)


def check_translation(netlist: Netlist, pins: Pins) -> list[str]:
    """Refuse `netlist` if it is VHDL and simulates otherwise, and return remarks for the user.

    The inputs other than the clock, the reset and those that `pins` hold get seeded random values.
    After reset, the decision, the output ports and the registers behind them are compared before
    each clock, wherever both sides show a 0 or a 1. Then the registers behind the decision are
    loaded with numbers of every size, and compared a clock later. An inner net that is cut takes
    the values of the simulation, or stays as it is if they are hidden.

    A net is *confirmed* once both sides have shown it known. The decision's bits and their
    registers must be, except one that GHDL's waves hide, which is excused unless nothing at all was
    confirmed. The remarks name the wide registers that were never seen at large values.
    """
    if not isinstance(netlist, VhdlNetlist):
        return []
    log.info("Checking the circuit against GHDL's simulation")
    clock, outputs = next(iter(pins.clock.bits), None), pins.decision.bits
    if clock and clock not in netlist.input_bits:
        raise InputError("the clock of a module in VHDL must be a port; name one with --clock")
    reset, ties = (
        {bit: high for bit, high in levels.items() if bit in netlist.input_bits}
        for levels in (pins.resetting, pins.ties)
    )
    generator = np.random.default_rng(0)
    stimulus: dict[Bit, NDArray[np.bool_]] = {}
    for port in netlist.inputs.values():
        stimulus |= zip(port.bits.values(), _random(generator, len(port.bits)).T, strict=True)
    for bit, high in ties.items():
        stimulus[bit][:] = high
    for bit, active in reset.items():
        stimulus[bit] = (np.arange(CLOCKS) < RESET_CLOCKS) == active
    simulation = simulate(netlist, clock, stimulus, CLOCKS)
    inputs = [bit for bit in stimulus if bit != clock and bit not in ties]
    inputs += simulation.levels.keys() & pins.cut_bits
    behind = partial(lower, netlist.cut(inputs), clock=clock, inputs=inputs, ties=ties, reset=reset)
    deciding = behind(outputs=outputs).registers
    # Registers are watched too, since they show a fault long before a slow timer's output would.
    ports = [*outputs, *netlist.output_bits]
    try:
        watched = [*behind(outputs=ports).registers, *ports]
    except InputError:  # another output may well have a clock of its own
        watched = [*deciding, *outputs]
    circuit = behind(outputs=watched)
    first = RESET_CLOCKS if reset else 0
    if simulation.stop:
        raise InputError(
            f"with random inputs, GHDL's simulation of {netlist.top} stops after "
            f"{simulation.clocks:,} clocks: {simulation.stop}. The VHDL does not say what the "
            "circuit does from there; keep the value in its range, or hold an input with --set"
        )
    # The bench moves a number that is outside its port's range to the nearest one inside, so a held
    # bit that shows another level was part of such a number.
    for bit, high in ties.items():
        if (simulation.levels[bit][0] == ONE) != high:
            raise InputError(f"the value that {netlist.names[bit]} is set to is outside its range")
    ours = _run(circuit, simulation.shown(inputs))
    theirs = simulation.shown(watched)
    confirmed = _compare(netlist, watched, ours[first:], theirs[first:], "random inputs")
    after_reset = {bit: levels[first:] for bit, levels in stimulus.items()}
    for run in loaded_runs(netlist, clock, after_reset, netlist.names_of(deciding, whole=True)):
        applied, shown = run.shown(inputs), run.shown(watched)
        # After each load, the circuit takes the simulation's state, and both run for one clock.
        # The loads are on even clocks, so the odd rows show the loaded registers, which are the
        # first of `watched`, and the even rows from 2 on show the result.
        state, _ = circuit.step(shown[1:-1:2, : circuit.state_bits], applied[1:-1:2])
        _, ours = circuit.step(state, applied[2::2])
        confirmed |= _compare(netlist, watched, ours, shown[2::2], "loaded registers")
        theirs = np.vstack([theirs, shown])
    for bit in (*deciding, *outputs):
        if bit not in confirmed and (bit in simulation.levels or not confirmed):
            raise InputError(
                f"{netlist.describe(bit)} stays unknown in GHDL's simulation, so nothing confirms "
                "the circuit; give the registers a reset or initial values"
            )
    # A wide register with a bit that was never seen high has not been tried at large values.
    stayed_low = set(deciding) - set(compress(watched, (theirs == ONE).any(axis=0)))
    return [
        f"{name} could not be loaded, so GHDL's simulation did not confirm its large values."
        for name in netlist.names_of(stayed_low, whole=True)
        if len(netlist.wires[name]) > _NARROW_BITS
    ]


def _random(generator: np.random.Generator, width: int) -> NDArray[np.bool_]:
    """Return random levels for a port of `width` bits, in phases of different density and pace.

    Each phase draws its length, its share of ones and a mean run. Each random row is then repeated
    a geometric number of times.
    """
    rows = np.empty((0, width), bool)
    while len(rows) < CLOCKS:
        length = generator.choice(_PHASE_CLOCKS)
        draws = generator.random((length, width)) < generator.choice(_DENSITIES)
        runs = generator.geometric(1 / generator.choice(_MEAN_RUNS), length)
        rows = np.vstack([rows, draws.repeat(runs, axis=0)[:length]])
    return rows[:CLOCKS]


def _run(circuit: Circuit, applied: Trits) -> Trits:
    """Return the circuit's outputs before each clock, from power-up."""
    state, rows = circuit.initial, []
    for row in applied:
        state, shown = circuit.step(state, row)
        rows.append(shown[0])
    return np.array(rows)


def _compare(
    netlist: Netlist, watched: Sequence[Bit], ours: Trits, theirs: Trits, test: str
) -> set[Bit]:
    """Refuse the earliest difference between two traces, or return the nets known in both.

    Both have a row for each clock and a column for each of `watched`. `ours` is the circuit's, and
    `theirs` is GHDL's. `test` names the stimulus for the message.
    """
    known = (theirs != UNKNOWN) & (ours != UNKNOWN)
    for _, column in np.argwhere(known & (theirs != ours))[:1]:
        raise InputError(
            f"{netlist.describe(watched[column])} differs between GHDL's simulation and the "
            f"circuit made of its synthesis, in a test with {test}; look for "
            "a signal that a sensitivity list lacks, a race, or code that only simulation sees, "
            "or else try a newer GHDL"
        )
    return set(compress(watched, known.any(axis=0)))
