"""Cores as text and as JSON."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

from fewbits import Bank, Counter, InputError, Steps, analyze, load, save
from fewbits.files import load_saved
from fewbits.golden.model import model
from fewbits.spec.bounds import (
    AverageError,
    Bits,
    Bounce,
    Chatter,
    ErrorShare,
    Reaction,
    Within,
    WrongEvery,
)
from fewbits.spec.kinds import KINDS
from fewbits.spec.numbers import parse_number
from fewbits.spec.saved import VERSION, Saved
from fewbits.units import format_power, format_time, parse_samples
from strategies import deciders, timed_deciders

STORED = Path(__file__).with_name("saved")


@settings(max_examples=80)
@given(deciders | timed_deciders)
def test_both_forms_read_back(decider):
    is_bankable = not (decider.latch or "tick" in decider.inputs)
    for core in (decider, Bank(decider=decider)) if is_bankable else (decider,):
        assert Saved.from_json(Saved(core, None).to_json()).core == core
        if "<" not in str(core):
            assert load(str(core)) == core


@pytest.mark.parametrize("kind", KINDS)
def test_every_key_has_a_default(kind, tmp_path):
    save(kind, tmp_path / "core.json")
    assert load(tmp_path / "core.json") == load(str(load(kind))) == KINDS[kind]()


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.json")), ids=lambda path: path.stem)
def test_stored_cores_open_whole_and_behave_as_when_they_were_saved(path):
    """These files stand for users' own. Add a folder for each version, and never change one."""
    stored = json.loads(path.read_text())
    reopened = json.loads(Saved.from_json(path.read_text()).to_json())
    assert reopened["core"].items() >= stored["core"].items()
    assert Saved.from_json(json.dumps(reopened)) == load_saved(path)
    assert reopened["version"] == VERSION
    if stored["version"] > 1:
        assert (reopened["requirement"] or {}).items() >= (stored["requirement"] or {}).items()
    core = load(path)
    trace = np.loadtxt(path.with_suffix(".csv"), np.uint8, delimiter=",", ndmin=2)
    inputs = dict(zip(core.inputs, np.ascontiguousarray(trace[: len(core.inputs)]), strict=True))
    assert np.array_equal([*model(core).feed(inputs).values()], trace[len(core.inputs) :])


def test_a_requirement_of_version_1_opens_whole():
    asked = load_saved(STORED / "1" / "ladder.json").requirement
    assert [case.source.p for case in asked.cases] == [0.75, 0.4, 0.2]
    deadlines = [Within(case=k, needed=300, confidence=0.99) for k in range(3)]
    assert (asked.bounds, asked.rate) == ((AverageError(needed=0.02), *deadlines), 1e6)


def test_in_version_1_false_alarms_bind_h0_alone():
    keys = {"p": [0.1, 0.9], "priors": [0.9, 0.1], "false_alarm_every": 1e6, "reaction": 50}
    keys |= {"bits": 5, "hysteresis": True}
    text = json.dumps({"version": 1, "core": {"kind": "counter"}, "requirement": keys})
    asked = Saved.from_json(text).requirement
    assert [case.prior for case in asked.cases] == [0.9, 0.1]
    assert set(asked.bounds) == {
        WrongEvery(case=0, needed=1e6),
        *(ErrorShare(case=k, needed=0.1) for k in (0, 1)),
        *(Reaction(case=k, needed=50) for k in (0, 1)),
        Bits(needed=5),
        Chatter(),
    }


@pytest.mark.parametrize(("version", "steps"), [(2, (4, 31)), (3, (2, 40))])
def test_a_key_that_is_left_out_has_the_default_of_its_version(version, steps):
    core = {"kind": "monitored_health", "test": {"kind": "small_health"}}
    test = Saved.from_json(json.dumps({"version": version, "core": core})).core.test
    assert (test.down, test.top) == steps


def test_a_requirement_of_version_4_keeps_its_device():
    assert load_saved(STORED / "4" / "on_device.json").requirement.device == "ecp5"
    assert load_saved(STORED / "3" / "clocked.json").requirement.device is None


