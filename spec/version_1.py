"""The requirement in a saved core of version 1. Such files exist, so this reader is frozen."""

from typing import Any

from fewbits.spec.bounds import (
    AverageError,
    Bits,
    Bound,
    Chatter,
    ErrorShare,
    Reaction,
    Within,
    WrongEvery,
)
from fewbits.spec.cases import cases_of
from fewbits.spec.parameters import Parameters
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Distribution, Independent


class Version1(Parameters):
    """A requirement's keys in version 1, where `false_alarm_every` binds H0 alone.

    Without `error`, that key also holds each error to 10%.

    A monitor's `p` were the hit rates at which its decider was designed. They open as every later
    monitor's do, as the predictability of the source, so all its figures include learning.
    """

    p: tuple[float | Distribution, ...]
    priors: Distribution | None = None
    error: float | tuple[float, ...] | None = None
    reaction: float | None = None
    within: float | None = None
    confidence: float = 0.99
    false_alarm_every: float | None = None
    bits: int | None = None
    hysteresis: bool = False
    minimize: Any = "bits"
    rate: float | None = None

    def requirement(self) -> Requirement:
        """Return the same requirement in its present form.

        Each p becomes a case with its own decision. A list of errors bounds each case, and a single
        one their average. The bounds on time apply to every case.
        """
        cases, error = cases_of([Independent(p=p) for p in self.p], self.priors), self.error
        bounds: list[Bound] = []
        if self.false_alarm_every is not None:
            bounds.append(WrongEvery(case=0, needed=self.false_alarm_every))
            error = (0.1,) * len(cases) if error is None else error
        if isinstance(error, tuple):
            bounds += [ErrorShare(case=k, needed=each) for k, each in enumerate(error)]
        elif error is not None:
            bounds.append(AverageError(needed=error))
        for k in range(len(cases)):
            if self.reaction is not None:
                bounds.append(Reaction(case=k, needed=self.reaction))
            if self.within is not None:
                bounds.append(Within(case=k, needed=self.within, confidence=self.confidence))
        if self.bits is not None:
            bounds.append(Bits(needed=self.bits))
        if self.hysteresis:
            bounds.append(Chatter())
        return Requirement(
            decisions=tuple(f"H{k}" for k in range(len(cases))),
            cases=cases,
            bounds=tuple(bounds),
            minimize=self.minimize,
            rate=self.rate,
        )
