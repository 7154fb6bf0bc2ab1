"""Amaranth components. `component(core)` gives the hardware for any core.

Each module registers the hardware of its own kinds, so importing this package imports them all.
"""

from importlib import import_module
from pkgutil import iter_modules

from fewbits.rtl.ports import component as component

for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
