// Follows a pin once it has differed for 10 clocks. The synchronizer has no reset.
module debouncer (input clk, rst, sample, output decision);
  reg first = 0, second = 0, pressed = 0;
  reg [3:0] count = 0;

  assign decision = pressed;
  always @(posedge clk) begin
    first <= sample;
    second <= first;
    if (second == pressed) count <= 0;
    else count <= count + 1;
    if (second != pressed && count == 9) begin
      pressed <= second;
      count <= 0;
    end
    if (rst) begin
      pressed <= 0;
      count <= 0;
    end
  end
endmodule
