"""The exact figures of a machine in all its cases, as base-10 logarithms."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import permutations
from operator import attrgetter
from typing import Any, Self

import numpy as np

from fewbits.exact.behaviour import Behaviour
from fewbits.exact.bounce import Edge
from fewbits.exact.glitch import shortest_glitch, without_chance
from fewbits.exact.machine import Machine
from fewbits.exact.ranges import worst_within
from fewbits.exact.structure import settling_time
from fewbits.exact.timers.restarted import RestartedBehaviour
from fewbits.exact.timers.shortened import shortened
from fewbits.exact.timers.timed import TimedBehaviour
from fewbits.exact.words import per_clock
from fewbits.spec.cases import Case, bands, faces_no_noise
from fewbits.spec.sources import Source

_WORTH_THREADS = range(2_000, 600_000)
"""With fewer states a thread costs more than it saves, and with more the memory would double."""
_SCANNED_STATES = 1 << 21
_MOST_SUSPECTS = 3
_SUSPICION = 0.1
"""The decades by which a rough figure can be off."""


@dataclass(frozen=True, eq=False)
class Figures:
    """Each figure is computed when it is first asked for, and is the worst within any range.

    `behave` takes a source and the right decision, and `machine` gives the machine. A range is
    scanned at so many `points`, unless `probes` lists the only sources to try in each case.
    With a `latch`, the first decision's cases have no say in the reaction.
    """

    behave: Callable[[Source, int], Behaviour]
    machine: Callable[[], Machine]
    cases: Sequence[Case]
    bits: int = 0
    latch: bool = False
    probes: Sequence[Sequence[Source]] | None = None
    points: int = 24
    _known: dict[tuple[Source, int], Behaviour] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, machine: Machine, cases: Sequence[Case], **options: Any) -> Self:
        """Every state of `machine` must be reachable."""
        size = machine.states**3 // 8 if machine.period else machine.states
        points = min(max(_SCANNED_STATES // max(size, 1), 6), cls.points)
        figures = cls(partial(behaviour, machine), lambda: machine, cases, points=points, **options)
        if machine.states in _WORTH_THREADS:
            firsts = [figures.under(figures._tried(k)[0], k) for k in range(len(cases))]
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(attrgetter("log_error", "log_reaction"), firsts))
        return figures

    def under(self, source: Source, case: int) -> Behaviour:
        """With the decision of that case as the right one."""
        key = source, self.cases[case].decision
        if key not in self._known:
            self._known[key] = self.behave(*key)
        return self._known[key]

    def suspects(self, case: int, badness: Callable[[Behaviour], float]) -> list[Behaviour]:
        """The behaviours in `case` that are the worst by a rough `badness`, or nearly so."""
        sources, stated = list(self._tried(case)), self.cases[case].source
        if len(sources) == 1:
            return [self.under(sources[0], case)]
        rated = cache(lambda source: badness(self.under(source, case)))
        if self.probes is None:
            sources.append(worst_within(stated, rated, self.points))
        worst = sorted(dict.fromkeys(sources), key=rated, reverse=True)[:_MOST_SUSPECTS]
        return [
            self.under(each, case) for each in worst if rated(each) >= rated(worst[0]) - _SUSPICION
        ]

    def shortest_glitch(self, case: int) -> float:
        """Find the shortest pulse that gets through: in a train, unless noise must win."""
        own = self.cases[case]
        kept = own.decision if faces_no_noise(own, self.cases) else None
        return shortest_glitch(self.machine(), own.likelier, kept)

    def longest_bounce(self, case: int, after: float | None) -> float:
        """Find the longest bouncing into the case's level, `after` so long at the other one."""
        own = self.cases[case]
        return Edge(
            without_chance(self.machine()), own.likelier, own.decision, after
        ).longest_bounce

    @cached_property
    def behaviours(self) -> list[Behaviour]:
        """For each case, the one with the most error."""
        return self.worst(attrgetter("log_spacing" if self.latch else "log_error"), self.latch)

    def worst(self, figure: Callable[[Behaviour], float], lowest: bool = False) -> list[Behaviour]:
        """For each case, the behaviour with the highest `figure`, or the `lowest`."""

        def badness(each: Behaviour) -> float:
            return -figure(each) if lowest else figure(each)

        return [max(self.suspects(k, badness), key=badness) for k in range(len(self.cases))]

    @cached_property
    def log_errors(self) -> list[float]:
        return [each.log_error for each in self.worst(attrgetter("log_error"))]

    @cached_property
    def log_reactions(self) -> list[float]:
        return [each.log_reaction for each in self.worst(attrgetter("log_reaction"))]

    @cached_property
    def log_spacings(self) -> list[float]:
        return [each.log_spacing for each in self.worst(attrgetter("log_spacing"), lowest=True)]

    @cached_property
    def log_error(self) -> float:
        return log_weighted(self.log_errors, (case.prior for case in self.cases))

    @property
    def log_reaction(self) -> float:
        pairs = zip(self.log_reactions, self.cases, strict=True)
        return max(log for log, case in pairs if case.decision or not self.latch)

    @cached_property
    def log_toggles(self) -> dict[tuple[int, int], float]:
        """For each change from one case to another."""
        pairs = permutations(enumerate(self.behaviours), 2)
        return {(i, j): new.log_toggles_after(old) for (i, old), (j, new) in pairs}

    @property
    def needless_toggles(self) -> float:
        """The worst change's toggles, less one for each decision that it must pass on its way."""
        place = {case: n for n, band in enumerate(bands(self.cases)) for case in band}
        changes = self.log_toggles.items()
        extra = (10 ** min(log, 9) - abs(place[i] - place[j]) for (i, j), log in changes)
        return max(extra, default=0)

    def _tried(self, case: int) -> Sequence[Source]:
        return self.cases[case].source.corners if self.probes is None else self.probes[case]


