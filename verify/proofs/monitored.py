"""The proof that a health test with a monitor is its two parts, joined as they should be."""

from collections.abc import Iterator, Mapping

from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.rtl.predictor import predictor_latency
from fewbits.spec.monitored import MonitoredHealth
from fewbits.verify.proofs.checker import by_correspondence
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.harness import HarnessProof


@proof_of.register(MonitoredHealth)
class JoinedProof(HarnessProof):
    """Compares the core with separate copies of its parts. The properties are in `monitored.sv`."""

    parts: Mapping[str, Style] = {"test": Style(), "monitor": Style()}

    def claims(self) -> Iterator[Claim]:
        """Yield the claim `joined`.

        The harness has the core beside separate exports of its test and its monitor, and pairs off
        their registers. The monitor's latency is its predictor's, and a clock each for the hit and
        the decider.

        `check` runs that comparison on `monitored.sv`, with these macros and modules. `RANDOM`
        connects the port for random bits, if the core has one. With an asynchronous reset, the
        harness never raises it.
        """
        core, draws = self.core, self.core.inputs.get("random")
        macros = {
            "SAMPLE": core.inputs["sample"],
            "VERDICT": core.monitor.outputs["decision"],
            "RANDOM": f", .in_random(random[{draws - 1}:0])" if draws else "",
            "LATENCY": predictor_latency(core.monitor.predictor) + 2,
        }
        modules = {"test_core": export(core.test), "monitor_core": export(core.monitor)}
        says = {
            "joined": "Each output has the test's alarm and the monitor's, and clear resets both"
        }
        resets = ", with no reset" if self.style.asynchronous else ""
        scope = f"every input and stall, from power-up{resets}"
        return self.check(says, by_correspondence, "monitored", macros, modules, scope)
