"""Has Icarus or GHDL simulate a mutant for one clock from every state, under every input."""

import subprocess
from functools import cache
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

FREE_CLOCKS = 500
_CHANCES = {"rst": 0.02, "rst_n": 0.98, "clear": 0.03}


class CompileError(Exception):
    """The simulator refuses the mutant."""


class Table(NamedTuple):
    """The next state, and the decision before the clock, for each state and value of the inputs.

    Bit k of a column's number is the subject's input k. `power_up` has the possible first states.
    """

    moves: np.ndarray
    decisions: np.ndarray
    power_up: np.ndarray


def tabulate(subject, text):
    """Return the mutant's table, or None if no table describes it.

    The simulation ends with a free run of random gaps, resets and clears. The table must predict
    that, which shows that loading works and that the listed registers are the whole state.
    """
    states, columns = 1 << subject.bits, 1 << len(subject.inputs)
    chances = [_CHANCES.get(port, 0.6) for port in subject.inputs]
    draws = np.random.default_rng(0).random((FREE_CLOCKS, len(chances))) < chances
    free = draws @ (1 << np.arange(len(chances)))
    first, *lines = _simulate(subject, text, _stimulus(states * columns, tuple(free.tolist())))
    if not set("".join(lines)) <= {"0", "1"}:
        return None
    shown, reached = np.divmod([int(line, 2) for line in lines], states)
    moves, decisions = (each[:-FREE_CLOCKS].reshape(states, columns) for each in (reached, shown))
    before = reached[-FREE_CLOCKS - 1 : -1]
    predicted = moves[before, free], decisions[before, free]
    if not np.array_equal(predicted, (reached[-FREE_CLOCKS:], shown[-FREE_CLOCKS:])):
        return None
    power_up = np.array([int(first, 2)]) if first.isdigit() else np.arange(states)
    return Table(moves, decisions, power_up)


@cache
def _stimulus(entries, free):
    """The leading bit of a line asks the bench to load the state that follows it."""
    lines = [*range(entries, 2 * entries), *free]
    return "".join(f"{line:0{entries.bit_length()}b}\n" for line in lines)


def _simulate(subject, text, stimulus):
    bench = "bench.vhd" if subject.is_vhdl else "bench.v"
    port = "inputs({})" if subject.is_vhdl else "inputs[{}]"
    source = Template((Path(__file__).parent / bench).read_text()).substitute(
        name=subject.name,
        bits=subject.bits,
        inputs=len(subject.inputs),
        idle=int("rst_n" in subject.inputs),
        ports=", ".join(map(port.format, range(len(subject.inputs)))),
        registers=", ".join(f"mutant.{name}" for name in subject.registers),
        lines=stimulus.count("\n"),
        mutant=_with_probe(subject, text) if subject.is_vhdl else "",
    )
    if subject.is_vhdl:
        build = ["ghdl", "-a", "--std=08", bench]
        run = ["ghdl", "--elab-run", "--std=08", "bench", "--ieee-asserts=disable"]
    else:
        build, run = ["iverilog", "-o", "bench", bench, subject.file], ["vvp", "-n", "bench"]
    with TemporaryDirectory() as folder:
        for name, content in {bench: source, subject.file: text, "stimulus.txt": stimulus}.items():
            Path(folder, name).write_text(content)
        if (built := subprocess.run(build, cwd=folder, capture_output=True)).returncode:
            raise CompileError(built.stderr.decode())
        return subprocess.check_output(run, cwd=folder, text=True).split()


def _with_probe(subject, text):
    """Add the probe's statements around the end of the last process, which is the clocked one."""
    low, calls, parts = subject.bits, [], []
    for name, width in subject.registers.items():
        low -= width
        calls.append(f"work.probe.put({name}, {low});")
        parts.append(name if width == 1 else f"std_logic_vector({name})")
    before, end, after = text.rpartition("end process;")
    load = f"if work.probe.loading then {' '.join(calls)} end if;"
    return f"{before}{load} {end} work.probe.seen <= {' & '.join(parts)};{after}"
