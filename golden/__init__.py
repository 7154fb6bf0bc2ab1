"""numpy models and exact analysis. Nothing here knows how the hardware is built."""

from fewbits.golden import decider  # noqa: F401  (registers its model)
