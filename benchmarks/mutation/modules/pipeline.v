// A vote of the last five samples, with registers before and after it. None has an initial value.
module pipeline (input clk, rst, valid, sample, output decision);
  reg taken, symbol, vote;
  reg [4:0] past;

  wire [2:0] ones = past[0] + past[1] + past[2] + past[3] + past[4];
  assign decision = vote;
  always @(posedge clk) begin
    taken <= valid;
    symbol <= sample;
    if (taken) past <= {past[3:0], symbol};
    vote <= ones >= 3;
    if (rst) begin
      taken <= 0;
      past <= 0;
      vote <= 0;
    end
  end
endmodule
