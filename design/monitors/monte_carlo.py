"""Simulates a whole monitor, for the figures that depend on its predictor's learning.

Two p-predictable sources are tried, each from reset and after a long good run. One is a biased
coin. The other is a Markov source that visits all contexts equally often, so that each must be
learned. Every run is seeded.

A source is *p-predictable* if in each context one symbol, its *favourite*, comes with chance p. A
`Game` is a predictor's rule in the form that compiled code takes, and a table has a row of counters
for each context.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import count, product, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.tables import machine
from fewbits.golden.predictor import Counters, Game, fresh_counters, guess_from, learn
from fewbits.loops import compiled
from fewbits.spec.monitor import Monitor
from fewbits.spec.predictor import Predictor

HORIZON = 50_000_000
"""The most samples that an alarm is awaited for."""

EFFORT = 20_000_000
"""The samples to spend on one source and one start."""

_LEAST_RUNS = 16
_MOST_RUNS = 1000
_ASSURANCE = 0.95
"""The chance that a bound which is drawn from the runs is not too low."""

_AGED_ROWS = 256
"""So many sets of counters stand for the contexts after a long good run."""
_MOST_AGEING_SAMPLES = 1 << 14


class _Predictable(NamedTuple):
    """A source that gives each context's favourite with chance `p`, and else any other symbol."""

    favourites: NDArray[np.int64]
    alphabet: int
    p: float


class _DeciderTable(NamedTuple):
    """A decider as `moves[state, hit, event]`, and the states in which it is `right`.

    `cuts` is the cumulative distribution of its random events.
    """

    moves: NDArray[np.int32]
    cuts: NDArray[np.float64]
    right: NDArray[np.bool_]


_NO_DECIDER = _DeciderTable(np.zeros((1, 2, 1), np.int32), np.ones(1), np.zeros(1, bool))
"""A decider with the one state 0, for runs in which only the predictor matters."""


@dataclass(frozen=True, eq=False)
class MonteCarloRuns:
    """How a monitor did on sources of one predictability.

    `times` has the samples until the decision was right and stayed so, in the runs of each source
    and start. It is empty if one outlasted the horizon. `error` is the worse source's share of
    wrong decisions in `watched` samples after that.
    """

    times: list[NDArray[np.float64]]
    error: float
    watched: int

    @property
    def reaction(self) -> float:
        """Bound the mean time from above by Student's t, for the slowest source and start."""
        from scipy.stats import sem, t  # slow to import

        bounds = (each.mean() + t.ppf(_ASSURANCE, len(each) - 1) * sem(each) for each in self.times)
        return float(max(bounds, default=math.inf))

    def within(self, confidence: float) -> float:
        """Bound from above the time that a share `confidence` of runs keep.

        The runs are too few to show a far quantile. So this is the tolerance limit of a log-normal
        fit, unless they show a later one.
        """
        from scipy.stats import nct, norm, sem

        def bound(times: NDArray[np.float64]) -> float:
            logs = np.log(times)
            noncentrality = norm.ppf(confidence) * math.sqrt(len(times))
            margin = nct.ppf(_ASSURANCE, len(times) - 1, noncentrality) * sem(logs)
            fitted = math.exp(logs.mean() + margin)
            return math.ceil(max(fitted, np.quantile(times, confidence)))

        return max(map(bound, self.times), default=math.inf)

    def late_at(self, samples: NDArray[Any]) -> Any:
        """Return the share of runs longer than `samples`, for the slowest source and start."""
        groups: Any = self.times or [[math.inf]]
        return np.max([np.less.outer(samples, each).mean(axis=-1) for each in groups], axis=0)


