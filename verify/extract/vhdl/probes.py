"""Adds statements to a user's clocked processes that load their registers and show them.

VHDL has no way to write a signal or a variable from outside its process. GHDL's waves also leave
out variables, records, arrays and enumerations.

A *probe* is here those statements for one register. They use the bench's shared signals:
`fewbits_load` is the number to load, or 0, and `fewbits_ports` the row of bits that the bench
records.

An edit is a start, an end and the text to put there. Group 1 of `_PROCESS` is a process's
declarations and body, and `SIGNAL` matches the names and then the subtype of a signal or variable.
`statements` writes the VHDL that can `load` a register, or `read` it into `fewbits_seen` from the
position `fewbits_at`. `READING` declares those two.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from fewbits.verify.extract.rewriting import Edit
from fewbits.verify.extract.vhdl.outline import SIGNAL, Outline
from fewbits.verify.extract.vhdl.statements import READING, statements

_PROCESS = re.compile(
    r"(?s)\bprocess\b\s*(?:\((?:[^()]|\([^()]*\))*\))?\s*(?:is\b)?(.*?)\bend\s+process\b.*?;"
)
_CLOCKED_ASSIGNMENT = r"(?s)(_edge|'event|until)\b.*(;|then|else|loop|=>)\s*{}\b[^;]*[<:]="


def probes(outline: Outline, columns: Mapping[str, range], code: str) -> Iterator[Edit]:
    """Yield the edits of `code` that probe each register in `columns`.

    `columns` says where in the bench's row each register's bits belong. The instances of one entity
    all drive the same columns, so those are X where they differ.

    A register is probed in each process that assigns it after a clock edge, with the last
    declaration of its name up to there. One of an unknown type is passed over.
    """
    for process in _PROCESS.finditer(code):
        declarations = SIGNAL.finditer(code, 0, process.end())
        latest = {name: each for each in declarations for name in re.findall(r"\w+", each[1])}
        for wire, span in columns.items():
            name = re.findall(r"\w+", wire)[-1]
            if name in latest and re.search(_CLOCKED_ASSIGNMENT.format(name), process[1]):
                with suppress(LookupError):
                    yield from _probe(outline, process, latest[name], name, span)


def _probe(
    outline: Outline, process: re.Match[str], declaration: re.Match[str], name: str, span: range
) -> Iterator[Edit]:
    """Yield the edits with which `process` loads the register `name`, and shows it at `span`.

    A procedure is declared in the process, and called as its last statement, so that the load
    overrides the user's assignments. It shows a variable too. A signal is shown by a process of its
    own.
    """
    start, end = process.span(1)
    # A variable's type may be declared in the process too, so its probe is declared after it.
    place = max(start, process.string.index(";", declaration.end(2)) + 1)
    is_variable = place > start
    made = statements(outline, name, declaration[2], ":=" if is_variable else "<=")
    head, call = f"{READING} {made.declare} begin", f"fewbits_probe_{span[0]}"
    load = f"if fewbits_load /= 0 then {made.load} end if;"
    show = (
        f"fewbits_at := 0; {made.read} "
        f"fewbits_ports({span[0]} to {span[-1]}) <= fewbits_seen(0 to {len(span) - 1});"
    )
    yield place, place, f" procedure {call} is {head} {load} {show if is_variable else ''} end;"
    yield end, end, f"{call};"
    if not is_variable:
        # A signal has its new value only after the process has ended.
        yield process.end(), process.end(), f"process {head} {show} wait on {name}; end process;"
