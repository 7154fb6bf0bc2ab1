"""The claims about a hosted bank hold, and each fails for a planted bug."""

import pytest

import fewbits
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.verify.proofs.claim import proof_of

SMALL = fewbits.load("hosted_bank:channels=2,events=4,bus=wishbone,decider.states=2")


def test_a_large_one_is_proved_at_a_small_size():
    core = "hosted_bank:channels=1000,bus=axi4-lite,decider=randomized"
    proof = fewbits.prove(core, reset="async-low", registered=True)
    assert proof.unbounded
    assert {"machine", "plain", "served", "rate"} <= {claim.name for claim in proof.claims}
    assert (proof.scaled_to.channels, proof.scaled_to.events) == (3, 4)


@pytest.mark.parametrize(
    ("sound", "bug", "broken"),
    [
        # An event is dropped without a word, and a command waits for ever.
        ("queue_overflowed <= (changed", "queue_overflowed <= (1'b0", {"plain"}),
        ("insisting <= waiting", "insisting <= 1'b0 && waiting", {"plain", "served"}),
        ("insisting <= waiting", "insisting <= turn || waiting", {"plain", "rate"}),
        # ACK outlives an aborted cycle.
        ("wb_ack_o = selected && ", "wb_ack_o = ", {"plain"}),
    ],
)
def test_a_planted_bug(sound, bug, broken):
    verilog = export(SMALL)
    assert sound in verilog
    claims = proof_of(SMALL, verilog.replace(sound, bug), Style()).claims()
    assert {each.name for each in claims if "it can fail" in (each.failure or "")} == broken
