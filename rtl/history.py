"""What a predictor remembers of its inputs."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data, wiring

from fewbits.rtl.labels import named, new_signal
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.logic import at_least
from fewbits.rtl.ports import drive, members
from fewbits.spec.predictor import Predictor


class History(wiring.Component):
    """Takes `payload` on each clock with `take` high.

    `symbol` is the payload's sample, where a code past the alphabet counts as its last symbol.
    `context` numbers the last `order` symbols taken, and `whole` says that there were that many.
    `draw` is the random draw for the guess that follows them. `next_context` includes `symbol`.
    """

    def __init__(self, core: Predictor) -> None:
        self.core, contexts = core, range(core.contexts)
        inputs = {"take": 1, "payload": data.StructLayout(core.inputs)}
        outputs = {
            "symbol": range(core.alphabet),
            "context": contexts,
            "next_context": contexts,
            "whole": 1,
            "draw": core.draw_bits,
        }
        super().__init__(members(inputs, outputs))

    @classmethod
    def taking(cls, m: Module, core: Predictor, take: Value, payload: data.View) -> "History":
        """Add a history to `m` that takes `payload` on each clock with `take` high."""
        m.submodules.history = history = cls(core)
        drive(m, history, take=take, payload=payload)
        return history

    def elaborate(self, platform: object) -> Module:
        """Build the shift register of symbols, and the register of the draw.

        The register starts as a single 1, so that bit reaches the top after `order` symbols, and is
        `whole`. No counter is needed.

        Each sample loads `draw` from the payload's field `random`, if the core has that input, and
        else from the LFSR.
        """
        m = Module()
        core, sample = self.core, self.payload.sample
        # A marker leads the first symbol through the register, and stays when it reaches the top.
        register = new_signal(
            "symbols",
            "the latest lowest, behind a marker that stops at the top",
            core.order * len(sample) + 1,
            init=1,
        )
        shifted = Cat(self.symbol, register)[: len(register)] | self.whole << len(register) - 1
        shifted = named("shifted", shifted)
        drawn = random_draw(m, core.lfsr, self.take)
        with m.If(self.take):
            m.d.sync += [
                register.eq(shifted),
                self.draw.eq(self.payload.random if "random" in core.inputs else drawn),
            ]
        drive(
            m,
            self,
            symbol=Mux(at_least(sample, core.alphabet), core.alphabet - 1, sample),
            whole=register[-1],
            context=self._number(register[:-1]),
            next_context=self._number(shifted[:-1]),
        )
        return m

    def _number(self, symbols: Value) -> Value | int:
        """Read `symbols` as the digits of one number, so that the table has no gaps.

        The base is the size of the alphabet. If that is a power of two, the bits are that number
        already.
        """
        base, bits = self.core.alphabet, len(self.symbol)
        if base == 1 << bits:
            return symbols
        return sum(symbols.word_select(k, bits) * base**k for k in range(self.core.order))
