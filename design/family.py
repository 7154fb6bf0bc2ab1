"""What the search needs of each way to build a machine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from fewbits.design.goal import Goal, Trial

Role = Literal["chosen", "candidate", "no hysteresis", "paper", "window"]


class Family(ABC):
    """Machines of one construction, for a core with `channels`. Results have the given `role`."""

    role: ClassVar[Role] = "candidate"

    def __init__(self, goal: Goal, channels: int) -> None:
        self.goal, self.channels = goal, channels

    def yardstick(self) -> Trial | None:
        """About its fastest machine that is accurate enough, to measure patience by."""
        return None

    @abstractmethod
    def search(self, goal: Goal, tried: Sequence[Trial]) -> Iterator[Trial]:
        """Its best machines. Those said to meet `goal` all but surely do, under its probes.

        `tried` are those of the families before it.
        """


def takes_single_samples(goal: Goal) -> bool:
    """Whether a machine needs no front end."""
    return goal.requirement.word == 1 and not goal.requirement.stages


def timed_keys(goal: Goal, clocks: float) -> dict[str, Any]:
    """The keys that the requirement sets for a machine that heeds a tick about every `clocks`."""
    asked = goal.requirement
    keys = {"word": asked.word, "input": asked.input, "stages": asked.stages, "latch": asked.latch}
    if tick := asked.whole_tick:
        return keys | {"timer": "port", "period": tick, "divider": max(round(clocks / tick), 1)}
    return keys | {"period": round(clocks) if clocks >= 1.5 else None}
