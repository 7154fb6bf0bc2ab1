"""One clock of a netlist, as LLVM instructions.

A *word* is here a value of several bits, and a *cell* is 32 bits of the array that holds the state.

Nodes of the netlist go by their numbers. `places` has the cells of each register and memory, and
`successors` the node that each becomes on the next clock. `writes(node)` gives the memory under a
series of writes, and the nodes of each one's address and word, in order. `holder(width)` is the
LLVM type that holds a word, and `cut(value, width, lowest)` takes some of its bits.
"""

from collections.abc import Callable

from llvmlite import ir

from fewbits.sim.device import payload_type
from fewbits.sim.netlist import CELL_BITS, WordNetlist, cells
from fewbits.sim.words import ARRAY, BIT, BYTE, CELL, INDEX, Logic, Word, function, pointer

_CONTROLS = ("in_valid", "out_ready", "rst")
_NO_ADDRESS = INDEX(0)


class Clock(Logic):
    """The values of a netlist in one clock. Each is appended to `code` when it is first asked for.

    `source` gives the value of an input or a register. The memories are in the cells at `state`.
    """

    def __init__(
        self,
        code: ir.IRBuilder,
        netlist: WordNetlist,
        state: ir.Value,
        source: Callable[[int], ir.Value],
        lanes: int = 1,
    ) -> None:
        super().__init__(code, lanes)
        self._netlist, self._state, self._source = netlist, state, source
        self._words: dict[int, Word] = {}

    def value(self, number: int) -> ir.Value:
        """Return the value of the node `number`.

        Any nodes behind it that are not yet known are appended first. Memories and writes are no
        values, and are handled where they are read.
        """
        for each in self._netlist.cone(number, known=self._words):
            if self._netlist.nodes[each].operation not in ("memory", "write"):
                self._words[each] = self._word(each)
        return self._words[number].value

    def port(self, name: str) -> ir.Value:
        """Return the value of the port `name`."""
        return self.value(self._netlist.ports[name])

    def write_memories(self) -> None:
        """Append this clock's writes. Ask for every value first, or it may see them."""
        writes = [
            (memory, self.value(address), self.value(word))
            for memory in self._netlist.memories
            for address, word in self._netlist.writes(self._netlist.successors[memory])[1]
        ]
        for memory, address, word in writes:
            self.store(word, self.place(memory, address))

    def load(self, target: int, address: ir.Value = _NO_ADDRESS) -> ir.Value:
        """Return a register, or a word of a memory, from the state."""
        word = self._code.load(self.place(target, address), align=1)
        return self.resized(word, self.holder(self._netlist.nodes[target].width))

    def payload(self, port: str, array: ir.Value, index: ir.Value) -> ir.Value:
        """Return a pointer to entry `index` of a numpy array of the port's payloads."""
        size = payload_type(self._netlist.port_width(port)).itemsize
        offset = self._code.mul(index, INDEX(size))
        return pointer(self._code, array, offset, BYTE, self.integer(BYTE.width * size))

    def store_output(self, array: ir.Value, index: ir.Value) -> None:
        """Put the output stream's payload into entry `index` of `array`."""
        self.store(self.port("out_payload"), self.payload("out_payload", array, index))

    def _word(self, number: int) -> Word:
        """Append the instructions for one node, whose operands are known already.

        A node's `parameter` is a constant's value, or a slice's lowest bit. `Logic.apply` has all
        the operations that need nothing but their operands.
        """
        operation, width, operands, parameter = self._netlist.nodes[number]
        match operation:
            case "const":
                return Word(self.holder(width)(parameter), width)
            case "input":
                return self.cut(self._source(number), width)
            case "register":
                return Word(self._source(number), width)
            case "read":
                return Word(self._read(*operands), width)
            case "slice":
                return self.cut(self._words[operands[0]].value, width, parameter)
        return self.apply(operation, width, *(self._words[each] for each in operands))

    def _read(self, written: int, address: int) -> ir.Value:
        """Read a memory at the node `address`, as it is after the series of writes `written`.

        It loads the stored word, and lets each write to the same address replace it in turn.
        """
        code, place = self._code, self._words[address].value
        memory, writes = self._netlist.writes(written)
        word = self.load(memory, place)
        for write in writes:
            written_at, new_word = (self._words[each].value for each in write)
            word = code.select(code.icmp_unsigned("==", place, written_at), new_word, word)
        return word

    def place(self, target: int, address: ir.Value = _NO_ADDRESS) -> ir.Value:
        """Return a pointer to a register, or to a word of a memory, in the state."""
        code, size = self._code, cells(self._netlist.nodes[target].width)
        offset = code.mul(code.zext(address, INDEX), INDEX(size))
        cell = code.add(offset, INDEX(self._netlist.places[target].start))
        return pointer(code, self._state, cell, CELL, ir.IntType(size * CELL_BITS))


def step(netlist: WordNetlist) -> ir.Module:
    """Return a module whose function `run` makes one clock, as `driver.Step` describes.

    The function stores the output, and works out every register's next value before it writes any
    memory or register. It returns `in_ready` in bit 0 and `out_valid` in bit 1.

    Its arguments are the state, the inputs and the index of the one to offer, the outputs and the
    index to store at, and the levels of `_CONTROLS`.
    """
    code, arguments = function(ARRAY, ARRAY, INDEX, ARRAY, *[INDEX] * 4)
    state, inputs, sent, outputs, taken, *levels = arguments
    controls = dict(zip(map(netlist.ports.get, _CONTROLS), levels, strict=True))

    def source(number: int) -> ir.Value:
        """Give an input's or a register's value. An input that nothing drives, as `clk`, is 0."""
        if number == netlist.ports["in_payload"]:
            return code.load(clock.payload("in_payload", inputs, sent), align=1)
        return clock.load(number) if number in netlist.places else controls.get(number, BIT(0))

    clock: Clock = Clock(code, netlist, state, source)
    clock.store_output(outputs, taken)
    handshake = code.or_(clock.port("in_ready"), code.shl(clock.port("out_valid"), CELL(1)))
    successors = {each: clock.value(netlist.successors[each]) for each in netlist.registers}
    clock.write_memories()
    for register, value in successors.items():
        clock.store(value, clock.place(register))
    code.ret(code.zext(handshake, INDEX))
    return code.module
