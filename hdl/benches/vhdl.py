"""A self-checking test bench in VHDL-93 and 2008, with the same checks as the Verilog one."""

from itertools import starmap

from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.tree import Net
from fewbits.hdl.vhdl import bit_slice, literal

_BENCH = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;

entity {bench.stem}_tb is
end entity;

architecture bench of {bench.stem}_tb is
  constant ROWS : natural := {rows};
  constant COUNT : natural := {count};
  constant ROUNDS : natural := {bench.rounds};
  constant STRIDE : natural := {round_step};  -- inputs that each round adds; \
the last takes them all
  constant PATIENCE : natural := {bench.patience};  -- clocks without an output, \
clearing of RAM included
  constant INS : natural := {input_bits};
  constant OUTS : natural := {output_bits};

  subtype row_type is std_logic_vector({repeat_bits} + OUTS + INS - 1 downto 0);
  type rows_type is array (0 to ROWS - 1) of row_type;
  type access_rows is access rows_type;
  type cursor is record
    inputs, row, repeats : natural;
  end record;

  signal clk, in_valid, in_ready, out_valid, out_ready, rst, rst_n, clear, alarm : std_logic := '0';
  signal restart : std_logic := '1';
  signal round : natural := 1;
  signal noise : std_logic_vector(INS + 31 downto 0) := (0 => '1', others => '0');
  signal offered, inputs, ticks : std_logic_vector(INS - 1 downto 0) := (others => '0');
  signal outputs, decision : std_logic_vector(OUTS - 1 downto 0);
  signal stalling, finished : boolean;
begin
  clk <= '0' when finished else not clk after 5 ns;
  stalling <= round mod 2 = 0;
  rst_n <= not rst;
  inputs <= offered when in_valid = '1' else noise(INS + 31 downto 32);
  ticks <= inputs when in_valid = '1' else (others => '0');  -- a tick would act without a sample

