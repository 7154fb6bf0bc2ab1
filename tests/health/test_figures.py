"""The exact figures beside whole chains and opponents that are solved the plain way."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits import Health, ImpossibleError, SmallHealth, health
from fewbits.documents.health_argument import argument
from fewbits.exact.health import approved, smallest
from fewbits.exact.health.figures import health_figures
from fewbits.exact.health.sources import Values
from fewbits.golden.health import ApprovedStep
from fewbits.golden.model import model
from fewbits.golden.registers import registers

SOURCES = [[Values(0.5, 2)], [Values(0.7, 1), Values(0.3, 1)], [Values(0.2, 3), Values(0.4, 1)]]


def spread(source):
    return [each.chance for each in source for _ in range(each.number)]


def whole_chain(rule, registers, alarm, alphabet):
    """`moves[state, sample]` of a model from reset, where the last state is the alarm."""
    states, moves = {(0,) * registers: 0}, []
    for state in (queue := list(states)):
        for sample in range(alphabet):
            rule.step(after := list(state), sample, 0)
            if after[0] < alarm and (new := tuple(map(int, after))) not in states:
                states[new] = len(queue)
                queue.append(new)
            moves.append(states.get(tuple(after), -1))
    return np.reshape(moves, (-1, alphabet)) % (len(states) + 1)


def small_chain(core):
    return whole_chain(registers(core).rule, 3, core.top, core.alphabet)


def matrix(moves, chances):
    """Among the states without an alarm. `chances` may have a row for each."""
    steps = np.zeros((len(moves), len(moves) + 1))
    np.add.at(steps, (np.arange(len(moves))[:, None], moves), chances)
    return steps[:, :-1]


def mean_times(moves, chances):
    return np.linalg.solve(np.eye(len(moves)) - matrix(moves, chances), np.ones(len(moves)))


def quickest(moves, likeliest):
    """Policy iteration for a source that knows the state, and gives no value a higher chance."""
    shares = np.diff(np.minimum(likeliest * np.arange(moves.shape[1] + 1), 1))
    times = np.zeros(len(moves))
    for _ in range(30):
        ranks = np.append(times, 0)[moves].argsort(axis=1).argsort(axis=1)
        times = mean_times(moves, shares[ranks])
    return times[0]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("cutoffs", [(2, 3, 4), (3, 5, 7), (4, 4, 6), (6, 6, 8), (5, 4, 9)])
def test_the_pair_equals_its_whole_chain(cutoffs, source):
    chances, given = spread(source), approved.Cutoffs(*cutoffs)
    moves = whole_chain(ApprovedStep(*cutoffs), 6, 1, len(chances))
    whole = mean_times(moves, chances)[0]
    assert approved.mean_time(given, source) == pytest.approx(whole, rel=1e-8)
    assert 0 < approved.least_mean_time(given, max(chances)) < whole


def test_the_pairs_bound_holds_against_a_source_that_knows_its_state():
    cutoffs = approved.Cutoffs(5, 7, 9)
    least = quickest(whole_chain(ApprovedStep(*cutoffs), 6, 1, 3), 0.4)
    assert least / 3 < approved.least_mean_time(cutoffs, 0.4) < least


def test_on_fair_bits_the_pair_is_a_little_sooner_than_a_run_alone():
    """A run of n fair bits takes a mean of 2^n − 1, and a window fails about once in 2^40."""
    sooner = 1 - health_figures(Health(alpha=2**-40)).false_alarm_every / (2**41 - 1)
    assert 0.5 / 512 < sooner < 2 / 512


@st.composite
def small_tests(draw):
    patience = draw(st.sampled_from([None, 2, 3]))
    steps = {"up": draw(st.integers(1, 3)), "down": draw(st.integers(0 if patience else 1, 3))}
    claim = {"width": 2, "entropy": draw(st.sampled_from([1, 1.5, 2]))}
    return SmallHealth(**claim, **steps, top=draw(st.integers(4, 9)), patience=patience)


@given(small_tests())
def test_a_small_test_equals_its_whole_chain(core):
    walk, moves = smallest.transitions_of(core), small_chain(core)
    whole = mean_times(moves, spread(SOURCES[2]))[0]
    assert smallest.mean_time(walk, SOURCES[2]) == pytest.approx(whole, rel=1e-7)
    assert smallest.matches_only_hasten(walk)
    least = smallest.least_mean_time(walk, core.likeliest)
    assert least == pytest.approx(quickest(moves, core.likeliest), rel=1e-7)
    stuck = max(mean_times(moves, np.eye(4)[value]).max() for value in range(4))
    # The figure also covers counts that reset never leads to.
    assert round(stuck) <= smallest.longest_stuck(walk) <= round(stuck) + core.up - 1


def test_a_match_that_delays_the_alarm_is_noticed():
    walk = smallest.MatchTransitions(np.array([1, 0, smallest.ALARM]), np.array([2, 0, 1]))
    assert not smallest.matches_only_hasten(walk)


@pytest.mark.parametrize(
    "keys", [{"down": 3, "top": 15}, {"down": 0, "top": 28, "patience": 2}], ids=str
)
def test_no_distribution_of_the_other_values_is_caught_less_surely(keys):
    core = SmallHealth(entropy=2, width=2, **keys)
    moves, caught = small_chain(core), []
    for weak, first, second in product((0.5, 0.55), np.linspace(1 / 3, 1, 5), (0.5, 1)):
        others = (1 - weak) * np.array([first, (1 - first) * second, (1 - first) * (1 - second)])
        silent = np.linalg.matrix_power(matrix(moves, [weak, *others]), 50_000).sum(axis=1)
        caught.append(1 - silent.max())
    assert min(caught) - 0.05 < health_figures(core).weakened_chance <= min(caught) < 0.9


@given(small_tests())
def test_the_passing_share_is_that_of_the_best_sequence(core):
    core = core.changed(width=1, entropy=1, up=1)
    moves = small_chain(core)
    most = np.zeros(len(moves))
    for _ in range(300):
        most = (np.append(most, -np.inf)[moves] + [0, 1]).max(axis=1)
    # The figure also covers states that reset never leads to.
    assert 0 <= smallest._most_ones(*smallest.transitions_of(core), 300) - most.max() <= 1


def alarms(core, bits):
    return model(core).feed({"sample": np.asarray(bits, np.uint8)})["decision"][-1]


@settings(max_examples=12)
@given(st.sampled_from([1, 0.8, 0.5]), st.integers(1, 2000), st.integers(0, 1), st.integers(0, 99))
def test_the_smallest_catches_any_bits_with_the_weakened_share(entropy, block, value, seed):
    """The common value is spread as evenly as it can be, and then shuffled within blocks."""
    core = health(entropy, smallest=True).core
    common = np.diff(np.ceil(core.weakened * np.arange(50_001)))
    assert alarms(core, common == value)
    order = np.argsort(np.arange(50_000) // block + np.random.default_rng(seed).random(50_000))
    assert alarms(core, common[order] == value)


def test_bits_that_alternate_more_than_independent_ones_are_caught():
    """A Markov source with the weakened share of ones, and a lag-1 correlation of −0.2."""

    def caught(core):
        rule, share = small_chain(core), core.weakened
        ones = share - 0.2 * (np.array([0, 1]) - share)  # after a zero, and after a one
        moves = np.minimum(2 * rule.repeat(2, axis=0) + [0, 1], 2 * len(rule))
        steps = matrix(moves, np.tile(np.c_[1 - ones, ones], (len(rule), 1)))
        return 1 - np.linalg.matrix_power(steps, 50_000)[0].sum()

    assert caught(SmallHealth(down=4, top=31)) == pytest.approx(0.33, abs=0.03)
    assert caught(health(1, smallest=True).core) > 1 - 1e-9


def test_the_default_is_the_smallest_for_its_claim():
    assert health(1, smallest=True).core == SmallHealth()


def test_the_datasheets_own_script_gives_the_passing_share(capsys):
    core = SmallHealth(down=4, top=31)
    exec(re.search(r"```python\n(.*)```", argument(core), re.DOTALL)[1], {})
    share = float(capsys.readouterr().out.split()[-1])
    assert share == health_figures(core).passing_share == pytest.approx(4 / 5, abs=1e-3)


def test_the_datasheets_own_script_gives_the_figures(capsys):
    core = SmallHealth(entropy=4, width=8, up=2, down=1, top=15, patience=2)
    exec(re.search(r"```python\n(.*)```", argument(core), re.DOTALL)[1], {})
    printed = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    found = health_figures(core)
    expected = [found.false_alarm_at_least, found.stuck_within, found.weakened_chance]
    assert printed == pytest.approx(expected, rel=1e-5)
    assert 0.01 < found.weakened_chance < 0.99


@pytest.mark.parametrize(
    ("width", "entropy", "power", "bits"),
    [
        (1, 1, 30, 7),
        (1, 0.8, 40, 7),
        (1, 0.84, 40, 13),
        (1, 0.5, 30, 8),
        (4, 2, 30, 8),
        (8, 4, 30, 12),
        (8, 8, 30, 14),
    ],
)
def test_the_smallest(width, entropy, power, bits):
    assert health(entropy, width, 2**-power, smallest=True).core.state_bits == bits


@settings(max_examples=8)
@given(st.integers(1, 8), st.floats(0.1, 0.8), st.integers(20, 40))
def test_the_smallest_meets_all_in_half_the_bits(width, share, power):
    claim = share * width, width, 2**-power
    found = health(*claim, smallest=True)
    assert found.figures.false_alarm_at_least >= 2**power
    assert found.figures.stuck_within <= np.ceil(100 / claim[0]) + 1
    assert found.figures.weakened_chance >= 0.5
    assert width > 1 or found.figures.passing_share < found.test.weakened
    assert 2 * found.core.state_bits <= Health(entropy=claim[0], width=width).state_bits


def test_a_claim_that_no_small_test_meets():
    with pytest.raises(ImpossibleError, match="use the approved tests"):
        health(8, 8, 2**-40, smallest=True)
