-- Applies each row of stimulus.txt to the user's entity, and then copies all its ports to one signal.
-- Every name here has a prefix or a full path, since the user's own are visible too.
library ieee;
${context}
entity fewbits_bench is
  ${generics}
end;

architecture fewbits of fewbits_bench is
  ${declarations}
begin
  fewbits_design : entity work.${entity} port map (${ports});
  work.fewbits_shared.fewbits_load <= ${loads};
  work.fewbits_shared.fewbits_load_bits <=
    ieee.numeric_std.to_signed(work.fewbits_shared.fewbits_load, 64);

  process
    ${reading}
    file fewbits_rows : std.textio.text open read_mode is "stimulus.txt";
    variable fewbits_line : std.textio.line;
    variable fewbits_given : bit_vector(fewbits_ports'range);

    impure function fewbits_take return std_ulogic is
    begin
      fewbits_at := fewbits_at + 1;
      return to_stdulogic(fewbits_given(fewbits_at - 1));
    end;

    -- A number outside the range becomes the nearest one inside.
    impure function fewbits_take_number(low, high : integer) return integer is
      variable value : integer := 0;
    begin
      for position in 1 to fewbits_width(low, high) loop
        value := 2 * value + bit'pos(to_bit(fewbits_take));
        if position = 1 and low < 0 then
          value := -value;
        end if;
      end loop;
      if value < low then
        return low;
      elsif value > high then
        return high;
      end if;
      return value;
    end;
  begin
    while not std.textio.endfile(fewbits_rows) loop
      std.textio.readline(fewbits_rows, fewbits_line);
      std.textio.read(fewbits_line, fewbits_given);
      ${drive}
      wait for ${step} ns;
      ${observe}
      fewbits_ports <= fewbits_seen;
      wait for ${step} ns;
    end loop;
    wait;
  end process;
end;
