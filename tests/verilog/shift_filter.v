// The run filter as a shift register, with neither reset nor initial values.
module shift_filter #(parameter N = 16) (input clk, input sample, output reg decision);
  reg [N-2:0] history;
  always @(posedge clk) begin
    history <= {history, sample};
    if (&{history, sample}) decision <= 1;
    if (~|{history, sample}) decision <= 0;
  end
endmodule
