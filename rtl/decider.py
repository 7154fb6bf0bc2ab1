"""A decider's transition logic around one register."""

from amaranth import Const, EnableInserter, Module, ResetInserter, Signal, Value
from amaranth.lib import wiring

from fewbits.rtl.labels import described
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.ports import StreamComponent, component, drive, members
from fewbits.rtl.rule import Inputs, rule
from fewbits.spec.core import Core, Decider

SYNCHRONIZER = ("sample_meta", "sample_sync")
"""The names of its flip-flops, from the pin inwards."""


@component.register(Decider)
class DeciderRegister(wiring.Component):
    """Takes `sample` on each clock with `valid` high. Reset wins over `valid`.

    `decision` depends on the state alone, so it reflects a sample one clock later. There is no
    flip-flop beyond the state, any LFSR and any synchronizer, unless `registered` asks for the
    decision in one. That is loaded from the next state, so it adds no delay.

    A `tick` acts whether or not `valid` is high. With a latch the state stays once the decision is
    not 0, until `clear` resets it.
    """

    def __init__(self, core: Decider, registered: bool = False) -> None:
        """Declare `valid`, the core's own inputs and output, and `clear` if it has a latch."""
        self.core, self.registered = core, registered
        inputs = {"valid": 1, **core.inputs} | ({"clear": 1} if core.latch else {})
        super().__init__(members(inputs, core.outputs))

    def elaborate(self, platform: object) -> Module:
        """Build the rule's registers, under the clock enable and any latch.

        The registers are in the submodule `machine`, so that the enable and `clear` can be put on
        all of them at once. They move on a sample or a tick, unless the rule takes that enable as
        an input. A registered decision needs a flip-flop of its own only if no field is the
        decision already.

        The rule's `advance` loads its registers with the next state, while `successor` only
        computes that, so that the decision can be taken from it too. `core.tick_period` is set if
        there is a port `tick`. A latch works by turning the enable off while the decision is 1.
        """
        m, machine, logic = Module(), Module(), rule(self.core)
        state = logic.registers()
        sample = self._synchronized(m) if self.core.synchronize else self.sample
        numbers = {name: getattr(self, name) for name in self.core.firmware_ports}
        inputs = Inputs(sample, random_draw(m, self.core.lfsr, self.valid), numbers=numbers)
        moving = self.valid
        if self.core.tick_period:
            inputs, moving = inputs._replace(tick=self.tick, valid=self.valid), moving | self.tick
        if not logic.needs_enable:
            inputs, moving = inputs._replace(valid=self.valid, enable=moving), Const(1)
        if self.registered and not logic.decision_field:
            verdict = Signal.like(self.decision, name="verdict", init=logic.first_decision)
            successor = logic.successor(machine, state, inputs)
            machine.d.sync += [state.eq(successor), verdict.eq(logic.decide(successor))]
            drive(m, self, decision=described(verdict, "the decision in that state"))
        else:
            logic.advance(machine, state, inputs)
            drive(m, self, decision=logic.decide(state))
        if self.core.latch:
            machine = ResetInserter(self.clear)(EnableInserter(moving & ~self.decision)(machine))
        else:
            machine = EnableInserter(moving)(machine)
        m.submodules += machine
        return m

    def _synchronized(self, m: Module) -> Value:
        """Pass the sample through two flip-flops, which reset to a bit that raises no alarm."""
        resting, stages = self.core.resting_sample, Module()
        # The attribute makes Vivado place the two together, and keep them out of a shift register.
        first, second = (
            Signal(name=name, init=resting, attrs={"async_reg": "true"}) for name in SYNCHRONIZER
        )
        described(first, "the synchronizer's first stage, which may be metastable")
        described(second, "its second stage")
        with stages.If(self.valid):
            stages.d.sync += [first.eq(self.sample), second.eq(first)]
        m.submodules += ResetInserter(self.clear)(stages) if self.core.latch else stages
        return second


class DeciderStream(StreamComponent):
    """A decider between two streams: each sample yields the decision after it, a clock later.

    The output's payload is the present decision at all times, valid or not.
    """

    def elaborate(self, platform: object) -> Module:
        """Build the decider and the handshake.

        The decider's state serves as the output register, so a sample is taken only when the last
        output has gone or is going.
        """
        m = Module()
        m.submodules.decider = decider = DeciderRegister(self.core, self.registered)
        drive(m, self.i, ready=self.o.ready | ~self.o.valid)
        drive(m, decider, valid=self.i.valid & self.i.ready)
        drive(m, self.o, payload=decider.decision)
        for name in self.core.inputs:
            value = self.i.payload[name]  # A tick would act even without a transfer.
            m.d.comb += getattr(decider, name).eq(
                decider.valid & value if name == "tick" else value
            )
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)
        return m


def streamed(core: Core, registered: bool = False) -> wiring.Component:
    """Return the hardware for `core` between two streams, which only a bare decider lacks."""
    return (DeciderStream if isinstance(core, Decider) else component)(core, registered)
