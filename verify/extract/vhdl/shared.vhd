-- What the bench shares with the probes: the bits of all ports and probed registers, and the number
-- to load, or 0. In the bench's file, GHDL would at times take it for newer than the user's design.
library ieee;
use ieee.std_logic_1164.all;

package fewbits_shared is
  signal fewbits_ports : std_logic_vector(0 to ${width} - 1) := (others => 'Z');
  signal fewbits_load : integer := 0;
  signal fewbits_load_bits : ieee.numeric_std.signed(63 downto 0);
end;
