"""Amaranth components. `component(core)` gives the hardware for any core."""

from fewbits.rtl import counter, decider, line, star, table, window  # noqa: F401  (they register)
from fewbits.rtl.ports import component

__all__ = ["component"]
