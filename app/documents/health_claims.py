"""What a health test does and promises, in ASCII sentences for a terminal, header or datasheet."""

import math
from collections.abc import Iterator

from fewbits.exact.health.figures import HealthFigures, health_figures, log_monitor_false_alarm
from fewbits.exact.health.sources import barely_good
from fewbits.spec.health import WEAK_CHANCE, WEAK_SAMPLES, HealthTest, SmallHealth
from fewbits.spec.monitored import MonitoredHealth
from fewbits.spec.numbers import counted
from fewbits.units import format_duration

_RECOMMENDED_ALPHA = 2.0**-20


def health_claims(core: HealthTest | MonitoredHealth, rate: float | None = None) -> list[str]:
    """Return the sentences on a health test. At a known `rate`, times are also in seconds.

    The standard is NIST SP 800-90B. The *claim* is a sample's min-entropy H, so no value's chance
    may pass `likeliest`, 2^-H. A *weakened* source has one value at 2^(-H/2). `alpha` is the chance
    of a false alarm that was asked for.
    """
    if isinstance(core, MonitoredHealth):
        return [
            "A predictability monitor runs beside the health test. If each guess is right with the "
            f"chance {core.test.likeliest:.4g}, the most that the claim allows, the mean time from "
            f"reset to its false alarm is {format_duration(log_monitor_false_alarm(core), rate)}. "
            "Its false alarms add to the test's, and the figures below are for the test alone.",
            *health_claims(core.test, rate),
        ]
    found = health_figures(core)
    # These describe the source that only just keeps the claim.
    shares = " and ".join(
        f"{counted(number, 'value')} of chance {chance:.4g}" for chance, number in barely_good(core)
    )

    def time(samples: float) -> str:
        return format_duration(math.log10(samples), rate)

    sentences = [
        core.rule_in_words,
        f"Mean time from reset to a false alarm: {time(found.false_alarm_every)}, on independent "
        f"samples with {shares}. It is at least {time(found.false_alarm_at_least)} for any "
        f"source in which no value's chance, given the past, is above {core.likeliest:.4g}.",
        f"A stuck source is caught within {time(found.stuck_within)}, from any state.",
        f"A weakened source is caught after a mean of {time(found.weakened_after)} from reset: "
        f"independent samples, where one value has the chance {core.weakened:.4g}"
        + (" and the rest are equally likely." if core.width > 1 else "."),
    ]
    if isinstance(core, SmallHealth):
        sentences += _criteria(core, found)
    if core.alpha > _RECOMMENDED_ALPHA:
        sentences.append("The standard recommends an alpha of 2^-20 or less.")
    return [
        *sentences,
        "Section 4.3 also requires tests on demand (item 5), and tests of your own for the "
        "source's known failure modes, such as periodic output (item 8).",
        "This is no certificate: only an accredited laboratory can certify a source.",
    ]


def _criteria(core: SmallHealth, found: HealthFigures) -> Iterator[str]:
    """Yield whether the test meets each criterion of the standard's section 4.5.

    The standard is NIST SP 800-90B. Criterion (a) is on a stuck source, and (b) on a *weakened*
    one, in which one value is too likely. Only a test of single bits has a `passing_share`, which
    covers correlated samples too. The chance of detection is rounded down to a tenth of a percent.
    """
    chance = found.weakened_chance or 0

    def verdict(met: bool) -> str:
        return "is met" if met else "is MISSED"

    yield (
        f"Section 4.5 (a) {verdict(found.stuck_within <= core.stuck_limit)}: it asks that a run of "
        f"{core.stuck_limit:,} be caught."
    )
    surely = (
        f"a value whose chance given the past is always {core.weakened:.4g} or more is caught in "
        f"{WEAK_SAMPLES:,} samples with a chance of at least {math.floor(1000 * chance) / 10:g}%"
    )
    if (share := found.passing_share) is not None:
        yield (
            f"Section 4.5 (b) {verdict(chance >= WEAK_CHANCE and share < core.weakened)}: it asks "
            f"that a value with a share of {core.weakened:.4g} be caught. From any state, the "
            f"highest share that can pass for {WEAK_SAMPLES:,} samples is {share:.5g}, however "
            f"they are correlated. Also, {surely}."
        )
    else:
        yield (
            f"Section 4.5 (b) {verdict(chance >= WEAK_CHANCE)} for independent samples: from any "
            f"state, {surely}, whatever fixed chances the other values have. It is not shown for "
            "correlated samples or a fixed pattern in which a value only has that share."
        )
    if found.false_alarm_at_least < 1 / core.alpha:
        yield "The mean of 1/alpha samples to a false alarm is MISSED."
