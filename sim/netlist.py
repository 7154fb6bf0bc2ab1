"""A netlist of operations on words, and where its registers and memories lie in one array.

Yosys writes it in BTOR2, which has a line for each operation, after the lines of its operands:
`12 add 3 10 11` makes node 12, of sort 3, from nodes 10 and 11. A name may follow.

A *word* is here a value of several bits, a *cell* is 32 bits of that array, and a memory's *depth*
is its number of words.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CELL_BITS, CELL_BYTES = 32, 4

State = NDArray[np.uint32]
"""Every register and word of memory, each in whole cells with its lowest first."""


class Node(NamedTuple):
    """One operation on words, whose `operands` are the numbers of other nodes.

    `number` is the value of a `const`, the lowest bit of a `slice`, or a `memory`'s depth.

    A `write` stands for its first operand, a memory, as it would be afterwards.
    """

    operation: str
    width: int
    operands: tuple[int, ...] = ()
    number: int = 0


def cells(width: int) -> int:
    """Return the number of cells that hold a word of `width` bits."""
    return -(-width // CELL_BITS)


class WordNetlist(NamedTuple):
    """A synchronous circuit: on each clock, every register and memory becomes its successor.

    `starts` has the node of each one's initial value.

    `places` has their cells in a `State`.
    """

    nodes: dict[int, Node]
    ports: dict[str, int]
    successors: dict[int, int]
    starts: dict[int, int]
    places: dict[int, range]

    def port_width(self, name: str) -> int:
        """Return the number of bits of the port `name`."""
        return self.nodes[self.ports[name]].width

    def writes(self, memory: int) -> tuple[int, list[list[int]]]:
        """Return the memory under a series of writes, and each one's address and word in order."""
        writes = []
        while self.nodes[memory].operation == "write":
            memory, *write = self.nodes[memory].operands
            writes.append(write)
        return memory, writes[::-1]

    def power_up(self) -> State:
        """Return the initial state, with 0 where the design gives no value.

        A memory's initial value is one word throughout, or a series of writes.
        """
        state = np.zeros(sum(map(len, self.places.values())), np.uint32)
        for store, start in self.starts.items():
            place, size = self.places[store], cells(self.nodes[store].width)
            words = state[place.start : place.stop].reshape(-1, size)
            under, writes = self.writes(start)
            if self.nodes[under].operation == "const":
                words[:] = _in_cells(self.nodes[under].number, size)
            for address, word in writes:
                words[self.nodes[address].number] = _in_cells(self.nodes[word].number, size)
        return state


def _in_cells(value: int, size: int) -> State:
    return np.frombuffer(value.to_bytes(size * CELL_BYTES, "little"), np.uint32)


def parse(btor: str) -> WordNetlist:
    """Read a netlist in BTOR2. Equal operations on equal operands become one node.

    `numbers` has the node that stands for each line's label. Each register or memory gets the next
    free cells, and is its own successor until a `next` line says otherwise.
    """
    netlist, place = WordNetlist({}, {}, {}, {}, {}), range(0)
    sorts: dict[str, tuple[int, int]] = {}  # a width, and for a memory its depth
    numbers: dict[str, int] = {}
    made: dict[Node, int] = {}
    for label, line in re.findall(r"(?m)^(\d+) ([^;\n]*)", btor):
        number = int(label)
        match line.split():
            case "sort", "bitvec", bits:
                sorts[label] = int(bits), 0
            case "sort", "array", address, word:
                sorts[label] = sorts[word][0], 2 ** sorts[address][0]
            case "output", source, name:
                netlist.ports[name] = numbers[source]
            case "init", _, store, start, *_:
                netlist.starts[numbers[store]] = numbers[start]
            case "next", _, store, successor, *_:
                netlist.successors[numbers[store]] = numbers[successor]
            case "input", sort, name:
                numbers[label] = netlist.ports[name] = number
                netlist.nodes[number] = Node("input", sorts[sort][0])
            case "state", sort, *_:
                width, depth = sorts[sort]
                numbers[label] = netlist.successors[number] = number
                netlist.nodes[number] = Node("memory" if depth else "register", width, (), depth)
                place = range(place.stop, place.stop + cells(width) * (depth or 1))
                netlist.places[number] = place
            case "ite", sort, _, written, *_ if sorts[sort][1]:
                # The choice is by a write's enable, and one that is off rewrites the old word.
                numbers[label] = numbers[written]
            case operation, sort, *arguments if sort in sorts:
                node = _node(operation, sorts[sort][0], arguments, numbers)
                numbers[label] = made.setdefault(node, number)
                netlist.nodes[numbers[label]] = node
    return netlist


def _node(operation: str, width: int, arguments: list[str], numbers: dict[str, int]) -> Node:
    """Return the node of a BTOR2 line. `numbers` has the node for each earlier label."""
    match operation, *arguments:
        case "const", bits, *_:
            return Node("const", width, (), int(bits, 2))
        case ("input",):  # an unknown, for which any value will do
            return Node("const", width)
        case "slice", whole, _, lowest, *_:
            return Node("slice", width, (numbers[whole],), int(lowest))
        case "uext" | "sext", narrow, *_:
            return Node(operation, width, (numbers[narrow],))
    return Node(operation, width, tuple(numbers[each] for each in arguments if each.isdigit()))