def test_a_requirement_of_version_3_opens_whole():
    asked = load_saved(STORED / "3" / "clocked.json").requirement
    assert (asked.rate, asked.clock_rate, asked.synchronize) == (1e6, 5e7, True)
    bounce = load_saved(STORED / "3" / "bouncing.json").requirement.find(Bounce)
    assert (bounce.needed, bounce.after) == (15, 45)


def test_every_kind_has_a_stored_core():
    assert {path.stem for path in STORED.glob("*/*.json")} >= set(KINDS)


def test_text_as_people_type_it():
    assert load(" counter : states = 1e2 , mirrored=TRUE, ") == Counter(states=100, mirrored=True)
    assert load("randomized:leave_top=25%").leave_top == 0.25
    assert load("bank:decider.states=8").decider == Counter(states=8)
    assert type(Steps(states=np.int64(8), decisions=np.array([0, 1])).states) is int


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("countre", "choose from counter"),
        ("counter:size=3", "keys are states"),
        ("counter:16", "key=value"),
        ("counter:states=1", "from 2"),
        ("counter:states=2.5", "states cannot be 2.5"),
        ("counter:states=many", "many"),
        ("counter:states=4,states=8", "twice"),
        ("counter:states.x=4", "no keys of its own"),
        ("block:up=0", "up must"),
        ("star:thresholds=60/31", "must rise"),
        ("star:alphabet=3,block=4", "block=1"),
        ("steps:up=0.5", "up must"),
        ("steps:up=nan", "up must"),
        ("steps:votes=1/1", "votes"),
        ("ladder:sizes=4/4", "2 entries"),
        ("window:decisions=0/2", "each of 0 to 1"),
        ("randomized:leave_top=1e-9", "rounds to 0"),
        ("bank:decider=predictor", "must be a decider"),
        ("missing.json", "No such file"),
    ],
)
def test_bad_text_names_its_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_star_with_its_own_sets_comes_from_a_file(tmp_path, encoding):
    star = {"kind": "star", "alphabet": 3, "outward": [[0], [2]], "inward": [[2], [0]]}
    path = tmp_path / "my star"
    path.write_text(json.dumps({"version": 1, "core": star}), encoding)
    assert analyze(str(path), [(0.6, 0.2, 0.2), (0.2, 0.2, 0.6)]).error == pytest.approx(1 / 82)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[1]", "looks like"),
        ('{"version": 99, "core": {}}', "later release"),
        ('{"version": 1, "core": {"kind": "counter", "state": 4}}', "no key 'state'"),
        ('{"version": 1, "core": {"kind": "counter", "states": 4, "states": 8}}', "twice"),
        ('{"version": 1, "core": {"kind": "table", "moves": [[0, 1], [0, 7]]}}', "from state 1"),
        ('{"version": 1, "core": {"kind": "star"}, "requirement": {"q": 1}}', "its requirement"),
    ],
)
def test_bad_files_name_their_fault(tmp_path, text, cause):
    (tmp_path / "core.json").write_text(text)
    with pytest.raises(InputError, match=f"core.json: .*{cause}"):
        load(tmp_path / "core.json")


def test_quantities():
    assert parse_number("0.01") == parse_number("1e-2") == parse_number(" 1%") == 0.01
    assert (
        parse_samples("25 µs", 156.25e6)
        == parse_samples("25us", 156.25e6)
        == pytest.approx(3906.25)
    )
    assert parse_samples("1e3", None) == 1000
    assert (format_power(-4000.5), format_power(555)) == ("under 1e-300", "over 1e300")
    assert (format_power(-299.5), format_power(-120)) == ("3.16228e-300", "at most 1e-120")
    assert format_time(9) == "31.7 years"
    with pytest.raises(InputError, match="range of a float"):
        parse_number("1e-400")


def test_a_requirement_of_version_4_opens_whole():
    asked = load_saved(STORED / "4" / "hold_band.json").requirement
    assert [case.only_holds for case in asked.cases] == [False, False, True, True]
    assert [bound.key for bound in asked.bounds] == ["within", "within", "holds", "holds"]
