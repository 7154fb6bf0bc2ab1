"""Fits a source to a capture: independent samples if they look so, and otherwise two regimes.

The regimes are those of the greatest likelihood, which takes one matrix power for each run. They
are chosen if they make the capture 1,800 times likelier than independent samples do, or if its runs
are not those of independent samples.

A regime's ranges come from the profile likelihood. The rate's is Clopper and Pearson's, on as many
independent samples as would vary as much. The five ranges share the chance of a miss, with a
margin.

A *poor fit* has surely too many or too few runs of some length, by over 10%. *Drift* is more
difference among up to 32 parts of the capture than the fit explains, or fewer than ten episodes.
"""

import math
from dataclasses import dataclass, field, replace

from scipy.special import betaincinv, ndtri

from fewbits.design.fitting.estimation import Estimator
from fewbits.design.fitting.goodness_of_fit import drift, outlier, poor_runs, poor_words
from fewbits.design.fitting.summary import Summary
from fewbits.exact.recordings import MISSING, Array, TwoRegimes
from fewbits.spec.errors import InputError
from fewbits.spec.sources import Independent, Range, Regime, Regimes, Source

Span = tuple[float, float]

_TELLING_EVIDENCE = 15  # independent samples reach it in about one capture of 500
_FIGURES = 5  # the rate, and each regime's p and length. They share the chance of a miss
_CAUTION = 1.6  # the ranges are approximate, and miss about a quarter more often than they aim to
_CLOCK_SAMPLES = 32  # so many samples do not alternate by chance
_TOLERANCE = 0.1  # by which runs may be off their number before two regimes count as a poor fit


@dataclass(frozen=True)
class FittedRegime:
    """One regime's chance of a one and its mean length in samples, each with its range."""

    p: float
    length: float
    p_range: Span
    length_range: Span


@dataclass(frozen=True)
class Fit:
    """The source that a capture most likely came from, with a range for each figure.

    All the ranges together hold the truth with a chance of `confidence`. `regimes` is None where
    the samples look independent, and otherwise has the longer one first. They are fitted to
    `examined` samples. Counts for each interval have an empty `summary`, no `regimes`, and are
    `clustered` if they vary more than those of independent samples.
    """

    samples: int
    ones: int
    p: float
    p_range: Span
    confidence: float
    regimes: tuple[FittedRegime, FittedRegime] | None
    examined: int
    warnings: tuple[str, ...]
    summary: Summary = field(default_factory=Summary, repr=False, compare=False)
    clustered: bool = False

    @property
    def independent(self) -> bool:
        """Whether the samples look independent."""
        return self.regimes is None and not self.clustered

    @property
    def best_guess(self) -> TwoRegimes:
        """The likeliest source, without its ranges."""
        if self.regimes is None:
            return TwoRegimes.independent(self.p)
        pause, burst = self.regimes
        return TwoRegimes(pause.p, pause.length, burst.p, burst.length)

    def source(self, times: float = 1) -> Source:
        """Return the source with its ranges, or with those of a like capture `times` as long."""
        if self.clustered:
            raise InputError("the counts show bursts, but not their lengths; give regimes instead")
        if self.regimes is None:
            p = _rate_range(times * self.ones, times * self.samples, 1 - self.confidence)
            return Independent(p=_rounded(*p))
        regimes = tuple(
            Regime(
                p=_narrowed(each.p, each.p_range, times),
                length=_narrowed(each.length, each.length_range, times),
            )
            for each in self.regimes
        )
        return Regimes(regimes=regimes)


