"""Requirements whose cases name captures."""

import numpy as np
import pytest

import fewbits
from benchmarks.fitting import capture
from fewbits.designs import captured
from fewbits.exact.recordings import TwoRegimes
from fewbits.requirements.captures import Captures
from fewbits.requirements.file import load_requirement
from support import coin

FILE = """
[[case]]
decision = "good"
{good}
error = 1e-3

[[case]]
decision = "bad"
capture = "bad.csv"
column = "flags[1]"
error = 1e-3
"""


@pytest.fixture
def link(tmp_path):
    """Writes a requirement and its captures into a folder other than the current one."""
    (folder := tmp_path / "link").mkdir()

    def write(good_bits, bad_bits, good='capture = "good.npy"'):
        np.save(folder / "good.npy", good_bits)
        (folder / "bad.csv").write_text("flags\n" + "".join(f"{2 * bit}\n" for bit in bad_bits))
        (folder / "link.toml").write_text(FILE.format(good=good))
        return folder / "link.toml"

    return write


def test_a_design_holds_for_the_true_sources_and_needs_the_captures_no_more(cli, link):
    bad = coin(0.6, 3000)
    path = link(np.zeros(500, bool), bad)
    good_replay, bad_replay = cli("design", path, "-o", "core.json", "--json").json["replays"]
    assert (good_replay["samples"], good_replay["wrong_samples"]) == (500, 0)
    assert bad_replay["right_after"] == fewbits.run("core.json", bad).first_change
    assert cli("check", path, "core.json").status == 0
    assert cli("design", path, "-o", path.with_name("bad.csv")).refused("is an input")

    path.with_name("bad.csv").unlink()
    good, bad = (case.source.p for case in load_requirement("core.json").cases)
    assert (good.low, good.high) == (0, pytest.approx(5.3 / 500, rel=0.02))
    assert bad.low < 0.6 < bad.high
    assert cli("check", "core.json").status == 0
    truth = [{"decision": k, "p": p, "error": 1e-3} for k, p in enumerate([0.005, 0.6])]
    assert fewbits.check({"case": truth}, "core.json")


def test_regimes_come_with_their_whole_ranges_which_narrow_with_length():
    source = TwoRegimes(0, 300, 0.5, 10)
    fit = fewbits.fit(capture(source, 200, seed=0))
    spans = [span for each in fit.regimes for span in (each.p_range, each.length_range)]
    for (low, high), now, later in zip(
        spans, fit.source().values, fit.source(100).values, strict=True
    ):
        assert now.low <= low <= later.low <= later.high <= high <= now.high
        assert now.high - now.low < 1.03 * (high - low)
        assert later.high - later.low < (high - low) / 9


def test_captures_that_are_too_short_are_refused_with_a_length_that_does(cli, link):
    refusal = cli("design", link([0] * 3, [1] * 3))
    assert refusal.refused("too short", "about 3 times as many", "9 of good.npy", status=1)
    assert fewbits.design_core(link([0] * 9, [1] * 9)).check


@pytest.mark.parametrize("sizes", [[9], [2, 2, 1, 4], [1] * 9])
def test_a_replay_counts_from_the_first_right_decision(monkeypatch, sizes):
    bits = np.array([0, 0, 1, 0, 0, 1, 1, 0, 1], np.uint8)
    cases = [{"decision": 0, "p": 0}, {"decision": 1, "capture": bits}]
    requirement = load_requirement({"case": cases}, captures := Captures())
    chunks = [{"sample": part} for part in np.split(bits, np.cumsum(sizes)[:-1])]
    monkeypatch.setattr(captured, "Samples", lambda samples: chunks)
    (replay,) = captured.replays(fewbits.Counter(states=2, mirrored=True), requirement, captures)
    assert (replay.right_after, replay.wrong_spells, replay.wrong_samples) == (3, 2, 3)
    assert replay.last_wrong == 8


@pytest.mark.parametrize(
    ("good", "words"),
    [
        ('capture = "absent.npy"', ["line 4, case 1, capture", "absent.npy: cannot be read"]),
        ('capture = "good.npy"\np = 0.1', ["leave out p"]),
        ('capture = "good.npy"\nclock = 5', ["clock", "str"]),
        ('capture = "good.npy"\nsignal = "a"', ["does not apply to npy"]),
        ('capture = ["good.npy"]', ["one file"]),
        ('p = 0.1\nsignal = "a"', ["line 5, case 1, signal", "needs capture"]),
    ],
)
def test_mistakes(cli, link, good, words):
    assert cli("design", link([0, 0], [1, 1], good)).refused(*words)
