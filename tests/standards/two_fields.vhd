-- Two long counters, as fields of one record.
library ieee; use ieee.std_logic_1164.all; use ieee.numeric_std.all;
entity two_fields is port (clk, rst, sample : in std_logic; decision : out std_logic); end;
architecture a of two_fields is
  type state_t is record
    quiet : natural range 0 to 100000;
    shown : unsigned(15 downto 0);
    alarm : std_logic;
  end record;
  signal r, rin : state_t;
begin
  process (r, sample, rst) variable v : state_t; begin
    v := r;
    if sample = '0' then v.quiet := 0; elsif r.quiet /= 100000 then v.quiet := r.quiet + 1; end if;
    if r.quiet = 100000 then v.shown := to_unsigned(60000, 16); elsif r.shown /= 0 then v.shown := r.shown - 1; end if;
    if r.shown /= 0 then v.alarm := '1'; else v.alarm := '0'; end if;
    if rst = '1' then v := (0, (others => '0'), '0'); end if;
    rin <= v;
  end process;
  process (clk) begin if rising_edge(clk) then r <= rin; end if; end process;
  decision <= r.alarm;
end;
