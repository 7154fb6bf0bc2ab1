"""Test benches that drive and check every pin of a module on every clock, in both languages."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from fewbits.hdl.benches.bench import MASK, Bench, Connection, Row, lowest_bits
from fewbits.hdl.benches.verilog import in_verilog
from fewbits.hdl.benches.vhdl import in_vhdl

_ABOUT = """\
Replays random reads, clears, stalls and resets, and checks every output on every clock against \
fewbits' model. It prints PASS, or prints FAIL and stops."""

_VERILOG = """
module {bench.name}_host_tb;
  localparam ROWS = {rows}, IN = {input_bits}, OUT = {output_bits}, REPEATS = {repeat_bits};

  reg [REPEATS+2*OUT+IN-1:0] vectors [0:ROWS-1];
  reg [REPEATS-1:0] repeats;
  reg [OUT-1:0] known, expected;
  reg [IN-1:0] inputs;
  wire [OUT-1:0] outputs;
  reg clk = 0;
  integer row;

  {bench.name} {parameters}core (
    .clk(clk),
{connections}
  );

  initial begin
    $readmemh("{bench.vector_file}", vectors);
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
    $display("PASS: {count} clocks");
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
entity {bench.name}_host_tb is
end entity;

architecture bench of {bench.name}_host_tb is
  constant ROWS : natural := {rows};
  constant INS : natural := {input_bits};
  constant OUTS : natural := {output_bits};

  signal clk : std_logic := '0';
  signal inputs : std_logic_vector(INS - 1 downto 0) := (others => '0');
  signal outputs : std_logic_vector(OUTS - 1 downto 0);
begin
  core : entity work.{bench.name}{parameters}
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
    file_open(status, source, "{bench.vector_file}", read_mode);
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
    write(said, string'("PASS: {count} clocks"));
    writeline(output, said);
    wait;
  end process;
end architecture;
"""


class PinLevels(NamedTuple):
    """The pins, so many times in a row. `rst` is active high, whatever the module's is.

    An output is a value and a mask of the bits that are specified. A missing one has none.
    """

    repeats: int
    inputs: Mapping[str, int]
    outputs: Mapping[str, tuple[int, int]]


class PinBench(Bench):
    """A bench for the module of `bench`, with the same parameters, whose rows are `clocks`."""

    about = _ABOUT

    def __init__(self, bench: Bench, clocks: Sequence[PinLevels]) -> None:
        super().__init__(bench.core, bench.syntax, [], 0, {})
        self.parameters, self.vector_file = bench.parameters, f"{self.name}_host_vectors.hex"
        self._ports = sorted(self.syntax.ports[1:], key=lambda port: port.kind)  # all but the clock
        self.inputs, self.outputs = (
            {port.name: port.width for port in self._ports if port.kind == kind}
            for kind in ("input", "output")
        )
        self.outputs[MASK] = sum(self.outputs.values())
        self._lows = lowest_bits(self.inputs) | lowest_bits(self.outputs)
        self.rows = [self._row(*clock) for clock in clocks]

    def verilog(self) -> str:
        """Return the bench in Verilog."""
        return in_verilog(self, _VERILOG)

    def vhdl(self) -> str:
        """Return the bench in VHDL."""
        return in_vhdl(self, _VHDL)

    def connections(self) -> Iterator[Connection]:
        """Yield each port's place in the vector `inputs` or `outputs`."""
        return (Connection(port, f"{port.kind}s", self._lows[port.name]) for port in self._ports)

    def _row(
        self, repeats: int, inputs: Mapping[str, int], outputs: Mapping[str, tuple[int, int]]
    ) -> Row:
        levels = {"rst_n": 1 - inputs["rst"], **inputs}
        given = sum(levels[name] << self._lows[name] for name in self.inputs)
        expected = known = 0
        for name, width in self.outputs.items():
            value, mask = outputs.get(name, (0, 0))
            expected |= value << self._lows[name]
            known |= mask % (1 << width) << self._lows[name]
        return Row(repeats, given, known << self._lows[MASK] | expected & known)
