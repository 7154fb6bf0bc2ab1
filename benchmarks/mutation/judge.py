"""Judges a mutant by its simulated table, with plain linear algebra.

Wherever the meaning of a requirement leaves room, there are two readings. A mutant is shown to miss
only if the lenient one fails, and shown to be sound only if the strict one holds.
"""

from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

SOUND, UNCLEAR = "sound", "unclear"
GAPS = (0, 1, 2, 8)
"""The idle clocks after each sample that are tried where the requirement has no clock rate."""
POINTS = 7
MARGIN = 1.1
"""The factor by which a chance or a mean time must be clear of its bound."""
LATENCY = 2
"""The samples by which a time must be clear of its bound, as there are ways to count it."""
LATE = 0.01
_DISCOUNT = 1e-10
"""The chance with which each sample ends a run. It keeps every linear system regular."""
_JUNK = (lambda symbol: symbol, lambda symbol: 0, lambda symbol: 1, lambda symbol: 1 - symbol)
"""What the sample port holds in a gap, after each symbol."""


def judge(subject, table):
    """Return `SOUND`, `UNCLEAR`, or the first thing that the mutant is shown to miss."""
    if table is None:
        return UNCLEAR
    clocked = _Clocked(subject, table)
    has_gaps = "valid" in subject.inputs
    gaps = [subject.clocks - 1] if subject.clocks else GAPS if has_gaps else [0]
    junk = _JUNK if clocked.reads_junk else _JUNK[:1]
    wirings = [_Sampled(clocked, *each) for each in product(gaps, junk)]
    if miss := next((name for each in wirings for name in each.misses()), None):
        return miss
    # Four kinds of junk can show a miss, but they cannot stand for every kind.
    is_sound = not clocked.reads_junk and all(all(each.assurances()) for each in wirings)
    return SOUND if is_sound else UNCLEAR


def _closure(moves, states):
    """Return `states` and all that the columns of `moves` lead to from them."""
    found = np.zeros(len(moves), bool)
    while len(states := np.unique(states)):
        found[states] = True
        states = moves[states][~found[moves[states]]]
    return np.flatnonzero(found)


def _leads_to(moves, goal):
    """Say for each state whether some input takes it to one where `goal` holds."""
    while ((wider := goal | goal[moves].any(axis=1)) != goal).any():
        goal = wider
    return goal


def _classes(table):
    """Number the states so that two share a number if no input can tell them apart."""
    labels = np.zeros(len(table.moves), np.int64)
    while True:
        rows = np.ascontiguousarray(2 * labels[table.moves] + table.decisions)
        _, finer = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)
        if finer.max() == labels.max():
            return labels
        labels = finer


class _Clocked:
    """The mutant from one clock to the next, with its equivalent states merged."""

    def __init__(self, subject, table):
        labels = _classes(table)
        _, members = np.unique(labels, return_index=True)
        self.subject = subject
        self.moves, self.decisions = labels[table.moves[members]], table.decisions[members]
        self.power_up = labels[table.power_up]
        self.possible = _closure(self.moves, self.power_up)

    def column(self, rst=0, **levels):
        """Ports that the module lacks are passed over."""
        levels |= {"rst": rst, "rst_n": 1 - rst}
        return sum(levels.get(port, 0) << place for place, port in enumerate(self.subject.inputs))

    def columns(self, **fixed):
        """Return those with the `fixed` levels and no reset."""
        choices = ({"valid": a, "tick": b, "sample": c} for a, b, c in product((0, 1), repeat=3))
        return sorted({self.column(**each | fixed) for each in choices})

    @cached_property
    def reads_junk(self):
        low, high = self.column(sample=0), self.column(sample=1)
        tables = self.moves[self.possible], self.decisions[self.possible]
        differs = any((each[:, low] != each[:, high]).any() for each in tables)
        return "valid" in self.subject.inputs and differs

    def resets(self, states, enables=(0, 1)):
        """Yield what a reset leaves of `states`, for each length that it may be held."""
        for enable in enables:
            column = self.column(rst=1, valid=enable, tick=enable)
            left = self.moves[states, column]
            for _ in range(self.subject.bits):
                yield (left := np.unique(self.moves[left, column]))

    def shown(self, states):
        return self.decisions[np.ix_(states, self.columns())]


