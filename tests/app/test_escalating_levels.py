"""A latch on the last of several decisions, as in CAN's transmit error counter."""

import tomllib

import numpy as np
import pytest

import fewbits
from support import ROOT

CAN, COUNTER = ROOT / "examples" / "can.toml", ROOT / "examples" / "can_counter.v"
OUTPUT = "assign decision = tec[8] ? 2'd2 : tec[7] ? 2'd1 : 2'd0;"


def changed(tmp_path, old, new):
    text = COUNTER.read_text()
    assert old in text
    (tmp_path / "it.v").write_text(text.replace(old, new))
    return tmp_path / "it.v"


def frames_to(goal, p, lowest=0):
    """From each count, the mean frames until it is at `goal` or more, or below `lowest`."""
    matrix, counts = np.zeros((goal + 8,) * 2), np.arange(lowest, goal)
    matrix[counts, counts + 8], matrix[counts, np.maximum(counts - 1, 0)] = p, 1 - p
    return np.linalg.solve(
        np.eye(len(counts)) - matrix[lowest:goal, lowest:goal], [1] * len(counts)
    )


def test_a_right_counter_passes_with_times_from_reset():
    keys = tomllib.loads(CAN.read_text())
    keys["case"][0] |= {"p": "0..6%", "wrong_every": 1}
    keys["case"][1] |= {"holds": 1}
    result = fewbits.check(keys, COUNTER)
    assert result.passed
    expected = frames_to(128, 0.06)[0], frames_to(128, 0.11)[0], frames_to(256, 0.11, 128)[0]
    assert [each["got"] for each in result.bounds[:3]] == pytest.approx(expected, rel=1e-6)
    assert fewbits.check(CAN, COUNTER).passed


def test_a_state_that_is_sure_to_raise_the_alarm_is_no_trap(tmp_path):
    late = f"""wire [1:0] now; reg [1:0] held; {OUTPUT.replace("decision", "now")}
    always @(posedge clk) if (rst) held <= 0; else if (valid) held <= now;
    assign decision = held;"""
    assert fewbits.check(CAN, changed(tmp_path, OUTPUT, late)).passed


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (" && !tec[8]", "", "busoff can fall"),
        ("9'd8", "9'd2", "reaction for passive"),
        ("9'd8", "9'd40", "wrong_every for active"),
        ("tec != 0", "tec != 0 && tec != 128", "never lead to active"),
        ("tec[8] ? 2'd2 : tec[7]", "tec[8] || tec[7]", "never lead to busoff"),
        ("tec[7] ? 2'd1 : 2'd0", "2'd0", "never lead to passive"),
        ("if (rst) tec <= 0", "if (rst) tec[7:0] <= 0", "reset to busoff"),
    ],
)
def test_a_wrong_counter_misses(tmp_path, cli, old, new, words):
    assert cli("check", CAN, changed(tmp_path, old, new)).refused(words, status=1)


def test_what_levels_do_not_take(cli):
    assert cli("design", CAN).refused("exactly two decisions", "check")
    keys = tomllib.loads(CAN.read_text())
    keys["case"][1] |= {"within": "1s"}
    with pytest.raises(fewbits.InputError, match="only glitch or holds or reaction"):
        fewbits.check(keys, COUNTER)
