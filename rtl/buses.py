"""Thin wrappers that put a file of registers on a bus.

Only Wishbone's ACK depends on an input within a clock.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from amaranth import Const, Module, Mux, Signal, Value

from fewbits.rtl.labels import constant, described, named


class Access(NamedTuple):
    """What a bus asks on one clock. Addresses count words.

    With `read`, the register at `read_address` is loaded into the wrapper's `answer`.
    """

    write: Value
    write_address: Value
    write_data: Value
    read: Value
    read_address: Value


def plain(m: Module, pins: Any, answer: Value) -> Access:
    m.d.comb += pins.host_read_data.eq(answer)
    address = pins.host_address
    return Access(pins.host_write, address, pins.host_write_data, Const(1), address)


def wishbone(m: Module, pins: Any, answer: Value) -> Access:
    """Serve classic cycles, and acknowledge each on its second clock.

    ACK falls with CYC or STB, or the master of the next cycle could take it for its own.
    """
    acknowledging = described(Signal(name="acknowledging"), "a cycle began on the last clock")
    selected = named("selected", pins.wb_cyc_i & pins.wb_stb_i, "a cycle is under way")
    request = named("request", selected & ~acknowledging, "a cycle begins")
    m.d.sync += acknowledging.eq(request)
    m.d.comb += [pins.wb_ack_o.eq(selected & acknowledging), pins.wb_dat_o.eq(answer)]
    return Access(request & pins.wb_we_i, pins.wb_adr_i, pins.wb_dat_i, Const(1), pins.wb_adr_i)


def axi4_lite(m: Module, pins: Any, answer: Value) -> Access:
    """A write waits for both its address and its data. One of less than a word is an error."""
    accepting = described(Signal(name="accepting"), "a write's address and data are taken")
    whole = described(Signal(name="whole"), "it has all four bytes")
    responding = described(Signal(name="responding"), "its response is offered")
    answering = described(Signal(name="answering"), "a read's data is offered")
    offered = pins.s_axi_awvalid & pins.s_axi_wvalid
    with m.If(~accepting & ~responding):
        m.d.sync += whole.eq(pins.s_axi_wstrb.all())
    m.d.sync += [
        accepting.eq(offered & ~accepting & ~responding),
        responding.eq(accepting | responding & ~pins.s_axi_bready),
        answering.eq(Mux(answering, ~pins.s_axi_rready, pins.s_axi_arvalid)),
    ]
    okay, error = constant("OKAY", 0b00), constant("SLVERR", 0b10)
    m.d.comb += [
        pins.s_axi_awready.eq(accepting),
        pins.s_axi_wready.eq(accepting),
        pins.s_axi_bvalid.eq(responding),
        pins.s_axi_bresp.eq(Mux(whole, okay, error)),
        pins.s_axi_arready.eq(~answering),
        pins.s_axi_rvalid.eq(answering),
        pins.s_axi_rdata.eq(answer),
        pins.s_axi_rresp.eq(okay),
    ]
    write_address, read_address = pins.s_axi_awaddr[2:], pins.s_axi_araddr[2:]
    return Access(accepting & whole, write_address, pins.s_axi_wdata, ~answering, read_address)


WRAPPERS: dict[str, Callable[[Module, Any, Value], Access]] = {
    "plain": plain,
    "wishbone": wishbone,
    "axi4-lite": axi4_lite,
}
