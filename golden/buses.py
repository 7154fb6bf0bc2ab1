"""How each bus carries reads and writes of registers, clock by clock."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

Levels = Mapping[str, int]
"""The value on each pin during one clock."""


class Transfer(NamedTuple):
    """The word address that is read on a clock, and the one that is written, with its data."""

    read: int | None
    write: int | None
    data: int


class Slave(Protocol):
    data_pin: str
    """It shows the word that was read last."""

    def handshake(self, pins: Levels) -> dict[str, int]:
        """Return the other outputs, on a clock with these inputs."""

    def clock(self, pins: Levels) -> Transfer: ...


class Plain:
    data_pin = "host_read_data"

    def handshake(self, pins: Levels) -> dict[str, int]:
        return {}

    def clock(self, pins: Levels) -> Transfer:
        address = pins["host_address"]
        return Transfer(address, address if pins["host_write"] else None, pins["host_write_data"])


class Wishbone:
    data_pin = "wb_dat_o"

    def __init__(self) -> None:
        self._clocks = 0
        """Of the present cycle, so far."""

    def handshake(self, pins: Levels) -> dict[str, int]:
        return {"wb_ack_o": self._clocks if pins["wb_cyc_i"] and pins["wb_stb_i"] else 0}

    def clock(self, pins: Levels) -> Transfer:
        self._clocks = (self._clocks + 1) % 2 if pins["wb_cyc_i"] and pins["wb_stb_i"] else 0
        writes = self._clocks == 1 and pins["wb_we_i"]
        return Transfer(pins["wb_adr_i"], pins["wb_adr_i"] if writes else None, pins["wb_dat_i"])


class Axi4Lite:
    data_pin = "s_axi_rdata"

    def __init__(self) -> None:
        self._writing, self._reading, self._partial = "idle", "idle", True

    def handshake(self, pins: Levels) -> dict[str, int]:
        return {
            "s_axi_awready": self._writing == "transfer",
            "s_axi_wready": self._writing == "transfer",
            "s_axi_bvalid": self._writing == "response",
            "s_axi_bresp": 0b10 if self._partial else 0b00,
            "s_axi_arready": self._reading == "idle",
            "s_axi_rvalid": self._reading == "response",
            "s_axi_rresp": 0b00,
        }

    def clock(self, pins: Levels) -> Transfer:
        return Transfer(self._read(pins), self._write(pins), pins["s_axi_wdata"])

    def _read(self, pins: Levels) -> int | None:
        if self._reading == "response":
            self._reading = "idle" if pins["s_axi_rready"] else "response"
            return None
        self._reading = "response" if pins["s_axi_arvalid"] else "idle"
        return pins["s_axi_araddr"] // 4

    def _write(self, pins: Levels) -> int | None:
        match self._writing:
            case "idle":
                self._partial = pins["s_axi_wstrb"] != 0b1111
                if pins["s_axi_awvalid"] and pins["s_axi_wvalid"]:
                    self._writing = "transfer"
            case "transfer":
                self._writing = "response"
                return None if self._partial else pins["s_axi_awaddr"] // 4
            case "response" if pins["s_axi_bready"]:
                self._writing = "idle"
        return None


SLAVES: dict[str, type[Slave]] = {"plain": Plain, "wishbone": Wishbone, "axi4-lite": Axi4Lite}
