// A saturating counter with one flip-flop for each level.
module one_hot #(parameter N = 40) (input clk, rst, valid, sample, output decision);
  reg [N-1:0] level;
  always @(posedge clk)
    if (rst) level <= 1;
    else if (valid && sample && !level[N-1]) level <= level << 1;
    else if (valid && !sample && !level[0]) level <= level >> 1;
  assign decision = |level[N-1:N/2];
endmodule
