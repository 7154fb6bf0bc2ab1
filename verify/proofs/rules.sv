// The stream rules, for any inputs. The subject powers up in any state, and is then reset.
module proof (
    input clk, reset, in_valid, out_ready, clear,
    input [`IN-1:0] in_data,
    output [5:0] goals
);
  `include "power_up.sv"
  `include "subject.sv"

  logic stalled = 0;
  logic [`OUT-1:0] offered = 0;
  logic [`LATENCY:1] taken = 0;  // by age, not counting stalls
  logic [$clog2(`CLEARING+1)-1:0] age = 0;
  always_ff @(posedge clk) begin
    offered <= out_data;
    stalled <= !rst && out_valid && !out_ready;
    taken <= rst ? 0 : stalled ? taken : {taken, in_valid && in_ready};
    age <= rst ? 0 : age + (age != `CLEARING);
  end

  // For each rule: whether it is broken, and whether it is being put to the test.
  wire cleared = age == `CLEARING, due = taken[`LATENCY];
  wire [1:0] steady = {stalled && !(out_valid && out_data == offered), stalled && due};
  wire [1:0] latency = {stalled ? in_ready : out_valid != due, !stalled && taken == 1 << `LATENCY - 1};
  wire [1:0] rate = {cleared && !stalled && !in_ready, cleared && !stalled && &taken};
  assign goals = watched ? {rate, latency, steady} : 0;
endmodule
