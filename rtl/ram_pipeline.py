"""A table in block RAM that reads, changes and writes one entry on every clock."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.hdl import ShapeLike
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from fewbits.rtl.labels import described, named
from fewbits.rtl.pipeline import delay_line, registered
from fewbits.rtl.ports import drive

# Small tables would silently become flip-flops, a single entry as early as in Yosys's parser.
BLOCK_RAM = {"ram_style": "block", "nomem2reg": 1}
LEAST_LATENCY = 3


class RamPipeline(wiring.Component):
    """A table of `depth` entries of any `shape`, which all hold `start` once `ready` is high.

    Each clock begins an access: give its `address`, and `modify` if it will write. `latency`
    clocks later, `entry` is what all earlier accesses have left there, and `updated` must be its
    new value. A clock after that, `written` is that value. For instance, a table of counts:

        m.submodules.table = table = RamPipeline(8, depth=1000, start=0)
        m.d.comb += [table.address.eq(key), table.modify.eq(take)]
        m.d.comb += table.updated.eq(table.entry + 1)

    Keep `modify` low until `ready`, which comes `depth` clocks after reset. For an address
    past `depth`, lower both `modify` and `exists`. To stall, stop the clock with `EnableInserter`,
    as `StreamPipeline` does.

    Logic that needs a head start may ask for a longer `latency`. For each `age` from 3 on,
    `early[age]` is the entry of the access that began so many clocks ago, without the updates of
    the previous clock and later. From age 1 on, `shares[age]` says that it is the very entry
    which this clock updates. `upcoming` is the next clock's `entry`, but for this clock's update.
    """

    def __init__(
        self, shape: ShapeLike, *, depth: int, start: Any, latency: int = LEAST_LATENCY
    ) -> None:
        self.shape, self.depth, self.start, self.latency = shape, depth, start, latency
        super().__init__(
            {
                "ready": Out(1),
                "address": In(range(depth)),
                "exists": In(1, init=1),
                "modify": In(1),
                "entry": Out(shape),
                "updated": In(shape),
                "written": Out(shape),
                "early": Out(shape).array(latency),
                "upcoming": Out(shape),
                "shares": Out(latency),
            }
        )

    def elaborate(self, platform: object) -> Module:
        """Build the RAM, and forward each write to the accesses behind it.

        `addresses` and `modifies` are indexed by age. The access of age `last` is being updated,
        and the one after it is being written. `clash` says that an older access writes the entry of
        a younger one. `behind[age]` says that `written` is the new value of that access's entry,
        and `shares[age]` that `updated` is.
        """
        m = Module()
        # What a read returns while its address is written is never used, and tools differ on it.
        m.submodules.ram = ram = memory.Memory(
            shape=self.shape, depth=self.depth, init=[], attrs={**BLOCK_RAM, "no_rw_check": 1}
        )
        read, write = ram.read_port(), ram.write_port()
        last = self.latency
        addresses = delay_line(m, self.address, last, "address")
        modifies = delay_line(m, self.modify, last, "modify", reset=True)
        drive(m, read, addr=self.address, en=self.exists)
        self._write_back(m, write, addresses[last], modifies[last])
        addresses.append(write.addr)
        modifies.append(write.en)

        def clash(age: int, older: int) -> Value:
            same = modifies[older] & (addresses[age] == addresses[older])
            return named(f"age{age}_meets_age{older}", same)

        # Addresses are compared a clock before the answer is needed.
        shares = Cat(clash(age, last - 1) for age in range(last - 1))
        shares = registered(m, shares, "updating", "from age 1: its entry is being updated")
        behind = Cat(clash(0, last), shares[:-1])
        behind = Cat(0, registered(m, behind, "behind", "from age 1: its entry was just written"))
        drive(m, self, shares=Cat(0, shares))

        # Each access carries its own copy of the entry, and takes over every write that passes it.
        copy = self._fetched(m, read.data, collides=clash(0, last + 1), passed=behind[1])
        for age in range(LEAST_LATENCY, last):
            copy = registered(m, Mux(behind[age - 1], self.written, copy), f"entry_age{age}")
            m.d.comb += self.early[age].eq(copy)
        drive(
            m,
            self,
            upcoming=Mux(behind[last - 1], self.written, copy),
            entry=self._entry(m, self.upcoming, shared=shares[-1]),
        )
        return m

    def _entry(self, m: Module, copy: Value, shared: Value) -> Value:
        """Return the oldest access's entry. `copy` lacks the update of the access just ahead."""
        copy = Mux(shared, self.updated, copy)
        return registered(m, copy, "entry", "up to date, for the oldest access")

    def _fetched(self, m: Module, data: Value, *, collides: Value, passed: Value) -> Value:
        """Return the entry at age 2. Block RAM is slow, so `data` goes straight to a register.

        It lacks a write that `collides` with the read, and one that has `passed` a clock later.

        Either write is kept in a register beside the RAM's answer, and replaces it. The later one
        wins.
        """
        missed = Mux(
            passed,
            self.written,
            registered(m, self.written, "overwritten", "the write before the last"),
        )
        outdated = registered(
            m,
            registered(m, collides, "collided", "the read met a write") | passed,
            "outdated",
            "the RAM's answer lacks a write",
        )
        return Mux(
            outdated,
            registered(m, missed, "missed", "that write"),
            registered(m, data, "fetched", "the RAM's answer"),
        )

    def _write_back(
        self, m: Module, write: memory.WritePort, address: Value, modify: Value
    ) -> None:
        """Write from registers, which after reset sweep the table from the top down.

        Until `ready`, `written` keeps its reset value `start`, while the address counts down. From
        then on the registers take the oldest access's address, update and `modify`.
        """
        target = Signal.like(self.address, init=self.depth - 1)
        written = Signal(self.shape, init=self.start)
        writing = Signal(init=1)
        described(target, "the address being written")
        described(self.ready, "the sweep after reset is over")
        with m.If(self.ready):
            m.d.sync += [target.eq(address), written.eq(self.updated), writing.eq(modify)]
        with m.Else():
            m.d.sync += [
                target.eq(target - 1),
                writing.eq(target != 0),
                self.ready.eq(target == 0),
            ]
        drive(m, write, addr=target, data=written, en=writing)
        drive(m, self, written=written)
