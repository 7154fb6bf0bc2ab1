-- An integrating debouncer with no enable, so it sees each sample for several clocks.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity contact is
  port (clk, rst_n, sample : in std_logic; decision : out std_logic);
end;

architecture rtl of contact is
  signal charge : unsigned(3 downto 0) := "0000";
  signal pin, closed : std_logic := '0';
begin
  decision <= closed;
  process (clk, rst_n) begin
    if rst_n = '0' then
      charge <= "0000";
      pin <= '0';
      closed <= '0';
    elsif rising_edge(clk) then
      pin <= sample;
      if pin = '1' and charge < 15 then
        charge <= charge + 1;
      elsif pin = '0' and charge > 0 then
        charge <= charge - 1;
      end if;
      if charge = 15 then
        closed <= '1';
      elsif charge = 0 then
        closed <= '0';
      end if;
    end if;
  end process;
end;
