// A window counter, written to be small. It counts the rarer symbol.
//
// The count stops at the threshold. The clock that ends a window takes no sample, so that the
// restart is the flip-flops' own set or reset. There are no initial values, which would cost an
// inverter for each 1. A counter either starts where its top bit will tell, or starts at 0 and
// has its end found from that number's ones alone. It either stands still by a clock enable, which
// is free on an FPGA, or by adding 0, which saves a multiplexer for each bit in plain gates.
module window #(
  parameter LENGTH = 35, THRESHOLD = 18,
  parameter COUNTED = 1,  // the symbol
  parameter HIGH = 1,     // the decision for a count that reaches the threshold
  parameter TIMER_FROM_0 = 0, COUNT_FROM_0 = 0, ENABLES = 1
) (
  input wire clk, rst, valid, sample,
  output reg decision
);
  localparam T = $clog2(LENGTH + 1), C = $clog2(COUNT_FROM_0 ? THRESHOLD + 1 : 2 * THRESHOLD);

  reg [T-1:0] timer;
  reg [C-1:0] count;
  wire [T:0] next = TIMER_FROM_0 ? timer + 1'b1 : timer - 1'b1;
  wire last = TIMER_FROM_0 ? (timer & LENGTH) == LENGTH : next[T];
  wire reached = COUNT_FROM_0 ? (count & THRESHOLD) == THRESHOLD : count[C-1];
  wire restart = rst || valid && last;

  always @(posedge clk) begin
    if (restart) begin
      timer <= TIMER_FROM_0 ? 0 : LENGTH;
      count <= COUNT_FROM_0 ? 0 : (1 << C - 1) - THRESHOLD;
    end else if (!ENABLES) begin
      timer <= TIMER_FROM_0 ? timer + valid : timer - valid;
      count <= count + (valid && sample == COUNTED && !reached);
    end else if (valid) begin
      timer <= next[T-1:0];
      if (sample == COUNTED && !reached) count <= count + 1'b1;
    end
    if (restart) decision <= !rst && reached == HIGH;
  end
endmodule
