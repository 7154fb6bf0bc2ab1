// A bucket that leaks on a strobe from outside.
module ticked (input clk, rst, tick, sample, output decision);
  reg [3:0] level = 0;
  reg high = 0;

  wire fill = sample && level != 15;
  wire drain = tick && level != 0;
  assign decision = high;
  always @(posedge clk)
    if (rst) begin
      level <= 0;
      high <= 0;
    end else begin
      if (fill && !drain) level <= level + 1;
      if (drain && !fill) level <= level - 1;
      if (level > 11) high <= 1;
      else if (level < 3) high <= 0;
    end
endmodule
