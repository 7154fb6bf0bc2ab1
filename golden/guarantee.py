"""How far a predictor can fall short of the envelope. `docs/papers.md` derives each bound."""

from math import sqrt

from fewbits.spec.predictor import Predictor


def guarantee(core: Predictor, samples: int) -> float:
    """Return how far the expected score can fall short of the envelope after `samples`.

    The score is the share of right guesses, and the envelope is that of the best fixed symbol for
    each context, in hindsight. The first `order` samples have no context, and count as misses on
    top of the regret.
    """
    if samples <= core.order:
        return 1.0
    regret = regret_bound(core, samples - core.order)
    if core.order == 0 and core.rule != "blackwell" and core.draw_bits:
        regret += 0.75  # The very first guess is 0, where these rules would toss a coin.
    return min(1.0, (regret + core.order) / samples)


def regret_bound(core: Predictor, plays: int) -> float:
    """Return a bound on the expected misses beyond those of the best symbol for each context.

    `plays` is the number of guesses that have a context. Each rule has a term for every context,
    which is the cost of learning it, and a term that grows with the plays.

    For Blackwell's rule, `scale` is a free constant of the proof: a size of regret, up to half a
    step past a counter's top. The square root makes the bound least. `rounding` is the cost of
    rounding each guess's odds to a whole number of draws.

    For Hannan's, `reach` bounds how far the noise can move the lead of ones over zeros either way.
    It grows with the root of a context's visits, up to half the range of a draw.

    For `counter` and `majority`, `reach` is the number of levels over which the guess goes from
    surely 0 to surely 1: all of them, or the range of the draw. Without a draw that is 1, and the
    floor of 4 then gives half a miss for each context.

    `docs/papers.md` derives the constants, for the column B of its table.
    """
    contexts, draws = min(core.contexts, plays), 2.0**core.draw_bits
    match core.rule:
        case "blackwell":
            growth = (core.alphabet - 1) * plays
            scale = min(sqrt(growth / contexts), 2.0 ** (core.width - 1) - 0.5)
            rounding = core.alphabet * plays / draws
            return contexts * scale / 2 + growth / (2 * scale) + rounding
        case "hannan":
            visits = plays / contexts
            reach = min(2 * sqrt(visits), draws / 2)
            return contexts * (3 * reach / 8 + visits / (4 * reach))
        case _:  # "counter" and "majority"
            reach = 2.0**core.width if core.rule == "counter" else draws
            return contexts * max(reach + 2, 4) / 8 + plays / (2 * reach)
