// The output flips after N samples in a row that differ from it.
module run_filter #(parameter N = 16) (clk, rst, valid, sample, decision);
  input clk, rst, valid, sample;
  output decision;
  reg decision;
  reg [$clog2(N)-1:0] run;

  always @(posedge clk)
    if (rst) begin
      run <= #1 0;
      decision <= #1 0;
    end else if (valid) begin
      if (sample == decision) run <= #1 0;
      else if (run != N - 1) run <= #1 run + 1;
      else begin
        run <= #1 0;
        decision <= #1 sample;
      end
    end
endmodule
