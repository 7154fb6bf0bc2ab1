"""A core for use in an Amaranth design."""

from amaranth.lib import wiring

from fewbits import rtl
from fewbits.files import CoreLike, load


def component(core: CoreLike) -> wiring.Component:
    """The hardware for `core`, in the `sync` domain."""
    return rtl.component(load(core))
