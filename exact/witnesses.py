"""Finds the shortest inputs from reset that show a trap, a wrap, a glitch or a bounce.

A *wrap* is a stuck input that loses its decision again and again, or never gets it, as when a
counter overflows. `allowed` is the requirement's deadline in clocks. The searches run on the
`Shortened` machine, whose long periods are cut short: entering its state s stands for `clocks[s]`
real clocks.

A *column* of its `moves` is a letter and a random event, and `column(sample)` is that of a stuck
sample. `path` gives an input as runs of a column and its real clocks, or None if there is none. A
clock brings `word` samples, and `letters` has the letter for each number of ones among them, or is
None for single samples.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewbits.exact.bounce import Edge
from fewbits.exact.glitch import shortest_in_a_train, shortest_pulse, train_from, train_starts
from fewbits.exact.machine import Machine
from fewbits.exact.paths import closed_set_names
from fewbits.exact.structure import only_pulses, settling_time, trapped_states
from fewbits.exact.timers.shortened import Shortened, shortened
from fewbits.spec.bounds import Glitch
from fewbits.spec.cases import Case, are_two_levels, bands, faces_no_noise

_LEAST_SHOWN, _MOST_WAITED = 16, 10**6
"""The clocks for which a lasting fault is shown."""
_MOST_ALLOWED = 10**7
"""The clocks of a deadline that a simulator can be asked to sit through."""
_MOST_RUNS = 2000
"""The pulses and gaps of a train, each of which is a line of a bench."""
# A finite limit on a bounce, so that states which can never be spoilt are left out.
_MOST_CLOCKS = 1e18


class HeldInput(NamedTuple):
    """So many `clocks` of one random `event` and one `symbol`, or words with so many ones.

    `controls` has the levels of reset, clear or valid, where they are not the usual ones.
    """

    symbol: int
    clocks: int
    event: int = 0
    controls: Mapping[str, bool] = {}


@dataclass(frozen=True)
class Witness:
    """An input that shows a fault: the steps that `lead` there from reset, and the `fault` itself.

    After both, the output is not `wanted`, or for a bounce it has changed twice. The `subject` is
    the sample that is stuck, or for a trap, reset or clear the wanted decision. `pulse` is the
    length of a glitch or a bounce.
    """

    kind: Literal["trap", "wrap", "glitch", "bounce", "reset", "clear"]
    subject: int
    lead: tuple[HeldInput, ...]
    fault: tuple[HeldInput, ...]
    wanted: int
    pulse: int | None = None
    is_train: bool = False


Missed = Mapping[tuple[str, int], Glitch]
"""The bounds `glitch` and `bounce` that are missed, by their key and steady sample."""


def witnesses(
    machine: Machine, cases: Sequence[Case], deadline: float = 0, missed: Missed | None = None
) -> Iterator[Witness]:
    """Find the input for each fault. Each lasts long enough for a repaired module to pass.

    `deadline` is the requirement's longest, in samples. Without `missed`, each glitch and bounce is
    shown at the least length that gets through.

    A machine with random draws gets only its traps. One whose output can only pulse has no wrap,
    since no input holds that output up. A glitch is a pulse against a case's `likelier` symbol, and
    may be a train of them if all cases of other decisions are steady inputs. Of a bound that is
    missed, `needed` is the length that should be tolerated, and `after` the least time at the other
    level before a bounce.
    """
    short = shortened(machine)
    allowed = min(np.ceil(deadline / machine.word), _MOST_ALLOWED)
    # For each stuck bit, the decision of the band of cases at that end.
    calls_for = {}
    if len(order := bands(cases)) > 1 and cases[0].alphabet == 2:
        calls_for = {0: cases[order[0][0]].decision, 1: cases[order[-1][0]].decision}
    for decision in range(max(len({case.decision for case in cases}), 2)):
        # The way into a trap is followed by the lost decision's own sample, if it has one.
        own_sample = next((bit for bit, called in calls_for.items() if called == decision), 0)
        for lead, _ in leads(short, trapped_states(short, decision)):
            fault = _long_hold(short, own_sample, allowed)
            yield Witness("trap", decision, lead, (fault,), decision)
    if len(machine.chances) > 1:
        return
    for sample, decision in () if only_pulses(machine) else calls_for.items():
        yield from _wrap(short, sample, decision, allowed)
    missed, shows_all = missed or {}, missed is None
    for sample in range(cases[0].alphabet):
        if (glitch := missed.get(("glitch", sample))) or shows_all:
            own = [cases[glitch.case]] if glitch else [c for c in cases if c.likelier == sample]
            if own and faces_no_noise(own[0], cases) and calls_for:
                yield from _train(
                    short, sample, own[0].decision, glitch.needed if glitch else None, allowed
                )
            else:
                yield from _glitch(short, sample, allowed)
        bounce = missed.get(("bounce", sample))
        if bounce or (shows_all and are_two_levels(cases) and machine.word == 1):
            edge = Edge(short, sample, calls_for[sample], getattr(bounce, "after", None))
            yield from _bounce(edge, bounce.needed if bounce else edge.longest_bounce + 1, allowed)


def _wrap(short: Shortened, sample: int, decision: int, allowed: float) -> Iterator[Witness]:
    """Show an input that is stuck, and yet loses its decision again and again or never gets it.

    The stuck input ends in a loop. If a state of a loop `falls` from the right decision, the
    witness goes round until the deadline has passed and then takes that step. Otherwise it leads to
    a wrong state of a loop that is no trap, and holds the input.
    """
    column, is_right = short.column(sample), short.whole.decisions == decision
    in_loop = short.settled(column)
    falls = in_loop & is_right & ~is_right[short.moves[:, column]]
    never = in_loop & ~is_right & ~trapped_states(short, decision)
    for lead, state in leads(short, falls if falls.any() else never):
        if falls[state]:
            fault = (*_laps(short, state, sample, allowed), _steady(short, sample, 1))
        else:
            fault = (_long_hold(short, sample, allowed),)
        yield Witness("wrap", sample, lead, fault, decision)


def _long_hold(short: Shortened, sample: int, allowed: float) -> HeldInput:
    """Hold `sample` for as long as a repaired module may need.

    The guess is a period for each state, or two clocks without a timer, within fixed limits. It is
    never less than `allowed`.
    """
    guess = short.machine.states * (short.machine.period or 2)
    return _steady(short, sample, max(min(guess, _MOST_WAITED), _LEAST_SHOWN, allowed))


def _laps(short: Shortened, state: int, sample: int, least: float) -> Iterator[HeldInput]:
    """Yield at `least` so many clocks of a stuck input, which lead back to `state`.

    The clocks are rounded up to whole laps. There are none unless `state` lies on a loop of that
    input.
    """
    loops = closed_set_names(short.steady(short.column(sample)))
    if least and loops[state] >= 0:
        lap = short.clocks[loops == loops[state]].sum()
        yield HeldInput(sample * short.machine.word, int(lap * np.ceil(least / lap)))


def _glitch(short: Shortened, stuck: int, allowed: float) -> Iterator[Witness]:
    """Show the shortest single pulse that changes the decision of a settled machine.

    The pulse is its first word, some whole words and a last one. The witness leads to a state where
    it works, rests there, and plays it. It then holds the stuck input until the decision has
    changed.

    `pulse.first` is its samples in the first word, and `pulse.starts` is None if no pulse gets
    through.
    """
    pulse, machine = shortest_pulse(short, stuck), short.machine
    if pulse.starts is None:
        return

    def words(samples: int, clocks: int) -> HeldInput:
        ones = machine.word - samples if stuck else samples
        return HeldInput(pulse.symbol if machine.letters is None else ones, clocks)

    whole_words, rest = divmod(int(pulse.samples) - pulse.first, machine.word)
    steps = [words(pulse.first, 1), words(machine.word, whole_words), words(rest, int(rest > 0))]
    starts = _marked(short, pulse.starts)
    # The clock that stands for many is no place for a pulse to begin, if there is another.
    exact = starts & (short.clocks[short.moves[:, _letter(machine, steps[0])]] == 1)
    for lead, state in _to_rest_in(short, exact if exact.any() else starts, stuck, allowed):
        decision, elapsed = int(short.whole.decisions[state]), 0.0
        # Follow the pulse through the shortened machine. `elapsed` ends as the clocks by which the
        # last long step outlasts it.
        for step in steps:
            elapsed -= step.clocks
            while elapsed < 0:
                state = short.moves[state, _letter(machine, step)]
                elapsed += short.clocks[state]
        changed = short.times_to(short.whole.decisions != decision, short.column(stuck))[state]
        fault = (*steps, _steady(short, stuck, elapsed + changed))
        yield Witness("glitch", stuck, lead, fault, decision, int(pulse.samples))


def _train(
    short: Shortened, stuck: int, decision: int, length: float | None, allowed: float
) -> Iterator[Witness]:
    """Show pulses of at most `length` that change `decision`.

    One pulse is the plainest, and a train from rest the next, since a repaired module passes both.

    Without a `length`, the least that gets through is taken. `train_starts` marks the states that a
    reset or a stuck sample enters, and in which more of them keep `decision`. `train_from` gives
    one of those and the runs of a train from it.
    """
    length = length or shortest_in_a_train(short, stuck, decision)
    if shortest_pulse(short, stuck).samples <= length:
        yield from _glitch(short, stuck, allowed)
        return
    starts, settled = train_starts(short, stuck, decision), short.settled(short.column(stuck))
    for among in (starts & settled, starts):
        found = train_from(short, stuck, decision, among, length)
        if found and len(found[1]) <= _MOST_RUNS:
            fault = (*(step_of(short.machine, *run) for run in found[1]), _steady(short, stuck, 0))
            for lead, _ in _to_rest_in(short, _marked(short, found[0]), stuck, allowed):
                yield Witness("glitch", stuck, lead, fault, decision, int(length), is_train=True)
            return


def _bounce(edge: Edge, length: float, allowed: float) -> Iterator[Witness]:
    """Show a bounce of at most `length` that spoils the change on `edge`.

    It begins at rest if it can, and ends when the new level has had all the time that it needs.

    An `Edge` is the input's change to `level`, which should change the output once, to `decision`.
    `starts` are the states that the old level can leave, and `times_to_spoil` has the fewest
    samples from each state that rule out one clean change.
    """
    short, times = edge.short, edge.times_to_spoil
    soon_enough = edge.starts & (times <= min(length, _MOST_CLOCKS))
    at_rest = soon_enough & short.settled(short.column(1 - edge.level))
    for start in np.flatnonzero(at_rest if at_rest.any() else soon_enough)[:1].tolist():
        # The quickest way ends either in a state that is already spoilt, or in one from
        # which one more sample brings the old decision back.
        is_direct = short.times_to(edge.spoilt)[start] == times[start]
        runs, state = short.path(start, edge.spoilt if is_direct else edge.can_fall_back)
        if runs is None:
            return
        steps = [step_of(short.machine, *run) for run in runs]
        if not is_direct:
            falls = short.whole.decisions[short.moves[state]] != edge.decision
            steps.append(HeldInput(int(falls.argmax()), 1))
        settling = settling_time(short, short.column(edge.level)) or 0
        fault = (*steps, _long_hold(short, edge.level, max(allowed, settling)))
        for lead, _ in _to_rest_in(short, _marked(short, start), 1 - edge.level, allowed):
            yield Witness("bounce", edge.level, lead, fault, edge.decision, int(times[start]))


def _to_rest_in(
    short: Shortened, goals: NDArray[np.bool_], stuck: int, allowed: float
) -> Iterator[tuple[tuple[HeldInput, ...], int]]:
    """Yield what `leads` does, and where that ends settled, add the time allowed to get there."""
    for lead, state in leads(short, goals):
        yield lead and (*lead, *_laps(short, state, stuck, allowed)), state


def _marked(short: Shortened, states: ArrayLike) -> NDArray[np.bool_]:
    """Tell for each state whether it is one of `states`."""
    return np.isin(np.arange(short.whole.states), states)


def leads(
    short: Shortened, goals: NDArray[np.bool_]
) -> Iterator[tuple[tuple[HeldInput, ...], int]]:
    """Yield the way from reset to the nearest of `goals`, and that state, if there is one."""
    runs, state = short.path(short.whole.start, goals)
    if runs is not None:
        yield tuple(step_of(short.machine, *run) for run in runs), state


def step_of(machine: Machine, column: int, clocks: int) -> HeldInput:
    """Return the step for a column of the table of moves. A word has the fewest ones of its
    letter."""
    letter, event = divmod(column, len(machine.chances))
    symbol = letter if machine.letters is None else int((machine.letters == letter).argmax())
    return HeldInput(symbol, clocks, event)


def _steady(short: Shortened, sample: int, clocks: float) -> HeldInput:
    """Hold `sample` for so many `clocks`, and until the word's pipeline shows the result."""
    return HeldInput(sample * short.machine.word, int(clocks) + short.machine.delay)


def _letter(machine: Machine, step: HeldInput) -> int:
    return step.symbol if machine.letters is None else int(machine.letters[step.symbol])
