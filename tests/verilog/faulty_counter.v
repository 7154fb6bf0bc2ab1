// An up/down counter that should stop at both ends.
module faulty_counter #(parameter FAULT = "none") (input clk, rst, sample, output decision);
  reg [3:0] count;
  always @(posedge clk)
    if (rst) count <= 0;
    else if (sample) count <= count + (count != 15 || FAULT == "wraps");
    else if (count != 0 && !(count == 15 && FAULT == "sticks")) count <= count - 1;
  assign decision = count[3];
endmodule
