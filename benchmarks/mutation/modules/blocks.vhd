-- Judges blocks of 16 samples, in the two-process style with a record.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;

entity blocks is
  port (clk, rst, valid, sample : in std_logic; decision : out std_logic);
end;

architecture rtl of blocks is
  type registers is record
    position : unsigned(3 downto 0);
    errors : unsigned(2 downto 0);
    bad : std_logic;
  end record;
  signal r, following : registers := ("0000", "000", '0');
begin
  decision <= r.bad;
  process (all)
    variable v : registers;
  begin
    v := r;
    if valid = '1' then
      v.position := r.position + 1;
      if sample = '1' and r.errors < 5 then
        v.errors := r.errors + 1;
      end if;
      if r.position = 15 then
        if v.errors >= 5 then
          v.bad := '1';
        elsif v.errors <= 1 then
          v.bad := '0';
        end if;
        v.errors := "000";
      end if;
    end if;
    following <= v;
  end process;

  process (clk, rst) begin
    if rst = '1' then
      r.position <= "0000";
      r.errors <= "000";
      r.bad <= '0';
    elsif rising_edge(clk) then
      r <= following;
    end if;
  end process;
end;
