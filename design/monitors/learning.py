"""Computes a monitor's figures, where each case's p says how predictable the source is.

Under the good source the hits are independent, so the decider's chain is exact. Under a bad one the
times come from Monte Carlo runs, and the other figures from that chain at a reduced hit rate.

`Learning` overrides those figures of a `Chain` that are times. Figures named `log_` are base-10
logarithms. A chain's `truth` is the right decision, which here is also the index of its case.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, partial
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from fewbits.design.monitors.hit_rates import reliable_rate
from fewbits.design.monitors.monte_carlo import MonteCarloRuns, mean_hit_rate, simulate
from fewbits.exact.chain import Chain
from fewbits.exact.deadline import Deadline
from fewbits.exact.figures import Figures, chain_of
from fewbits.exact.machine import Machine
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.cases import Case
from fewbits.spec.errors import InputError
from fewbits.spec.monitor import Monitor
from fewbits.spec.sources import Independent, Source

_BALANCE_STEPS = 256
_ROUNDING = 1e-3
"""Users write 0.333 for a third."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Learning(Chain):
    """The decider's chain on independent hits at `hit_rate`, with the whole monitor's times."""

    simulate: Callable[[], MonteCarloRuns]
    """Runs the whole monitor under this source, or gives the runs that were made before."""
    hit_rate: float

    @cached_property
    def log_reaction(self) -> float:
        """Return an upper bound on the mean time to alarm, with learning."""
        return math.log10(self.simulate().reaction)

    @cached_property
    def log_first_change(self) -> float:
        """Return the reaction, whose runs include those from reset."""
        return self.log_reaction

    def deadline(self, confidence: float, wanted: float = math.inf) -> Deadline | None:
        """Return the simulated deadline, unless the long-run error rules one out.

        `wanted` lets a plain chain refine an upper bound. The runs cannot be refined, so it is
        unused here.
        """
        samples = self.simulate().within(confidence)
        if samples == math.inf or self.log_error > math.log10(1 - confidence):
            return None
        return Deadline(int(samples), exact=False)

    def is_exact(self, log_figure: float) -> bool:
        """Say that no figure is exact."""
        return False

    def is_late(self, confidence: float, wanted: float) -> bool:
        """Say that a miss is certain, since the simulation has the last word."""
        return True

    def log_rough_deadline(self, confidence: float) -> float:
        """Return the simulated deadline, whatever the error."""
        return math.log10(self.simulate().within(confidence))

    def wrong_at(self, clocks: NDArray[np.int64]) -> NDArray[np.float64]:
        """Return the share of runs not yet right at each of `clocks`, or the error if more."""
        late: NDArray[np.float64] = self.simulate().late_at(clocks)
        return np.maximum(late, 10**self.log_error)


def monitor_figures(core: Monitor, cases: Sequence[Case]) -> Figures:
    """Return the figures of `core`, which are exact for the first case only.

    Each bad source gets a `Learning` chain: the decider on independent hits, at the rate that can
    be relied on given where the decider balances, with simulated times. The good case is tried at
    its highest p, and the others at both ends of their ranges.

    `Figures` asks its second argument for the machine only to judge glitches, or to search a range
    that has no probes. So that argument just refuses.
    """
    p = predictabilities(cases, core.alphabet)
    moore = analyzable(machine(core.decider).whole())

    @cache
    def chain_under(source: Source, truth: int) -> Chain:
        """Return the decider's chain under `source`, whose `ones` is its predictability.

        The good source's hits are independent at that rate. A bad one's misses come in runs, and it
        is stood for by independent hits at `reliable_rate`. For the most predictable case, that
        keeps only a fixed share of the mean hit rate's lead: over the next case below, or over the
        rate at which the decider balances, whichever leaves more. A case in between keeps its mean.
        The chain still names `source`, and is copied into a `Learning`.
        """
        if truth == 0:
            return chain_of(moore, source, truth)
        balance = _balance(moore, truth, p[0], mean_hit_rate(core.predictor, source.ones))
        rate = reliable_rate(
            core.predictor, [*p[:truth], source.ones, *p[truth + 1 :]], truth, balance
        )
        chain = replace(chain_of(moore, Independent(p=rate), truth), source=source)
        keys = {each.name: getattr(chain, each.name) for each in fields(chain) if each.init}
        return Learning(
            **keys, simulate=partial(simulate, core, p[0], source.ones, truth), hit_rate=rate
        )

    good, *bad = (case.source.corners for case in cases)
    return Figures(
        chain_under, _no_glitch, cases, core.decider.register_bits, probes=[good[-1:], *bad]
    )


def predictabilities(cases: Sequence[Case], alphabet: int) -> list[float]:
    """Validate `cases`, and return the good one's highest p and each other's lowest."""
    if not all(isinstance(case.source, Independent) and case.alphabet == 2 for case in cases):
        raise InputError("for a monitor, p says how predictable a source is: a number or a range")
    if [case.decision for case in cases] != list(range(len(cases))):
        raise InputError("for a monitor, give each decision one case")
    good, bad = cases[0].source.corners[-1].ones, [c.source.corners[0].ones for c in cases[1:]]
    if min(bad) <= good:
        raise InputError(
            "for a monitor, p says how predictable a source is, with the good source's, the "
            "lowest, first"
        )
    if good < 1 / alphabet - _ROUNDING:
        raise InputError(
            f"on a fair source any predictor hits {1 / alphabet:.3g} of the time, not {good:g}"
        )
    return [good, *bad]


def _balance(moore: Machine, truth: int, low: float, high: float) -> float:
    """Find the hit rate in that range from which the decider takes `truth` more often than not.

    It bisects an even grid, and returns the last rate before the error falls to a half.
    """
    rates: list[float] = np.linspace(low, high, _BALANCE_STEPS, endpoint=False).tolist()

    def is_mostly_right(rate: float) -> bool:
        return chain_of(moore, Independent(p=rate), truth).log_error <= math.log10(0.5)

    return rates[bisect_left(rates[1:], True, key=is_mostly_right)]


def _no_glitch() -> NoReturn:
    raise InputError(
        "a monitor judges hits and not symbols, so it takes no bound on a glitch or holds"
    )
