"""Operations on the words of a netlist, as LLVM instructions without a branch.

A *word* is here a value of several bits, held in an integer of 32 bits or a multiple of 64.
"""

from typing import NamedTuple

from llvmlite import ir

from fewbits.sim.netlist import CELL_BITS
from fewbits.spec.errors import ToolError

BYTE, CELL, INDEX = map(ir.IntType, (8, CELL_BITS, 64))
ARRAY = BYTE.as_pointer()

_BITWISE = {"and": "and_", "or": "or_", "xor": "xor"}
_RELATIONS = {"eq": "==", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}


class Word(NamedTuple):
    """The lowest `width` bits of `value`, whose others are 0.

    A word that was joined from others knows its `top` part. Where copies of that one bit were
    joined on top of it, it knows the `stem` that they extend.
    """

    value: ir.Value
    width: int
    top: "Word | None" = None
    stem: "Word | None" = None


def function(*arguments: ir.Type) -> tuple[ir.IRBuilder, tuple[ir.Value, ...]]:
    """Start the function `run` in a new module, and return its builder and its arguments.

    It must return an `INDEX`.
    """
    run = ir.Function(ir.Module(), ir.FunctionType(INDEX, arguments), "run")
    return ir.IRBuilder(run.append_basic_block()), run.args


def pointer(
    code: ir.IRBuilder, array: ir.Value, index: ir.Value, element: ir.Type, kind: ir.Type
) -> ir.Value:
    """Return a pointer to a `kind` that starts at entry `index` of an array of `element`."""
    start = code.gep(code.bitcast(array, element.as_pointer()), [index], inbounds=True)
    return code.bitcast(start, kind.as_pointer())


def holder(width: int) -> ir.IntType:
    """Return the type that holds a word. The processor's own widths take fewer instructions."""
    unit = CELL.width if width <= CELL.width else INDEX.width
    return ir.IntType(-(-width // unit) * unit)


class Logic:
    """Appends to `code`. The operations have the names that BTOR2 gives them."""

    def __init__(self, code: ir.IRBuilder) -> None:
        self._code = code

    def apply(self, operation: str, width: int, *operands: Word) -> Word:
        """Return the result of a BTOR2 operation, which has `width` bits.

        Operations that cannot set a bit above the width return at once. The result of any other is
        masked to it.
        """
        code, values = self._code, [operand.value for operand in operands]
        first = values[0]
        match operation:
            case "and" | "or" | "xor":
                return Word(getattr(code, _BITWISE[operation])(*values), width)
            case "ite":
                is_set = code.icmp_unsigned("!=", first, first.type(0))
                return Word(code.select(is_set, *values[1:]), width)
            case "uext":
                return operands[0] if width == operands[0].width else self.cut(first, width)
            case "concat":
                return self._joined(*operands)
            case "add" | "sub" | "mul" | "neg":
                result = getattr(code, operation)(*values)
            case "not":
                result = code.not_(first)
            case "xnor":
                result = code.not_(code.xor(*values))
            case "sext":
                result = self._signed(operands[0], width)
            case "srl" if isinstance(first, ir.Constant) and width > INDEX.width:
                result = self._looked_up(first, values[1])
            case "sll" | "srl":
                # LLVM leaves a shift past the width undefined.
                shifted = (code.shl if operation == "sll" else code.lshr)(*values)
                is_within = code.icmp_unsigned("<=", values[1], first.type(width - 1))
                result = code.select(is_within, shifted, first.type(0))
            case "redor":
                result = code.icmp_unsigned("!=", first, first.type(0))
            case "redand":
                result = code.icmp_unsigned("==", first, first.type(2 ** operands[0].width - 1))
            case "eq" | "neq" | "ult" | "ulte" | "ugt" | "ugte":
                result = code.icmp_unsigned(_RELATIONS[operation.removeprefix("u")], *values)
            case "slt" | "slte" | "sgt" | "sgte":
                signed = (self._signed(operand, operand.width) for operand in operands)
                result = code.icmp_signed(_RELATIONS[operation.removeprefix("s")], *signed)
            case _:
                raise ToolError(f"the simulator has no operation {operation}")
        return self.cut(result, width)

    def cut(self, value: ir.Value, width: int, lowest: int = 0) -> Word:
        """Return `width` bits of `value`, from its bit `lowest` on."""
        bits = self.resized(self._code.lshr(value, value.type(lowest)), holder(width))
        return Word(self._code.and_(bits, bits.type(2**width - 1)), width)

    def resized(self, value: ir.Value, kind: ir.Type) -> ir.Value:
        """Return `value`, extended with zeros or truncated to the type `kind`."""
        return (self._code.zext if kind.width > value.type.width else self._code.trunc)(value, kind)

    def _signed(self, word: Word, width: int) -> ir.Value:
        """Return `word`, extended with its sign to the type that holds `width` bits."""
        bits = self._code.trunc(word.value, ir.IntType(word.width))
        return self._code.sext(bits, holder(width))

    def _looked_up(self, table: ir.Constant, shift: ir.Value) -> ir.Value:
        """Shift a truth table right, by a read from memory: far quicker than a long shift.

        The table is stored as bytes, followed by as many zeros. The load begins at the byte that
        holds bit `shift`, and a shift by less than 8 does the rest. A shift past the end reads the
        zeros.
        """
        code, kind = self._code, table.type
        padded = bytearray(table.constant.to_bytes(2 * kind.width // 8, "little"))
        stored = ir.GlobalVariable(
            code.module, ir.ArrayType(BYTE, len(padded)), code.module.get_unique_name("table")
        )
        stored.linkage, stored.initializer = "internal", stored.value_type(padded)
        is_within = code.icmp_unsigned("<", shift, kind(kind.width))
        bit = code.select(is_within, code.trunc(shift, INDEX), INDEX(kind.width))
        start = code.gep(stored, [INDEX(0), code.udiv(bit, INDEX(8))])
        bits = code.load(code.bitcast(start, kind.as_pointer()), align=1)
        return code.lshr(bits, code.zext(code.urem(bit, INDEX(8)), kind))

    def _joined(self, high: Word, low: Word) -> Word:
        """Return the concatenation of two words."""
        code, width = self._code, high.width + low.width
        # A repeated bit comes one copy at a time, and LLVM would not see that it is a sign.
        if high.width == 1 and high is (low.top or low):
            stem = low.stem or low
            return Word(self.cut(self._signed(stem, width), width).value, width, high, stem)
        kind = holder(width)
        raised = code.shl(self.resized(high.value, kind), kind(low.width))
        return Word(code.or_(raised, self.resized(low.value, kind)), width, high)
