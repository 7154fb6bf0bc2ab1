"""The proof of a hosted bank, by comparing it with the plain version in `host.sv`."""

from collections.abc import Iterator

from amaranth import Module
from amaranth.lib import wiring

from fewbits.hdl.export import verilog_of
from fewbits.hdl.style import Style
from fewbits.hdl.verilog import bit_range
from fewbits.rtl.lfsr import random_draw
from fewbits.rtl.ports import drive, members
from fewbits.rtl.rule import Inputs, rule
from fewbits.spec.core import Decider
from fewbits.spec.host import LATENCY, HostedBank
from fewbits.verify.proofs.checker import by_invariant
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.harness import HarnessProof


@proof_of.register(HostedBank)
class HostProof(HarnessProof):
    """Proves the streams, the commands, the events and the bus in one harness."""

    @property
    def parts(self) -> dict[str, Style]:
        """The inner core that is also proved alone, which is the decider, with its style.

        A bank registers its stream, and not its decider's decision, so only the kind of reset is
        kept.
        """
        return {"decider": Style(self.style.reset)}

    def claims(self) -> Iterator[Claim]:
        """Yield the claims `plain`, `served` and `rate`.

        `check` runs `by_invariant` on the harness `host.sv`, whose goals are in this order. It
        proves the first by induction, and the others by reachability. `longest_wait` is the most
        clocks that a host's command waits before it holds up the input.
        """
        core, patience = self.core, self.core.longest_wait
        statements = {
            "plain": "Its streams, registers, events and bus equal the plain version's",
            "served": f"A command takes at most {core.longest_command} clocks, plus any stalls",
            "rate": f"A command holds up the input at most once, and only after {patience} clocks",
        }
        step = verilog_of(PlainStep(core.decider))
        return self.check(statements, by_invariant, "host", self._macros(), {"plain_step": step})

    def _macros(self) -> dict[str, object]:
        """Return the macros that fit `host.sv` to this core: its sizes, its bus and its registers.

        `subject` is the core, and `step` is the plain version's `PlainStep`. A register that this
        core lacks is replaced by a constant.

        A macro such as `plain_bus` picks the harness's code for that bus. `LATENCY` has one more
        clock with an output register. `STATE` and `START` are the width and the reset value of one
        channel's state.
        """
        core, registered = self.core, self.style.registered
        logic, (inputs, outputs) = rule(core.decider), core.host_pins
        channel, sample = core.inputs["channel"], core.inputs["sample"]
        # Bit 3 of `sampling_ago` is the access of age 4, which meets its entry and uses the draw.
        same_lfsr = "subject.lfsr_state == step.lfsr_state && subject.sampling_ago[3] == steps[4]"
        return {
            "CHANNELS": core.channels,
            "EVENTS": core.events,
            "PATIENCE": core.longest_wait,
            "LONGEST": core.longest_command,
            "LATENCY": LATENCY + registered,
            "SAMPLE": sample,
            "CHANNEL": channel,
            "DECISION": core.outputs["decision"],
            "ADDRESS": core.address_bits,
            "STATE": logic.layout.size,
            "START": f"{logic.layout.size}'d{logic.layout.const(logic.start).as_bits()}",
            core.bus.replace("-", "_") + "_bus": 1,
            "BUS_INPUTS": ", ".join(f"input {bit_range(n)}{pin}" for pin, n in inputs.items()),
            "BUS_OUTPUTS": " ".join(f"wire {bit_range(n)}{pin};" for pin, n in outputs.items()),
            # The lemmas need these registers of the subject, whose names depend on the core.
            # The numbers are the lengths of their delay lines in the core.
            "CHANNELS_BY_AGE": _by_age("channel", channel, 5),
            "SAMPLES_BY_AGE": _by_age("sample", sample, 4),
            "ADDRESSES_BY_AGE": _by_age("table_address", channel, 3),
            "WAITED": "subject.waited" if core.longest_wait > 1 else "0",
            "SPARE_VALID": "subject.spare_valid" if registered else "1",
            "SAME_LFSR": same_lfsr if core.decider.lfsr else "1",
        }


def _by_age(name: str, bits: int, clocks: int) -> str:
    """Return the Verilog for the copies that `delay_line` keeps of a value, the oldest first.

    Those of a single bit are in one shift register.
    """
    if bits == 1:
        return f"subject.{name}_ago"
    return "{" + ", ".join(f"subject.{name}_age{age}" for age in range(clocks, 0, -1)) + "}"


class PlainStep(wiring.Component):
    """Gives a decider's `decision` in the state `basis`, and the state `stepped` that follows."""

    def __init__(self, core: Decider) -> None:
        """Declare the ports: the decider's own, the two states, and `advance` to step its LFSR."""
        self.core, bits = core, core.register_bits
        inputs = {"advance": 1, "basis": bits, **core.inputs}
        super().__init__(members(inputs, {"stepped": bits, **core.outputs}))

    def elaborate(self, platform: object) -> Module:
        """Build the rule's logic, with an LFSR if it needs one."""
        m, logic = Module(), rule(self.core)
        state = logic.layout(self.basis)
        inputs = Inputs(self.sample, random_draw(m, self.core.lfsr, self.advance))
        drive(m, self, stepped=logic.successor(m, state, inputs), decision=logic.decide(state))
        return m
