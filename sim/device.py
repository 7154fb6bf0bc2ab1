"""The interface that simulators and boards share, and the packing of fields into payloads."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.model import Columns
from fewbits.spec.core import lowest_bits

Payloads = NDArray[np.unsignedinteger[Any]]
"""Inputs or outputs, each packed into one integer with its first field lowest.

An integer of more than 64 bits is a row of uint64, lowest first.
"""

LIMB_BITS = 64

PATIENCE = 1 << 21
"""The clocks without a transfer after which a core counts as stuck. Clearing RAM takes fewer."""

FULL_PACE = np.array([0b11], np.uint8)
"""A pace has an entry for each clock, and repeats: bit 0 allows a new input, bit 1 an output."""


class Device(Protocol):
    """Hardware behind two streams, fresh from reset."""

    def exchange(self, inputs: Payloads) -> Payloads:
        """Send the next inputs and return their outputs."""


def payload_type(bits: int) -> np.dtype[Any]:
    """Return the smallest numpy type for a payload of so many bits."""
    if bits > LIMB_BITS:
        return np.dtype((np.uint64, -(-bits // LIMB_BITS)))
    return np.min_scalar_type((1 << bits) - 1)


def pack(columns: Columns, widths: dict[str, int]) -> Payloads:
    """Return the payloads whose fields are `columns`, in the order and sizes of `widths`.

    A payload of more than 64 bits is several *limbs* of 64. Each field is shifted to its offset,
    and what passes the top of a limb goes into the next.
    """
    dtype, (first, *others) = payload_type(sum(widths.values())), widths
    if not others:
        return np.ascontiguousarray(columns[first], dtype.base)
    payloads = np.zeros(len(columns[first]), dtype)
    limbs = np.atleast_2d(payloads.T)
    for name, offset in lowest_bits(widths).items():
        limb, shift = divmod(offset, LIMB_BITS)
        parts = np.atleast_2d(columns[name].T).astype(dtype.base, copy=False)
        for place, part in enumerate(parts, limb):
            limbs[place] |= part << shift
            if shift and (place + 1) * LIMB_BITS < offset + widths[name]:
                limbs[place + 1] |= part >> LIMB_BITS - shift
    return payloads


def as_integers(payloads: Payloads) -> list[int]:
    """Return payloads as Python's integers, which have any width."""
    return [int.from_bytes(each.tobytes(), "little") for each in payloads]


def unpack(payloads: Payloads, widths: dict[str, int]) -> Columns:
    """Split payloads of up to 64 bits into a column for each field of `widths`."""
    lows = lowest_bits(widths)
    return {
        name: (payloads >> lows[name] & (1 << width) - 1).astype(payload_type(width))
        for name, width in widths.items()
    }
