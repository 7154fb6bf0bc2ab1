"""A test bench that drives and checks every pin of a module on every clock.

It is the bench of a stream that never stalls, with a vector for each clock. Reset is one of its
inputs, so it has one round.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fewbits.hdl.benches.bench import Bench, Row
from fewbits.spec.core import lowest_bits

_MASK = "a mask of the output bits that count"
_ABOUT = """\
Replays random reads, clears, stalls and resets, and checks every output on every clock against \
fewbits' model. It prints PASS, or prints FAIL and stops."""


class PinLevels(NamedTuple):
    """The pins, so many times in a row. `rst` is active high, whatever the module's is.

    An output is a value and a mask of the bits that are specified. A missing one has none,
    and a missing input is 0.
    """

    repeats: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, tuple[int, int]]


class PinBench(Bench):
    """A bench for the module of `bench`, with the same parameters, whose rows are `clocks`."""

    about, rounds, parts = _ABOUT, 1, ("pins",)

    def __init__(self, bench: Bench, clocks: Sequence[PinLevels]) -> None:
        """Make each port but the clock a field of a row, and add a mask as wide as the outputs.

        `inputs` and `outputs` have the width of each field, and `_lows` its lowest bit among those
        of its side. `stem` starts the names of the bench and its files.
        """
        super().__init__(bench.core, bench.syntax, rows=[], clearing=0, settings={})
        self.parameters, self.stem = bench.parameters, f"{self.name}_host"
        _, *ports = self.syntax.ports  # The bench makes the clock itself.
        self.inputs, self.outputs = (
            {port.name: port.width for port in ports if port.kind == kind}
            for kind in ("input", "output")
        )
        self.outputs[_MASK] = sum(self.outputs.values())
        self._lows = lowest_bits(self.inputs) | lowest_bits(self.outputs)
        self.rows = [self._row(*clock) for clock in clocks]

    def _row(
        self, repeats: int, inputs: Mapping[str, int], outputs: Mapping[str, tuple[int, int]]
    ) -> Row:
        """Pack one clock's pins into a row.

        The upper half of its outputs is the mask of the specified bits, and the lower half has
        their values. A mask is cut to its port's width, since −1 may stand for all bits. `rst_n` is
        there for a module whose reset is active low.
        """
        levels = {"rst_n": 1 - inputs["rst"], **inputs}
        given = sum(levels.get(name, 0) << self._lows[name] for name in self.inputs)
        expected = known = 0
        for name, width in self.outputs.items():
            value, mask = outputs.get(name, (0, 0))
            expected |= value << self._lows[name]
            known |= mask % (1 << width) << self._lows[name]
        return Row(repeats, given, known << self._lows[_MASK] | expected & known)
