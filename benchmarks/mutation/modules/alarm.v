// A bucket whose overflow raises an alarm, which stays up until it is cleared.
module alarm (input clk, rst, valid, clear, sample, output decision);
  reg [3:0] level = 0;
  reg raised = 0;

  assign decision = raised;
  always @(posedge clk) begin
    if (valid) begin
      if (sample) level <= level > 11 ? 15 : level + 4;
      else if (level > 0) level <= level - 1;
    end
    if (level == 15) raised <= 1;
    if (clear) raised <= 0;
    if (rst) begin
      level <= 0;
      raised <= 0;
    end
  end
endmodule
