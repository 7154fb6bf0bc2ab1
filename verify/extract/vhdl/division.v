// A rule for techmap that takes the place of Yosys's unsigned divider, whose netlist for 32 bits is
// 34 MB. This is restoring division. A remainder is less than the divisor, so it is masked to the
// divisor's length, and most gates fold away where the divisor is a small constant.
module \$__div_mod_u #(parameter WIDTH = 1) (input [WIDTH-1:0] A, B, output [WIDTH-1:0] Y, R);
  wire [WIDTH-1:0] mask;
  wire [WIDTH*(WIDTH+1)-1:0] remainders;
  assign remainders[WIDTH*WIDTH +: WIDTH] = 0, R = remainders;
  genvar i;
  for (i = 0; i < WIDTH; i = i + 1) begin
    wire [WIDTH:0] shifted = {remainders[WIDTH*(i+1) +: WIDTH], A[i]};
    wire [WIDTH+1:0] difference = shifted - B;
    assign mask[i] = |B[WIDTH-1:i], Y[i] = !difference[WIDTH+1];
    assign remainders[WIDTH*i +: WIDTH] = mask & (Y[i] ? difference : shifted);
  end
endmodule
