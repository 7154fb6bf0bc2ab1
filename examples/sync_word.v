// Finds the CCSDS sync marker in a stream of bits, and keeps to its frames.
//
// A marker may have up to TOLERANCE wrong bits. Two in a row, one frame apart, give lock. It is lost
// after FLYWHEEL frames in a row without one.
module sync_word #(
    parameter [31:0] MARKER = 32'h1ACFFC1D,
    parameter TOLERANCE = 2,
    parameter FRAME = 10232,
    parameter FLYWHEEL = 3
) (
    input      clk,
    input      rst,
    input      bit_in,
    output reg locked
);
  reg [31:0] recent;
  reg [$clog2(FRAME+1)-1:0] to_go;  // The bits until the next marker, or 0 while searching.
  reg [$clog2(FLYWHEEL)-1:0] misses;

  wire found = $countones(recent ^ MARKER) <= TOLERANCE;
  wire due = to_go <= 1;
  wire coasts = locked && !found && misses != FLYWHEEL - 1;
  wire expected = to_go != 0;

  always @(posedge clk)
    if (rst) begin
      {recent, to_go, misses, locked} <= 0;
    end else begin
      recent <= {recent[30:0], bit_in};
      to_go  <= !due ? to_go - 1'b1 : found || coasts ? FRAME : 0;
      if (due) begin
        misses <= coasts ? misses + 1'b1 : 0;
        locked <= found && expected || coasts;
      end
    end
endmodule
