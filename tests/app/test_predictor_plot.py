"""`run` on a predictor, and `run --plot` on any core."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits import Predictor
from fewbits.golden.model import model
from fewbits.plots.run import DecisionTrace, ScoreTrace
from support import coin, real_data


def test_the_ring_oscillator_is_predicted_as_well_as_can_be(cli):
    result = cli("run", "predictor:order=1", real_data("ringOsc-nist.bin"), "--json").json
    assert (result["samples"], result["mismatches"]) == (1_000_000, 0)
    assert round(result["envelope"], 6) == 0.839329
    assert result["score"] == pytest.approx(0.839329, abs=0.001)


@pytest.mark.parametrize(
    ("core", "label"),
    [("predictor:order=2,rule=majority,width=2", "envelope 1.0000"), ("counter", "decision")],
)
def test_a_run_is_drawn(cli, core, label):
    Path("bits.txt").write_text("0011" * 100)
    assert cli("run", core, "bits.txt", "--plot", "run.svg").status == 0
    assert f"<!-- {label} -->" in Path("run.svg").read_text()


def test_a_plot_that_cannot_be_written_leaves_nothing(cli):
    Path("bits.txt").write_text("01")
    assert cli("run", "counter", "bits.txt", "--plot", "run.doc").refused(".png")
    assert cli("run", "counter", "bits.txt", "--plot", "a.png", "-o", "a.png").refused("its own")
    assert [path.name for path in Path().iterdir()] == ["bits.txt"]


def test_the_score_is_traced_exactly_at_few_points():
    core, samples = Predictor(order=1), coin(0.8, 300_000)
    guesses, trace = model(core).feed({"sample": samples})["guess"], ScoreTrace(core)
    for chunk in np.array_split(np.arange(len(samples)), 7):
        trace.add({"sample": samples[chunk]}, {"guess": guesses[chunk]})
    hits, points = np.cumsum([0, 0, *(guesses[:-1] == samples[1:])]), trace.points()
    assert max(points) == len(samples)
    assert len(points) < 400
    assert all(figures["score"] == hits[count] / count for count, figures in points.items())


@given(st.integers(0, 99_999), st.lists(st.integers(1, 99_999), unique=True, max_size=5))
def test_a_single_wrong_decision_shows_in_its_bin_alone(glitch, cuts):
    decisions, trace = np.zeros(100_000, np.uint8), DecisionTrace()
    decisions[glitch] = 2
    for chunk in np.split(decisions, sorted(cuts)):
        trace.add({}, {"decision": chunk})
    assert trace.bin_size == 64
    assert np.flatnonzero(trace.highest > 0).tolist() == [glitch // 64]
    assert (trace.lowest[: 100_000 // 64] == 0).all()
