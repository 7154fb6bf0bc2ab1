"""Proves that a module depends only on the number of ones in a word of flags.

A word of n flags then needs only n + 1 letters in the search, and not 2^n.
"""

from fewbits.spec.errors import InputError
from fewbits.verify.extract.circuit import Circuit
from fewbits.verify.extract.diagrams import Asymmetry, Diagrams, find_asymmetry
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Pin

_MOST_NODES = 1 << 24


def require_symmetric(
    circuit: Circuit, front: Circuit, sample: Pin, netlist: Netlist, first: int
) -> None:
    """Refuse a `circuit` that depends on the order of the flags, its inputs from `first` on.

    `front` is the logic of its inputs alone. That is smaller, and has mostly counted the ones
    already, so it is tried first.

    If `front` does not depend on the order, nothing behind it can. Otherwise the whole circuit is
    tested, as decision diagrams, and the refusal names two words that it tells apart.

    `of_roots` gives a formula for each bit of the next state and of the output, and a variable for
    each register and input. `find_asymmetry` gives a change of order that matters, the
    index of a formula that it alters, and the two words.
    """

    def asymmetry(logic: Circuit) -> Asymmetry | None:
        roots, leaves = Diagrams(logic, _MOST_NODES).of_roots(netlist.words(logic.registers))
        return find_asymmetry(roots, leaves[logic.state_bits + first :][: sample.width])

    try:
        found = asymmetry(front) and asymmetry(circuit)
    except MemoryError:
        raise InputError(
            f"{netlist.top} is too intricate to show that only the number of ones in "
            f'{sample.name} matters; name their count as --sample, with input = "count"'
        ) from None
    if found:
        _, root, words = found
        where = (
            netlist.describe(circuit.registers[root]) if root < circuit.state_bits else "the output"
        )
        raise InputError(
            f"{where} can tell {sample.name} = {words[0]:#x} from {words[1]:#x}, but only the "
            'number of ones in a word may matter; if the port is that number, set input = "count"'
        )
