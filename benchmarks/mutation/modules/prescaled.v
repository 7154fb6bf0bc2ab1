// Counts the errors in 200 clocks, however many samples those bring. The timer has no reset.
module prescaled (input clk, rst, valid, sample, output decision);
  reg [7:0] timer = 0;
  reg [2:0] errors = 0;
  reg bad = 0;

  assign decision = bad;
  always @(posedge clk) begin
    timer <= timer - 1;
    if (valid && sample && errors != 7) errors <= errors + 1;
    if (errors == 7) bad <= 1;
    if (timer == 0) begin
      timer <= 199;
      errors <= 0;
      if (errors < 4) bad <= 0;
    end
    if (rst) begin
      errors <= 0;
      bad <= 0;
    end
  end
endmodule
