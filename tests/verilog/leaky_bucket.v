// A bad sync header pours in 4, and a good one lets out 1. Initial values stand in for a reset.
module leaky_bucket (input clk, input [1:0] header, output [3:0] status);
  integer level = 0;
  always @(negedge clk) begin
    if (^header) level = level - 1;
    else level = level + 4;
    if (level < 0) level = 0;
    if (level > 39) level = 39;
  end
  assign status = {1'b1, level < 20, 2'b00};
endmodule
