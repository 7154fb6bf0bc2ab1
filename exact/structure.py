"""Says what a machine can and cannot do, whatever the odds of its input.

The searches run on the `Shortened` machine, whose long periods are cut short. Entering its state s
stands for `clocks[s]` real clocks, and `times_to(goals)` gives from each state the fewest clocks to
one of `goals`, by any input or by one steady column.

`whole` is that machine's own table, and `machine` the real one. `column(sample)` is the column of
`moves` for a steady sample. A clock brings `word` samples, and shows at the output `delay` clocks
late.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.bounce import Edge
from fewbits.exact.glitch import shortest_in_a_train, shortest_pulse
from fewbits.exact.machine import Machine
from fewbits.exact.paths import Runs, closed_set_names, components, staying
from fewbits.exact.timers.shortened import Shortened, TooDeepError, shortened

# The most samples that are listed one by one for the way into a trap.
_MOST_INPUTS = 1 << 22


@dataclass(frozen=True)
class Trap:
    """After the samples `inputs` from reset, the output can never again be `decision`.

    No shorter input does that, and `states` counts the states of which it is true. It takes so
    many `clocks`, and `runs` has it as columns of the table of moves. `inputs` is None for words,
    and for more samples than a list should hold.
    """

    decision: int
    states: int
    inputs: tuple[int, ...] | None
    clocks: int = field(default=0, compare=False)
    runs: Runs | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Stuck:
    """Where an input that stays at `sample` leads, from any reachable state.

    The output ends up among `decisions`, and constant after at most `settles_within` samples. If
    it can go on changing, that is None and `period` is the longest loop in which it does.
    `fewest_to_flip` is the shortest pulse that then changes the output at any later time, if any.
    """

    sample: int
    decisions: tuple[int, ...]
    settles_within: int | None
    period: int | None
    fewest_to_flip: int | None


@dataclass(frozen=True)
class Flips:
    """The fewest samples that change the output, or None if none do."""

    from_reset: int | None
    after_a_flip: int | None


@dataclass(frozen=True)
class Level:
    """What a machine that follows its input tolerates at the steady `sample`, or None for no limit.

    Trains of pulses up to `glitch` long change nothing. A `bounce` so long, on the way to this
    level after an endless run of the other, gives just one change.
    """

    sample: int
    glitch: int | None
    bounce: int | None


@dataclass(frozen=True)
class Structure:
    """What any input can do to a machine: its traps, and what steady inputs and pulses lead to.

    Nothing is `stuck` in one that was too large to search.
    """

    traps: tuple[Trap, ...] = ()
    stuck: tuple[Stuck, ...] = ()
    fewest_to_flip: Flips = Flips(None, None)
    levels: tuple[Level, ...] = ()

    @property
    def is_debouncer(self) -> bool:
        """Whether the output follows a steady input, about as soon as a glitch can pass.

        Both levels must have the same shortest glitch, and settle within twice that plus 4 samples.
        """
        if not _follows(self.stuck):
            return False
        glitch, *others = {each.fewest_to_flip for each in self.stuck}
        delays = [each.settles_within for each in self.stuck]
        return not others and all(n and glitch and n <= 2 * glitch + 4 for n in delays)


def structure(machine: Machine, hypotheses: int) -> Structure:
    """Find the structure of `machine`, every state of which must be reachable.

    A stuck input has the first random event on every clock.

    Traps are sought for each decision below `hypotheses`. A machine with `letters` takes words of
    bits, so it can be stuck only at 0 or 1. `levels` are found only for one that follows its input,
    takes single samples and draws nothing at random.
    """
    try:
        short = shortened(machine)
    except TooDeepError:
        return Structure()
    moves, decisions = short.moves, short.whole.decisions
    flips = decisions[moves] != decisions[:, np.newaxis]
    before_flip = short.times_to(flips.any(axis=1))
    symbols = machine.alphabet if machine.letters is None else 2
    stuck = tuple(_stuck(short, sample) for sample in range(symbols))
    has_levels = _follows(stuck) and machine.word == len(machine.chances) == 1
    trapped = (trapped_states(short, decision) for decision in range(hypotheses))
    return Structure(
        traps=tuple(_trap(short, k, states) for k, states in enumerate(trapped) if states.any()),
        stuck=stuck,
        levels=tuple(_level(short, each.sample, *each.decisions) for each in stuck if has_levels),
        fewest_to_flip=Flips(
            from_reset=_samples(before_flip[short.whole.start] + 1 + machine.delay, machine),
            after_a_flip=_samples(before_flip[moves[flips]].min(initial=np.inf) + 1, machine),
        ),
    )


def trapped_states(short: Shortened, decision: int) -> NDArray[np.bool_]:
    """Tell for each state whether no input leads from there to `decision`."""
    return np.isinf(short.times_to(short.whole.decisions == decision))


def settling_time(short: Shortened, column: int, decision: int | None = None) -> int | None:
    """Count the clocks of one input after which the output is constant from any state.

    With a `decision`, that must be the constant. If that never comes, the result is None.

    A state has settled if that input never leads from it to a change, or to another decision.
    """
    decisions = short.whole.decisions
    wanted = decisions[short.moves[:, column]] if decision is None else decision
    settled = np.isinf(short.times_to(decisions != wanted, column))
    # A hurried state meets the skipped clocks before it has come to rest, so its time is too long.
    longest = short.times_to(settled, column)[~short.hurried].max()
    return None if np.isinf(longest) else int(longest)


def _trap(short: Shortened, decision: int, states: NDArray[np.bool_]) -> Trap:
    """Describe the `states` that can never reach `decision`, and a shortest way into them.

    Each state counts for the real clocks that it stands for. A column is a letter times the number
    of random events, plus the event, so dividing gives the sample.
    """
    machine = short.machine
    runs, _ = short.path(short.whole.start, states)
    # A trap that only follows a second reset has no path, and is timed from that reset.
    clocks = short.times_to(states)[short.whole.starts].min()
    clocks = int(clocks if runs is None else sum(n for _, n in runs))
    inputs = None
    if runs is not None and clocks <= _MOST_INPUTS and machine.letters is None:
        inputs = tuple(column // len(machine.chances) for column, n in runs for _ in range(n))
    return Trap(decision, int(short.clocks[states].sum()), inputs, clocks, runs)


def _stuck(short: Shortened, sample: int) -> Stuck:
    """Describe what an endless run of `sample` leads to.

    Under one input each state has one move, so the closed sets are loops. A loop is `restless` if
    the decision changes along it, and its period is the sum of its states' clocks.
    """
    machine, decisions, column = short.machine, short.whole.decisions, short.column(sample)
    loops = closed_set_names(short.steady(column))
    looping = loops >= 0
    restless = loops[looping & (decisions[short.moves[:, column]] != decisions)]
    settling, glitch = settling_time(short, column), shortest_pulse(short, sample).samples
    periods = np.bincount(loops[looping], short.clocks[looping])[restless]
    return Stuck(
        sample=sample,
        decisions=tuple(np.unique(decisions[looping]).tolist()),
        settles_within=None if settling is None else _samples(settling + machine.delay, machine),
        period=_samples(periods.max(), machine) if len(restless) else None,
        fewest_to_flip=None if glitch == np.inf else int(glitch),
    )


def _follows(stuck: tuple[Stuck, ...]) -> bool:
    """Tell whether each of two steady inputs leads to a decision of its own."""
    return sorted(each.decisions for each in stuck) == [(0,), (1,)]


def _level(short: Shortened, sample: int, decision: int) -> Level:
    """Find the longest glitches and bounce that the steady `sample` tolerates.

    The steady sample leads to `decision`. The longest pulses that change nothing are a sample
    shorter than the shortest that do.
    """
    glitch = shortest_in_a_train(short, sample, decision) - 1
    bounce = Edge(short, sample, decision).longest_bounce
    return Level(sample, _samples(glitch, short.machine), _samples(bounce, short.machine))


def _samples(clocks: float, machine: Machine) -> int | None:
    return None if np.isinf(clocks) else int(clocks) * machine.word


def only_pulses(machine: Machine) -> bool:
    """Tell whether no input can keep the output at 1 for ever, though some input raises it.

    The output could stay up only by a loop among the states that have it up: a long wait within a
    period, or a move within a strongly connected component of the moves from those states.
    """
    if machine.decisions.max() != 1:
        return False
    try:
        short = shortened(machine)
    except TooDeepError:
        return False
    is_up = short.whole.decisions > 0
    own = staying(is_up)
    names = components(np.where(is_up[own], short.moves, own))
    stays = (names[short.moves] == names[own]).any(axis=1) | (short.clocks > 1)
    return not stays[is_up].any()
