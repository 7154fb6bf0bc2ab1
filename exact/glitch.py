"""The shortest pulses that get through a machine whose input is otherwise stuck.

One pulse from a settled state is a question of distances. For a train of pulses, a search labels
each state with the least that the present pulse can have lasted, and bisection finds the length.

`Shortened` is the machine with its long periods cut short, where entering state s stands for
`clocks[s]` real clocks. A machine's `letters` are indexed by the ones in a word, so reversing them
for a stuck 1 indexes them by the samples that belong to a pulse.

A column of `moves` is a letter times the number of random events, plus the event. `letters` is None
for a machine that takes single samples, and `whole` is the shortened machine's own table.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.interrupts import uninterrupted
from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, Runs, closed_set_names, distances_to
from fewbits.exact.timers.shortened import Shortened, shortened
from fewbits.loops import compiled
from fewbits.spec.errors import InputError


class Pulse(NamedTuple):
    """A pulse of so many `samples` of `symbol`, which gets through from any of the states `starts`.

    So many of its samples are in its `first` word.
    """

    samples: float
    symbol: int = 0
    first: int = 0
    starts: NDArray[np.intp] | None = None


def shortest_glitch(machine: Machine, stuck: int, decision: int | None = None) -> float:
    """Find the fewest samples in a run of another symbol that change the decision, then or later.

    The run may start in any state that endless `stuck` samples keep visiting, at any phase of a
    timer and anywhere in a word. If none does it, this is infinite.

    With a `decision`, the run may come again and again, from any of `train_starts`.
    """
    short = without_chance(machine)
    if decision is None:
        return shortest_pulse(short, stuck).samples
    return shortest_in_a_train(short, stuck, decision)


def without_chance(machine: Machine) -> Shortened:
    """Shorten `machine` for a search of its inputs, or refuse it if chance has a say too."""
    if len(machine.chances) > 1:
        raise InputError(
            "with random draws or other random inputs there is no shortest glitch or bounce; "
            "leave that bound out, or hold those inputs with --set"
        )
    return shortened(machine)


def shortest_in_a_train(short: Shortened, stuck: int, decision: int) -> float:
    """Find the least length of pulses, one sample apart or more, that can change `decision`.

    The machine must have no random events. Longer pulses can do all that shorter ones can, so the
    length is bracketed by doubling and then bisected.
    """
    starts = train_starts(short, stuck, decision)

    def gets_through(length: float) -> bool:
        return _train(short, stuck, decision, starts, length)[1].size > 0

    # Mostly a train does no more than one pulse does, so that length is tried first.
    single = shortest_pulse(short, stuck).samples
    if single < math.inf and gets_through(single) and not gets_through(single - 1):
        return single
    if not gets_through(math.inf):
        return math.inf
    enough = 1
    while not gets_through(enough):
        enough *= 2
    return bisect_left(range(enough), True, lo=enough // 2 + 1, key=gets_through)


def train_starts(short: Shortened, stuck: int, decision: int) -> NDArray[np.bool_]:
    """Tell which states a reset or a `stuck` sample enters, and more of them keep at `decision`."""
    column, entered = short.column(stuck), np.zeros(short.whole.states, bool)
    entered[short.whole.starts] = entered[short.moves[:, column]] = True
    return entered & short.stays_at(decision, column)


def train_from(
    short: Shortened, stuck: int, decision: int, starts: NDArray[np.bool_], length: float
) -> tuple[int, Runs] | None:
    """Find one of `starts`, and pulses of at most `length` that change `decision` from there.

    The pulses come as runs of a column and its clocks on the real machine. The result is None if
    there is no such train, or if no steady input can fill the clocks that the shortening skips.
    """
    columns, states = (each.tolist() for each in _train(short, stuck, decision, starts, length))
    runs = states and short.runs_along(columns, states)
    return (states[0], runs) if runs else None


def _train(
    short: Shortened, stuck: int, decision: int, starts: NDArray[np.bool_], length: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Give the columns of a shortest such train and the states on its way, which may be none."""
    machine = short.machine
    if machine.letters is None:
        letters = np.arange(machine.alphabet)
        in_pulse = (letters != stuck).astype(np.int64)
    else:
        # Of the words that the machine cannot tell apart, the one with the least of a pulse serves.
        letters, in_pulse = np.unique(machine.letters[:: -1 if stuck else 1], return_index=True)
    trail = _search_trains(
        np.ascontiguousarray(short.moves[:, letters], np.int32),
        in_pulse,
        machine.word,
        short.clocks,
        starts,
        short.whole.decisions != decision,
        min(float(length), 1e30),
    )
    # The trail is state, letter, state, letter and so on, where each letter is the one that led to
    # the state before it in the list. So the letter at index 1 belongs to the start, and is
    # skipped.
    return letters[trail[3::2]], trail[::2]


