// A stall changes no output. The twin is the same Verilog, but it is never stalled: its clock
// skips the cycles instead. So what is proved without stalls holds with them.
module proof (
    input clk, reset, in_valid, out_ready, clear,
    input [`IN-1:0] in_data,
    output [1:0] goals
);
  logic stalled = 0;
  wire rst = reset && !stalled;
  wire twin_ready, twin_valid;
  wire [`OUT-1:0] twin_data;
  wire [`LEVEL_BITS-1:0] twin_levels;
  `include "subject.sv"
  twin_core twin (.*, `RESET, .in_ready(twin_ready), .out_valid(twin_valid),
                  .out_ready(1'b1) `PAYLOADS(in_data, twin_data) `LEVELS(twin_levels));

  always_ff @(posedge clk) stalled <= !rst && out_valid && !out_ready;

  // During a stall it takes nothing, and the stream rules make it repeat its offer.
  wire alike = {in_ready, out_valid, out_data} == {twin_ready, twin_valid, twin_data};
  assign goals = {stalled ? in_ready : !alike, stalled && twin_valid};
endmodule
