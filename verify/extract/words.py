"""Shows that a module heeds only the number of ones in a word of flags."""

from collections.abc import Sequence

from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import Circuit
from fewbits.verify.extract.diagrams import Diagrams, number_of, reorderings, replacing
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Pin

_MOST_NODES = 1 << 24


def require_symmetric(
    circuit: Circuit, front: Circuit, sample: Pin, netlist: Netlist, first: int
) -> None:
    """Refuse a `circuit` that heeds the order of the flags, which are its inputs from `first` on.

    `front` is the logic of its inputs alone. Mostly that has counted the ones already.
    """
    flags = slice(first, first + len(sample.bits))
    try:
        found = _told_apart(front, flags, netlist) and _told_apart(circuit, flags, netlist)
    except MemoryError:
        raise InputError(
            f"{netlist.top} is too intricate to show that only the number of ones in "
            f"{sample.name} matters"
        ) from None
    if found:
        root, words = found
        where = (
            netlist.describe(circuit.registers[root])
            if root < len(circuit.registers)
            else "the output"
        )
        raise InputError(
            f"{where} can tell {sample.name} = {words[0]:#x} from {words[1]:#x}, but only the "
            'number of ones in a word may matter; if the port is that number, set input = "count"'
        )


def _told_apart(
    circuit: Circuit, inputs: slice, netlist: Netlist
) -> tuple[int, Sequence[int]] | None:
    """A root, and two words with as many ones for which it can differ."""
    diagrams = Diagrams(circuit, _MOST_NODES)
    roots, leaves = diagrams.of_roots(netlist.words(circuit.registers))
    flags = list(leaves.values())[inputs]
    for order in reorderings(flags).values():
        substitution = replacing(flags, order)
        for root, formula in enumerate(roots):
            if (case := (formula ^ formula.substitute(substitution)).pick_cube()) is not None:
                return root, [
                    sum(bool(case[number_of(flag)]) << place for place, flag in enumerate(word))
                    for word in (flags, order)
                ]
    return None
