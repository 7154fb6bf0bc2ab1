-- Trips after six missed beats in a row, and stays so until it is cleared.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity watchdog is
  port (clk, rst, valid, clear, sample : in std_logic; decision : out std_logic);
end;

architecture rtl of watchdog is
  signal missed : unsigned(2 downto 0) := "000";
  signal tripped : std_logic := '0';
begin
  decision <= tripped;
  process (clk) begin
    if rising_edge(clk) then
      if valid = '1' and sample = '0' then
        missed <= "000";
      elsif valid = '1' and missed < 6 then
        missed <= missed + 1;
      end if;
      if missed = 6 then
        tripped <= '1';
      end if;
      if rst = '1' or clear = '1' then
        missed <= "000";
        tripped <= '0';
      end if;
    end if;
  end process;
end;
