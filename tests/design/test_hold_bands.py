"""Designs with a hold band, held to `check` and to a solver that shares no code with it."""

import re

import numpy as np
import pytest

import fewbits
from benchmarks.hold_bands import BANDS, SONET, compared
from fewbits import Bucket, InputError, check, design_core
from simulators import icarus, needs
from solver import power

RATE = 155.52e6
BAND = SONET.keys(clear="4.6s", declare="0.95s")

# It prints the next level for each level, end of a period and word, and then the periods' ends.
_BENCH = """
module dut_tb;
  reg clk = 0, rst = 0;
  reg [7:0] sample = 0;
  wire decision;
  integer level, due, word, clock;
  dut it(.clk(clk), .rst(rst), .valid(1'b1), .sample(sample), .decision(decision));
  task step; begin #1 clk = 1; #1 clk = 0; end endtask
  initial begin
    for (level = 0; level < {levels}; level = level + 1)
      for (due = 0; due < 2; due = due + 1)
        for (word = 0; word < 256; word = word + 1) begin
          it.level = level; it.timer = due ? {last} : word; sample = word;
          #1 $write("%0d ", decision);
          step; $write("%0d ", it.level);
        end
    rst = 1; step; rst = 0; sample = 0;
    $write("\\n%0d", it.level);
    for (clock = 1; clock <= 2 * {last} + 2; clock = clock + 1) begin
      it.level = 1; step;
      if (it.level == 0) $write(" %0d", clock);
    end
  end
endmodule
"""


@pytest.fixture(scope="module")
def design():
    return design_core(BAND, minimize="bits")


class Simulated:
    """A bucket of 8-bit words as dense matrices, from what Icarus makes of its Verilog."""

    def __init__(self, core, folder):
        (folder / "dut.v").write_text(fewbits.verilog(core, "dut"))
        (folder / "dut_tb.v").write_text(_BENCH.format(levels=core.levels, last=core.period - 1))
        table, ticks = (np.array(line.split(), int) for line in icarus(folder)[1].splitlines())
        decisions, self.moves = np.moveaxis(table.reshape(-1, 2, 256, 2), -1, 0)
        self.decisions, (self.start, self.period, second) = decisions[:, 0, 0], ticks
        assert second == 2 * self.period

    def matrices(self, p):
        """Those of an ordinary clock and of a tick."""
        ones = np.bitwise_count(np.arange(256))
        chances = p**ones * (1 - p) ** (8 - ones)
        return np.einsum("ldwm,w->dlm", np.eye(len(self.moves))[self.moves], chances)

    def late(self, p, truth, samples):
        """The chance of being wrong then, from the worst level at any of 33 phases."""
        (clock, tick), wrong = self.matrices(p), self.decisions != truth
        whole, chances = power(clock, self.period - 1) @ tick, []
        for to_go in np.linspace(0, self.period - 1, 33, dtype=int).tolist():
            periods, rest = divmod(int(samples // 8) - to_go - 1, int(self.period))
            later = power(whole, periods) @ power(clock, rest) @ wrong
            chances.append((power(clock, to_go) @ tick @ later).max())
        return max(chances)

    def holds(self, p, truth):
        """The mean samples until it is left, in whole periods, from the worst level entered."""
        right, matrices = self.decisions == truth, self.matrices(p)
        clock, tick = np.where(right[:, np.newaxis], matrices, np.eye(len(right)))
        staying = (power(clock, self.period - 1) @ tick)[np.ix_(right, right)]
        periods = np.full(len(right), np.inf)
        periods[right] = np.linalg.solve(np.eye(right.sum()) - staying, np.ones(right.sum()))
        return periods[[self.start, *self.moves[~right].ravel()]].min() * self.period * 8


def test_a_band_is_met_in_few_bits_and_beats_a_window_with_two_thresholds(design):
    window = design.candidates[-1]
    assert design.core.state_bits <= 26 < window.core.state_bits
    assert check(BAND, design.core).passed
    assert window.core.release < window.core.thresholds[0]
    assert {reading.bound.key for reading in window.misses} == {"within"}


@needs("iverilog")
def test_a_separate_solver_confirms_it_on_the_exported_verilog(design, tmp_path):
    gates, bounds = Simulated(design.core, tmp_path), design.check.bounds
    assert gates.late(1e-7, 0, 4.6 * RATE) < 0.01
    assert gates.late(1e-6, 1, 0.95 * RATE) < 0.01
    for bound, edge, others in (bounds[2], 5e-7, [3e-7, 4e-7]), (bounds[3], 2e-7, [2.5e-7]):
        truth = int(bound["decision"] == "bad")
        assert gates.holds(edge, truth) == pytest.approx(bound["got"], rel=1e-4)
        assert min(gates.holds(p, truth) for p in [edge, *others]) >= 3600 * RATE


def test_hold_bands_are_saved_and_exported_but_have_no_error(design, tmp_path, cli):
    (tmp_path / "core.json").write_text(design.to_json())
    assert [b["bound"] for b in cli("check", "core.json", "--json").json["bounds"]][2:] == [
        "holds"
    ] * 2
    assert len(cli("analyze", "core.json", "--priors", "0.9,0.1", "--json").json["errors"]) == 2
    assert re.search(r"holds.*at least 1 h", cli("verilog", "core.json").out)
    assert design.analysis.error < 1e-9


@pytest.mark.parametrize("band", [BANDS[0], BANDS[3]], ids=["single bits", "a wide band"])
def test_other_bands_beat_the_best_window(band):
    row = compared(band)
    assert max(row["ratio, clear"], row["ratio, declare"]) <= 0.85
    assert row["bits"] <= row["window's bits"]


def test_firmware_sets_the_threshold_of_a_band():
    def band(p):
        keys = SONET._replace(good=p / 10, low=p / 5, high=p / 2, bad=p, holds="1min")
        return keys.keys(clear=900 / p, declare=200 / p)

    core = design_core([band(1e-6), band(1e-7)]).core
    assert list(core.firmware_ports) == ["period"]
    assert core.upper_ups[0] > core.ups[0]
    assert check(band(1e-7), core).passed


def test_a_design_that_flaps_names_the_key_that_stops_it(design, cli):
    short = ("design", "--p", "0.1,0.4", "--error", "1e-2", "--word", "8", "--minimize", "bits")
    assert "only the key holds" in cli(*short).out
    assert design.as_dict()["flapping"] is None


def test_each_decision_needs_a_case_that_calls_for_it():
    with pytest.raises(InputError, match="holds never asks for bad"):
        design_core(BAND | {"case": [BAND["case"][0], BAND["case"][3]]})


def test_a_band_that_reaches_a_deadline_is_named_at_once():
    too_wide = BAND["case"][2] | {"p": "0..2e-6"}
    with pytest.raises(fewbits.ImpossibleError, match=r"holds for good .* within for bad"):
        design_core(BAND | {"case": [*BAND["case"][:2], too_wide]})


def test_a_least_time_in_each_decision_gives_a_streak():
    cases = [{"decision": k, "p": k, "within": 100} for k in (0, 1)]
    cases += [{"decision": k, "p": "0..1", "holds": 50} for k in (0, 1)]
    assert design_core({"case": cases}, minimize="bits").core == fewbits.Streak(rise=50, fall=50)


def test_one_pair_of_steps_misses_the_band():
    cases = [case | {"p": p} for case, p in zip(BAND["case"][2:], (5e-7, 2e-7), strict=True)]
    result = check(BAND | {"case": cases}, Bucket(period=173287, sizes=(17, 71), up=1, word=8))
    assert [each["met"] for each in result.bounds] == [True, False]
