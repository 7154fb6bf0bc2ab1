"""Replays the captures that a design's cases came from, or says how much longer they must be."""

import logging
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from fewbits.design.choose import Chooser
from fewbits.design.nearest import is_met
from fewbits.golden.decider import DeciderModel
from fewbits.golden.model import sample_number
from fewbits.requirements.captures import Capture, Captures
from fewbits.requirements.file import RequirementLike, load_requirement
from fewbits.samples import Samples
from fewbits.spec.core import Decider
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.spec.requirement import Requirement
from fewbits.streams.words import Words

log = logging.getLogger(__name__)

_LONGER = (2, 3, 5, 10, 20, 50, 100, 300, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9)
"""The factors by which a refusal may ask to lengthen the captures."""


@dataclass(frozen=True)
class CaptureReplay:
    """What a core's model did with a capture, from reset.

    It was first right after `right_after` samples, or never for None. From then on it had
    `wrong_spells` wrong episodes, of `wrong_samples` in all, up to the sample `last_wrong`. A
    decision may chatter as it changes, so only late episodes are false alarms.
    """

    capture: str
    decision: str
    samples: int
    right_after: int | None
    wrong_spells: int
    wrong_samples: int
    last_wrong: int | None


def replays(
    core: Decider, requirement: Requirement, captures: Captures
) -> tuple[CaptureReplay, ...]:
    """Replay each capture but those of counts, which do not have the samples in order."""
    return tuple(
        _replay(core, capture, requirement.cases[case].decision, requirement.decisions)
        for case, capture in captures.by_case.items()
        if "out_of" not in capture.reading
    )


def _replay(core: Decider, capture: Capture, truth: int, names: tuple[str, ...]) -> CaptureReplay:
    """Run the model of `core` through a capture, in which the decision `truth` is right.

    The capture comes in chunks of words, and `capture.reading` has the options to read it with.
    Wrong decisions before the first right one do not count. After it, each change from right to
    wrong begins an episode, and `was_wrong` carries one over from the chunk before.
    `sample_number` gives the place in the capture, from 1, of a word's last sample.
    """
    log.info("Replaying %s", capture.name)
    model = DeciderModel(core)
    words = Words(core, Samples(capture.samples, **capture.reading))
    right_after = last_wrong = None
    was_wrong = episodes = wrong_samples = clocks = 0
    for inputs in words:
        is_wrong = model.feed(inputs)["decision"] != truth
        if right_after is None and not is_wrong.all():
            first = int(is_wrong.argmin())
            right_after = sample_number(inputs, first, clocks)
            is_wrong[:first] = False
        if right_after:
            if len(wrong := np.flatnonzero(is_wrong)):
                episodes += int(np.sum(np.diff(is_wrong, prepend=was_wrong) > 0))
                wrong_samples += len(wrong) * core.word
                last_wrong = sample_number(inputs, int(wrong[-1]), clocks)
            was_wrong = int(is_wrong[-1])
        clocks += len(is_wrong)
    return CaptureReplay(
        capture.name, names[truth], words.samples, right_after, episodes, wrong_samples, last_wrong
    )


def refuse_if_too_short(given: RequirementLike, captures: Captures, channels: int) -> None:
    """If longer captures would give a design for a requirement that failed, say how much longer.

    A longer capture at the same rates narrows its case's ranges. If the greatest of `_LONGER` gives
    a design, bisection finds the least that does.
    """

    def suffices(times: float) -> bool:
        """Tell whether the search finds any machine if the captures are `times` as long."""
        log.info("Trying captures %g times as long", times)
        try:
            asked = load_requirement(given, replace(captures, times=times))
        except InputError:  # the cases overlap
            return False
        return is_met(asked, Chooser(channels))

    if captures.by_case and suffices(_LONGER[-1]):
        times = _LONGER[bisect_left(_LONGER, True, key=suffices)]
        lengths = " and ".join(
            f"{times * each.fit.samples:,.0f} of {each.name}" for each in captures.by_case.values()
        )
        raise ImpossibleError(
            "no design was found, since the captures are too short to pin their rates down; record "
            f"about {times:,.0f} times as many samples, if the rates stay the same: {lengths}"
        )
