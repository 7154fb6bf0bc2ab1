"""The monitor's simulated figures, against closed forms, whole chains and the golden model."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array, identity
from scipy.sparse.linalg import spsolve

from fewbits import Monitor, Predictor, Steps, load, run
from fewbits.design.monitors.hit_rates import hit_rates, least_hit_rate
from fewbits.design.monitors.learning import monitor_figures
from fewbits.design.monitors.monte_carlo import _tour, mean_hit_rate, simulate
from fewbits.design.monitors.predictors import predictors
from fewbits.exact.tables import machine
from fewbits.golden.model import model
from fewbits.requirements.values import hypotheses
from support import coin


def decisions(core, samples):
    return model(core).feed({"sample": np.asarray(samples, np.uint8)})["decision"]


def chances_of_guessing_one(rule, width, random_bits=None):
    if random_bits:
        return np.clip(0.5 + (np.arange(2**width) + 1 - 2 ** (width - 1)) / 2**random_bits, 0, 1)
    middles = (np.arange(2**width) + 0.5) / 2**width
    return middles if rule == "counter" else middles.round()


@pytest.mark.parametrize(
    ("rule", "width", "p"), [("counter", 4, 0.6), ("counter", 8, 0.51), ("majority", 3, 0.55)]
)
def test_the_mean_hit_rate_is_that_of_a_walk_between_two_walls(rule, width, p):
    shares = (p / (1 - p)) ** np.arange(2**width)
    agreed = shares @ chances_of_guessing_one(rule, width) / shares.sum()
    exact = agreed * p + (1 - agreed) * (1 - p)
    found = mean_hit_rate(Predictor(rule=rule, width=width), p)
    assert found == pytest.approx(exact, abs=(p - 0.5) / 25)


def whole_error(core, p):
    """The long-run share of decision 0 at order 0, from the chain of counter and decider."""
    moore = machine(core.decider)
    predictor = core.predictor
    ones = chances_of_guessing_one(predictor.rule, predictor.width, predictor.random_bits)
    level, state = np.divmod(np.arange(len(ones) * moore.states), moore.states)
    size, chain = len(level), 0
    for sample, guess in np.ndindex(2, 2):
        chance = (p if sample else 1 - p) * (ones if guess else 1 - ones)[level]
        moved = np.clip(level + 2 * sample - 1, 0, len(ones) - 1)
        target = moved * moore.states + moore.moves[state, int(guess == sample), 0]
        chain = chain + csr_array((chance, (target, np.arange(size))), shape=(size, size))
    balance = (identity(size) - chain).tocsc()
    shares = np.append(spsolve(balance[:-1, :-1], -balance[:-1, [-1]].toarray()), 1)
    return shares[moore.decisions[state] == 0].sum() / shares.sum()


@pytest.mark.parametrize(
    ("rule", "noisy"), [("counter", False), ("majority", False), ("majority", True)]
)
@pytest.mark.parametrize(("width", "p"), [(3, 0.6), (4, 0.6), (6, 0.6), (2, 0.85), (4, 0.85)])
def test_the_estimated_error_is_no_less_than_that_of_the_whole_chain(rule, noisy, width, p):
    predictor = Predictor(order=0, rule=rule, width=width, random_bits=width - 1 if noisy else None)
    _, rate = hit_rates(predictor, (0.5, p))
    up, down = math.log(2 * rate), -math.log(2 * (1 - rate))
    decider = Steps(states=round(24 / up), down=down / up, decisions=(0, 1), start=0)
    # The first suits the predictor, and the others are too eager or too lenient.
    for ratio in (down / up, (down / up) ** 0.7, (down / up) ** 1.5, (down / up) ** 2):
        core = Monitor(predictor=predictor, decider=decider.changed(down=ratio))
        estimate = 10 ** monitor_figures(core, hypotheses([0.5, p], None)).log_errors[1]
        assert 0 < whole_error(core, p) <= estimate


def test_a_simulated_error_is_that_of_the_whole_chain():
    core = load("monitor:predictor.order=0,predictor.rule=counter,decider.states=48")
    assert simulate(core, 0.5, 0.6).error == pytest.approx(whole_error(core, 0.6), rel=0.05)


@given(st.integers(1, 4), st.integers(2, 8))
def test_the_markov_source_favours_a_tour_of_all_contexts(order, alphabet):
    predictor = Predictor(order=order, alphabet=alphabet)
    favourites, visited = _tour(predictor), [0]
    for _ in favourites:
        visited.append((visited[-1] * alphabet + favourites[visited[-1]]) % predictor.contexts)
    assert sorted(visited[1:]) == list(range(predictor.contexts))


@pytest.mark.parametrize("rule", ["counter", "blackwell"])
def test_simulated_times_are_those_of_the_model_after_a_long_good_run(rule):
    core = load(f"monitor:predictor.order=4,predictor.rule={rule}")
    good, runs = 30_000, 150
    times = [
        decisions(core, np.append(coin(0.5, good, seed), coin(0.6, 20_000, runs + seed)))[good:]
        for seed in range(runs)
    ]
    times = np.argmax(times, axis=1) + 1
    runs = simulate(core, 0.5, 0.6)
    assert times.mean() < 1.03 * runs.reaction < 1.2 * times.mean()
    assert np.mean(times > runs.within(0.9)) < 0.15
    assert np.mean(times > runs.within(0.5)) > 0.25


def test_a_monitor_that_never_alarms_has_no_time():
    runs = simulate(Monitor(), 0.5, 0.51, effort=10**6)
    assert (runs.reaction, runs.within(0.99), runs.error) == (math.inf, math.inf, 1)


def test_the_majority_rule_is_not_offered_where_it_would_pass_a_square_wave():
    wave = [1, 1, 1, 1, 0, 0, 0, 0] * 2000  # 75% predictable at order 3
    majority = Monitor(predictor=Predictor(order=3, rule="majority"))
    assert not all(decisions(majority, wave[phase:]).any() for phase in range(8))
    for predictor in predictors(Predictor(order=3), (0.5, 0.6)):
        assert all(decisions(Monitor(predictor=predictor), wave[n:])[-1] for n in range(8))
    assert next(predictors(Predictor(order=3), (0.5, 0.95))).draw_bits == 0


@settings(max_examples=25)
@given(st.lists(st.integers(0, 1), min_size=2, max_size=12), st.integers(0, 2), st.integers(1, 3))
def test_no_pattern_has_fewer_hits_than_the_least(pattern, order, random_bits):
    predictor = Predictor(
        order=order, rule="majority", width=4, random_bits=random_bits, lfsr_bits=17
    )
    result = run(predictor, np.resize(pattern, 40_000))
    assert result.score >= least_hit_rate(predictor, result.envelope) - 0.01


@pytest.mark.parametrize(
    "keys",
    [
        {"rule": "blackwell"},
        {"width": 7},
        {"seed": 9},
        {"alphabet": 3},
        {"lfsr_bits": 31},
        {"flip_flops": False},
    ],
)
def test_what_the_user_gave_is_kept(keys):
    offered = list(predictors(Predictor(order=2, **keys), (0.5, 0.9)))
    assert offered
    assert all(getattr(each, key) == keys[key] for each in offered for key in keys)
