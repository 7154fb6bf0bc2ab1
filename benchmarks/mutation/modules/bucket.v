// A leaky bucket with hysteresis: an error adds 3, and a clean sample takes 1 away.
module bucket (input clk, rst, valid, sample, output decision);
  reg [4:0] level = 0;
  reg alarm = 0;

  assign decision = alarm;
  always @(posedge clk)
    if (rst) begin
      level <= 0;
      alarm <= 0;
    end else if (valid) begin
      if (sample && level <= 28) level <= level + 3;
      if (!sample && level != 0) level <= level - 1;
      if (level >= 20) alarm <= 1;
      if (level < 4) alarm <= 0;
    end
endmodule