class _Sampled:
    """The mutant from one sample to the next, with `gap` idle clocks after each.

    A state here is one of `clocked` with a phase of the tick. `alarm` has the share of the clocks
    on which the decision is 1, for each state and symbol.
    """

    def __init__(self, clocked, gap, junk):
        self.clocked, self.subject, self.gap, self.junk = clocked, clocked.subject, gap, junk
        self.phases = self.subject.tick or 1
        self.moves, self.alarm = np.stack([self._step(0), self._step(1)], axis=-1)
        self.moves = self.moves.astype(int)
        *_, started = clocked.resets(clocked.power_up, enables=[0])
        self.starts = self._at_any_phase(started)
        # The lenient reading takes the states that samples reach, and the strict one any at all.
        self.reached = _closure(self.moves, self.starts)
        self.possible = self._at_any_phase(clocked.possible)

    def misses(self):
        """Yield the name of each thing that fails under the lenient reading."""
        clocked, reached = self.clocked, self.reached
        left = list(clocked.resets(reached // self.phases))
        if all(clocked.shown(states).all(axis=1).any() for states in left):
            yield "reset"
        if self.subject.latch and all(map(self._survives_clear, range(self.gap + 1))):
            yield "clear"
        for decision in self._required:
            if not _leads_to(self.moves, (self._wrong(decision) < 1).any(axis=1))[reached].all():
                yield "trap"
        for decision, key, bound, p in self._bounds():
            wrong = self._wrong(decision)
            match key:
                case "within":
                    fails = self._later(wrong, p, bound + LATENCY)[reached].max() > LATE * MARGIN
                case "error":
                    origins = self.starts if p in (0, 1) else reached
                    fails = self._long_run(wrong, p)[origins].min() > bound * MARGIN
                case "reaction":
                    fails = self._wait(wrong < 1, p)[reached].max() > bound * MARGIN + LATENCY
                case "wrong_every":
                    waits = self._wait(wrong == 1, p)
                    longest = max(waits[self._at_any_phase(states)].min() for states in left)
                    fails = longest < bound / MARGIN - LATENCY
            if fails:
                yield key

    def assurances(self):
        """Yield whether each thing holds under the strict reading."""
        clocked, possible = self.clocked, self.possible
        left = np.concatenate(list(clocked.resets(clocked.possible)))
        yield not clocked.shown(left).any()
        if self.subject.latch:
            yield self._latches_and_clears()
        for decision in self._required:
            yield _leads_to(self.moves, (self._wrong(decision) == 0).all(axis=1))[possible].all()
        for decision, key, bound, p in self._bounds():
            wrong = self._wrong(decision) > 0
            match key:
                case "within":
                    yield self._later(wrong, p, bound - LATENCY)[possible].max() < LATE / MARGIN
                case "error":
                    yield self._long_run(wrong, p)[possible].max() < bound / MARGIN
                case "reaction":
                    yield self._wait(~wrong, p)[possible].max() < bound / MARGIN - LATENCY
                case "wrong_every":
                    shortest = self._wait(wrong, p)[self._at_any_phase(left)].min()
                    yield shortest > bound * MARGIN + LATENCY

    @property
    def _required(self):
        return [1] if self.subject.latch else [0, 1]

    def _bounds(self):
        """A range's ends come first. Where they are 0 and 1, they are the stuck inputs."""
        for decision, case in enumerate(self.subject.cases):
            points = dict.fromkeys([*case["p"], *np.linspace(*case["p"], POINTS)])
            for p, key in product(points, sorted(case.keys() - {"p"})):
                yield decision, key, case[key], p

    def _step(self, symbol, clear_at=None):
        clocked = self.clocked
        states, phase = np.divmod(np.arange(len(clocked.moves) * self.phases), self.phases)
        alarms = 0
        for clock in range(self.gap + 1):
            column = clocked.column(
                valid=clock == 0,
                sample=self.junk(symbol) if clock else symbol,
                tick=(phase == 0) & (clock == 0),
                clear=clock == clear_at,
            )
            alarms += clocked.decisions[states, column]
            states = clocked.moves[states, column]
        return states * self.phases + (phase + 1) % self.phases, alarms / (self.gap + 1)

    def _at_any_phase(self, states):
        return np.add.outer(states * self.phases, np.arange(self.phases)).ravel()

    def _wrong(self, decision):
        return 1 - self.alarm if decision else self.alarm

    def _settled(self, states):
        """Return where an endless run of zeros leaves `states`."""
        for _ in self.moves:
            states = self.moves[states, 0]
        return states

    def _survives_clear(self, clock):
        states = self._step(0, clear_at=clock)[0][self._settled(self.reached)]
        for _ in range(LATENCY):
            states = self.moves[states, 0]
        return self.alarm[_closure(self.moves[:, :1], states), 0].any()

    def _latches_and_clears(self):
        clocked = self.clocked
        raised = clocked.possible[clocked.shown(clocked.possible).any(axis=1)]
        stays = clocked.shown(_closure(clocked.moves[:, clocked.columns()], raised)).all()
        quiet = clocked.moves[:, clocked.columns(sample=0)]
        settled = _closure(quiet, self._settled(self.possible) // self.phases)
        cleared = clocked.moves[np.ix_(settled, clocked.columns(sample=0, clear=1))]
        return stays and not clocked.shown(_closure(quiet, cleared)).any()

    def _later(self, wrong, p, samples):
        """Return the chance of being wrong after so many samples. Its maximum never grows."""
        chances = wrong @ [1 - p, p]
        for _ in range(samples):
            chances = chances[self.moves] @ [1 - p, p]
        return chances

    def _long_run(self, wrong, p):
        """Return discounted shares. The long-run share lies between their least and greatest."""
        return _DISCOUNT * self._total(wrong @ [1 - p, p], np.ones_like(wrong), p)

    def _wait(self, happens, p):
        """Return the mean number of samples before the first in which something `happens`."""
        return self._total(~happens @ [1 - p, p], ~happens, p)

    def _total(self, gains, goes_on, p):
        count = len(self.moves)
        chances = (goes_on * [1 - p, p] * (1 - _DISCOUNT)).ravel()
        places = np.arange(count).repeat(2), self.moves.ravel()
        steps = sparse.csc_array((chances, places), shape=(count, count))
        return spsolve(sparse.identity(count, format="csc") - steps, gains)