def fit_summary(summary: Summary, confidence: float) -> Fit:
    """Fit a source to the capture that `summary` describes.

    Two regimes are fitted by maximum likelihood. The samples count as independent if that is not
    tellingly likelier, and their runs fit too. Otherwise each regime's figures get ranges from
    their profile likelihood. Tests of the goodness of fit then add any warnings.

    The summary keeps the runs of only some pieces of a long capture, and has MISSING runs for the
    rest. A capture of one symbol has no regimes to fit. Each test returns a warning or None, and
    `evidence` is the likelihood-ratio statistic against independent samples.
    """
    samples, ones = summary.samples, summary.ones
    symbols, lengths = summary.runs()
    seen = lengths[symbols != MISSING]
    p, p_range = ones / samples, _rate_range(ones, samples, 1 - confidence)
    fit = Fit(samples, ones, p, p_range, confidence, None, int(seen.sum()), (), summary)
    if ones in (0, samples):
        return fit
    if samples >= _CLOCK_SAMPLES and seen.max() == 1:
        raise InputError("the samples alternate, as a clock does; choose the signal of the errors")
    plain, estimator = TwoRegimes.independent(p), Estimator(summary)
    source = estimator.best()
    adds_little = estimator.evidence(source) < _TELLING_EVIDENCE
    if adds_little and not poor_runs(summary, plain, tolerance=0):
        findings = poor_words(summary, plain), drift(summary, plain)
    else:
        miss = (1 - confidence) / _FIGURES / _CAUTION
        # `source` and its ranges are in the order p0, length0, p1, length1.
        ranges = estimator.ranges(source, -ndtri(miss / 2))
        regimes = FittedRegime(*source[:2], *ranges[:2]), FittedRegime(*source[2:], *ranges[2:])
        # Samples that come in bursts tell as much about the rate as fewer independent ones do.
        variance = plain.count_variance(samples)
        worth = variance / max(source.count_variance(samples), variance)
        fit = replace(
            fit, regimes=regimes, p_range=_rate_range(worth * ones, worth * samples, miss)
        )
        findings = poor_runs(summary, source, _TOLERANCE), drift(summary, source)
    return replace(fit, warnings=tuple(filter(None, findings)))


def fit_counts(counts: Array, sizes: Array, confidence: float) -> Fit:
    """Fit a rate to the `counts` of ones in intervals of so many samples each.

    If some count is an `outlier` for independent samples, the counts are taken as clustered. The
    range is then that of proportionally fewer samples, by how much more the counts vary.
    """
    samples, ones = sum(sizes.tolist()), sum(counts.tolist())
    p, dispersion = ones / samples, 1
    if warning := outlier(counts, sizes, p, len(counts)):
        # Pearson's estimate of how many times the variance exceeds that of independent samples.
        dispersion = max(((counts - p * sizes) ** 2 / sizes).mean() / (p * (1 - p)), 1)
    p_range = _rate_range(ones / dispersion, samples / dispersion, 1 - confidence)
    warnings = (warning,) if warning else ()
    return Fit(
        samples, ones, p, p_range, confidence, None, samples, warnings, clustered=bool(warning)
    )


def _rate_range(ones: float, samples: float, miss: float) -> Span:
    """Return Clopper and Pearson's interval, which misses the rate with a chance up to `miss`."""
    zeros = samples - ones
    low = betaincinv(ones, zeros + 1, miss / 2) if ones else 0
    high = betaincinv(ones + 1, zeros, 1 - miss / 2) if zeros else 1
    return float(low), float(high)


def _narrowed(value: float, span: Span, times: float) -> Range:
    """Return the range `span` around `value`, as a capture `times` as long would leave it."""
    # A count is sure to its square root, but the bound from a count of none falls with the length.
    factor = times if value in (0, 1) else math.sqrt(times)
    return _rounded(*(end + (value - end) * (1 - 1 / factor) for end in span))


def _rounded(low: float, high: float) -> Range:
    """Round a range outwards, to a hundredth or so of its width, since people will read it."""

    def outwards(end: float, way: int) -> float:
        # An end near 0 or 1 keeps three digits of its distance from there. `way` is −1 or 1.
        scale = min(high - low, end, abs(1 - end))
        if not scale:
            return end
        digits = 2 - math.floor(math.log10(scale))
        return round(way * math.ceil(way * end * 10.0**digits) / 10.0**digits, digits)

    return Range(low=outwards(low, -1), high=outwards(high, 1))
