"""The exact figures of a machine in all its cases, each at the worst source of its range.

Figures named `log_` are base-10 logarithms.

A *severity* rates a chain, and is higher for a worse one. A source's `corners` are those at the
ends of its ranges, from the fewest ones to the most.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import permutations
from operator import attrgetter
from typing import Any, Self

import numpy as np

from fewbits.exact.bounce import Edge
from fewbits.exact.chain import Chain
from fewbits.exact.glitch import shortest_glitch, without_chance
from fewbits.exact.input_registers import without_input_registers
from fewbits.exact.levels import is_stranded
from fewbits.exact.machine import Machine
from fewbits.exact.monotone import helpful_direction
from fewbits.exact.ranges import Resolution, Scan, nearly_worst, peaks_within
from fewbits.exact.structure import settling_time
from fewbits.exact.timed_machine import TimedMachine
from fewbits.exact.timers.restarted import RestartedTimerChain
from fewbits.exact.timers.shortened import shortened
from fewbits.exact.timers.timed import MAX_DENSE_STATES, FreeTimerChain
from fewbits.exact.words import per_clock
from fewbits.spec.bounds import Bound, Reading, SourceBound, Within, by_error
from fewbits.spec.cases import Case, bands, faces_no_noise, recovering
from fewbits.spec.errors import InputError
from fewbits.spec.sources import Range, Source

Severity = Callable[[Chain], float]

_LN_TEN = math.log(10)
_WORTH_THREADS = range(2_000, 600_000)
"""With fewer states a thread costs more than it saves, and with more the memory would double."""
# With more states, a scan of a whole range can take a minute.
_SLOW_TO_SCAN = 8_000
# About how much memory the chains that are kept for reuse may take.
_KEPT_BYTES = 1 << 27
# What sweeping one state through one clock takes, in products of two entries of dense matrices.
_SWEEP_COST = 400


@dataclass(frozen=True, eq=False)
class Figures:
    """The figures of one machine in some `cases`. Each is computed when it is first asked for.

    `chain_under` gives the chain for a source and its right decision, which it should keep for
    reuse, and `machine` gives the machine. A range is searched whole, unless `probes` lists the
    only sources to try in each case, or the grid `is_coarse`. A hold band has no say in the
    reaction, and with a `latch` only the last decision's cases have.

    `bits` is the width of the machine's register, which is only passed on to a bound on it.
    """

    chain_under: Callable[[Source, int], Chain]
    machine: Callable[[], Machine]
    cases: Sequence[Case]
    bits: int = 0
    latch: bool = False
    probes: Sequence[Sequence[Source]] | None = None
    is_coarse: bool = False
    # For each case, the severities by which its bounds will rate a source.
    _foreseen: dict[int, set[Any]] = field(default_factory=partial(defaultdict, set), init=False)

    @classmethod
    def of(cls, machine: Machine, cases: Sequence[Case], **options: Any) -> Self:
        """Prepare the figures of `machine`, every state of which must be reachable.

        A chain's memory is estimated at 256 bytes for each state, or beside a timer for each entry
        of its dense matrix. For a machine of middling size, each case's first chain is solved at
        once, on two threads.
        """
        bytes_each = 256 * machine.states ** (2 if machine.period else 1)
        kept = max(_KEPT_BYTES // bytes_each, 4 * len(cases))
        figures = cls(
            lru_cache(kept)(partial(chain_of, machine)), lambda: machine, cases, **options
        )
        if machine.states in _WORTH_THREADS:
            firsts = [figures.under(figures._tried(k)[0], k) for k in range(len(cases))]
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(attrgetter("log_error", "log_reaction"), firsts))
        return figures

    @cached_property
    def without_input_registers(self) -> "Figures":
        """The same figures, of a machine in which no sample waits before it can act."""
        machine = without_input_registers(self._machine)
        if machine is self._machine:
            return self
        return self.of(machine, self.cases, probes=self.probes)

    def under(self, source: Source, case: int) -> Chain:
        """Return the chain under `source`, with the decision of that `case` as the right one."""
        return self.chain_under(source, self.cases[case].decision)

    def worst_chains(
        self, case: int, severity: Severity, ceiling: Severity | None = None
    ) -> list[Chain]:
        """Find the chains in `case` that are the worst by a rough `severity`, or nearly so.

        Where more ones always help, or always harm, most figures are worst at an end of a range.
        One that need not be has a `ceiling`, which bounds it from a source on to the easier end.

        With `probes`, only those are rated. Without a proved direction, the whole range is scanned
        for peaks. With one, the hardest end is always among the results, and a scan from there
        stops once the ceiling is below the worst so far. That needs a source without memory, whose
        only range is its chance of a one.
        """
        sources, stated = list(self._tried(case)), self.cases[case].source
        if len(sources) == 1:
            return [self.under(sources[0], case)]
        rated = partial(self._rated, case, severity)
        hardest = []
        if self.probes is None:
            if direction := self._direction(self.cases[case]):
                hardest = [stated.corners[::direction][0]]
                if ceiling and isinstance(span := stated.values[0], Range):
                    sources += Scan(stated, 0, span, self._resolution).peaks_from_end(
                        direction, rated, lambda source: ceiling(self.under(source, case))
                    )
            else:
                with_others = partial(rated, others=self._foreseen[case])
                sources = peaks_within(stated, with_others, self._resolution)
        worst = dict.fromkeys([*nearly_worst(sources, rated), *hardest])
        return [self.under(each, case) for each in worst]

    def readings(self, bounds: Sequence[Bound]) -> list[Reading]:
        """Read the exact figure of each bound. One scan of a range serves for all its bounds."""
        for bound in bounds:
            if isinstance(bound, SourceBound):
                self._foreseen[bound.case].add(bound.severity)
            if isinstance(bound, Within):
                self._foreseen[bound.case].add(by_error)
        return [bound.check(self) for bound in bounds]

    @property
    def are_slow_to_search(self) -> bool:
        """Whether the machine is large, and some range must be scanned whole."""
        is_large = self.probes is None and self._machine.states > _SLOW_TO_SCAN
        ranged = (case for case in self.cases if len(case.source.corners) > 1)
        return is_large and not all(map(self._direction, ranged))

    def other_closed_sets(self, case: int) -> list[Chain]:
        """Return the chains in `case` that begin where earlier input, though no reset, can lead.

        Only the corners of the case's range are tried. There are none during a search with
        `probes`, or in a case that need not lead back to its decision.
        """
        if self.probes is not None or case not in self.recovering:
            return []
        corners = self.cases[case].source.corners
        return [fate for corner in corners for fate in self.under(corner, case).other_closed_sets]

    @cached_property
    def trapped(self) -> dict[int, Source]:
        """For each case in which some state never leads to the right decision, its source.

        Within a range every symbol comes, so only its ends can have a trap that the rest has not.
        A latched alarm is no trap, and nor is a state that is sure to raise it.
        """

        def has_trap(case: int, source: Source) -> bool:
            if case in self.recovering:
                return self.under(source, case).has_trap
            return is_stranded(self._machine, source, self.cases[case].decision)

        return {
            k: case.source
            for k, case in enumerate(self.cases)
            if not case.only_holds and any(has_trap(k, each) for each in self._tried(k))
        }

    @cached_property
    def recovering(self) -> list[int]:
        """The indices of the cases in which every wrong decision must end."""
        return recovering(self.cases, self.latch)

    def shortest_glitch(self, case: int) -> float:
        """Find the shortest pulse that gets through, against the case's likelier symbol.

        If all cases of other decisions are steady inputs, pulses may come in a train, which must
        not change this case's decision. Otherwise a train could be another case's noise, which
        should change it, so only a single pulse counts.
        """
        own = self.cases[case]
        kept = own.decision if faces_no_noise(own, self.cases) else None
        return shortest_glitch(self._machine, own.likelier, kept)

    def longest_bounce(self, case: int, after: float | None) -> float:
        """Find the longest bouncing into the case's level, `after` so long at the other one."""
        own = self.cases[case]
        return Edge(without_chance(self._machine), own.likelier, own.decision, after).longest_bounce

    @cached_property
    def chains(self) -> list[Chain]:
        """For each case, the chain with the most error, or with a latch the soonest false alarm."""
        return self._most_often_wrong if self.latch else self._most_wrong

    def worst(
        self, figure: Severity, lowest: bool = False, ceiling: Severity | None = None
    ) -> list[Chain]:
        """Return for each case the chain with the highest `figure`, or the `lowest`."""

        def severity(each: Chain) -> float:
            return -figure(each) if lowest else figure(each)

        cases = range(len(self.cases))
        return [max(self.worst_chains(k, severity, ceiling), key=severity) for k in cases]

    @cached_property
    def log_errors(self) -> list[float]:
        """The worst long-run error in each case."""
        return [each.log_error for each in self._most_wrong]

    @cached_property
    def log_reactions(self) -> list[float]:
        """The worst mean reaction in each case."""
        return [each.log_reaction for each in self.worst(attrgetter("log_reaction"))]

    @cached_property
    def log_wrong_every_by_case(self) -> list[float]:
        """The least mean time between wrong episodes in each case."""
        return [each.log_wrong_every for each in self._most_often_wrong]

    @property
    def log_false_alarm_every(self) -> float:
        """The least mean time between wrong episodes in the cases that must decide 0."""
        pairs = zip(self.log_wrong_every_by_case, self.cases, strict=True)
        return min(log for log, case in pairs if not (case.decision or case.only_holds))

    @cached_property
    def log_error(self) -> float:
        """The cases' errors, averaged with their priors."""
        pairs = zip(self.log_errors, self.cases, strict=True)
        terms = [log * _LN_TEN + math.log(case.prior) for log, case in pairs if case.prior]
        return float(np.logaddexp.reduce(terms)) / _LN_TEN

    @property
    def log_reaction(self) -> float:
        """The worst mean reaction of any case."""
        return max(self.log_reactions[case] for case in self.recovering)

    @cached_property
    def log_toggles(self) -> dict[tuple[int, int], float]:
        """The mean output changes for each change of case, between the sources with most error."""
        pairs = permutations((k for k, case in enumerate(self.cases) if not case.only_holds), 2)
        return {(i, j): self.chains[j].log_toggles_after(self.chains[i]) for i, j in pairs}

    @property
    def needless_toggles(self) -> float:
        """The worst change's toggles, less one for each decision that it must pass on its way.

        A toggle is a change of the output. `place` numbers the bands of cases from few ones to
        many, so a change of case must pass as many decisions as their places differ. Toggles are
        capped at 10^9.
        """
        place = {case: n for n, band in enumerate(bands(self.cases)) for case in band}
        toggles = self.log_toggles
        if self.probes is None:
            toggles = {change: self._log_most_toggles(*change) for change in toggles}
        extra = (10 ** min(log, 9) - abs(place[i] - place[j]) for (i, j), log in toggles.items())
        return max(extra, default=0)

    def _log_most_toggles(self, before: int, after: int) -> float:
        """Return the most output changes when the case changes from `before` to `after`.

        It searches the range after the change, and then the one before it. An infinite ceiling
        makes each search cover its whole range.
        """

        def worst(case: int, toggles: Severity) -> Chain:
            return max(self.worst_chains(case, toggles, ceiling=lambda _: math.inf), key=toggles)

        new = worst(after, lambda each: each.log_toggles_after(self.chains[before]))
        return new.log_toggles_after(worst(before, new.log_toggles_after))

    @cached_property
    def _most_wrong(self) -> list[Chain]:
        return self.worst(by_error)

    @cached_property
    def _most_often_wrong(self) -> list[Chain]:
        """For each case, the chain with the least mean time between wrong episodes.

        That time need not be least at an end of a range, so its lower bound serves as a ceiling.
        """
        return self.worst(
            attrgetter("log_wrong_every"),
            lowest=True,
            ceiling=lambda each: -each.log_least_wrong_every,
        )

    @cached_property
    def _machine(self) -> Machine:
        return self.machine()

    @cached_property
    def _resolution(self) -> Resolution:
        return Resolution() if self.is_coarse else Resolution.of(self._machine)

    def _direction(self, case: Case) -> int:
        """Give 1 if more ones are proved never to harm in `case`, −1 if fewer are, or else 0."""
        return not case.source.has_memory and helpful_direction(self._machine, case.decision)

    def _rated(
        self, case: int, severity: Severity, source: Source, others: Iterable[Severity] = ()
    ) -> float:
        """Return a source's `severity`, and remember its ratings by the `others` too.

        A whole scan has more chains than are kept, so each would be solved again for every bound.
        """
        rating, *_ = (self._rating(case, each, source) for each in (severity, *others))
        return rating

    @cached_property
    def _rating(self) -> Callable[[int, Severity, Source], float]:
        """Rates a source in a case by a severity, and remembers the result."""
        return cache(lambda case, severity, source: severity(self.under(source, case)))

    def _tried(self, case: int) -> Sequence[Source]:
        return self.cases[case].source.corners if self.probes is None else self.probes[case]


