"""Says which of a monitor's figures are exact, and which are simulated."""

import math
from collections.abc import Iterator
from typing import Any

from fewbits.design.monitors.monte_carlo import HORIZON, MonteCarloRuns
from fewbits.exact.figures import Figures
from fewbits.spec.monitor import Monitor
from fewbits.units import format_duration


def provenance(core: Monitor, figures: Figures) -> Iterator[str]:
    """Yield notes on where each of a monitor's figures comes from.

    The first case is the good source, whose figures are exact. The others depend on how soon the
    predictor learns, so their times are simulated.

    A monitor's decider reads whether its predictor hit, and a source's `ones` here is its
    predictability. On a fair source every predictor hits equally often, so no condition is needed.
    A last note warns of the majority rule without noise, which a repeating pattern can mislead.
    """
    good = figures.chains[0].source.ones
    is_fair = math.isclose(good, 1 / core.alphabet, abs_tol=1e-3)
    yield f"Here p is how predictable the source is, at order {core.predictor.order}."
    yield f"Exact: the figures for p = {good:g}" + (
        "." if is_fair else ", if the predictor hits that often; it can do no better."
    )
    each: Any  # the `Learning` under each bad source
    for each in figures.chains[1:]:
        yield (
            f"Simulated: the times for {each.source}, with learning, from reset and after a "
            f"long good run. {_outcome(each.simulate())}"
        )
        yield (
            f"Estimated: the error, wrong episodes and toggles for {each.source}, as the "
            f"decider's on independent hits at a rate of {each.hit_rate:g}."
        )
    if core.predictor.rule == "majority" and not core.predictor.draw_bits:
        yield "On a repeating pattern, the majority rule can miss twice as often as p says."


def _outcome(runs: MonteCarloRuns) -> str:
    """Describe how the Monte Carlo runs went.

    `times` has each run's samples until the decision was right for good, in groups, and is empty if
    one outlasted the horizon. `error` is the share of wrong decisions in the `watched` samples.
    """
    share = f"{1 - runs.error:.2%} of {runs.watched:,} samples"
    if not runs.times:
        return f"A run had not settled after {HORIZON:,} samples, and it was right for {share}."
    deadline = format_duration(math.log10(runs.within(0.99)), None)
    return (
        f"From {sum(map(len, runs.times)):,} runs, it is 99% right after at most {deadline}. "
        f"It was then right for {share}."
    )
