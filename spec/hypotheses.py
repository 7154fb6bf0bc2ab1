"""The sources that a decider must tell apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import fsum, isclose

from fewbits.spec.core import MAX_ALPHABET, MAX_HYPOTHESES
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.parameters import Parameters

Distribution = tuple[float, ...]
Chances = Iterable[float | Iterable[float]]
"""What callers pass as `p`."""


@dataclass(frozen=True, kw_only=True)
class Hypotheses(Parameters):
    """For each hypothesis, `p` has P(sample = 1) or a whole distribution over the symbols.

    `priors` weigh the hypotheses' errors, equally by default.
    """

    p: tuple[float | Distribution, ...]
    priors: Distribution | None = None

    def validate(self) -> None:
        require_range("the number of hypotheses in p", len(self.p), 2, MAX_HYPOTHESES)
        for entry, distribution in zip(self.p, self.distributions, strict=True):
            if isinstance(entry, float):
                require_range("each p", entry, 0, 1)
            _require_distribution("each distribution in p", distribution)
            if len(distribution) != self.alphabet:
                raise InputError("the distributions in p must all have the same number of symbols")
        require_range("the number of symbols", self.alphabet, 2, MAX_ALPHABET)
        if len(self.weights) != len(self):
            raise InputError(f"priors must have {len(self)} entries, one for each hypothesis")
        _require_distribution("priors", self.weights)

    def __len__(self) -> int:
        return len(self.p)

    @property
    def distributions(self) -> tuple[Distribution, ...]:
        return tuple((1 - p, p) if isinstance(p, float | int) else p for p in self.p)

    @property
    def alphabet(self) -> int:
        return len(self.distributions[0])

    @property
    def weights(self) -> Distribution:
        return (1 / len(self),) * len(self) if self.priors is None else self.priors


def _require_distribution(name: str, chances: Distribution) -> None:
    for chance in chances:
        require_range(f"the entries of {name}", chance, 0, 1)
    if not isclose(fsum(chances), 1, abs_tol=1e-7):
        raise InputError(f"{name} must add up to 1, not {fsum(chances):.10g}")
