-- Does what bench.v does. VHDL cannot write a signal from outside its process, so the mutant is
-- given calls of `put` that act while `loading`, and a statement that drives `seen`.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

package probe is
  signal loading : boolean := false;
  signal state, seen : std_logic_vector(${bits} - 1 downto 0);
  procedure put(signal target : out std_logic; low : natural);
  procedure put(signal target : out unsigned; low : natural);
  procedure put(signal target : out signed; low : natural);
end;

package body probe is
  procedure put(signal target : out std_logic; low : natural) is begin
    target <= state(low);
  end;
  procedure put(signal target : out unsigned; low : natural) is begin
    target <= unsigned(state(low + target'length - 1 downto low));
  end;
  procedure put(signal target : out signed; low : natural) is begin
    target <= signed(state(low + target'length - 1 downto low));
  end;
end;

${mutant}

library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;
use work.probe.all;

entity bench is end;

architecture run of bench is
  constant idle : std_logic_vector := std_logic_vector(to_unsigned(${idle}, ${inputs}));
  signal inputs : std_logic_vector(${inputs} - 1 downto 0) := idle;
  signal clk, decision : std_logic := '1';  -- A process wakes for a load when the clock falls.
begin
  mutant : entity work.${name} port map (clk, ${ports}, decision);

  process
    file stimulus : text open read_mode is "stimulus.txt";
    variable given : line;
    variable row : std_logic_vector(${bits} + ${inputs} downto 0);
    variable shown : std_logic;
  begin
    wait for 1 ns;
    write(output, '0' & to_string(seen) & LF);
    while not endfile(stimulus) loop
      readline(stimulus, given);
      read(given, row);
      state <= row(row'high - 1 downto ${inputs});
      loading <= row(row'high) = '1';
      clk <= '0';
      inputs <= idle;
      wait for 1 ns;
      loading <= false;
      inputs <= row(inputs'range);
      wait for 1 ns;
      shown := decision;
      clk <= '1';
      wait for 1 ns;
      write(output, to_string(shown & seen) & LF);
    end loop;
    wait;
  end process;
end;
