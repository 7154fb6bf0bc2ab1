"""One clock of a netlist, as LLVM instructions.

A *word* is here a value of several bits, and a *cell* is 32 bits of the array that holds the state.

Nodes of the netlist go by their numbers. `places` has the cells of each register and memory, and
`successors` the node that each becomes on the next clock. `writes(node)` gives the memory under a
series of writes, and the nodes of each one's address and word, in order. `holder(width)` is the
LLVM type that holds a word, and `cut(value, width, lowest)` takes some of its bits.
"""

from collections.abc import Mapping

from llvmlite import ir

from fewbits.sim.device import payload_type
from fewbits.sim.netlist import CELL_BYTES, WordNetlist, cells
from fewbits.sim.words import ARRAY, CELL, INDEX, Logic, function, holder

_CONTROLS = ("in_valid", "out_ready", "rst")
_NO_ADDRESS = INDEX(0)


class Clock(Logic):
    """Appends to `code` the value of every node in one clock. LLVM drops those that are unused.

    The registers and memories are in the cells at `state`, and the input is `inputs[sent]`.
    `controls` has the levels of other input ports by name. One that it lacks, as `clk`, is 0.
    """

    def __init__(
        self,
        code: ir.IRBuilder,
        netlist: WordNetlist,
        state: ir.Value,
        inputs: ir.Value,
        sent: ir.Value,
        controls: Mapping[str, ir.Value],
    ) -> None:
        super().__init__(code)
        self._netlist, self._state = netlist, state
        payload = code.load(self._payload("in_payload", inputs, sent), align=1)
        self._words = {
            netlist.ports[name]: self.cut(level, netlist.port_width(name))
            for name, level in {"in_payload": payload, **controls}.items()
        }
        for number, node in netlist.nodes.items():
            # Memories and writes are no values, and are handled where they are read.
            if number not in self._words and node.operation not in ("memory", "write"):
                self._words[number] = self._word(number)

    def port(self, name: str) -> ir.Value:
        """Return the value of the port `name`."""
        return self._words[self._netlist.ports[name]]

    def finish(self, outputs: ir.Value, taken: ir.Value) -> None:
        """Store the output in `outputs[taken]`, and the next state in place of this one."""
        netlist, words = self._netlist, self._words
        self._store(self.port("out_payload"), self._payload("out_payload", outputs, taken))
        for target, successor in netlist.successors.items():
            if successor in words:  # It is a register's, and not a memory's.
                self._store(words[successor], self._place(target))
            for address, word in netlist.writes(successor)[1]:
                self._store(words[word], self._place(target, words[address]))

    def _store(self, word: ir.Value, place: ir.Value) -> None:
        self._code.store(self.resized(word, place.type.pointee), place, align=1)

    def _load(self, target: int, address: ir.Value = _NO_ADDRESS) -> ir.Value:
        """Return a register, or a word of a memory, from the state."""
        word = self._code.load(self._place(target, address), align=1)
        return self.resized(word, holder(self._netlist.nodes[target].width))

    def _payload(self, port: str, array: ir.Value, index: ir.Value) -> ir.Value:
        """Return a pointer to entry `index` of a numpy array of the port's payloads."""
        size = payload_type(self._netlist.port_width(port)).itemsize
        return self.pointer(array, self._code.mul(index, INDEX(size)), ir.IntType(8 * size))

    def _word(self, number: int) -> ir.Value:
        """Append the instructions for one node, whose operands are known already.

        A node's `parameter` is a constant's value, a slice's lowest bit, or 0. `Logic.apply` has
        all the operations that need nothing but their operands.
        """
        operation, width, operands, parameter = self._netlist.nodes[number]
        match operation:
            case "const" | "input":
                return holder(width)(parameter)
            case "register":
                return self._load(number)
            case "read":
                return self._read(*operands)
            case "slice":
                return self.cut(self._words[operands[0]], width, parameter)
        first_width = self._netlist.nodes[operands[0]].width
        return self.apply(operation, width, first_width, *map(self._words.get, operands))

    def _read(self, written: int, address: int) -> ir.Value:
        """Read a memory at the node `address`, as it is after the series of writes `written`.

        It loads the stored word, and lets each write to the same address replace it in turn.
        """
        code, place = self._code, self._words[address]
        memory, writes = self._netlist.writes(written)
        word = self._load(memory, place)
        for write in writes:
            written_at, new_word = map(self._words.get, write)
            word = code.select(code.icmp_unsigned("==", place, written_at), new_word, word)
        return word

    def _place(self, target: int, address: ir.Value = _NO_ADDRESS) -> ir.Value:
        """Return a pointer to a register, or to a word of a memory, in the state."""
        code, size = self._code, cells(self._netlist.nodes[target].width) * CELL_BYTES
        first = INDEX(self._netlist.places[target].start * CELL_BYTES)
        offset = code.add(code.mul(code.zext(address, INDEX), INDEX(size)), first)
        return self.pointer(self._state, offset, ir.IntType(8 * size))


def step(netlist: WordNetlist) -> ir.Module:
    """Return a module whose function `run` makes one clock, as `driver.Step` describes.

    Its arguments are the state, the inputs and the index of the one to offer, the outputs and the
    index to store at, and the levels of `_CONTROLS`. It returns `in_ready` in bit 0 and `out_valid`
    in bit 1.
    """
    code, arguments = function(ARRAY, ARRAY, INDEX, ARRAY, *[INDEX] * 4)
    state, inputs, sent, outputs, taken, *levels = arguments
    clock = Clock(code, netlist, state, inputs, sent, dict(zip(_CONTROLS, levels, strict=True)))
    handshake = code.or_(clock.port("in_ready"), code.shl(clock.port("out_valid"), CELL(1)))
    clock.finish(outputs, taken)
    code.ret(code.zext(handshake, INDEX))
    return code.module
