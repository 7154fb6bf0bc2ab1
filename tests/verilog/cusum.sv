package cusum_pkg;
  typedef logic [9:0] sum_t;
  typedef enum logic {WATCHING, ALARMED} state_e;
endpackage

// Adds GAIN on an error, takes 1 off otherwise, and raises the alarm for good at `threshold`.
module cusum import cusum_pkg::*; #(parameter int GAIN = 1) (
    input logic aclk, aresetn, error,
    input sum_t threshold,
    output logic alarm
);
  sum_t sum_q, sum_d;
  state_e state;

  always_comb
    unique case (error)
      1'b1: sum_d = sum_q + sum_t'(GAIN);
      1'b0: sum_d = sum_q == '0 ? '0 : sum_q - 1'b1;
    endcase

  always_ff @(posedge aclk or negedge aresetn)
    if (!aresetn) begin
      sum_q <= '0;
      state <= WATCHING;
    end else if (state == WATCHING) begin
      sum_q <= sum_d;
      if (sum_d >= threshold) state <= ALARMED;
    end

  assign alarm = state == ALARMED;
  assert property (@(posedge aclk) alarm |=> alarm);
endmodule
