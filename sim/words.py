"""Operations on the words of a netlist, as LLVM instructions without a branch.

A *word* is here a value of several bits, held in an integer of 32 bits or a multiple of 64 whose
other bits are 0. LLVM's integers of any width were measured to be up to a third slower.
"""

from llvmlite import ir

from fewbits.sim.netlist import CELL_BITS
from fewbits.spec.errors import ToolError

CELL, INDEX = ir.IntType(CELL_BITS), ir.IntType(64)
ARRAY = ir.IntType(8).as_pointer()

_RELATIONS = {"eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}


def function(*arguments: ir.Type) -> tuple[ir.IRBuilder, tuple[ir.Value, ...]]:
    """Start the function `run` in a new module, and return its builder and its arguments.

    It must return an `INDEX`.
    """
    run = ir.Function(ir.Module(), ir.FunctionType(INDEX, arguments), "run")
    return ir.IRBuilder(run.append_basic_block()), run.args


def holder(width: int) -> ir.IntType:
    """Return the type that holds a word. The processor's own widths take fewer instructions."""
    return CELL if width <= CELL_BITS else ir.IntType(width + -width % 64)


class Logic:
    """Appends to `code`. The operations have the names that BTOR2 gives them."""

    def __init__(self, code: ir.IRBuilder) -> None:
        self._code = code

    def apply(self, operation: str, width: int, first_width: int, *words: ir.Value) -> ir.Value:
        """Return the result, of `width` bits, of a BTOR2 operation on `words`.

        `first_width` is the bits of the first of those. Operations that cannot set a bit above the
        width return at once. The result of any other is masked to it.
        """
        code, first, zero = self._code, words[0], words[0].type(0)
        match operation:
            case "and":
                return code.and_(*words)
            case "or":
                return code.or_(*words)
            case "xor":
                return code.xor(*words)
            case "ite":
                return code.select(code.icmp_unsigned("!=", first, zero), *words[1:])
            case "uext":
                return first if width == first_width else self.cut(first, width)
            case "concat":
                return self._joined(width, width - first_width, *words)
            case "add" | "sub" | "mul" | "neg":
                result = getattr(code, operation)(*words)
            case "not":
                result = code.not_(first)
            case "xnor":
                result = code.not_(code.xor(*words))
            case "sext":
                result = self._signed(first, first_width, width)
            case "srl" if isinstance(first, ir.Constant) and width > INDEX.width:
                result = self._looked_up(*words)
            case "sll" | "srl":
                # LLVM leaves a shift past the width undefined.
                shifted = (code.shl if operation == "sll" else code.lshr)(*words)
                is_within = code.icmp_unsigned("<", words[1], first.type(width))
                result = code.select(is_within, shifted, zero)
            case "redor":
                result = code.icmp_unsigned("!=", first, zero)
            case "redand":
                result = code.icmp_unsigned("==", first, first.type(2**first_width - 1))
            case "eq" | "neq" | "ult" | "ulte" | "ugt" | "ugte":
                result = code.icmp_unsigned(_RELATIONS[operation.removeprefix("u")], *words)
            case "slt" | "slte" | "sgt" | "sgte":
                signed = (code.trunc(word, ir.IntType(first_width)) for word in words)
                result = code.icmp_signed(_RELATIONS[operation.removeprefix("s")], *signed)
            case _:
                raise ToolError(f"the simulator has no operation {operation}")
        return self.cut(result, width)

    def cut(self, value: ir.Value, width: int, lowest: int = 0) -> ir.Value:
        """Return the word of `width` bits that `value` has from its bit `lowest` on."""
        bits = self.resized(self._code.lshr(value, value.type(lowest)), holder(width))
        return self._code.and_(bits, bits.type(2**width - 1))

    def resized(self, value: ir.Value, kind: ir.Type) -> ir.Value:
        """Return `value`, extended with zeros or truncated to the type `kind`."""
        return (self._code.zext if kind.width > value.type.width else self._code.trunc)(value, kind)

    def _signed(self, word: ir.Value, own_width: int, width: int) -> ir.Value:
        """Return `word`, extended with its sign to the type that holds `width` bits."""
        return self._code.sext(self._code.trunc(word, ir.IntType(own_width)), holder(width))

    def _looked_up(self, table: ir.Constant, shift: ir.Value) -> ir.Value:
        """Shift a truth table right, by a read from memory: far quicker than a long shift.

        The table is stored with as many zeros above it. The load begins at the byte that holds bit
        `shift`, and a shift by less than 8 does the rest. A shift past the end reads the zeros.
        """
        code, kind = self._code, table.type
        padded = ir.IntType(2 * kind.width)
        stored = ir.GlobalVariable(code.module, padded, code.module.get_unique_name("table"))
        stored.linkage, stored.initializer = "internal", padded(table.constant)
        is_within = code.icmp_unsigned("<", shift, kind(kind.width))
        bit = code.select(is_within, code.trunc(shift, INDEX), INDEX(kind.width))
        start = self.pointer(code.bitcast(stored, ARRAY), code.udiv(bit, INDEX(8)), kind)
        return code.lshr(code.load(start, align=1), code.zext(code.urem(bit, INDEX(8)), kind))

    def pointer(self, array: ir.Value, offset: ir.Value, kind: ir.Type) -> ir.Value:
        """Return a pointer to a `kind` that starts `offset` bytes into `array`."""
        return self._code.bitcast(self._code.gep(array, [offset], inbounds=True), kind.as_pointer())

    def _joined(self, width: int, low_width: int, high: ir.Value, low: ir.Value) -> ir.Value:
        """Return the concatenation of two words, which has `width` bits.

        The result remembers `high` as its `top`.
        """
        code, kind = self._code, holder(width)
        # A repeated bit comes one copy at a time, and LLVM would not see that it is a sign.
        if width == low_width + 1 and high is getattr(low, "top", low):
            joined = self.cut(self._signed(low, low_width, width), width)
        else:
            raised = code.shl(code.zext(high, kind), kind(low_width))
            joined = code.or_(raised, code.zext(low, kind))
        joined.top = high
        return joined