{parts}

  core : entity work.{bench.name}{parameters}
    port map (
{connections}
    );

  process
    file source : text;
    variable status : file_open_status;
    variable said : line;
    variable vectors : access_rows;
    variable sent, checked : cursor;
    variable idle : natural;
    variable random : unsigned(31 downto 0) := x"00000001";
    variable expected : std_logic_vector(OUTS - 1 downto 0);
    variable held : std_logic;

    procedure require(holds : boolean; reason : string) is
    begin
      assert holds
        report "FAIL: " & reason & ", at vector " & integer'image(checked.inputs + 1)
          & " of round " & integer'image(round)
        severity failure;
    end procedure;

    procedure advance(place : inout cursor) is
    begin
      place.inputs := place.inputs + 1;
      place.repeats := place.repeats + 1;
      if place.repeats = to_integer(unsigned(vectors(place.row)(row_type'high downto OUTS + INS)))
      then
        place.repeats := 0;
        if place.row < ROWS - 1 then
          place.row := place.row + 1;
        end if;
      end if;
    end procedure;

    -- VHDL-93 has no hread.
    procedure read_hex(digits : inout line; value : out std_logic_vector) is
      constant HEX : string := "0123456789abcdef";
      variable bits : unsigned(value'length + 3 downto 0) := (others => '0');
    begin
      for place in digits'range loop
        for digit in HEX'range loop
          if digits(place) = HEX(digit) then
            bits := bits(bits'high - 4 downto 0) & to_unsigned(digit - 1, 4);
          end if;
        end loop;
      end loop;
      value := std_logic_vector(bits(value'length - 1 downto 0));
    end procedure;
  begin
    vectors := new rows_type;
    file_open(status, source, "{bench.vector_file}", read_mode);
    require(status = open_ok, "the vectors were not read");
    readline(source, said);
    for row in rows_type'range loop
      require(not endfile(source), "the vectors were not read");
      readline(source, said);
      read_hex(said, vectors(row));
    end loop;

    for this_round in 1 to ROUNDS loop
      round <= this_round;
      restart <= '1';
      wait until rising_edge(clk);
      restart <= '0';
      in_valid <= '0';
      sent := (0, 0, 0);
      checked := (0, 0, 0);
      idle := 0;
      held := '0';
      while checked.inputs < COUNT and (round = ROUNDS or checked.inputs < round * STRIDE) loop
        wait until rising_edge(clk);
        random := random xor shift_left(random, 13);
        random := random xor shift_right(random, 17);
        random := random xor shift_left(random, 5);
        noise <= noise(INS - 1 downto 0) & std_logic_vector(random);
        idle := idle + 1;
        expected := vectors(checked.row)(OUTS + INS - 1 downto INS);
        require(not is_x(in_ready xor out_valid), "the handshake is unknown");
        require(idle <= PATIENCE, "no output comes");{alarm}
        if in_valid = '1' and in_ready = '1' then
          advance(sent);
        end if;
        if in_ready = '1' or in_valid = '0' then
          offered <= vectors(sent.row)(INS - 1 downto 0);
          if sent.inputs < COUNT and (not stalling or noise(31 downto 30) /= "00") then
            in_valid <= '1';
          else
            in_valid <= '0';
          end if;
        end if;
        if out_valid = '1' and out_ready = '1' then
          require(checked.inputs < sent.inputs, "an output came without an input");
          require({observed} = expected, "wrong output");
          advance(checked);
          idle := 0;
        end if;
      end loop;
    end loop;
    deallocate(said);
    write(said, "PASS: " & integer'image(COUNT) & " vectors");
    writeline(output, said);
    finished <= true;
    wait;
  end process;
end architecture;
"""


_RESET = "  rst <= restart;"
_LATCH = """\
  -- One round begins with clear in place of a reset.
  clear <= restart when round = ROUNDS else '0';
  rst <= restart when round /= ROUNDS else '0';"""
_CLEARED_AT_RANDOM = """  clear <= '1' when noise(27 downto 24) = "1111" else '0';"""
_STREAMS = "  out_ready <= noise(29) or noise(28) when stalling else '1';"
_NO_STREAMS = """\
  -- The core is always ready, and shows the decision a clock after its sample.
  in_ready <= '1';
  out_ready <= '1';
  out_valid <= in_valid and not restart when rising_edge(clk);"""

_ALARM = """
        -- The alarm holds any decision but 0 until it is cleared.
        require(alarm = held, "wrong alarm");
        require(stalling or out_valid = '0' or decision = expected, "wrong level of decision");
        held := held and not clear;
        if unsigned(decision) /= 0 then
          held := '1';
        end if;"""


_PINS = """\
  -- Each vector is one clock. The upper half of its outputs masks the lower half.
  in_ready <= '1';
  out_ready <= '1';
  out_valid <= in_valid;"""
_MASKED = """expected(OUTS - 1 downto OUTS / 2)
            & (outputs(OUTS / 2 - 1 downto 0) and expected(OUTS - 1 downto OUTS / 2))"""


def vhdl_bench(bench: Bench) -> str:
    """Return the text of `bench`, with the parts that the module's ports call for.

    A port `alarm` marks a monitor, whose `clear` only lowers that alarm. Any other `clear` is a
    latch's, and acts as a reset. A bench that `checks_pins` has every pin in its vectors, so it
    needs none of those parts. `filled` puts these texts and the bench's figures into the template.
    """
    ports = bench.syntax.port_names
    # Each key is a piece of the bench's text, and its value says whether to include it.
    parts = {
        _LATCH if "clear" in ports and "alarm" not in ports else _RESET: True,
        _CLEARED_AT_RANDOM: "alarm" in ports,
        _STREAMS if "in_valid" in ports else _NO_STREAMS: True,
    }
    settings = ",\n".join(f"      {key} => {literal(it)}" for key, it in bench.parameters.items())
    return bench.filled(
        _BENCH,
        "--",
        parts=_PINS if bench.checks_pins else "\n".join(filter(parts.get, parts)),
        observed=_MASKED if bench.checks_pins else "outputs",
        alarm=_ALARM if "alarm" in ports else "",
        parameters=settings
        and f"\n    generic map (  -- quicker than the real core\n{settings}\n    )",
        connections=",\n".join(starmap(_association, bench.connections())),
    )


def _association(port: Net, signal: str | None, low: int | None) -> str:
    """Print a port's association with `signal`, or with its bits from `low` up.

    Without a signal, an input is 0 and an output is left open.
    """
    if signal is None:
        zero = "(others => '0')" if port.width > 1 else "'0'"
        signal = zero if port.kind == "input" else "open"
    if signal == "decision":  # a vector in the bench, however wide the port
        low = 0
    if low is not None:
        signal += bit_slice(low, port.width)
    return f"      {port.name} => {signal}"
