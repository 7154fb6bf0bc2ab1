// Signal degrade for bursty errors, after ITU-T G.806, here for a VC-4 with 8,000 blocks a second.
//
// A second is bad if THRESHOLD of its blocks or more had an error. SECONDS bad ones in a row raise
// the defect, and as many good ones in a row clear it.
module degrade #(
    parameter BLOCKS = 8000,
    parameter THRESHOLD = 1200,
    parameter SECONDS = 5
) (
    input      clk,
    input      rst,
    input      block_done,
    input      block_errored,
    output reg degraded
);
  reg [$clog2(BLOCKS)-1:0] blocks;
  reg [$clog2(THRESHOLD+1)-1:0] errored;  // It stops at THRESHOLD.
  reg [$clog2(SECONDS)-1:0] dissenting;  // The seconds in a row that disagree with the output.

  wire second_ends = blocks == BLOCKS - 1;
  wire is_bad = errored + block_errored >= THRESHOLD;

  always @(posedge clk)
    if (rst) begin
      {blocks, errored, dissenting, degraded} <= 0;
    end else if (block_done && !second_ends) begin
      blocks <= blocks + 1'b1;
      if (errored != THRESHOLD) errored <= errored + block_errored;
    end else if (block_done) begin
      {blocks, errored, dissenting} <= 0;
      if (is_bad != degraded) begin
        if (dissenting == SECONDS - 1) degraded <= is_bad;
        else dissenting <= dissenting + 1'b1;
      end
    end
endmodule