@cache
def simulate(
    core: Monitor, good: float, bad: float, truth: int = 1, effort: int = EFFORT
) -> MonteCarloRuns:
    """Time how long `core` takes to decide `truth` on sources of the predictability `bad`.

    Half the runs follow a long stretch of the predictability `good`.

    Such a run is not played from its start. It draws each context's counters from `_aged_counters`,
    with the decider as far from its alarm as misses take it. Each source and start is run until its
    `effort` is spent. The error comes from one more run, which is watched only after twice the
    longest time to settle.
    """
    predictor = core.predictor
    game = Game.of(predictor)
    moore = machine(core.decider).whole()
    moves = moore.moves if moore.letters is None else moore.moves[:, moore.letters]
    decider = _DeciderTable(moves.copy(), np.cumsum(moore.chances), moore.decisions == truth)
    # `moves[:, 0, 0]` is each state's move on a miss, with the first random event.
    calm = _farthest_from_alarm(moves[:, 0, 0], moore.decisions, moore.start)
    generator = np.random.default_rng(0)
    seeds = count()
    aged = _aged_counters(predictor, good)
    fresh = np.tile(fresh_counters(predictor), (predictor.contexts, 1))

    def times_to_settle(source: _Predictable, after_good_run: bool) -> NDArray[np.float64]:
        """Return each run's samples until it stays right.

        It makes the least number of runs, and more until the effort is spent. A run that meets the
        horizon raises TimeoutError.
        """
        times: list[int] = []
        while len(times) < _LEAST_RUNS or (len(times) < _MOST_RUNS and sum(times) < effort):
            if after_good_run:
                rows = generator.integers(_AGED_ROWS, size=predictor.contexts)
                table = aged[source.favourites, rows]
                state = calm
            else:
                table = fresh.copy()
                state = moore.start
            tally = _play(
                game, table, source, decider, state, HORIZON, next(seeds), until_settled=True
            )
            times.append(tally.settled + predictor.order)  # It learns once its history is full.
            if times[-1] >= HORIZON:
                raise TimeoutError
        return np.array(times, float)

    def error(source: _Predictable) -> Any:
        """Return the share of wrong decisions in `watched` samples, after `learning` ones.

        Both are set below, once the times are known. The second play goes on from the first one's
        table and state, and only its count is kept.
        """
        table = fresh.copy()
        state = moore.start
        for samples in (learning, watched):
            state, _, wrong, _ = _play(game, table, source, decider, state, samples, next(seeds))
        return wrong / watched

    # The coin favours the last symbol, since a predictor starts by guessing the first.
    coin = _Predictable(
        np.full(predictor.contexts, predictor.alphabet - 1), predictor.alphabet, bad
    )
    sources = [coin._replace(favourites=_tour(predictor)), coin] if predictor.order else [coin]
    try:
        times = list(starmap(times_to_settle, product(sources, (True, False))))
    except TimeoutError:
        times = []
    learning = int(max((2 * each.max() for each in times), default=effort))
    watched = effort // 2
    return MonteCarloRuns(times, max(map(error, sources)), watched)


