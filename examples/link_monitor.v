// Flags a link as bad when a window of WINDOW words has LIMIT errors or more.
// It has a common fault, which `fewbits audit` shows: see docs/tutorials/your-rtl.md.
module link_monitor #(
    parameter WINDOW = 512,
    parameter LIMIT  = 8
) (
    input      clk,
    input      rst_n,
    input      word_valid,
    input      word_error,
    output reg link_bad
);
  reg [$clog2(WINDOW)-1:0] words;
  reg [4:0] errors;
  wire [4:0] total = errors + word_error;

  always @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      words    <= 0;
      errors   <= 0;
      link_bad <= 0;
    end else if (word_valid) begin
      if (words == WINDOW - 1) begin
        words    <= 0;
        errors   <= 0;
        link_bad <= total >= LIMIT;
      end else begin
        words  <= words + 1;
        errors <= total;
      end
    end
endmodule
