-- Declarations with which the bench, or a probe in the user's process, copies values to a row of bits.
-- Each leaves the others' bits at Z, so that all can drive one signal.
use ieee.std_logic_1164.all, work.fewbits_shared.all;
variable fewbits_seen : std_logic_vector(fewbits_ports'range) := (others => 'Z');
variable fewbits_at : natural;

procedure fewbits_put(value : std_ulogic) is
begin
  fewbits_seen(fewbits_at) := value;
  fewbits_at := fewbits_at + 1;
end;

-- The bits that a range needs, in two's complement if it has negative numbers.
function fewbits_width(low, high : integer) return natural is
begin
  if low < 0 and -(low + 1) > high then
    return 1 + fewbits_width(0, -(low + 1));
  elsif low < 0 then
    return 1 + fewbits_width(0, high);
  elsif high = 0 then
    return 0;
  end if;
  return 1 + fewbits_width(0, high / 2);
end;

procedure fewbits_put_number(value : integer; width : natural) is
begin
  if width > 0 then
    fewbits_put_number((value - value mod 2) / 2, width - 1);
    fewbits_put(to_stdulogic(bit'val(value mod 2)));
  end if;
end;
