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

    Each rule has a term for every context and one that grows with the plays. `scale` and `reach`
    trade one for the other, as far as the widths of the counters and the draw allow. The formulas
    are the column B of the table in `docs/papers.md`, which derives their constants.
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
        case _:  # A counter's guess goes from sure of 0 to sure of 1 over `reach` levels.
            reach = 2.0**core.width if core.rule == "counter" else draws
            return contexts * max(reach + 2, 4) / 8 + plays / (2 * reach)
