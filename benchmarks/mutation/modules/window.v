// Counts the errors in each block of 32 samples, and resets asynchronously.
module window (input clk, rst_n, valid, sample, output decision);
  reg [4:0] position = 0;
  reg [2:0] errors = 0;
  reg bad = 0;

  wire last = position == 31;
  assign decision = bad;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      position <= 0;
      errors <= 0;
      bad <= 0;
    end else if (valid) begin
      position <= position + 1;
      if (sample && errors < 7) errors <= errors + 1;
      if (last) begin
        bad <= errors >= 6;
        errors <= 0;
      end
    end
endmodule
