"""No monitor that can be written passes a dead source."""

import json

import numpy as np
import pytest
from hypothesis import given, settings

from fewbits import Counter, InputError, Monitor, Predictor, analyze, load, save
from fewbits.exact.tables import machine
from fewbits.golden.model import model
from strategies import deciders, timed_deciders

BACKWARDS = "takes more hits for good"


def decisions(core, samples):
    return model(core).feed({"sample": np.asarray(samples, np.uint8)})["decision"]


@pytest.mark.parametrize(
    ("kind", "turned"),
    [
        ("counter", "decider.mirrored=true"),
        ("block", "decider.mirrored=true"),
        ("window", "decider.mirrored=true"),
        ("steps", "decider.decisions=0/1"),
        ("randomized", "decider.votes=1/-1"),
        ("ladder", "decider.decisions=1/0/0/2"),
        ("star", "decider.decisions=0/1/2"),
        ("bucket,decider.decisions=1/0", "decider.mirrored=true"),
        ("timed_window,decider.decisions=1/0", "decider.mirrored=true"),
    ],
)
def test_a_decider_is_refused_until_it_is_turned_around(kind, turned):
    with pytest.raises(InputError, match=BACKWARDS):
        load(f"monitor:decider={kind}")
    for dead in ([0], [1], [0, 1]):
        assert decisions(load(f"monitor:decider={kind},{turned}"), dead * 3000)[-1000:].all()


@pytest.mark.parametrize(
    "keys",
    [
        "decider.decisions=1/0",
        "decider=ladder,decider.decisions=0/1/1/0",
        "decider=ladder,decider.decisions=0/1/0/1",
        "decider=table,decider.decisions=1/1/0/0",
        "decider=timed_window,decider.thresholds=101",
        "decider=bucket,decider.down=200",
        "decider.hold=true,decider.up=8,decider.threshold=510",
    ],
)
def test_other_ways_to_pass_a_dead_source_are_refused(keys):
    with pytest.raises(InputError, match=BACKWARDS):
        load(f"monitor:{keys}")


def test_python_is_refused_too():
    with pytest.raises(InputError, match=BACKWARDS):
        Monitor(decider=Counter())
    with pytest.raises(InputError, match=BACKWARDS):
        Monitor().changed(decider=Counter())


@settings(max_examples=400)
@given(deciders | timed_deciders)
def test_hits_without_end_hold_any_accepted_decider_in_alarm(decider):
    if decider.inputs != {"sample": 1} or decider.latch or not decider.alarms_on_ones:
        return
    moore = machine(decider).whole().reachable()
    hit = 1 if moore.letters is None else moore.letters[1]
    after = moore.moves[:, hit, 0]  # the first event is a draw that lets every step be taken
    for _ in range(moore.states.bit_length()):
        after = after[after]
    assert moore.decisions[after].all()


@pytest.mark.parametrize("alphabet", range(2, 9))
def test_the_default_decider_follows_the_alphabet(alphabet):
    core = load(f"monitor:predictor.alphabet={alphabet}")
    assert core == Monitor(predictor=Predictor(order=3, alphabet=alphabet)) == load(str(core))
    assert "decider" not in str(core)
    assert load(f"monitor:decider.start=1,predictor.alphabet={alphabet}").decider == (
        core.decider.changed(start=1)
    )
    assert analyze(core.decider, [1 / alphabet, 1.2 / alphabet]).error < 1e-15

    good = np.random.default_rng(0).integers(alphabet, size=300_000)
    assert not decisions(core, good).any()
    for bit in (1 << place for place in range(core.inputs["sample"])):
        stuck_low, stuck_high = good & ~bit, (good | bit)[good | bit < alphabet]
        for stuck in (stuck_low, stuck_high):
            assert decisions(core, np.append(good, stuck))[-50_000:].all()


def test_a_saved_monitor_that_leans_the_wrong_way_opens_whole_with_a_warning(cli, tmp_path):
    core = {"kind": "monitor", "decider": {"kind": "counter", "states": 16, "mirrored": False}}
    (tmp_path / "old.json").write_text(json.dumps({"version": 1, "core": core}))
    (tmp_path / "dead.txt").write_text("0" * 100)
    outcome = cli("run", "old.json", "dead.txt", "--json")
    assert (outcome.json["occupancy"], BACKWARDS in outcome.err) == ([1, 0], True)
    analysis = analyze("old.json", [0.5, 0.6])
    assert analysis.error > 0.5
    assert any(BACKWARDS in note for note in analysis.notes)
    save("old.json", "copy.json")
    assert load("copy.json").decider == Counter()
