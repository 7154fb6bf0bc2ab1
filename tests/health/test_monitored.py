"""A health test with a monitor beside it."""

import numpy as np
import pytest

from fewbits import MonitoredHealth, health, load, prove, run, save
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.verify.proofs.claim import proof_of
from support import coin

SMALL = "monitor:predictor.order=1,predictor.rule=majority,predictor.flip_flops=true"
QUICK = MonitoredHealth(
    test=load("small_health:down=1,top=3"),
    monitor=load(f"{SMALL},decider.states=8"),
)


def test_each_alarm_rises_where_that_part_alone_raises_it():
    both = health(1, smallest=True, monitor=SMALL)
    samples = np.concatenate([coin(0.5, 3000), [0, 1] * 500, coin(0.5, 9000), [1] * 50])
    found = run(both, samples)
    alone = [run(part, samples).first_change for part in (both.core.monitor, both.test)]
    assert [found.monitor_alarm, found.test_alarm] == alone
    assert 3000 < found.first_change == alone[0] < 4000 < 13000 < alone[1]
    assert found.outputs["monitor_alarm"][alone[0] - 1 :].all()


def test_the_proof_covers_both_parts_and_their_joint():
    proof = prove(QUICK.changed(test=load("health")))
    assert proof.proved
    assert {"standard", "plain", "joined"} <= {claim.name for claim in proof.claims}


@pytest.mark.parametrize(
    ("old", "new"),
    [("failed_ago[1]", "failed_ago[0]"), ("was_flagged <= flagged", "was_flagged <= 1'b0")],
)
def test_a_planted_bug_in_the_joint_is_found(old, new):
    verilog = export(QUICK, "subject_core").replace(old, new)
    (claim,) = proof_of(QUICK, verilog, Style()).claims()
    assert "it can fail" in claim.failure


def test_refusals(cli):
    save(SMALL, "monitor.json")
    asked = "health", "--monitor", "monitor.json", "--entropy"
    assert cli(*asked, 0.7).refused("0.6156 as the first --p", status=1)
    assert cli(*asked, 2, "--width", 2).refused("same samples")
    assert cli(*asked, 1, "-o", "monitor.json").refused("is an input")
    assert cli("health", "--entropy", 1, "--monitor", "counter").refused("must be a monitor")
    assert cli("verilog", "monitored_health", "--registered").refused("no registered form")
