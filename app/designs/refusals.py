"""Why `design` gives no core, in one line that names the cause and says what to change."""

import math
from collections.abc import Iterable
from itertools import permutations

from fewbits import wording
from fewbits.design.choose import NoneFoundError
from fewbits.design.nearest import missed, nearest
from fewbits.requirements.flags import flag_for
from fewbits.spec.bounds import MAX_DESIGN_BITS, Bounce, Bound, Glitch, Holds, Reaction, Within
from fewbits.spec.cases import deciding
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.spec.requirement import Requirement


def require_consistent(asked: Requirement, as_flags: bool) -> None:
    """Refuse what no family can build, and bounds to ignore an input and also to react to it.

    `time_limit` is the tightest bound on the time to react to a steady level. The bounds conflict
    if a glitch to ignore is as long as that for its level, or a bounce as long as both together.
    `Holds` conflicts with a shorter time to reach another decision under the same source.

    `Bounce` is a kind of `Glitch`, and `likelier` is the level of the bound's case. A level without
    a limit on time forces no reaction. With `as_flags`, bounds are named as options of the command.
    """
    if asked.latch and len(asked.decisions) > 2:
        raise InputError(
            "design makes a latch of exactly two decisions; design a core for each level, or check "
            "your own module against this requirement"
        )
    called_for = {case.decision for case in deciding(asked.cases)}
    for name in (name for k, name in enumerate(asked.decisions) if k not in called_for):
        raise InputError(
            f"holds never asks for {name}; give that decision a case with other bounds"
        )
    for held, time in permutations(asked.bounds, 2):
        if isinstance(held, Holds) and isinstance(time, Reaction | Within):
            one = asked.cases[held.case]
            other = asked.cases[time.case]
            # A deadline that is kept from every state bounds the mean time too.
            is_longer = held.needed > time.needed / getattr(time, "confidence", 1)
            if is_longer and one.decision != other.decision and one.source.overlaps(other.source):
                raise ImpossibleError(
                    f"{wording.named(held, asked)} asks to keep it under {one.source}, and "
                    f"{wording.named(time, asked)} to leave it sooner under {other.source}. "
                    "No module can do both."
                )
    for pulse in (bound for bound in asked.bounds if isinstance(bound, Glitch)):
        # A glitch is a run of the other level. A bounce has room for a run of each in turn.
        level = asked.cases[pulse.case].likelier
        levels = (0, 1) if isinstance(pulse, Bounce) else (1 - level,)
        limits = [limit for each in levels if (limit := asked.time_limit(each))]
        is_forced = len(limits) == len(levels) and asked.cases[0].alphabet == 2
        if is_forced and sum(int(each.needed) for each in limits) - 1 < pulse.needed:
            ignored, *times = (
                wording.amount(each, math.log10(each.needed), asked.rate, brief=bool(asked.rate))
                for each in (pulse, *limits)
            )
            raise ImpossibleError(
                f"{_names([pulse], as_flags)} asks to ignore {ignored}, and "
                f"{_names(limits, as_flags)} to react in {' and back in '.join(times)}. "
                "No module can do both; shorten the first, or lengthen the second."
            )


def refusal(failure: NoneFoundError, channels: int, as_flags: bool) -> ImpossibleError:
    """Explain a search that found nothing, with the nearest requirement that it can meet.

    Without such an offer it names the bounds that the closest machine misses, and failing that it
    says that the core would be too large.

    The offer has a looser value for each bound that binds. Cases that are all steady, at p = 0 or
    1, cannot be moved further apart. With `as_flags`, bounds are named as options of the command.
    """
    asked = failure.goal.requirement
    if offer := nearest(failure, channels):
        return offering(asked, offer, as_flags)
    if bounds := missed(failure):
        return ImpossibleError(
            f"no design was found that meets {_names(bounds, as_flags)} with the other bounds; "
            "loosen one of them"
        )
    apart = (
        "" if all(case.is_steady for case in asked.cases) else "move the cases further apart, or "
    )
    return ImpossibleError(
        "no design was found, since a core that is so seldom wrong would be too large to analyze "
        f"(over {MAX_DESIGN_BITS} bits, or too many levels beside a timer); "
        f"{apart}loosen the bounds"
    )


def offering(
    asked: Requirement, offer: dict[Bound, float], as_flags: bool, cause: str = ""
) -> ImpossibleError:
    """Name the bounds that are not met, any `cause`, and the values in `offer` that a design
    meets."""
    values = dict.fromkeys(wording.setting(bound, value, asked) for bound, value in offer.items())
    return ImpossibleError(
        f"no design was found that meets {_names(offer, as_flags)} with the other bounds{cause}; "
        f"loosen it to {' and '.join(values)}, the nearest that a design meets"
    )


def _names(bounds: Iterable[Bound], as_flags: bool) -> str:
    return " and ".join(
        dict.fromkeys(flag_for(each.key) if as_flags else each.key for each in bounds)
    )
