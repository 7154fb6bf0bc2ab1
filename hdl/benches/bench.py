"""What a self-checking test bench is told, in either language."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fewbits.hdl import layout
from fewbits.hdl.syntax import Syntax
from fewbits.hdl.tree import Number
from fewbits.spec.core import Core, lowest_bits

_REPEAT_BITS = 28
_SPARE_CLOCKS = 1000
_BRIEF = 2048
"""The most inputs by which each round but the last goes further than the one before."""

_ABOUT = """\
Checks every output of the core against vectors from fewbits' numpy model. It prints PASS, or \
prints FAIL and stops.

Each round resets the core while it is busy, and goes further into the vectors than the last. Odd \
rounds run at full rate, and even ones stall at random."""

_SIGNALS = "clk rst rst_n valid in_valid in_ready out_valid out_ready clear alarm".split()  # noqa: SIM905
"""The bench's signals that go to the ports of the same names."""


class Row(NamedTuple):
    """One input and its output, so many times in a row. Each has its first field lowest."""

    repeats: int
    inputs: int
    outputs: int


class Bench:
    """A bench for the module that `syntax` prints, which checks its stream of outputs.

    The module may take no input for `clearing` clocks after reset. The `rows` are for that module
    with `settings` for its parameters.
    """

    about, rounds = _ABOUT, 4

    def __init__(
        self,
        core: Core,
        syntax: Syntax,
        rows: Sequence[Row],
        clearing: int,
        settings: Mapping[str, int],
    ) -> None:
        """Take the fields from `core`, and each parameter's width from the printed module.

        `settings` is empty unless the rows are a stand-in's, and then no parameter is set.
        `patience` is the number of clocks without an output after which the bench fails.
        """
        self.core, self.syntax, self.rows = core, syntax, rows
        self.name = self.stem = syntax.module.name
        """The module's name, and the start of the names of the bench and its files."""
        self.inputs, self.outputs = core.inputs, core.outputs
        """The name and width of each field of a row."""
        self.patience = clearing + _SPARE_CLOCKS
        nets = syntax.module.of_kind("parameter") if settings else []
        self.parameters = {net.name: Number(settings[net.name], net.width) for net in nets}

    @property
    def vector_file(self) -> str:
        """The name of the file from which the bench reads its rows."""
        return f"{self.stem}_vectors.hex"

    @property
    def parts(self) -> Sequence[str]:
        """The names of the parts of a bench that the module's ports call for.

        A port `alarm` marks a monitor, whose `clear` only lowers that alarm. Any other `clear` is a
        latch's, and acts as a reset.
        """
        ports = self.syntax.port_names
        if "alarm" in ports:
            return ["reset", "streams", "alarm"]
        return [
            "latch" if "clear" in ports else "reset",
            "valid" if "valid" in ports else "streams",
        ]

    def vector_text(self) -> str:
        """Return the contents of `vector_file`: a legend, and each row in hexadecimal.

        A row is one number, with the inputs lowest, then the outputs, and then the repeats.
        """
        fields = [*self.inputs.items(), *self.outputs.items(), ("repeats", _REPEAT_BITS)]
        legend = ", ".join(f"{name} ({width})" for name, width in fields)
        inputs, outputs = sum(self.inputs.values()), sum(self.outputs.values())
        digits = -(-(inputs + outputs + _REPEAT_BITS) // 4)
        words = ((row.repeats << outputs | row.outputs) << inputs | row.inputs for row in self.rows)
        heading = f"// From the lowest bit, with widths: {legend}.\n"
        return heading + "".join(f"{word:0{digits}x}\n" for word in words)

    def filled(self, template: str, comment: str, **texts: str) -> str:
        """Return `template` under a header, with the bench's figures and one language's `texts`.

        Each round but the last checks `round_step` more inputs than the one before: a quarter of
        all, up to `_BRIEF`. `comment` is the language's marker for the header.
        """
        count = sum(row.repeats for row in self.rows)
        return layout.header(self.about.splitlines(), comment) + template.format(
            bench=self,
            rows=len(self.rows),
            count=count,
            round_step=min(count // 4, _BRIEF),
            input_bits=sum(self.inputs.values()),
            output_bits=sum(self.outputs.values()),
            repeat_bits=_REPEAT_BITS,
            **texts,
        )

    def connections(self, bit_slice: Callable[[int, int], str]) -> Iterator[tuple[str, str]]:
        """Yield each port's name and the bench's signal for it, which is "" for an open output.

        `bit_slice(low, width)` prints a selection of bits. A field's port has the prefix `in_` or
        `out_` only on a stream. A host's bus is idle, as it has its own bench.
        """
        places = {"decision": ("decision", 0)}  # a vector, and the port's lowest bit in it
        for vector, prefix, fields in (
            ("inputs", "in_", self.inputs),
            ("outputs", "out_", self.outputs),
        ):
            for field, low in lowest_bits(fields).items():
                name = prefix + field if prefix + field in self.syntax.port_names else field
                # A tick acts even without a sample, so it gets no noise between them.
                places[name] = "ticks" if name == "tick" else vector, low
        for port in self.syntax.ports:
            if port.name in places:
                vector, low = places[port.name]
                yield port.name, vector + bit_slice(low, port.width)
            else:
                idle = "zeros" + bit_slice(0, port.width) if port.kind == "input" else ""
                yield port.name, port.name if port.name in _SIGNALS else idle
