"""Amaranth components. `component(core)` gives the hardware for any core."""

from fewbits.rtl import (  # noqa: F401  (they register)
    bank,
    bucket,
    counter,
    decider,
    health,
    hosted_bank,
    line,
    monitor,
    monitored,
    predictor,
    programmable,
    star,
    streak,
    table,
    timed,
    window,
)
from fewbits.rtl.ports import component

__all__ = ["component"]
