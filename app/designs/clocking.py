"""Holds a design to its clock on a device: with other machines, with stages, or by a refusal.

A design's *pace* is the clock that it reaches over the clock that it needs, so 1 or more keeps up.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from fewbits.design.choose import NoneFoundError
from fewbits.designs.designed import DesignedCore
from fewbits.spec.errors import FewbitsError, ImpossibleError
from fewbits.spec.requirement import Requirement
from fewbits.spec.timed import MAX_STAGES

AnyDesign = TypeVar("AnyDesign", bound=DesignedCore)
Search = Callable[[Sequence[Requirement]], Iterator[AnyDesign]]
"""Yields designs from the smallest, for one requirement or for those of a programmable core."""

_MOST_MACHINES = 3
"""So many are placed and routed for each number of stages."""
_NEAR_PACE = 0.9
"""From this pace up, a larger machine may well keep up."""
_HOPELESS_PACES = (0.45, 0.7, 0.95, 1)
"""Below these, further stages have not been seen to help: with none added, with one, and so on."""
_WORD_MARGIN = 1.25
"""A core for a wider word may be slower by this factor."""


def at_clock(search: Search[AnyDesign], asked: Sequence[Requirement]) -> AnyDesign:
    """Return the first design that keeps up, or refuse with what was reached and what would do.

    A wider word is offered only once a design for it has kept up.
    """
    fastest = _fastest(search, asked)
    if (pace := _pace(fastest)) >= 1:
        return fastest
    remedy = "ask for a slower clock"
    factor = 1 << math.ceil(math.log2(_WORD_MARGIN / pace))
    with suppress(NoneFoundError, FewbitsError):  # The requirement allows no such word.
        if _pace(_fastest(search, [_widened(each, factor) for each in asked])) >= 1:
            remedy = f"set word = {asked[0].word * factor}, at which a design meets it"
    raise ImpossibleError(
        f"no design was found that meets the clock on {asked[0].device}: the fastest reaches "
        f"{fastest.fmax_mhz:g} MHz of {fastest.fmax_mhz / pace:.4g}; {remedy}"  # type: ignore[operator]
    )


def _fastest(search: Search[AnyDesign], asked: Sequence[Requirement]) -> AnyDesign:
    """Return the first design that keeps up, or else the fastest of those that were tried.

    It starts from the stages that were asked for, and adds one at a time. Each number of stages
    gets a search of its own, since they count in every time. A single sample has no front end to
    put them in.
    """
    tried: list[AnyDesign] = []
    for stages, hopeless in enumerate(_HOPELESS_PACES, asked[0].stages):
        staged = [replace(each, stages=min(stages, MAX_STAGES)) for each in asked]
        for design in islice(search(staged), _MOST_MACHINES):
            tried.append(design)
            if not _NEAR_PACE <= _pace(design) < 1:
                break
        fastest = max(tried, key=_pace)
        if asked[0].word == 1 or not hopeless <= _pace(fastest) < 1:
            break
    return fastest


def _pace(design: DesignedCore) -> float:
    """Return the design's pace, which is infinite if it needs no clock or cannot be timed."""
    if design.clock_rate and design.fmax_mhz:
        return design.fmax_mhz * 1e6 / design.clock_rate
    return math.inf


def _widened(asked: Requirement, factor: int) -> Requirement:
    """Return `asked` with a word `factor` times as wide, and so fewer words from tick to tick.

    It minimizes bits, which spares the synthesis of every candidate.
    """
    return replace(
        asked, word=asked.word * factor, tick=asked.tick and asked.tick / factor, minimize="bits"
    )
