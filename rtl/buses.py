"""Thin wrappers that put a file of registers on a bus.

Only Wishbone's ACK depends on an input within a clock.

Each wrapper drives the bus's outputs among `pins`, and returns what the bus asks of the registers.
`answer` is a register of the caller's, with the word that was read last.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from amaranth import Const, Module, Mux, Value

from fewbits.rtl.labels import constant, named, new_signal
from fewbits.rtl.ports import drive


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
    """Serve the plain bus, which reads on every clock and has no handshake."""
    drive(m, pins, host_read_data=answer)
    address = pins.host_address
    return Access(pins.host_write, address, pins.host_write_data, Const(1), address)


def wishbone(m: Module, pins: Any, answer: Value) -> Access:
    """Serve classic cycles, and acknowledge each on its second clock.

    ACK falls with CYC or STB, or the master of the next cycle could take it for its own.
    """
    acknowledging = new_signal("acknowledging", "a cycle began on the last clock")
    selected = named("selected", pins.wb_cyc_i & pins.wb_stb_i, "a cycle is under way")
    request = named("request", selected & ~acknowledging, "a cycle begins")
    m.d.sync += acknowledging.eq(request)
    drive(m, pins, wb_ack_o=selected & acknowledging, wb_dat_o=answer)
    return Access(request & pins.wb_we_i, pins.wb_adr_i, pins.wb_dat_i, Const(1), pins.wb_adr_i)


def axi4_lite(m: Module, pins: Any, answer: Value) -> Access:
    """Serve AXI4-Lite. A write waits for its address and its data, and must be a whole word.

    It is accepted on the clock after both are offered, and its response then stays until it is
    taken. A read loads `answer` on every clock on which none is offered. The two low bits of an
    address count bytes, and are dropped.
    """
    accepting = new_signal("accepting", "a write's address and data are taken")
    whole = new_signal("whole", "it has all four bytes")
    responding = new_signal("responding", "its response is offered")
    answering = new_signal("answering", "a read's data is offered")
    offered = pins.s_axi_awvalid & pins.s_axi_wvalid
    with m.If(~accepting & ~responding):
        m.d.sync += whole.eq(pins.s_axi_wstrb.all())
    m.d.sync += [
        accepting.eq(offered & ~accepting & ~responding),
        responding.eq(accepting | responding & ~pins.s_axi_bready),
        answering.eq(Mux(answering, ~pins.s_axi_rready, pins.s_axi_arvalid)),
    ]
    okay, error = constant("OKAY", 0b00), constant("SLVERR", 0b10)
    drive(
        m,
        pins,
        s_axi_awready=accepting,
        s_axi_wready=accepting,
        s_axi_bvalid=responding,
        s_axi_bresp=Mux(whole, okay, error),
        s_axi_arready=~answering,
        s_axi_rvalid=answering,
        s_axi_rdata=answer,
        s_axi_rresp=okay,
    )
    write_address, read_address = pins.s_axi_awaddr[2:], pins.s_axi_araddr[2:]
    return Access(accepting & whole, write_address, pins.s_axi_wdata, ~answering, read_address)


WRAPPERS: dict[str, Callable[[Module, Any, Value], Access]] = {
    "plain": plain,
    "wishbone": wishbone,
    "axi4-lite": axi4_lite,
}
