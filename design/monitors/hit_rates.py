"""Finds how much of a source's predictability a predictor turns into hits that can be relied on.

A predictor's hits are correlated, while a decider is analyzed on independent ones. So each source
is stood for by independent hits at a lower rate than the mean. A rate's *lead* is its excess over
that of the good source.

A list `p` has the good source first. A decider *balances* at the hit rate at which it drifts
neither up nor down.
"""

import math
from collections.abc import Sequence

from fewbits.design.axis import bit_evidence
from fewbits.design.monitors.monte_carlo import mean_hit_rate
from fewbits.golden.guarantee import regret_bound
from fewbits.spec.predictor import Predictor

_RELIABLE_SHARE = {"blackwell": 0.45, "hannan": 0.6, "counter": 0.7, "majority": 0.6}
"""Misses come in runs, while a counter is on the wrong side. Independent hits that keep only
this share of the mean's lead mislead a decider at least as often. Each share is just below the
least that exact chains of one context gave. Many contexts are nearer to independent."""

_STEEPNESS = 4 / 3
"""Steps for this much more than the real lead are an eighth slower there. But they need fewer
levels, and are up to a third quicker on a source that is far worse."""

_MOST_ODDS = 100
"""A miss never counts as more than this many to one for a good source, even against a dead one."""


def hit_rates(predictor: Predictor, p: Sequence[float]) -> tuple[float, ...]:
    """Return the rates of independent hits that stand for sources of predictabilities `p`.

    The good source's stays, since no predictor can do better. The highest is lowered further, to
    allow for runs of misses.
    """
    good, *bad = p
    rates = [mean_hit_rate(predictor, each) for each in bad]
    *_, below, highest = sorted([good, *rates])
    reliable = below + _RELIABLE_SHARE[predictor.rule] * (highest - below)
    # It keeps only a share of its lead over the next rate below, if every bad rate has a lead.
    rates[bad.index(max(bad))] = reliable if min(rates) > good else highest
    return good, *(_rounded(rate, lead=min(bad) - good) for rate in rates)


def reliable_rate(predictor: Predictor, p: Sequence[float], truth: int, balance: float) -> float:
    """Return entry `truth` of `hit_rates`, for a decider that is undecided at the rate `balance`.

    Those rates suit a decider that balances halfway to them. One that balances higher loses the
    same share of the smaller lead that the mean has over it.
    """
    mean = mean_hit_rate(predictor, p[truth])
    share = _RELIABLE_SHARE[predictor.rule]
    # Of a lead of 1, `share` is reliable, and halfway is share/2. So over that balance, the
    # reliable lead is share/(2 − share) of the mean's.
    nearer = min(balance + (mean - balance) * share / (2 - share), mean)
    return max(hit_rates(predictor, p)[truth], _rounded(nearer, lead=min(p[1:]) - p[0]))


def least_hit_rate(predictor: Predictor, p: float) -> float:
    """Bound the long-run hit rate on any p-predictable sequence, such as a repeating pattern.

    A context whose samples alternate can make the majority rule miss every time, so that it passes
    a square wave. That is at worst twice the misses of the best guesses. Noise that spreads the
    threshold over several levels divides the extra misses by their number.
    """
    if predictor.rule == "majority":
        return p - (1 - p) / 2.0**predictor.draw_bits
    # The bound on the extra misses, over so long a run, gives their long-run share.
    endless = 10**30
    return p - regret_bound(predictor, endless) / endless


def tuned_steps(predictor: Predictor, good: float, bad: float) -> tuple[float, float]:
    """Return the nats that a counter should count for a hit and for a miss.

    They suit a hit rate a little above the mean, unless a repeating pattern could then pass.

    The steps are the log-likelihood ratios of that rate against `good`. The rate keeps at least
    half the mean's misses, is lowered until its balance lets no pattern pass, and is never below
    the reliable rate.
    """
    share = _RELIABLE_SHARE[predictor.rule]
    mean = mean_hit_rate(predictor, bad)
    fewest_misses = max((1 - mean) / 2, (1 - good) / _MOST_ODDS)
    wanted = min(good + _STEEPNESS * (mean - good), 1 - fewest_misses)
    # The balance for which `reliable_rate` is the least hit rate, and which lies halfway.
    balance = (least_hit_rate(predictor, bad) * (2 - share) - mean * share) / (2 - 2 * share)
    _, reliable = hit_rates(predictor, (good, bad))
    return bit_evidence(good, max(min(wanted, 2 * balance - good), reliable))


def withstands_patterns(predictor: Predictor, good: float, bad: float) -> bool:
    """Tell whether every `bad`-predictable pattern alarms a counter whose steps suit that rate.

    Such a counter balances halfway from `good` to `bad`. The right side is the rate that
    `reliable_rate`'s formula gives for that balance, which the worst pattern must reach.
    """
    share = _RELIABLE_SHARE[predictor.rule]
    return least_hit_rate(predictor, bad) >= good + (bad - good) / (2 - share)


def _rounded(rate: float, lead: float) -> float:
    """Round `rate` to about a hundredth of `lead`, which is what the simulation can tell."""
    return round(rate, 2 - math.ceil(math.log10(lead) - 0.5))
