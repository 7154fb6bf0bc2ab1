"""A self-checking test bench in VHDL-93 and 2008, with the same checks as the Verilog one."""

from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.vhdl import bit_slice, literal

_BENCH = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;

entity {bench.stem}_tb is
end entity;

architecture bench of {bench.stem}_tb is
  constant COUNT : natural := {count};
  constant ROUNDS : natural := {bench.rounds};
  constant STRIDE : natural := {round_step};  -- inputs that each round adds; \
the last takes them all
  constant PATIENCE : natural := {bench.patience};  -- clocks without an output, \
clearing of RAM included
  constant INS : natural := {input_bits};
  constant OUTS : natural := {output_bits};
  constant HEX : string := "0123456789abcdef";
  type output_ring is array (0 to 63) of std_logic_vector(OUTS - 1 downto 0);

  signal clk, in_valid, in_ready, out_valid, out_ready, rst, rst_n, clear, alarm : std_logic := '0';
  signal restart : std_logic := '1';
  alias valid is in_valid;
  signal zeros : std_logic_vector(31 downto 0) := (others => '0');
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
    variable row : unsigned({repeat_bits} + OUTS + INS - 1 downto 0);
    variable due : output_ring;  -- for the inputs that are under way
    variable sent, checked, repeats, idle : natural;
    variable random : unsigned(31 downto 0) := x"00000001";
    variable expected : std_logic_vector(OUTS - 1 downto 0);
    variable held : std_logic;

    procedure require(holds : boolean; reason : string) is
    begin
      assert holds
        report "FAIL: " & reason & ", at vector " & integer'image(checked + 1)
          & " of round " & integer'image(round)
        severity failure;
    end procedure;

    -- VHDL-93 has no hread.
    procedure read_row is
    begin
      require(not endfile(source), "the vectors were not read");
      readline(source, said);
      row := (others => '0');
      for place in said'range loop
        for digit in HEX'range loop
          if said(place) = HEX(digit) then
            row := row(row'high - 4 downto 0) & to_unsigned(digit - 1, 4);
          end if;
        end loop;
      end loop;
      repeats := to_integer(row(row'high downto OUTS + INS));
    end procedure;
  begin
    for this_round in 1 to ROUNDS loop
      round <= this_round;
      restart <= '1';
      wait until rising_edge(clk);
      restart <= '0';
      in_valid <= '0';
      sent := 0;
      checked := 0;
      idle := 0;
      held := '0';
      file_open(status, source, "{bench.vector_file}", read_mode);
      require(status = open_ok, "the vectors were not read");
      readline(source, said);
      read_row;
      while checked < COUNT and (round = ROUNDS or checked < round * STRIDE) loop
        wait until rising_edge(clk);
        random := random xor shift_left(random, 13);
        random := random xor shift_right(random, 17);
        random := random xor shift_left(random, 5);
        noise <= noise(INS - 1 downto 0) & std_logic_vector(random);
        idle := idle + 1;
        due(sent mod 64) := std_logic_vector(row(OUTS + INS - 1 downto INS));
        expected := due(checked mod 64);
        require(not is_x(in_ready xor out_valid), "the handshake is unknown");
        require(idle <= PATIENCE, "no output comes");{alarm}
        if in_valid = '1' and in_ready = '1' then
          sent := sent + 1;
          repeats := repeats - 1;
          if repeats = 0 and sent < COUNT then
            read_row;
          end if;
        end if;
        if in_ready = '1' or in_valid = '0' then
          offered <= std_logic_vector(row(INS - 1 downto 0));
          if sent < COUNT and (not stalling or noise(31 downto 30) /= "00") then
            in_valid <= '1';
          else
            in_valid <= '0';
          end if;
        end if;
        if out_valid = '1' and out_ready = '1' then
          require(checked < sent, "an output came without an input");
          require({observed} = expected, "wrong output");
          checked := checked + 1;
          idle := 0;
        end if;
      end loop;
      file_close(source);
    end loop;
    deallocate(said);
    write(said, "PASS: " & integer'image(COUNT) & " vectors");
    writeline(output, said);
    finished <= true;
    wait;
  end process;
end architecture;
"""


_PARTS = {
    "reset": "  rst <= restart;",
    "latch": """\
  -- One round begins with clear in place of a reset.
  clear <= restart when round = ROUNDS else '0';
  rst <= restart when round /= ROUNDS else '0';""",
    "streams": "  out_ready <= noise(29) or noise(28) when stalling else '1';",
    "valid": """\
  -- The core is always ready, and shows the decision a clock after its sample.
  in_ready <= '1';
  out_ready <= '1';
  out_valid <= in_valid and not restart when rising_edge(clk);""",
    "alarm": """  clear <= '1' when noise(27 downto 24) = "1111" else '0';""",
    "pins": """\
  -- Each vector is one clock. The upper half of its outputs masks the lower half.
  in_ready <= '1';
  out_ready <= '1';
  out_valid <= in_valid;""",
}
_ALARM = """
        -- The alarm holds any decision but 0 until it is cleared.
        require(alarm = held, "wrong alarm");
        require(stalling or out_valid = '0' or decision = expected, "wrong level of decision");
        held := held and not clear;
        if unsigned(decision) /= 0 then
          held := '1';
        end if;"""
_MASKED = """expected(OUTS - 1 downto OUTS / 2)
            & (outputs(OUTS / 2 - 1 downto 0) and expected(OUTS - 1 downto OUTS / 2))"""


def vhdl_bench(bench: Bench) -> str:
    """Return the text of `bench`, with the parts that it names."""
    settings = ",\n".join(f"      {key} => {literal(it)}" for key, it in bench.parameters.items())
    connections = (f"      {port} => {it or 'open'}" for port, it in bench.connections(bit_slice))
    return bench.filled(
        _BENCH,
        "--",
        parts="\n".join(_PARTS[name] for name in bench.parts),
        observed=_MASKED if "pins" in bench.parts else "outputs",
        alarm=_ALARM if "alarm" in bench.parts else "",
        parameters=settings
        and f"\n    generic map (  -- quicker than the real core\n{settings}\n    )",
        connections=",\n".join(connections),
    )
