"""The predictability monitor: Cover and Shenhar's predictor, whose hits feed a decider."""

import logging
from dataclasses import Field, replace
from typing import Any, Self, cast

from fewbits.spec.core import Core, Decider, bits_for
from fewbits.spec.errors import InputError
from fewbits.spec.line import Steps
from fewbits.spec.predictor import Predictor

log = logging.getLogger(__name__)

NARROW_WIDTH = 5
"""On a good source wide counters wander far, and must wander back before they can learn a fault."""

_BACKWARDS = "the decider takes more hits for good, so the monitor can pass a dead source"


class Monitor(Core):
    """A decider that reads a one for each sample that a predictor guessed, and a zero for a miss.

    On a fair, independent source the hits are fair coin flips whatever the predictor does, so the
    rate of false alarms is exactly the decider's. Decision 0 stands for a good source. A predictor
    that was given no width gets narrow counters. The default decider tells the hit rate of chance
    from one a fifth higher, such as 0.5 from 0.6, with an error below 1e-15.
    """

    kind = "monitor"

    predictor: Predictor = Predictor(order=3, width=NARROW_WIDTH)
    decider: Decider = cast(Decider, None)  # Filled in below, to suit the alphabet.

    def __post_init__(self) -> None:
        """Fill in a missing decider, validate, and narrow a predictor that was given no width.

        The base class checks each key's type and calls `validate`. So the decider is filled in
        before it, and a `predictor` of the wrong type is left for it to refuse.
        """
        if self.decider is None and isinstance(self.predictor, Predictor):
            object.__setattr__(self, "decider", _default_decider(self.predictor.alphabet))
        super().__post_init__()
        if not self.predictor.width_chosen:
            object.__setattr__(self, "predictor", replace(self.predictor, width=NARROW_WIDTH))

    def validate(self) -> None:
        """Refuse a decider that cannot read single hits, or that has the wrong polarity."""
        if self.decider.latch:
            raise InputError("a monitor has a latched alarm already, so its decider needs no latch")
        if self.decider.synchronize:
            raise InputError("a monitor's decider reads hits, which need no synchronizer")
        if self.decider.inputs != {"sample": 1}:
            raise InputError(
                "a monitor's decider reads one hit at a time, with its own timer, so it takes no "
                "word or tick, and its alphabet must be 2"
            )
        self._require_alarm()

    def _require_alarm(self) -> None:
        """Refuse a decider that endless hits, or just more hits, can lead to decision 0."""
        if not self.decider.alarms_on_ones:
            raise InputError(
                f"{_BACKWARDS}. Leave the decider out, or turn it around with its key mirrored, "
                "votes or decisions, so that a run of hits leads away from decision 0"
            )

    @classmethod
    def restored(cls, **keys: Any) -> "Monitor":
        """Return a saved monitor, even one of release 0.1.0 that has the wrong polarity.

        `keys` are those of the saved file. `_Backwards` takes them without the check on polarity,
        and is kept, with a warning, only if that check would fail.
        """
        backwards = _Backwards(**keys)
        if backwards.decider.alarms_on_ones:
            return Monitor(**keys)
        log.warning("In this saved monitor %s.", _BACKWARDS)
        return backwards

    def _is_shown(self, field: Field[Any]) -> bool:
        """Tell whether the text form lists a key, as it does those that differ from their default.

        The decider's default depends on the alphabet, so it is not the field's own.
        """
        if field.name == "decider":
            return self.decider != _default_decider(self.alphabet)
        return super()._is_shown(field)

    @property
    def alphabet(self) -> int:
        """The predictor's number of symbols."""
        return self.predictor.alphabet

    @property
    def inputs(self) -> dict[str, int]:
        """The predictor's inputs."""
        return self.predictor.inputs

    @property
    def outputs(self) -> dict[str, int]:
        """The decider's outputs."""
        return self.decider.outputs

    @property
    def state_bits(self) -> int:
        """The bits of both parts, the guess that awaits its sample, and the alarm."""
        return self.predictor.state_bits + self.decider.state_bits + bits_for(self.alphabet) + 1

    @property
    def deciding(self) -> Decider:
        """The decider, whose samples are the hits."""
        return self.decider

    def scaled_down(self) -> Self:
        """Return the monitor with its predictor made small enough for a model checker."""
        return self.changed(predictor=self.predictor.scaled_down())


class _Backwards(Monitor):
    """A saved monitor whose decider has the wrong polarity."""

    def _require_alarm(self) -> None:
        pass

    @property
    def remarks(self) -> tuple[str, ...]:
        """The warning about its polarity."""
        return (f"Warning: {_BACKWARDS}.",)


def _default_decider(alphabet: int) -> Steps:
    """Return a counter whose steps balance at 10/9 of chance. Rarer hits need more levels.

    Steps of `hit` up and 10 down balance at a hit rate of 10/(hit + 10), and are scaled so
    that the shorter is 1. There are 512 levels for each symbol but one, up to the next power of
    two.
    """
    hit = 9 * alphabet - 10
    up = max(hit / 10, 1)
    down = max(10 / hit, 1)
    return Steps(states=512 << bits_for(alphabet - 1), up=up, down=down, decisions=(0, 1), start=0)
