"""The numpy reference models. Nothing here knows how the hardware is built.

Each module registers the models of its own kinds, so importing this package imports them all.
"""

from importlib import import_module
from pkgutil import iter_modules

for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
