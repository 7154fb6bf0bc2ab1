// Raises `decision` on the 16th error of a window, and drops it after a window with under 15.
module ber_monitor #(
    parameter WINDOW = 19532
) (
    input      clk,
    input      rst,
    input      sample,
    output reg decision
);
  reg [$clog2(WINDOW)-1:0] timer;
  reg [3:0] errors;
  wire full = errors == 15;

  always @(posedge clk) begin
    timer <= timer - 1;
    if (sample && full) decision <= 1;
    else if (sample) errors <= errors + 1;
    if (timer == 0) begin
      timer  <= WINDOW - 1;
      errors <= 0;
      if (!full) decision <= 0;
    end
    if (rst) begin
      timer    <= WINDOW - 1;
      errors   <= 0;
      decision <= 0;
    end
  end
endmodule
