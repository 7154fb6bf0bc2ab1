-- A signed sum of the evidence, which saturates. Its sign is the decision.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity integrator is
  port (clk, rst, valid, sample : in std_logic; decision : out std_logic);
end;

architecture rtl of integrator is
  signal level : signed(4 downto 0) := "10000";
begin
  decision <= '1' when level >= 0 else '0';
  process (clk)
    variable sum : signed(6 downto 0);
  begin
    if rising_edge(clk) then
      sum := resize(level, sum'length);
      if sample = '1' then
        sum := sum + 3;
      else
        sum := sum - 1;
      end if;
      if valid = '1' and sum >= -16 and sum <= 15 then
        level <= resize(sum, level'length);
      end if;
      if rst = '1' then
        level <= "10000";
      end if;
    end if;
  end process;
end;