def chain_of(machine: Machine, source: Source, truth: int) -> Chain:
    """Join a machine to a source, as the chain whose state is the machine's and then the
    source's.

    `process[s, letter, t]` is the chance that the source gives that letter on its way from its
    state s to t. A column of the chain is a triple of t, letter and random event, and the row of
    `chances` is s. Columns that can never happen are dropped, but for one of each letter and event,
    which another source may bring. A machine with a timer gets the kind of chain that analyzes that
    timer.

    `truth` is the right decision. A machine has `chances_under` if its events' chances depend on
    that, and they then take the place of `chances`.
    """
    process = per_clock(source, machine.letters)
    memory = len(process)
    draws = machine.chances_under[truth] if machine.chances_under else machine.chances
    chances = np.multiply.outer(process.transpose(0, 2, 1), draws).reshape(memory, -1)
    happens = chances.any(axis=0).reshape(memory, -1)
    happens[0] |= ~happens.any(axis=0)
    used = happens.ravel()

    def joint(moves: np.ndarray) -> np.ndarray:
        """Turn a table of the machine's moves into the chain's, with a copy for each t."""
        moves = np.ascontiguousarray(moves, np.int32).reshape(machine.states, -1)
        if memory == 1:
            return moves
        return np.hstack([moves * memory + state for state in range(memory)])[:, used].repeat(
            memory, axis=0
        )

    shared: dict[str, Any] = {
        "moves": joint(machine.moves),
        "chances": np.ascontiguousarray(chances[:, used]),
        "decisions": machine.decisions.repeat(memory),
        "start": machine.start * memory,
        "truth": truth,
        "source": source,
        "word": machine.word,
        "delay": machine.delay,
        "other_starts": tuple(state * memory for state in machine.other_starts),
        "settles": partial(_settling, machine),
    }
    if not isinstance(machine, TimedMachine):
        return Chain(**shared)
    shared["earliest"], shared["latest"] = np.repeat(machine.phases, memory, axis=1)
    shared.update(tick_moves=joint(machine.on_tick), any_phase=machine.any_phase)
    if machine.is_free:
        return _free_timer_chain(machine)(timer=machine.period, phase=machine.phase, **shared)
    restarts = np.tile(machine.by_column[2], memory)[:, used]
    return RestartedTimerChain(
        lengths=machine.lengths.repeat(memory),
        restarts=restarts.repeat(memory, axis=0),
        **shared,
    )


def _free_timer_chain(machine: TimedMachine) -> type[FreeTimerChain]:
    """Pick dense matrices, unless they are too large, or a window is so short that it is swept."""
    is_quick = _SWEEP_COST * machine.period < machine.states**2 and machine.is_window
    if machine.states <= MAX_DENSE_STATES and not is_quick:
        return FreeTimerChain
    from fewbits.exact.timers.large import LargeTimerChain  # scipy is slow to import

    return LargeTimerChain


@lru_cache(8)
def _settling(machine: Machine, column: int, decision: int) -> int | None:
    """Return the clocks of one steady input that lead to `decision` for good, or None."""
    with suppress(InputError):  # too large to search, so the deadline is bounded instead
        return settling_time(shortened(machine), column, decision)
    return None
