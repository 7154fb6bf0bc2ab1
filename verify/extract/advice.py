"""Tells the user what to cut, where a module has too many states."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from fewbits.verify.extract.netlist import Bit, Netlist

_NARROW = 4
"""A signal of up to so many bits can stand for a sample."""
_KEPT_SHARE = 0.6
"""A cut should leave at most this share of the flip-flops."""
_MOST_WORK = 10**6
"""The signals that are tried, times the nets of the module."""


def what_to_cut(netlist: Netlist, decision: Sequence[Bit], registers: Sequence[Bit]) -> str:
    """Name the widest of `registers`, and a signal whose cut would leave few enough of them.

    Of the narrow signals that do so, it takes the one that keeps the most. Where there is none, the
    widest register itself can be held.
    """
    widths = Counter(name for bit in registers for name in netlist.names_of([bit])).most_common(3)
    nets, kept = netlist.cone(decision), {}
    narrow = (
        (name, {*bits})
        for name, bits in netlist.wires.items()
        if len(bits) <= _NARROW and nets.issuperset(bits)
    )
    for name, bits in islice(narrow, _MOST_WORK // len(nets)):
        rest = (netlist.cone(decision, bits) - bits).intersection(registers)
        if 0 < len(rest) <= len(registers) * _KEPT_SHARE:
            kept[name] = len(rest)
    cut = max(kept, key=kept.__getitem__, default=None)
    option = f"--sample {cut}, --chance {cut}=P or --set {cut}" if cut else f"--set {widths[0][0]}"
    sizes = ", ".join(f"{name} ({width:,})" for name, width in widths)
    return f"the most flip-flops are in {sizes}; try a cut with {option}=VALUE"
