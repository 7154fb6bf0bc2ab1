"""The interfaces of a core's model and of a run's tally, and the way from a spec to both."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any, Protocol

from numpy.typing import NDArray

from fewbits.spec.core import Core

Columns = Mapping[str, NDArray[Any]]
"""Consecutive inputs or outputs of a core: one array for each of their fields."""


def sample_number(inputs: Columns, index: int, before: int) -> int:
    """Return which sample, from 1, completes input `index` of a chunk after `before` others.

    Words that were grouped from samples have that in their column `position`.
    """
    return int(inputs["position"][index]) if "position" in inputs else before + index + 1


class Model(Protocol):
    """A core's behaviour from reset on, without clocks."""

    def feed(self, inputs: Columns) -> Columns:
        """Return the outputs for the next inputs."""

    def tally(self) -> "Tally":
        """Return an empty tally for a run from reset. The model must not have been fed."""


class Tally(Protocol):
    """Figures about a run, gathered in constant memory."""

    def add(self, inputs: Columns, outputs: Columns) -> None:
        """Take in the next inputs and their outputs."""

    def figures(self) -> dict[str, Any]:
        """Return the figures so far, by their keys in `run --json`."""


@singledispatch
def model(core: Core) -> Model:
    """Return a model of `core`, fresh from reset."""
    raise NotImplementedError(f"{core.kind} has no model")


def tally(core: Core) -> Tally:
    """Return an empty tally of the figures that describe a run of `core`."""
    return model(core).tally()