def shortest_pulse(short: Shortened, stuck: int) -> Pulse:
    """Find the shortest single pulse, with the first random event on every clock."""
    machine = short.machine
    if machine.letters is not None:
        return _shortest(short, machine.letters[:: -1 if stuck else 1], 1 - stuck)
    others = (symbol for symbol in range(machine.alphabet) if symbol != stuck)
    pulses = (_shortest(short, np.array([stuck, other]), other) for other in others)
    return min(pulses, key=lambda pulse: pulse.samples)


def _shortest(short: Shortened, letters: NDArray[np.integer], symbol: int) -> Pulse:
    """Find the shortest pulse of `symbol`, by doubling the steps that whole words of it take.

    `letters` stand for the words that have 0, 1, 2 and more of the pulse's samples.

    `visited` has the states that the stuck input keeps visiting, and `changes` those from which it
    goes on to another decision. A pulse is a first word, which it may fill in part, then whole
    words, and then part of a last. `parts` has the fewest of its samples that give each letter.
    """
    moves, decisions = short.whole.moves[:, :, 0], short.whole.decisions
    word, steady, shortest = len(letters) - 1, moves[:, letters[:1]], Pulse(math.inf)
    visited = (closed_set_names(steady) >= 0) & short.whole.reached()
    parts = [(n, letters[n]) for n in range(1, word + 1) if n == 1 or letters[n] != letters[n - 1]]
    for decision in np.unique(decisions[visited]):
        changes = distances_to(steady, decisions != decision) < NEVER
        # The samples still needed at the start of a word: part of it, or all of it and then more.
        needed = np.full(len(moves), math.inf)
        for samples, letter in reversed(parts):
            needed[changes[moves[:, letter]]] = samples
        for onward, clocks in short.leaps(int(letters[-1]) * len(short.machine.chances)):
            needed = np.minimum(needed, clocks * word + needed[onward])
        needed[changes] = 0
        starts = np.flatnonzero(visited & (decisions == decision))
        for first, letter in parts:
            totals = first + needed[moves[starts, letter]]
            if (least := float(totals.min())) < shortest.samples:
                shortest = Pulse(least, symbol, first, starts[totals == least])
    return shortest


@uninterrupted
@compiled()
def _search_trains(
    moves: NDArray[np.int32],
    in_pulse: NDArray[np.int64],
    word: int,
    clocks: NDArray[np.float64],
    starts: NDArray[np.bool_],
    wrong: NDArray[np.bool_],
    longest: float,
) -> NDArray[np.int64]:
    """Search breadth first for a `wrong` state, and list the states with the letters into them.

    Each letter is a `word` of samples, of which `in_pulse` belong to pulses. A state is visited
    again whenever it is reached earlier in a pulse, since more can then follow.
    """
    # `lasted` is the least that the present pulse has lasted in each state. A visit is a state, the
    # letter that led there, the index of the visit before, and that length.
    lasted = np.where(starts, 0.0, np.inf)
    visits = [(state, 0, -1, 0.0) for state in np.flatnonzero(starts)]
    done = 0
    while done < len(visits) and not wrong[visits[done][0]]:
        state, _, _, so_far = visits[done]
        for letter, samples in enumerate(in_pulse):
            target = np.int64(moves[state, letter])
            if samples == word:
                lasts = so_far + word * clocks[target]
            else:
                # What does not fit between the word's other samples is left for its end.
                lasts = max(samples - ((word - samples) * longest - so_far), 0.0)
            if lasts <= longest and lasts < lasted[target]:
                lasted[target] = lasts
                visits.append((target, letter, done, lasts))
        done += 1
    trail = []
    while 0 <= done < len(visits):
        state, letter, done, _ = visits[done]
        trail.extend([letter, state])
    return np.array(trail[::-1], np.int64)
