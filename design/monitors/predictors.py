"""Lists the predictors that are worth trying in a monitor, each in its cheapest hardware.

Each entry of `p` is a source's predictability: the chance of the likeliest symbol in each context.
A key is *open* if the user did not give it, as `rule_chosen` and `width_chosen` record.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from fewbits.design.monitors.hit_rates import hit_rates, withstands_patterns
from fewbits.design.monitors.monte_carlo import mean_hit_rate
from fewbits.spec.errors import InputError
from fewbits.spec.predictor import MAX_WIDTH, Predictor

_CHEAP_RULES = ("majority", "counter")
"""The other two take twice the memory, and need wider counters, which are slower to learn."""

_USEFUL_SHARE, _AMPLE_SHARE = 0.4, 0.9
"""A predictor that keeps less of the lead is too slow, and past the second, width buys little."""

_MOST_FLIP_FLOPS = 48
"""A table of more bits takes more cells than the pipeline around a block RAM does."""

_SHORT_LFSR = 17
"""The cheap rules learn the same whatever they draw, so draws need only be evenly spread. This
length has a prime period, which no shorter pattern of samples can keep in step with."""


def predictors(asked: Predictor, p: Sequence[float]) -> Iterator[Predictor]:
    """Yield predictors that tell the good source, `p[0]`, from the others.

    They differ from `asked` only in keys that were left open.

    Each rule is tried at rising widths. The *lead* is the nearest bad source's p less the good
    one's, and a predictor is yielded if its mean hit rate keeps a useful share of that. If the rule
    was left open, it must also alarm on repeating patterns, for which the majority rule gets the
    fewest random bits that do.

    `hit_rates` are lower than the means, to allow for runs of misses, and every bad source's must
    still be above `good`. A width that the user gave need keep no particular share.
    """
    good = p[0]
    nearest = min(p[1:])
    is_open = not (asked.rule_chosen or asked.random_bits or asked.alphabet > 2)
    for rule in _CHEAP_RULES if is_open else [asked.rule]:
        for width in [asked.width] if asked.width_chosen else range(1, MAX_WIDTH + 1):
            noises = range(1, width) if is_open and rule == "majority" else ()
            for random_bits in asked.random_bits, *noises:  # the least that is safe
                with suppress(InputError):  # The rule has no use for one of the keys.
                    predictor = replace(asked, rule=rule, width=width, random_bits=random_bits)
                    if not is_open or withstands_patterns(predictor, good, nearest):
                        break
            else:
                continue
            share = (mean_hit_rate(predictor, nearest) - good) / (nearest - good)
            is_useful = share >= (0 if asked.width_chosen else _USEFUL_SHARE)
            if is_useful and min(hit_rates(predictor, p)[1:]) > good:
                yield _economical(predictor)
                if share >= _AMPLE_SHARE:
                    break


def _economical(predictor: Predictor) -> Predictor:
    """Choose flip-flops for a small table, and a short LFSR, where those keys were left open."""
    if predictor.rule not in _CHEAP_RULES:
        return predictor
    if predictor.flip_flops is None and predictor.memory_bits <= _MOST_FLIP_FLOPS:
        predictor = replace(predictor, flip_flops=True)
    if predictor.lfsr_bits is None:
        with suppress(InputError):  # It has no LFSR, or a seed or a draw that needs a long one.
            predictor = replace(predictor, lfsr_bits=_SHORT_LFSR)
    return predictor
