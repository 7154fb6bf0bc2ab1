// A lock detector with a common bug. Lock is lost if 24 of a window's 192 words fail, but the count
// of failures wraps at 32, so the alarm drops while the link is bad. With BITS = 8 it is sound.
module lock_wraps #(parameter BITS = 5) (input clk, rst, valid, sample, output reg decision);
  reg [7:0] words;
  reg [BITS-1:0] failures;
  always @(posedge clk)
    if (rst) {words, failures, decision} <= 0;
    else if (valid) begin
      words <= words == 191 ? 0 : words + 1;
      failures <= words == 191 ? 0 : failures + sample;
      if (failures >= 24 || words == 191) decision <= failures >= 24;
    end
endmodule
