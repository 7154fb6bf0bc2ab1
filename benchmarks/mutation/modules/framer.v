// Loses frame after four bad words in a row, and finds it after six good ones.
module framer (input clk, rst, valid, sample, output decision);
  localparam LOCKED = 0, DOUBT = 1, HUNT = 2, CONFIRM = 3;
  reg [1:0] state = LOCKED;
  reg [2:0] run = 0;

  assign decision = state == HUNT || state == CONFIRM;
  always @(posedge clk or posedge rst)
    if (rst) begin
      state <= LOCKED;
      run <= 0;
    end else if (valid) begin
      run <= 0;
      case (state)
        LOCKED: if (sample) state <= DOUBT;
        DOUBT:
          if (!sample) state <= LOCKED;
          else if (run == 2) state <= HUNT;
          else run <= run + 1;
        HUNT: if (!sample) state <= CONFIRM;
        CONFIRM:
          if (sample) state <= HUNT;
          else if (run == 4) state <= LOCKED;
          else run <= run + 1;
      endcase
    end
endmodule
