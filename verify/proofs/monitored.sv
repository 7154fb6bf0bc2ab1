// A health test with a monitor answers as the two do apart. The monitor's own proof shows that its
// outputs come after LATENCY clocks that are not stalls, so the test's decision waits as long.
module proof (
    input clk, reset, clear, in_valid, out_ready,
    input [`SAMPLE-1:0] in_sample,
    input [31:0] random,
    output [1:0] goals
);
  wire rst = reset && !`AT_ONCE, restart = rst || clear;
  wire in_ready, out_valid, out_test_alarm, out_monitor_alarm, out_decision;
  subject_core subject (.*, `RESET `RANDOM);

  wire ready, answers, failed;
  wire [`VERDICT-1:0] verdict;
  wire take = in_valid && ready;
  monitor_core monitor (.*, .rst(restart), .clear(1'b0), .in_ready(ready),
                        .out_valid(answers), .out_decision(verdict), .decision(),
                        .alarm() `RANDOM);
  test_core test (.clk, .rst(restart), .clear(1'b0), .valid(take), .sample(in_sample),
                  .decision(failed));

  logic stalled = 0, flagged = 0;
  logic [`LATENCY:2] failed_ago = 0;
  logic [1:0] offered = 0;
  wire [1:0] alarms = stalled ? offered : {failed_ago[`LATENCY], flagged || |verdict};
  always_ff @(posedge clk) begin
    stalled <= !restart && answers && !out_ready;
    offered <= alarms;
    flagged <= !restart && alarms[0];
    failed_ago <= restart ? 0 : stalled ? failed_ago : {failed_ago, failed};
  end

  wire alike = {out_test_alarm, out_monitor_alarm, out_decision} == {alarms, |alarms};
  assign goals = {{in_ready, out_valid} != {ready, answers} || !alike, stalled};
endmodule
