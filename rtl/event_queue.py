"""A queue that says where it overflowed."""

from amaranth import Module, Mux
from amaranth.lib import memory, wiring

from fewbits.rtl.labels import constant, described, named, new_signal
from fewbits.rtl.ports import drive, members


class EventQueue(wiring.Component):
    """Holds a `head`, and `depth` − 1 entries of `width` bits behind it.

    `valid` is high from two clocks after a `push` until a `pop`, which lowers it for at least a
    clock. A push that finds no room is dropped, and so is every later one. When the queue has then
    run dry, `lost` is high until `resume`. So the entries before `lost` never have a gap.
    `pending` says that there is, or is about to be, a head or `lost`.
    """

    def __init__(self, width: int, depth: int) -> None:
        self.width, self.depth = width, depth
        inputs = {"push": 1, "entry": width, "pop": 1, "resume": 1}
        super().__init__(members(inputs, {"head": width, "valid": 1, "lost": 1, "pending": 1}))

    def elaborate(self, platform: object) -> Module:
        """Build a ring buffer in RAM, whose read register is the head.

        An entry `joins` at the place `free`, and `leaves` from `first` when there is no head.
        `stored` and `full` are registers, set from the size before the change: 1 is about to be
        empty, and `depth` − 2 about to be full.

        `depth` must be a power of two, since both places wrap by overflowing.
        """
        m = Module()
        # One place always stays free, so a push can be written without asking, and meets no read.
        m.submodules.ram = ram = memory.Memory(
            shape=self.width, depth=self.depth, init=[], attrs={"no_rw_check": 1}
        )
        read, write = ram.read_port(), ram.write_port()
        places = range(self.depth)
        first = new_signal("first", "the next place to read", places)
        free = new_signal("free", "the next place to write", places)
        size = new_signal("size", "the entries behind the head", places)
        # Comparing the two places would be too slow for their enables.
        stored = new_signal("stored", "entries wait behind the head")
        full = new_signal("full", "there is no room for more")
        overflowed = new_signal("overflowed", "entries are being dropped")
        described(self.valid, "the RAM's read register has the head")
        joins = named("joins", self.push & ~full & ~overflowed)
        leaves = named("leaves", stored & ~self.valid, "an entry becomes the head")
        drive(m, write, addr=free, data=self.entry, en=self.push)
        drive(m, read, addr=first, en=leaves)
        drive(
            m,
            self,
            head=read.data,
            lost=overflowed & ~self.valid & ~stored,
            pending=overflowed | self.valid | stored,
        )
        m.d.sync += [
            self.valid.eq(leaves | self.valid & ~self.pop),
            overflowed.eq(self.push & full | overflowed & ~(self.lost & self.resume)),
        ]
        with m.If(joins):
            m.d.sync += free.eq(free + 1)
        with m.If(leaves):
            m.d.sync += first.eq(first + 1)
        with m.If(joins ^ leaves):
            m.d.sync += [
                size.eq(size + Mux(leaves, -1, 1)),
                stored.eq(joins | (size != 1)),
                full.eq(joins & (size == constant("NEARLY_FULL", self.depth - 2))),
            ]
        return m