@cache
def mean_hit_rate(predictor: Predictor, p: float) -> float:
    """Estimate the long-run share of hits on a p-predictable source.

    Each context sees independent samples, so one stands for all. Counting the guesses of its
    favourite, and not the hits themselves, leaves out most of the noise.

    One context is simulated, first for an eighth of the run so that it learns. A guess of the
    favourite then hits with chance p, and any other with an even share of 1 − p.
    """
    symbols = predictor.alphabet
    lead = p - 1 / symbols
    if lead <= 0:
        return 1 / symbols
    # The noise falls as 1/√visits, and must be small beside the lead over chance. A counter takes
    # about 2^width/lead visits to cross its range, and the run must be many times that. The factors
    # and the floor are tuned margins.
    visits = int(min(max(1000 / lead**2, 20 * 2**predictor.width / lead, 1e5), 2 * HORIZON))
    table = fresh_counters(predictor)[None]
    _play_coin(predictor, table, symbols - 1, p, visits // 8, seed=0)
    agreed = _play_coin(predictor, table, symbols - 1, p, visits, seed=1).agreed / visits
    return float(agreed * p + (1 - agreed) * (1 - p) / (symbols - 1))


def _play_coin(
    predictor: Predictor, table: Counters, favourite: int, p: float, samples: int, seed: int
) -> "_Tally":
    """Run the one context in `table`, without a decider, on `favourite` with the chance `p`."""
    coin = _Predictable(np.array([favourite]), predictor.alphabet, p)
    return _play(Game.of(predictor), table, coin, _NO_DECIDER, 0, samples, seed)


def _tour(predictor: Predictor) -> NDArray[np.int64]:
    """Return favourites that lead through every context in turn: Martin's de Bruijn sequence.

    A context is its last symbols as a number in base `symbols`. From context 0, each favourite is
    the highest symbol that leads to a context not yet visited, which −1 marks.
    """
    symbols = predictor.alphabet
    contexts = predictor.contexts
    favourites = [-1] * contexts
    context = 0
    for _ in range(contexts):
        favourites[context] = 0  # so that it counts as visited
        shifted = context * symbols % contexts
        unvisited = (each for each in reversed(range(symbols)) if favourites[shifted + each] < 0)
        favourites[context] = next(unvisited, 0)
        context = shifted + favourites[context]
    return np.array(favourites)


@cache
def _aged_counters(predictor: Predictor, good: float) -> Counters:
    """Return, for each symbol, counters after a long good run that favoured another, if any.

    Wide counters take too long to wander over their range, so they start scattered over it.

    The result is indexed by [symbol, row, counter], and each row has had a run of its own.
    """
    symbols = predictor.alphabet
    reach = 2 ** (predictor.width - 1) - 1
    shape = (symbols, _AGED_ROWS, predictor.counters)
    scatter = np.random.default_rng(0).integers(-reach, reach + 1, shape, np.int32)
    aged: Counters = fresh_counters(predictor) + scatter
    # A random walk crosses a range in about its square, and this is four times that.
    visits = min(4 ** (predictor.width + 1), _MOST_AGEING_SAMPLES)
    for seed, (symbol, row) in enumerate(np.ndindex(shape[:2])):
        _play_coin(predictor, aged[symbol, row, None], (symbol + 1) % symbols, good, visits, seed)
    return aged


def _farthest_from_alarm(
    after_miss: NDArray[np.int32], decisions: NDArray[np.uint8], state: int
) -> int:
    """Find the last state without an alarm that a run of misses leads through from `state`."""
    farthest = state
    seen = set()
    while state not in seen:
        seen.add(state)
        farthest = farthest if decisions[state] else state
        state = int(after_miss[state])
    return farthest


class _Tally(NamedTuple):
    """The outcome of one run: the decider's last `state`, and the sample from which it was right.

    So many decisions were `wrong`, and so many guesses `agreed` with the context's favourite.
    """

    state: int
    settled: int
    wrong: int
    agreed: int


@compiled(_nrt=False)
def _play(
    game: Game,
    table: Counters,
    source: _Predictable,
    decider: _DeciderTable,
    state: int,
    samples: int,
    seed: int,
    until_settled: bool = False,
) -> _Tally:
    """Run a predictor and a decider for so many `samples`, and update `table` in place.

    With `until_settled`, it stops once the decision has stayed right for a quarter of the time that
    it first took to be.

    Each sample takes one 64-bit number from SplitMix64. Its top half picks the symbol: the
    favourite below `source.p`, and above that the others evenly. Its low bits are the predictor's
    draw, and a further mix picks the decider's event. In the loop, `settled` is the last sample
    with a wrong decision, and `first` the first with a right one.
    """
    contexts = len(table)
    symbols = source.alphabet
    stream = _mixed(np.uint64(seed))
    context = np.int64(_mixed(stream) >> 1) % contexts
    settled = first = wrong = agreed = 0
    for sample in range(1, samples + 1):
        stream += _SPLITMIX_INCREMENT
        bits = _mixed(stream)
        chance = np.int64(bits >> 32) / 2**32
        favourite = symbol = source.favourites[context]
        if symbols == 2:
            symbol ^= chance >= source.p
        elif chance >= source.p:
            symbol = (
                symbol + 1 + int((chance - source.p) / (1 - source.p) * (symbols - 1))
            ) % symbols
        guess = guess_from(game, table[context], int(np.int64(bits) & (1 << game.draw_bits) - 1))
        learn(game, table[context], symbol, guess)
        context = (context * symbols + symbol) % contexts
        agreed += guess == favourite

        event = 0
        if len(decider.cuts) > 1:
            draw = np.int64(_mixed(bits) >> 32) / 2**32
            while draw >= decider.cuts[event]:
                event += 1
        state = decider.moves[state, int(guess == symbol), event]
        if not decider.right[state]:
            wrong += 1
            settled = sample
        elif until_settled:
            first = first or sample
            if 4 * (sample - settled) > first:
                break
    return _Tally(state, settled + 1, wrong, agreed)


_SPLITMIX_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@compiled(inline="always")
def _mixed(bits: np.uint64) -> np.uint64:
    """Apply SplitMix64's output function. numpy's generators would take most of the time."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return bits ^ bits >> 31
