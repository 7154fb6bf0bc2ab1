"""The proof of a pipelined core between two streams, by comparing it with a plain version.

The properties are in `plain.sv`, `stalls.sv` and `rules.sv`. Here they are wired to one core.

`check` runs a method of the model checker on the `.sv` file that it names, with some macros and
further modules, and yields a claim for each statement. In those harnesses the core is `subject`,
and the plain version is `plain`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from fewbits.hdl.style import Style
from fewbits.spec.core import lowest_bits
from fewbits.verify.proofs.checker import by_correspondence, by_induction, by_reachability
from fewbits.verify.proofs.claim import Claim
from fewbits.verify.proofs.harness import HarnessProof

_SETTLING = 8
"""Clocks that induction needs beyond the latency and the clearing of the table."""


def follows(early: str, late: str, clocks: int, width: int, wait: int) -> str:
    """Return the lemma that `late` is what `early` was `clocks` ago, from `wait` after clearing.

    Both are Verilog expressions of `width` bits. The result is an instance of `follows` in
    `plain.sv`, with `{0}` for its index. A lemma is proved along with its claim.

    Clearing is the table's sweep after reset, which is over once `in_ready` is high. `started` is
    low only on the first clock.
    """
    return (
        f"follows #({clocks}, {width}, {wait}) lemma_{{0}} "
        f"(clk, rst, in_ready && started, {early}, {late}, lemmas[{{0}}]);"
    )


@dataclass
class StreamProof(HarnessProof):
    """The proof of a core that answers after `latency` clocks, and has `entries` to clear.

    Attributes:
        reference: The Verilog of the plain version, which answers `lead` clocks sooner.
        entry: The name of an entry of the plain version's table, with `{}` for its index.
        table_ahead: The clocks by which the core's table runs ahead of that one.
        ahead: The same for the other registers, by how their names begin.
        lemmas: What the induction needs to know beyond that.
        meaningful: A Verilog condition for the outputs that are specified.
        levels: The width of each output beside the streams. With any, there is an input `clear`.
    """

    latency: int
    entries: int
    reference: str
    lead: int
    entry: str
    table_ahead: int
    ahead: Mapping[str, int]
    lemmas: Sequence[str] = ()
    meaningful: str = "1"
    levels: Mapping[str, int] = field(default_factory=dict)
    parts: Mapping[str, Style] = field(default_factory=dict)

    def claims(self) -> Iterator[Claim]:
        """Try to prove each claim, and yield it with its outcome."""
        return chain(self.plain(), self.stalls(), self.rules())

    def plain(self) -> Iterator[Claim]:
        """Prove that, without stalls, the core equals the plain version.

        It is a k-induction, over enough clocks to clear the table and fill the pipeline. The lemmas
        tie the registers of the two together, and are proved with it.
        """
        lemmas = [lemma.format(index) for index, lemma in enumerate(self._lemmas())]
        macros = self._macros() | {"LEMMAS": " ".join(lemmas), "LEMMA_COUNT": len(lemmas)}
        method = partial(by_induction, self.latency + self.entries + _SETTLING)
        statements = {"plain": "Without stalls it equals the plain version"}
        return self.check(statements, method, "plain", macros, {"plain_core": self.reference})

    def stalls(self) -> Iterator[Claim]:
        """Prove that the core equals a twin whose clock skips the stalls.

        The twin is the same Verilog, with `if (!proof.stalled)` put before the clocked body of
        every always block.
        """
        # An asynchronous reset must stay the first branch.
        clocked = r"(?s)@\(posedge clk\)|@\(posedge clk or .*?end else"
        twin = {"twin_core": re.sub(clocked, r"\g<0> if (!proof.stalled)", self.verilog)}
        statements = {"stalls": "Stalls change no output"}
        scope = "every input, with no reset during a stall"
        return self.check(statements, by_correspondence, "stalls", self._macros(), twin, scope)

    def rules(self) -> Iterator[Claim]:
        """Prove the rules of the handshake, with the latency and the throughput."""
        statements = {
            "steady": "An output stays as it is until it is taken",
            "latency": f"Each input gives one output, {self.latency} clocks later plus any stalls",
            "rate": f"From {self.entries} clocks after reset, only a stall holds up the input",
        }
        return self.check(statements, by_reachability, "rules", self._macros(), {})

    def _macros(self) -> dict[str, object]:
        """Return the macros that all three harnesses share: widths, timing and port connections.

        The harness has each stream's payload as one vector. `PAYLOADS` and `LEVELS` take the names
        of such vectors, and connect each port to its slice. `CLEARING` is the clocks that the core
        takes to clear its table after reset, one for each entry.
        """
        core, levels = self.core, self.levels
        payloads = _slices("in_", core.inputs, "i") + _slices("out_", core.outputs, "o")
        return {
            "IN": sum(core.inputs.values()),
            "OUT": sum(core.outputs.values()),
            "LATENCY": self.latency,
            "LEAD": self.lead,
            "CLEARING": self.entries,
            "MEANINGFUL": self.meaningful,
            "PAYLOADS(i, o)": payloads,
            "LEVELS(o)": _slices("", levels, "o"),
            "LEVEL_BITS": sum(levels.values()),
        }

    def _lemmas(self) -> Iterator[str]:
        """Tie each register of the core to the one of the same name in the plain version.

        Each lemma says that one of the two is what the other was some clocks ago. The rows of the
        core's RAM are tied in that way to the plain version's entries.
        """
        ours, theirs = _declared(self.verilog, "reg"), _declared(self.reference, "reg|wire")
        for name, width in ours.items():
            for beginning, clocks in self.ahead.items():
                if name.startswith(beginning) and name in theirs:
                    yield _ahead(name, name, clocks, width)
            if name.endswith("table_ram"):
                for row in range(self.entries):
                    entry = self.entry.format(row)
                    yield _ahead(f"{name}[{row}]", entry, self.table_ahead, width)
        yield from self.lemmas


def _ahead(ours: str, theirs: str, ahead: int, width: int) -> str:
    """Return the lemma that the core's `ours` is `ahead` clocks before the plain `theirs`.

    If `ahead` is negative, it is the plain version that leads.
    """
    early, late = f"subject.{ours}", f"plain.{theirs}"
    if ahead < 0:
        early, late = late, early
    return follows(early, late, abs(ahead), width, wait=abs(ahead))


def _declared(verilog: str, kinds: str) -> dict[str, int]:
    """Return the name and width of each signal that `verilog` declares as one of `kinds`.

    It matches the lines of our own export, such as ` reg [3:0] count`. One with no range has 1 bit.
    """
    declared = re.findall(rf"(?m)^  (?:{kinds}) (?:\[(\d+):0\] )?(\w+)[ ;]", verilog)
    return {name: int(top or 0) + 1 for top, name in declared}


def _slices(prefix: str, widths: Mapping[str, int], vector: str) -> str:
    """Connect each port to its own part of one vector, with a comma before each connection."""
    return "".join(
        f", .{prefix}{name}({vector}[{low}+:{widths[name]}])"
        for name, low in lowest_bits(widths).items()
    )
