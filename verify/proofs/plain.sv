// Without stalls, the subject equals the plain version clock for clock, once that one's inputs
// are delayed to match. The subject powers up in any state, and is then reset.
module proof (
    input clk, reset, in_valid, clear,
    input [`IN-1:0] in_data,
    output [1:0] goals
);
  `include "power_up.sv"
  wire late_valid, plain_ready, plain_valid;
  wire [`IN-1:0] late_data;
  wire [`OUT-1:0] plain_data;
  wire [`LEVEL_BITS-1:0] plain_levels;
  wire out_ready = 1;
  `include "subject.sv"
  delay #(`LEAD, `IN + 1) inputs (clk, rst, {in_valid && in_ready, in_data}, {late_valid, late_data});
  plain_core plain (.*, .in_valid(late_valid), .in_ready(plain_ready),
                    .out_valid(plain_valid)
                    `PAYLOADS(late_data, plain_data) `LEVELS(plain_levels));

  // Outputs alone are too weak for induction: a wrong counter can stay unseen for ever. So the
  // lemmas, which are proved along with them, tie the two versions' registers together.
  wire [`LEMMA_COUNT-1:0] lemmas;
  `LEMMAS

  logic [1:0] compared = 0;
  always_ff @(posedge clk) compared <= {compared[0], started && out_valid && (`MEANINGFUL)};

  wire alike = out_valid == plain_valid && (!out_valid || !(`MEANINGFUL) || out_data == plain_data)
      && (`LEVEL_BITS == 0 || levels == plain_levels) && (plain_ready || !in_ready);
  assign goals = {watched && !(alike && &lemmas), &compared};
endmodule

module delay #(CLOCKS = 1, WIDTH = 1) (
    input clk, rst, input [WIDTH-1:0] now, output [WIDTH-1:0] past
);
  logic [CLOCKS:0][WIDTH-1:0] earlier = 0;
  wire [CLOCKS+1:0][WIDTH-1:0] line = {earlier, now};
  always_ff @(posedge clk) earlier <= rst ? 0 : line[CLOCKS:0];
  assign past = line[CLOCKS];
endmodule

// Once the tables have been clear for WAIT clocks, `late` is what `early` was CLOCKS ago.
module follows #(CLOCKS = 0, WIDTH = 1, WAIT = 0) (
    input clk, rst, ready, input [WIDTH-1:0] early, late, output holds
);
  wire was_ready;
  wire [WIDTH-1:0] was;
  delay #(WAIT, 1) waiting (clk, rst, ready, was_ready);
  delay #(CLOCKS, WIDTH) memory (clk, rst, early, was);
  assign holds = !was_ready || late == was;
endmodule
