"""Each shortcut of the analysis, on random machines and random RTL, against the long way round."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from fewbits.exact.bounce import Edge
from fewbits.exact.clocks import Clocked
from fewbits.exact.figures import chain_of
from fewbits.exact.glitch import shortest_glitch
from fewbits.exact.machine import Machine
from fewbits.exact.monotone import helpful_direction
from fewbits.exact.structure import structure
from fewbits.exact.timed_machine import with_timer
from fewbits.exact.timers.one_period import pruned
from fewbits.exact.timers.shortened import clocks_in_step, shortened
from fewbits.requirements.values import hypotheses
from fewbits.spec.sources import Bursts, Independent
from fewbits.spec.wiring import Wiring
from fewbits.subjects.module import ModuleSubject
from fewbits.subjects.subject import Conditions
from fewbits.verify.extract.sources import Sources

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
sources = st.sampled_from(
    [*(Independent(p=p) for p in (0.003, 0.3, 0.99)), Bursts(p=0.02, burst=3)]
)


def plain_machine(random, states):
    moves = random.integers(states, size=(states, 2, 1), dtype=np.int32)
    return Machine(moves, random.integers(2, size=states, dtype=np.uint8), 0).reachable()


def line_machine(random, states):
    """Mostly a counter, so that it takes some samples to change its decision."""
    steps = np.array([-1, 1]) * random.choice([0, 1, 1, 1, 2, states], (states, 2))
    moves = (np.arange(states)[:, np.newaxis] + steps).clip(0, states - 1).astype(np.int32)
    decisions = (np.arange(states) >= states // 2).astype(np.uint8)
    return Machine(moves[:, :, np.newaxis], decisions, 0).reachable()


def restarted_machine(random):
    states = int(random.integers(2, 6))
    lengths = random.choice(
        [1, int(random.integers(40, 90)), int(random.integers(90, 200))], states
    )
    lengths[0] = 64
    moves = random.integers(states, size=(states, 2, 2), dtype=np.int32)
    stays = random.random((states, 2)) < 0.5
    moves[:, :, 0] = np.where(stays, np.arange(states)[:, np.newaxis], moves[:, :, 0])
    moves[lengths == 1, :, 0] = moves[lengths == 1, :, 1]
    restarts = (lengths[moves[:, :, 0]] != lengths[:, np.newaxis]) | (
        random.random((states, 2)) < 0.2
    )
    restarts[lengths == 1] = True
    decisions = random.integers(2, size=states, dtype=np.uint8)
    untimed = Machine(moves[..., :1], decisions, 0)
    return with_timer(untimed, moves[:, :, np.newaxis], lengths, restarts[..., np.newaxis])


def assert_same_figures(timed, whole, source, truth, slack):
    ours, theirs = (chain_of(each, source, truth) for each in (timed, whole))
    for name in ("log_error", "log_wrong_every", "log_first_change"):
        if abs(expected := getattr(theirs, name)) < 100 or math.isinf(expected):
            assert getattr(ours, name) == pytest.approx(expected, abs=1e-7), name
    if abs(theirs.log_reaction) < 100:
        late = 10**ours.log_reaction - 10**theirs.log_reaction
        assert abs(late) <= slack + 1e-6 * 10**theirs.log_reaction
    else:
        assert math.isinf(ours.log_reaction) == math.isinf(theirs.log_reaction)
    if theirs.log_reaction < 3 and (exact := theirs.deadline(0.9)) and exact.samples > 1:
        assert ours.log_deadline(0.9, math.inf) >= math.log10(exact.samples)
        assert slack or not ours.is_late(0.9, exact.samples)


def assert_same_structure(timed, whole):
    ours, theirs = structure(timed, 2), structure(whole, 2)
    assert [each.decision for each in ours.traps] == [each.decision for each in theirs.traps]
    assert (ours.stuck, ours.levels) == (theirs.stuck, theirs.levels)


@settings(max_examples=150)
@given(seeds, sources, st.integers(0, 1))
def test_a_restarted_counter_has_the_figures_of_the_whole_state_space(random, source, truth):
    machine = restarted_machine(random)
    timed, whole = pruned(machine), machine.whole().reachable()
    assume(timed.lengths.max() > 1)
    assert_same_figures(timed, whole, source, truth, clocks_in_step(timed))
    assert_same_structure(timed, whole)


RTL = """
module it(input clk, rst, sample, output decision);
  localparam [31:0] NEXT = {following};
  localparam [7:0] RESTARTS = {restarts};
  localparam [3:0] OUTPUTS = {outputs};
  reg [1:0] state;
  reg [8:0] count;
  wire due = count == {last};
  always @(posedge clk)
    if (rst) begin state <= 0; count <= {first}; end
    else begin
      state <= NEXT[{{due, state, sample, 1'b0}} +: 2];
      count <= due || RESTARTS[{{state, sample}}] ? {first} : count {sign} 1;
    end
  assign decision = OUTPUTS[state];
endmodule
"""


@settings(max_examples=16)
@given(seeds, sources, st.integers(0, 1))
def test_rtl_with_a_long_counter_has_the_figures_of_the_whole_state_space(random, source, truth):
    length, down = int(random.integers(150, 500)), random.random() < 0.5
    following = random.integers(4, size=16)
    following[:8] = np.where(random.random(8) < 0.5, np.arange(8) // 2, following[:8])
    text = RTL.format(
        following=int(following @ 4 ** np.arange(16)),
        restarts=int((random.random(8) < random.choice([0, 0.3])) @ 2 ** np.arange(8)),
        outputs=random.choice([0b1010, 0b1100, 0b1000, 0b0110]),
        first=length * down,
        last=length * (not down),
        sign="-" if down else "+",
    )
    arguments = Conditions(hypotheses([0.1, 0.9])), Sources.of_text(text), Wiring()
    timed, whole = (ModuleSubject(*arguments, most) for most in (1, 1 << 22))
    vars(whole)["netlist"] = timed.netlist
    timed, whole = timed.nominal, whole.nominal
    assume(timed.machine.period)
    assert_same_figures(
        timed.analyzable, whole.analyzable, source, truth, clocks_in_step(timed.machine)
    )
    assert_same_structure(timed.machine, whole.machine)


def outputs(machine, state, samples):
    shown = []
    for sample in samples:
        state = machine.moves[state, sample, 0]
        shown.append(machine.decisions[state])
    return shown


@settings(max_examples=100)
@given(seeds, st.integers(2, 12), st.integers(0, 1))
def test_the_shortest_pulse_in_a_train_is_that_of_trying_each_length(random, states, stuck):
    machine = line_machine(random, states)
    moves, rest = machine.moves[:, :, 0], [stuck] * machine.states
    entered = {machine.start, *moves[:, stuck]}
    starts = {s for s in entered if {machine.decisions[s], *outputs(machine, s, rest)} == {stuck}}

    def gets_through(length):
        reached = {(state, 0) for state in starts}
        for _ in range(machine.states * (length + 1)):
            reached |= {(moves[state, stuck], 0) for state, _ in reached}
            reached |= {(moves[state, 1 - stuck], n + 1) for state, n in reached if n < length}
        return any(machine.decisions[state] != stuck for state, _ in reached)

    expected = next(filter(gets_through, range(1, states + 1)), math.inf)
    assert shortest_glitch(machine, stuck, decision=stuck) == expected


@settings(max_examples=100)
@given(seeds, st.integers(2, 9), st.integers(0, 1), st.sampled_from([None, 1, 3]))
def test_the_longest_bounce_is_that_of_trying_every_input(random, states, level, after):
    machine = line_machine(random, states)
    starts = range(machine.states)
    for _ in range(after or states):
        starts = {machine.moves[state, 1 - level, 0] for state in starts}

    def is_clean(length):
        runs = product(starts, product((0, 1), repeat=length))
        shown = (
            [1 - level, *outputs(machine, state, [*bounce, *[level] * 2 * states])]
            for state, bounce in runs
            if machine.decisions[state] != level
        )
        return all(np.count_nonzero(np.diff(np.array(each, int))) == 1 for each in shown)

    expected = next((max(length - 1, 0) for length in range(11) if not is_clean(length)), 10)
    assert min(Edge(shortened(machine), level, level, after).longest_bounce, 10) == expected


@settings(max_examples=100)
@given(seeds, st.integers(2, 8))
def test_a_direction_is_only_given_where_no_figure_turns(random, states):
    machine = line_machine(random, states)
    direction = helpful_direction(machine, 1)
    assume(direction)
    chains = [chain_of(machine, Independent(p=p), 1) for p in np.linspace(0.05, 0.95, 10)]
    for figure in ("log_error", "log_reaction"):
        values = np.clip([getattr(each, figure) for each in chains], -99, 99)
        assert (direction * np.diff(values) < 1e-9).all()


@given(seeds, st.integers(2, 40))
def test_a_step_of_several_clocks_is_those_clocks_in_turn(random, clocks):
    machine = plain_machine(random, 7)
    (sampled,) = Clocked(machine, clocks, has_valid=False).sampled()
    for state, sample in np.ndindex(machine.states, 2):
        shown = np.array([machine.decisions[state], *outputs(machine, state, [sample] * clocks)])
        assert sampled.machine.decisions[sampled.machine.moves[state, sample, 0]] == shown[-1]
        assert sampled.changes[state, sample, 0, 0] == np.count_nonzero(np.diff(shown.astype(int)))


@pytest.mark.parametrize("clocks", [3, 7, 10])
def test_the_rounded_periods_lie_on_both_sides_of_the_true_one(clocks):
    """A window of 200 clocks raises its alarm for 3 ones, each of which is held for a step."""
    count, alarm = np.divmod(np.arange(8), 2)
    moves = np.empty((8, 2, 4), np.int32)
    for sample, idle in np.ndindex(2, 2):
        moves[:, sample, 2 * idle] = 2 * np.minimum(count + sample * (1 - idle), 3) + alarm
        moves[:, sample, 2 * idle + 1] = 2 * sample * (1 - idle) + (count == 3)
    untimed = Machine(moves, alarm.astype(np.uint8), 0, chances=(1, 0))
    timed = with_timer(untimed, moves.reshape(8, 2, 2, 2), 200)
    source = Independent(p=0.02)

    def errors(machine):
        steps = Clocked(machine, clocks, has_valid=True).sampled()
        each_alone = (replace(each.machine, other_starts=()).reachable() for each in steps)
        return [chain_of(each, source, 0).log_error for each in each_alone]

    (exact,), rounded = errors(timed.whole().reachable()), errors(timed)
    assert min(rounded) - 1e-9 <= exact <= max(rounded) + 1e-9
    assert max(rounded) - min(rounded) < 0.1
