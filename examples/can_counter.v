// CAN's transmit error counter. A sample is 1 for a frame that failed.
// The decisions are error active, error passive and bus-off, which stays until reset.
module can_counter (
  input clk, rst, valid, sample,
  output [1:0] decision
);
  reg [8:0] tec = 0;
  always @(posedge clk)
    if (rst) tec <= 0;
    else if (valid && !tec[8]) begin
      if (sample) tec <= tec + 9'd8;
      else if (tec != 0) tec <= tec - 9'd1;
    end
  assign decision = tec[8] ? 2'd2 : tec[7] ? 2'd1 : 2'd0;
endmodule
