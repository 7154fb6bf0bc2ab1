"""Test benches that drive and check every pin of a module on every clock, in both languages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from fewbits.hdl import layout
from fewbits.hdl.benches import verilog as verilog_bench
from fewbits.hdl.benches import vhdl as vhdl_bench
from fewbits.hdl.benches.bench import Bench, Connection
from fewbits.hdl.tree import Net

_REPEAT_BITS = 28
_ABOUT = """\
Replays random reads, clears, stalls and resets, and checks every output on every clock against \
fewbits' model. It prints PASS, or prints FAIL and stops."""

_VERILOG = """
module {name}_host_tb;
  localparam ROWS = {rows}, IN = {input_bits}, OUT = {output_bits}, REPEATS = {repeat_bits};

  reg [REPEATS+2*OUT+IN-1:0] vectors [0:ROWS-1];
  reg [REPEATS-1:0] repeats;
  reg [OUT-1:0] known, expected;
  reg [IN-1:0] inputs;
  wire [OUT-1:0] outputs;
  reg clk = 0;
  integer row;

  {name} {parameters}core (
    .clk(clk),
{connections}
  );

  initial begin
    $readmemh("{vector_file}", vectors);
    for (row = 0; row < ROWS; row = row + 1) begin
      {{repeats, known, expected, inputs}} = vectors[row];
      if (|repeats !== 1) fail("the vectors were not read");
      repeat ({{4'd0, repeats}}) begin
        #5 if ((outputs & known) !== expected) begin
          $display("got %h, expected %h", outputs & known, expected);
          fail("wrong output");
        end
        clk = 1;
        #5 clk = 0;
      end
    end
    $display("PASS: {clocks} clocks");
    $finish;
  end

  task fail(input [8*32-1:0] reason);
    begin
      $display("FAIL: %0s, in row %0d", reason, row + 1);
{stop}
      #1;
    end
  endtask
endmodule
"""

_VHDL = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;

entity {name}_host_tb is
end entity;

architecture bench of {name}_host_tb is
  constant ROWS : natural := {rows};
  constant INS : natural := {input_bits};
  constant OUTS : natural := {output_bits};

  signal clk : std_logic := '0';
  signal inputs : std_logic_vector(INS - 1 downto 0) := (others => '0');
  signal outputs : std_logic_vector(OUTS - 1 downto 0);
begin
  core : entity work.{name}{parameters}
    port map (
      clk => clk,
{connections}
    );

  process
    file source : text;
    variable status : file_open_status;
    variable said : line;
    variable vector : std_logic_vector({repeat_bits} + 2 * OUTS + INS - 1 downto 0);
    alias repeats is vector(vector'high downto 2 * OUTS + INS);
    alias known is vector(2 * OUTS + INS - 1 downto OUTS + INS);
    alias expected is vector(OUTS + INS - 1 downto INS);

{read_hex}
  begin
    file_open(status, source, "{vector_file}", read_mode);
    assert status = open_ok report "FAIL: the vectors were not read" severity failure;
    readline(source, said);
    for row in 1 to ROWS loop
      assert not endfile(source) report "FAIL: the vectors were not read" severity failure;
      readline(source, said);
      read_hex(said, vector);
      inputs <= vector(INS - 1 downto 0);
      for clock in 1 to to_integer(unsigned(repeats)) loop
        wait for 5 ns;
        assert (outputs and known) = expected
          report "FAIL: wrong output, in row " & integer'image(row) severity failure;
        clk <= '1';
        wait for 5 ns;
        clk <= '0';
      end loop;
    end loop;
    deallocate(said);
    write(said, string'("PASS: {clocks} clocks"));
    writeline(output, said);
    wait;
  end process;
end architecture;
"""


class Clock(NamedTuple):
    """The pins, so many times in a row. `rst` is active high, whatever the module's is.

    An output is a value and a mask of the bits that are specified. A missing one has none.
    """

    repeats: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class PinBench:
    """For the module of `bench`, with the same parameters."""

    bench: Bench
    clocks: Sequence[Clock]

    def __len__(self) -> int:
        return sum(clock.repeats for clock in self.clocks)

    @property
    def vector_file(self) -> str:
        return f"{self.bench.syntax.module.name}_host_vectors.hex"

    def vector_text(self) -> str:
        inputs, outputs = (
            ", ".join(f"{port.name} ({port.width})" for port in self._places[side])
            for side in ("inputs", "outputs")
        )
        heading = (
            f"// From the lowest bit, with widths: {inputs}, {outputs}, a mask of the output bits "
            f"that count ({self._bits('outputs')}), repeats ({_REPEAT_BITS}).\n"
        )
        digits = -(-(self._bits("inputs") + 2 * self._bits("outputs") + _REPEAT_BITS) // 4)
        return heading + "".join(f"{word:0{digits}x}\n" for word in self._words())

    def verilog(self) -> str:
        connections = map(verilog_bench.connection, self._connections())
        return self._text(_VERILOG, "//", verilog_bench.overrides(self.bench), connections)

    def vhdl(self) -> str:
        connections = map(vhdl_bench.association, self._connections())
        return self._text(_VHDL, "--", vhdl_bench.generic_map(self.bench), connections)

    def _text(self, template: str, comment: str, parameters: str, ports: Iterator[str]) -> str:
        return layout.header([_ABOUT], comment) + template.format(
            name=self.bench.syntax.module.name,
            rows=len(self.clocks),
            clocks=len(self),
            input_bits=self._bits("inputs"),
            output_bits=self._bits("outputs"),
            repeat_bits=_REPEAT_BITS,
            vector_file=self.vector_file,
            stop=verilog_bench.STOP,
            read_hex=vhdl_bench.READ_HEX,
            parameters=parameters,
            connections=",\n".join(ports),
        )

    @cached_property
    def _places(self) -> dict[str, dict[Net, int]]:
        """The lowest bit of each port, in the vectors `inputs` and `outputs`."""
        syntax, places = self.bench.syntax, {}
        for kind in ("input", "output"):
            ports = [port for port in (syntax.reset, *syntax.module.ports) if port.kind == kind]
            lows = accumulate((port.width for port in ports), initial=0)
            places[f"{kind}s"] = dict(zip(ports, lows, strict=False))
        return places

    def _connections(self) -> Iterator[Connection]:
        for side, places in self._places.items():
            yield from (Connection(port, side, low) for port, low in places.items())

    def _bits(self, side: str) -> int:
        return sum(port.width for port in self._places[side])

    def _words(self) -> Iterator[int]:
        input_bits, output_bits = self._bits("inputs"), self._bits("outputs")
        for repeats, inputs, outputs in self.clocks:
            levels = {"rst_n": 1 - inputs["rst"], **inputs}
            given = sum(levels[port.name] << low for port, low in self._places["inputs"].items())
            expected = known = 0
            for port, low in self._places["outputs"].items():
                value, mask = outputs.get(port.name, (0, 0))
                expected |= value << low
                known |= mask % (1 << port.width) << low
            row = (repeats << output_bits | known) << output_bits | expected & known
            yield row << input_bits | given
