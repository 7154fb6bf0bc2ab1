"""Names and comments for the people who read the exported HDL.

A label rides on an Amaranth value and changes nothing in it. Amaranth's own simulator and back
ends never look at it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from amaranth import Const, Module, Signal, Value
from amaranth.hdl import ShapeLike

Thing = TypeVar("Thing")


@dataclass(frozen=True)
class Label:
    """The name under which a value is printed, and the comment beside it."""

    name: str
    meaning: str = ""
    adjustable: bool = False
    """A constant that an instance may set: a parameter in Verilog, and a generic in VHDL."""
    pattern: bool = False
    """A constant that is a row of bits more than it is a number."""
    start: Const | None = None
    """A register's value after reset, if that has a name."""
    serial: int = field(default_factory=lambda: Signal(name="").duid)
    """Things are declared in the order in which they were made, which Amaranth numbers."""


@dataclass(frozen=True)
class Threshold:
    """Marks gates that compute `value >= bound`, so that they can be printed as a comparison."""

    value: Value
    bound: Const


def constant(
    name: str, value: int, meaning: str = "", *, adjustable: bool = False, pattern: bool = False
) -> Const:
    """Return a number that is printed by name, as wide as its uses need."""
    return labelled(Const(value), Label(name, meaning, adjustable, pattern))


def named(name: str, value: Value | int, meaning: str = "") -> Value:
    """Return `value`, to be printed as a wire. Amaranth's simulator computes it at every use."""
    cast = Value.cast(value)
    # A cast that changes nothing makes a new object, so the original keeps any label of its own.
    copy = cast.as_signed() if cast.shape().signed else cast.as_unsigned()
    return labelled(copy, Label(name, meaning))


def wire(m: Module, name: str, shape: ShapeLike, value: Value, meaning: str = "") -> Signal:
    """Return a signal that is always `value`, for one that is large or often used."""
    signal = new_signal(name, meaning, shape)
    m.d.comb += signal.eq(value)
    return signal


def described(signal: Signal, meaning: str, start: Const | None = None) -> Signal:
    """Return `signal`, with a comment beside its declaration."""
    bare = Value.cast(signal)
    labelled(bare, Label(bare.name, meaning, start=start))
    return signal


def labelled(value: Value, label: Label | Threshold) -> Value:
    """Attach `label` to `value`, and return the value."""
    value.fewbits_label = label
    return value


def label_of(value: Value) -> Label | Threshold | None:
    """Return the label that is attached to `value`, if any is."""
    return getattr(value, "fewbits_label", None)


def is_adjustable(value: Value) -> bool:
    """Return whether `value` is a constant that an instance may set."""
    label = label_of(value)
    return isinstance(label, Label) and label.adjustable


def numbered(things: Sequence[Thing]) -> dict[str, Thing]:
    """Key `things` by a suffix for their names: `_1`, `_2` and so on, or none for a single one."""
    return {f"_{n}" if len(things) > 1 else "": thing for n, thing in enumerate(things, 1)}


def new_signal(name: str, meaning: str, shape: ShapeLike = 1, **options: Any) -> Signal:
    """Return a `Signal` with `options`, and with a comment beside its declaration."""
    return described(Signal(shape, name=name, **options), meaning)
