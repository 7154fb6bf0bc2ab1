"""What it takes to stand in for a core: a simulator or a board."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fewbits.golden.model import Columns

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
    if bits > LIMB_BITS:
        return np.dtype((np.uint64, -(-bits // LIMB_BITS)))
    return np.min_scalar_type((1 << bits) - 1)


def pack(columns: Columns, widths: dict[str, int]) -> Payloads:
    dtype = payload_type(sum(widths.values()))
    if dtype.shape:
        return _pack_rows(columns, widths, *dtype.shape)
    (first, offset), *others = widths.items()
    payloads = np.ascontiguousarray(columns[first], dtype)
    for name, width in others:
        payloads = payloads | columns[name].astype(dtype) << offset
        offset += width
    return payloads


def _pack_rows(columns: Columns, widths: dict[str, int], limbs: int) -> Payloads:
    rows, offset = np.zeros((len(columns["sample"]), limbs), np.uint64), 0
    for name, width in widths.items():
        field = as_rows(columns[name]).astype(np.uint64, copy=False)
        first, shift = divmod(offset, LIMB_BITS)
        rows[:, first : first + field.shape[1]] |= field << shift
        if shift:
            spilled = rows[:, first + 1 : first + 1 + field.shape[1]]
            spilled |= field[:, : spilled.shape[1]] >> LIMB_BITS - shift
        offset += width
    return rows


def as_rows(payloads: Payloads) -> Payloads:
    """A row for each, even where that is one integer."""
    return payloads if payloads.ndim > 1 else payloads[:, np.newaxis]


def as_integers(payloads: Payloads) -> list[int]:
    """Python's own, which have any width."""
    rows = as_rows(payloads).astype(object)
    return list((rows << LIMB_BITS * np.arange(rows.shape[1], dtype=object)).sum(axis=1))


def unpack(payloads: Payloads, widths: dict[str, int]) -> Columns:
    columns, offset = {}, 0
    for name, width in widths.items():
        field = payloads >> offset if offset else payloads
        columns[name] = (field & (1 << width) - 1).astype(payload_type(width), copy=False)
        offset += width
    return columns
