"""How each bus carries reads and writes of registers, clock by clock."""

from collections.abc import Mapping
from typing import NamedTuple

Levels = Mapping[str, int]
"""The value on each pin during one clock."""


class Transfer(NamedTuple):
    """The word address that is read on a clock, and the one that is written, with its data."""

    read: int | None
    write: int | None
    data: int


class Plain:
    """The bus without a handshake, and the base of the others."""

    data_pin = "host_read_data"
    """The output that shows the word that was read last."""

    def handshake(self, pins: Levels) -> dict[str, int]:
        """Return the other outputs, on a clock with these inputs."""
        return {}

    def clock(self, pins: Levels) -> Transfer:
        """Take one clock with these inputs, and return what it reads and writes."""
        address = pins["host_address"]
        return Transfer(address, address if pins["host_write"] else None, pins["host_write_data"])


class Wishbone(Plain):
    """Classic Wishbone cycles, each of which is acknowledged on its second clock."""

    data_pin = "wb_dat_o"
    _has_begun = False

    def handshake(self, pins: Levels) -> dict[str, int]:
        """Return ACK, which falls at once if the master aborts the cycle."""
        return {"wb_ack_o": self._has_begun and pins["wb_cyc_i"] and pins["wb_stb_i"]}

    def clock(self, pins: Levels) -> Transfer:
        """Take one clock. A write acts on the first of its cycle."""
        self._has_begun = bool(pins["wb_cyc_i"] and pins["wb_stb_i"] and not self._has_begun)
        address, writes = pins["wb_adr_i"], self._has_begun and pins["wb_we_i"]
        return Transfer(address, address if writes else None, pins["wb_dat_i"])


class Axi4Lite(Plain):
    """AXI4-Lite with one read and one write under way at most. A partial write is an error."""

    data_pin = "s_axi_rdata"
    _writing = "idle"
    _is_answering = False
    _is_partial = True

    def handshake(self, pins: Levels) -> dict[str, int]:
        """Return the handshakes and responses of the five channels."""
        return {
            "s_axi_awready": self._writing == "transfer",
            "s_axi_wready": self._writing == "transfer",
            "s_axi_bvalid": self._writing == "response",
            "s_axi_bresp": 0b10 if self._is_partial else 0b00,
            "s_axi_arready": not self._is_answering,
            "s_axi_rvalid": self._is_answering,
            "s_axi_rresp": 0b00,
        }

    def clock(self, pins: Levels) -> Transfer:
        """Take one clock of the read side and of the write side.

        A read takes its address on any clock without a pending answer. A write waits for both
        address and data, acts on the next clock, and then waits until its response is taken.
        Addresses count bytes, four to a register.
        """
        read = write = None
        if self._is_answering:
            self._is_answering = not pins["s_axi_rready"]
        else:
            self._is_answering, read = bool(pins["s_axi_arvalid"]), pins["s_axi_araddr"] // 4
        match self._writing:
            case "idle":
                self._is_partial = pins["s_axi_wstrb"] != 0b1111
                if pins["s_axi_awvalid"] and pins["s_axi_wvalid"]:
                    self._writing = "transfer"
            case "transfer":
                self._writing = "response"
                write = None if self._is_partial else pins["s_axi_awaddr"] // 4
            case "response" if pins["s_axi_bready"]:
                self._writing = "idle"
        return Transfer(read, write, pins["s_axi_wdata"])


SLAVES: dict[str, type[Plain]] = {"plain": Plain, "wishbone": Wishbone, "axi4-lite": Axi4Lite}
