"""The claims that every decider has, which need no model of what it decides.

They are about its reset, its clock enable, and any synchronizer, latch and LFSR.

A *place* is the index of a flip-flop in the state. `Gates` gives `now` and `after`, the BDDs of
some places before and after a clock, and `require`, which refutes a claim unless a BDD is always
true. `circuit.step` simulates a clock in 0, 1 and x, and returns the next states and the outputs.
The circuit's last root, −1, is the decision's top bit.

`not_reset(**ports)` gives the places that one clock with those ports may leave off their power-up
values, where None makes a port x. `initial` gives the power-up value of some places as one number.
`inputs()` is a row with reset and `clear` off, and x on the other ports. `refute_if` refutes a
claim if its condition is true, and `require_rows` unless every row of a table is.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, reduce
from operator import xor
from typing import Any

from fewbits.hdl.style import Style
from fewbits.rtl.decider import SYNCHRONIZER
from fewbits.verify.extract.circuit import ONE, all_codes
from fewbits.verify.extract.diagrams import Formula, Number
from fewbits.verify.extract.elaboration import elaborate
from fewbits.verify.extract.sources import Sources
from fewbits.verify.proofs.claim import Claim
from fewbits.verify.proofs.gates import LFSR_REGISTER, Gates, RefutedError, refute_if, require_rows

_MOST_BITS_IN_FULL = 23
"""The number of values of a wider state is written as a power of two."""


class GateProof(Gates):
    """The proof of a decider on its gates. A subclass adds the claims about its decisions."""

    parts: Mapping[str, Style] = {}

    def __init__(self, core: Any, verilog: str, style: Style) -> None:
        """Read `verilog` as gates, and word the scope of a claim about every register value."""
        super().__init__(elaborate(Sources.of_text(verilog)), style)
        self.core = core
        bits = len(self.places)
        values = f"{1 << bits:,}" if bits <= _MOST_BITS_IN_FULL else f"2^{bits}"
        self.every_state = f"all {values} register values"

    def claims(self) -> Iterator[Claim]:
        """Try to prove each claim, and yield it with its outcome.

        `hold` is about the clock enable. A core has a `tick_period` only if it has the port `tick`.
        """
        core = self.core
        yield self.claim("reset", "One clock of reset gives the power-up state", self._reset)
        if core.synchronize:
            statement = "The sample first passes two flip-flops"
            yield self.claim("synchronizer", statement, self._synchronizer, "all inputs")
        idle = "valid and tick" if core.tick_period else "valid"
        yield self.claim("hold", f"With {idle} low the state stays", self._hold)
        yield from self.own_claims()
        if core.latch:
            statement = "An alarm stays until clear gives the power-up state"
            yield self.claim("latch", statement, self._latch)
        if core.lfsr:
            statement = "The LFSR resets to its seed, and steps by its polynomial"
            yield self.claim("lfsr", statement, self._lfsr, f"all 2^{core.lfsr.length} values")

    @abstractmethod
    def own_claims(self) -> Iterator[Claim]:
        """Yield the claims about what this kind of core decides."""

    def claim(self, name: str, statement: str, check: Callable[[], None], scope: str = "") -> Claim:
        """Run `check`, which raises RefutedError unless the statement holds, and record that."""
        failure = None
        try:
            check()
        except RefutedError as error:
            failure = str(error)
        except MemoryError:
            failure = "the proof ran out of memory"
        return Claim(name, statement, str(self.core), scope or self.every_state, failure)

    @cached_property
    def decision(self) -> Formula:
        """The output of a core with two decisions."""
        return self.known(self.roots([-1]), self.free, "the decision can be x")[0]

    @property
    def no_latched_alarm(self) -> Formula:
        """The condition that no latched alarm has stopped the core. Without a latch it is true."""
        return ~self.decision if self.core.latch else self.true

    def require_rising_edges(self) -> None:
        """Refute unless all flip-flops share the clock, as one step of the gates assumes."""
        for each in self.netlist.flip_flops.values():
            is_other = not each.rising or each.clock != self.clock
            refute_if(is_other, "a flip-flop is not on the rising edge of clk")

    def require_zero_start(self) -> None:
        """Refute unless every flip-flop is on the clock, and starts at 0."""
        self.require_rising_edges()
        refute_if(self.initial(self.places), "a register does not start at 0")

    def _reset(self) -> None:
        """Refute unless reset is of the style's kind, and gives the power-up state.

        A flip-flop's `load` is its asynchronous control, or "0" if it has none. `clear` is left as
        x.
        """
        for each in self.netlist.flip_flops.values():
            is_other = (each.load != "0") != self.style.asynchronous
            refute_if(is_other, f"a flip-flop's reset is not {self.style.reset_in_words}")
        self._require_restart(reset=1, clear=None)

    def _require_restart(self, **ports: int | None) -> None:
        wrong = sorted(self.not_reset(**ports))
        refute_if(wrong, f"not so for {self.names(wrong)}")

    def _hold(self) -> None:
        """Refute unless every flip-flop keeps its value while `valid` and `tick` are low."""
        state = self.now(self.places)
        for place, after in enumerate(self.after(self.places, valid=0, tick=0)):
            self.require(after.equiv(state[place]), f"{self.names([place])} can move", state=state)

    def _latch(self) -> None:
        """Refute unless a decision of 1 outlasts any clock, and `clear` gives the power-up state.

        It tries every value of the flip-flops that feed the decision, with x in all others. A step
        gives the outputs from before its edge, so a second one shows the decision after the first.
        """
        deciding = self.circuit.support(-1)
        states = self.unknown_states(1 << len(deciding))
        states[:, deciding] = all_codes(len(deciding))
        after, decisions = self.circuit.step(states, self.inputs())
        _, later = self.circuit.step(after, self.inputs())
        require_rows((decisions != ONE) | (later == ONE), "the alarm can fall")
        self._require_restart(clear=1)

    def _synchronizer(self) -> None:
        """Refute unless the sample shifts through two flip-flops, which reset to rest.

        At rest both hold the sample that raises no alarm. Other claims cut the synchronizer out, so
        this one takes the gates `whole`. `shifted` lists the next values: the sample, and then the
        first flip-flop.
        """
        whole = Gates(self.netlist, self.style, cut=False)
        places = whole.register(*SYNCHRONIZER)
        refute_if(len(places) != 2, "it does not have two flip-flops")
        refute_if(self.core.latch and whole.not_reset(clear=1) & {*places}, "it ignores clear")
        shifted = whole.value("sample") + whole.now(places[:1])
        _require_shifts(whole, places, 0b11 * self.core.resting_sample, "rest", shifted)

    def _lfsr(self) -> None:
        """Refute unless the LFSR starts from its seed, and moves one draw on each valid clock.

        The register's bits, earliest first, are extended by the recurrence. The next value is that
        sequence without its first `width` bits.

        The recurrence is s[t + length] = s[t] xor s[t + tap] for each tap, and a draw has `width`
        bits. Other claims take the draw as an input, so this one takes the gates `whole`, with the
        LFSR.
        """
        whole, lfsr = Gates(self.netlist, self.style, cut=False), self.core.lfsr
        sequence = whole.value(LFSR_REGISTER)
        for time in range(lfsr.width):
            sequence.append(reduce(xor, (sequence[time + tap] for tap in (0, *lfsr.taps))))
        places = whole.register(LFSR_REGISTER)
        _require_shifts(whole, places, lfsr.initial, "its seed", sequence[lfsr.width :])


def _require_shifts(
    gates: Gates, places: list[int], start: int, name: str, shifted: Number
) -> None:
    """Refute unless a shift register resets to `start`, and becomes `shifted` on valid clocks.

    On other clocks it must keep its value. `name` says what `start` is, for the message.
    """
    misses_reset = gates.not_reset(reset=1, clear=None) & {*places}
    refute_if(gates.initial(places) != start or misses_reset, f"it does not start from {name}")
    for valid, wanted, fault in (
        (1, shifted, "steps wrongly"),
        (0, gates.now(places), "moves with valid low"),
    ):
        for bit, found in enumerate(gates.after(places, valid=valid)):
            gates.require(found.equiv(wanted[bit]), f"bit {bit} {fault}")
