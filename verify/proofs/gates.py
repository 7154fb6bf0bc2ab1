"""A decider's exported Verilog as gates, and the claims that need no model of it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.machine import Machine
from fewbits.hdl.style import Style
from fewbits.rtl.decider import SYNCHRONIZER
from fewbits.spec.core import Decider
from fewbits.spec.leaning import resting_sample
from fewbits.verify.extract.circuit import ONE, UNKNOWN, Trits, all_codes, numbers, trits
from fewbits.verify.extract.elaboration import elaborate
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.sources import Sources
from fewbits.verify.proofs.claim import Claim

LFSR_REGISTER = "lfsr_state"
_SPELLED_BITS = 24

Check = tuple[str, str, str, Callable[[], None]]
"""A claim's name, statement and scope, and what raises RefutedError unless it holds."""


class RefutedError(Exception):
    """Its message is the counterexample."""


class Gates:
    """`ports` has the places of each input's bits among the circuit's inputs.

    An LFSR is cut off and its register made the input `lfsr`, so that every draw is covered. A
    synchronizer is cut off too, so that `sample` is its output, and has a claim of its own.
    """

    def __init__(self, core: Decider, verilog: str, style: Style) -> None:
        self.core, self.style = core, style
        self.netlist = netlist = elaborate(Sources.of_text(verilog))
        nets = {name: list(port.bits.values()) for name, port in netlist.inputs.items()}
        (self._clock,) = nets.pop("clk")
        self.lfsr = nets["lfsr"] = netlist.wires[LFSR_REGISTER] if core.lfsr else []
        self._pins = [bit for bits in nets.values() for bit in bits]
        self._synchronizer = [bit for name in SYNCHRONIZER for bit in netlist.wires.get(name, [])]
        nets["sample"] = self._synchronizer[-1:] or nets["sample"]
        starts = accumulate(map(len, nets.values()), initial=0)
        self.ports = {
            name: range(start, start + len(bits))
            for (name, bits), start in zip(nets.items(), starts, strict=False)
        }
        # The reader gives a function's variables flip-flops too. `lower` adds any that matter.
        state = [bit for bit in netlist.flip_flops if "." not in netlist.names.get(bit, "")]
        self.circuit = lower(
            netlist,
            clock=self._clock,
            inputs=[bit for bits in nets.values() for bit in bits],
            outputs=list(netlist.ports["decision"].bits.values()),
            registers=[bit for bit in state if bit not in self.lfsr + self._synchronizer],
        )

    def inputs(self, *, reset: int = 0, **values: int | None) -> Trits:
        """Reset and `clear` are off unless they are given. Any other input that is not, is x."""
        row = np.full(self.circuit.inputs, UNKNOWN, np.uint8)
        given = {self.style.reset_port: reset != self.style.active_low, "clear": 0} | values
        for name, places in self.ports.items():
            if (value := given.get(name)) is not None:
                row[places] = trits(int(value), len(places))
        return row

    def register(self, name: str) -> list[int]:
        """The places of its bits in the state, lowest first. A field of no bits has no register."""
        return [self.circuit.registers.index(bit) for bit in self.netlist.wires.get(name, [])]

    @property
    def states(self) -> str:
        """The scope of a claim about all of them."""
        bits = len(self.circuit.registers)
        return f"all {f'{1 << bits:,}' if bits < _SPELLED_BITS else f'2^{bits}'} register values"

    def decisions(self, states: Trits) -> NDArray[np.uint8]:
        """They may depend on no input but an asynchronous reset, and on no x in `states`."""
        free = ["clear"] if self.style.asynchronous else ["clear", self.style.reset_port]
        _, found = self.circuit.step(states, self.inputs(reset=0, **dict.fromkeys(free)))
        require((found != UNKNOWN).all(axis=1), "the decision depends on an input, or a timer")
        return numbers(found).astype(np.uint8)

    def in_use(self, hardware: Machine) -> NDArray[np.bool_]:
        """The states that reset leads to, and any latched alarm, which `clear` leads out of."""
        return hardware.reached() | self.core.latch & (hardware.decisions > 0)

    def claims(self, checks: Iterable[Check]) -> Iterator[Claim]:
        """The outcomes of `checks`, between the claims about reset and about a latch."""
        scope = self.states
        reset = "reset", "One clock of reset gives the power-up state", scope, self._reset
        latch = "latch", "An alarm stays until clear gives the power-up state", scope, self._latch
        delayed = "The sample first passes two flip-flops", "all inputs", self._synchronized
        for name, statement, scope, check in (
            reset,
            *([("synchronizer", *delayed)] if self.core.synchronize else []),
            *checks,
            *([latch] if self.core.latch else []),
        ):
            failure = None
            try:
                check()
            except RefutedError as error:
                failure = str(error)
            except MemoryError:
                failure = "the proof ran out of memory"
            yield Claim(name, statement, str(self.core), scope, failure)

    def require_rising_edges(self) -> None:
        flip_flops = self.netlist.flip_flops.values()
        if not all(each.rising and each.clock == self._clock for each in flip_flops):
            raise RefutedError("a flip-flop is not on the rising edge of clk")

    def _reset(self) -> None:
        flip_flops = self.netlist.flip_flops.values()
        if {each.load != "0" for each in flip_flops} - {self.style.asynchronous}:
            raise RefutedError(f"a flip-flop's reset is not {self.style.reset_in_words}")
        self._require_restart(self.inputs(reset=1, clear=None))

    def _synchronized(self) -> None:
        stages = lower(
            self.netlist,
            clock=self._clock,
            inputs=self._pins,
            outputs=[],
            registers=self._synchronizer,
        )
        require(len(stages.registers) == 2, "it has other flip-flops")
        # Each case is the inputs, and where they lead from each of the four codes.
        codes, resting = np.arange(4), 3 * resting_sample(self.core)
        require(stages.initial == trits(resting, 2), "it powers up otherwise")
        cases: list[tuple[Trits, ArrayLike]] = [
            (self.inputs(reset=1, clear=None), resting),
            (self.inputs(clear=1) if self.core.latch else self.inputs(reset=1), resting),
            (self.inputs(valid=0), codes),
            *((self.inputs(valid=1, sample=bit), 2 * codes + bit) for bit in (0, 1)),
        ]
        for inputs, targets in cases:
            after, _ = stages.step(all_codes(2), inputs)
            require((after == trits(targets, 2)).all(axis=1), "it steps otherwise")

    def _latch(self) -> None:
        circuit = self.circuit
        deciding = circuit.support(len(circuit.registers))
        states = np.full((1 << len(deciding), len(circuit.registers)), UNKNOWN, np.uint8)
        states[:, deciding] = all_codes(len(deciding))
        after, decisions = circuit.step(states, self.inputs())
        _, later = circuit.step(after, self.inputs())
        require((decisions[:, 0] != ONE) | (later[:, 0] == ONE), "the alarm can fall")
        self._require_restart(self.inputs(clear=1))

    def _require_restart(self, inputs: Trits) -> None:
        circuit = self.circuit
        (after,), _ = circuit.step(np.full(len(circuit.registers), UNKNOWN, np.uint8), inputs)
        wrong = (after == UNKNOWN) | (after != circuit.initial)
        if names := self.netlist.names_of(np.array(circuit.registers)[wrong].tolist()):
            raise RefutedError(f"not so for {', '.join(names)}")


def require(holds: ArrayLike, otherwise: str) -> None:
    """`holds` has an entry for each register value."""
    if not np.all(holds):
        raise RefutedError(f"from register value {np.argmin(holds):#x} {otherwise}")