def behaviour(machine: Machine, source: Source, truth: int) -> Behaviour:
    """The chain whose state is the machine's and then the source's."""
    process = per_clock(source, machine.letters)
    memory = len(process)
    draws = machine.chances_under[truth] if machine.chances_under else machine.chances
    chances = np.multiply.outer(process.transpose(0, 2, 1), draws).reshape(memory, -1)
    used = chances.any(axis=0) if memory > 1 else slice(None)

    def joint(moves: np.ndarray) -> np.ndarray:
        moves = np.ascontiguousarray(moves, np.int32).reshape(machine.states, -1)
        if memory == 1:
            return moves
        return np.hstack([moves * memory + state for state in range(memory)])[:, used].repeat(
            memory, axis=0
        )

    chain: dict[str, Any] = {
        "chances": np.ascontiguousarray(chances[:, used]),
        "decisions": machine.decisions.repeat(memory),
        "start": machine.start * memory,
        "truth": truth,
        "source": source,
        "word": machine.word,
        "delay": machine.delay,
    }
    if machine.period is None:
        return Behaviour(moves=joint(machine.moves), **chain)
    earliest, latest = (each.repeat(memory) for each in machine.phases)
    chain |= {"moves": joint(machine.on_clock), "tick_moves": joint(machine.on_tick)}
    chain |= {"earliest": earliest, "latest": latest}
    if machine.lengths is None:
        return TimedBehaviour(timer=machine.period, phase=machine.phase, **chain)
    restarts = np.tile(machine.restarting.reshape(machine.states, -1), memory)[:, used]
    return RestartedBehaviour(
        lengths=machine.lengths.repeat(memory),
        restarts=restarts.repeat(memory, axis=0),
        settles=partial(_settling, machine),
        **chain,
    )


@lru_cache(8)
def _settling(machine: Machine, column: int, decision: int) -> int | None:
    return settling_time(shortened(machine), column, decision)


def log_weighted(logs: Iterable[float], weights: Iterable[float]) -> float:
    """The logarithm of a weighted sum of numbers that are given by their logarithms."""
    terms = [log + math.log10(weight) for log, weight in zip(logs, weights, strict=True) if weight]
    peak = max(terms)
    return peak if math.isinf(peak) else peak + math.log10(sum(10 ** (t - peak) for t in terms))
