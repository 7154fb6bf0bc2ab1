`timescale 1ns / 1ps
// The run filter behind a synchronizer that has no reset, with a count that nothing depends on.
module debouncer (input clk_i, input rst_ni, input button_n, output pressed, output reg [31:0] presses);
  reg meta, stable;
  always @(posedge clk_i) {stable, meta} <= {meta, ~button_n};

  run_filter filter (.clk(clk_i), .rst(!rst_ni), .valid(1'b1), .sample(stable), .decision(pressed));

  always @(posedge clk_i or negedge rst_ni)
    if (!rst_ni) presses <= 0;
    else presses <= presses + pressed;
endmodule
