"""Model checking with the ABC inside Yosys.

A harness is a module `proof` with two `goals` for each claim: bit 1 rises if it is broken, and
bit 0 once it is put to the test. A claim that is never put to the test is not proved.

So claim n has the goal 2n for "tested", and 2n + 1 for "broken". Of ABC's engines, `pdr` is
property-directed reachability, `bmc3` a bounded search, `ind` the step of an induction, and
`dprove` a check of sequential equivalence.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fewbits.synth.cache import workspace
from fewbits.synth.tools import yosys

_CONFLICTS = "-C 500000"
"""Bounds each question to the solver, and unlike a time limit does so alike on every machine."""
_SECONDS = "-T 120"
_SEARCH = f"pdr {_SECONDS}"
_INVARIANT_CLOCKS = 4

_GATES = "memory_collect; memory_map; opt_clean; async2sync; techmap; dffunmap; aigmap; opt_clean"
# The subject loses its initial values, and each x is chosen anew on every clock.
_ANY_START = (
    f"setattr -unset init w:subject.*; delete t:$meminit_v2; {_GATES}; setundef -undriven -anyseq"
)
_SAME_START = f"{_GATES}; setundef -undriven -zero -init"
# Yosys runs ABC only on a design of its own, and wants that back afterwards.
_DUMMY = "module dummy(input a, b, output y); assign y = a & b; endmodule"


class Verdict(NamedTuple):
    """The outcome of one claim, which is proved unless `failure` says why not."""

    failure: str | None = None
    depth: int | None = None
    """The clocks that were covered, unless that is all of them."""


class _Status(NamedTuple):
    answer: str
    """SAT if the goal can rise, UNSAT if it never can, and else UNK."""
    clocks: int
    """Until it rises, or that were searched."""


def by_reachability(harness: str, claims: int) -> list[Verdict]:
    """Prove control logic by property-directed reachability, which finds its own invariants."""
    return _verdicts(*_compile(harness, claims)(_SEARCH, *range(2 * claims)))


def by_invariant(harness: str, claims: int) -> list[Verdict]:
    """Prove the first claim by induction, since it has wide data and brings its own invariant.

    The other claims, and the first if it is not inductive, are proved by reachability.

    Goal 1 is the first claim's "broken". The induction stands if the bounded search covers
    `_INVARIANT_CLOCKS` without a failure, and the step holds.
    """
    ask, limits = _compile(harness, claims), f"-F {_INVARIANT_CLOCKS} {_CONFLICTS}"
    tested, *others = ask(_SEARCH, 0, *range(2, 2 * claims))
    base, broken = ask(f"bmc3 {limits}", 1) + ask(f"ind {limits}", 1)
    if base.answer == "SAT" or base.clocks < _INVARIANT_CLOCKS or broken.answer != "UNSAT":
        (broken,) = ask(_SEARCH, 1)
    return _verdicts(tested, broken, *others)


def by_correspondence(harness: str, claims: int) -> list[Verdict]:
    """Prove one claim about two copies of a design, whose registers pair off.

    Unlike in the other methods, the registers keep their initial values, and those without any
    start at 0. `claims` must be 1.
    """
    return _verdicts(*_compile(harness, claims, _SAME_START)(f"dprove {_SECONDS}", 0, 1))


def by_induction(clocks: int, harness: str, claims: int) -> list[Verdict]:
    """Prove one claim by k-induction over `clocks`.

    The base case is a bounded search from power-up. If the step fails, that search is the result.
    """
    ask, limits = _compile(harness, claims), f"-F {clocks} {_CONFLICTS}"
    # Goals 0 and 1 are "tested" and "broken". `depth` is the clocks that the search covered.
    base = _verdict(*ask(f"bmc3 {limits}", 0, 1))
    closes = (base.depth or 0) >= clocks and ask(f"ind {limits}", 1)[0].answer == "UNSAT"
    return [Verdict() if closes else base]


def _compile(harness: str, claims: int, start: str = _ANY_START) -> Callable[..., list[_Status]]:
    """Turn the harness into an and-inverter graph, and return a function that asks about it.

    `start` is the Yosys script that lowers it to gates and settles its initial values. The function
    takes an engine's command and the numbers of some goals.
    """
    properties = {each.name: each.read_text() for each in Path(__file__).parent.glob("*.sv")}
    with workspace(properties | {"proof.sv": harness}) as folder:
        yosys(f"read_slang -j 1 --top proof proof.sv; {start}; write_aiger -zinit p.aig", folder)
        return partial(_abc, (folder / "p.aig").read_bytes(), 2 * claims)


def _verdicts(*statuses: _Status) -> list[Verdict]:
    """Return each claim's verdict, from statuses that alternate between "tested" and "broken"."""
    return list(map(_verdict, statuses[::2], statuses[1::2]))


def _verdict(tested: _Status, broken: _Status) -> Verdict:
    """Judge one claim by what the solver found about its two goals.

    It fails if it can be broken, or is never put to the test. Without an answer it holds for the
    clocks that were searched, provided that those reach the first test.
    """
    if broken.answer == "SAT":
        return Verdict(f"it can fail on clock {broken.clocks}")
    if tested.answer != "SAT":
        return Verdict("no input was found that puts it to the test")
    if broken.answer == "UNSAT":
        return Verdict()
    if broken.clocks < tested.clocks:
        return Verdict("the solver gave up")
    return Verdict(depth=broken.clocks)


def _abc(graph: bytes, goals: int, engine: str, *asked: int) -> list[_Status]:
    """Return what ABC's `engine` says about each of the goals `asked`.

    For each goal, the script ties the other outputs to 0, ORs all into one, and simplifies the
    graph before the engine runs. ABC is run through Yosys, so the script saves and restores the
    dummy design that Yosys gave it.

    `graph` is the harness in the AIGER format, with one output for each of its `goals`.
    """
    script = ["write_blif dummy.blif"]
    for goal in asked:
        others = [f"zeropo -N {other}" for other in range(goals) if other != goal]
        script += ["read_aiger p.aig", *others, "orpos", "dc2", engine, f"write_status {goal}.txt"]
    commands = "\n".join([*script, "read_blif dummy.blif"])
    with workspace({"abc.script": commands, "dummy.v": _DUMMY}) as folder:
        (folder / "p.aig").write_bytes(graph)
        yosys("read_verilog dummy.v; simplemap; abc -script abc.script", folder)
        return [_status((folder / f"{goal}.txt").read_text()) for goal in asked]


def _status(text: str) -> _Status:
    """Parse `snl_UNK frame unknown`, or `snl_SAT frames unknown output frame`.

    Frames count from 0, so the clocks are one more.
    """
    answer, searched, _, *trace = text.splitlines()[0].split()
    return _Status(answer.removeprefix("snl_"), int(trace[-1] if trace else searched) + 1)
