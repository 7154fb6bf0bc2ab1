"""A self-checking test bench in Verilog-2005, for the user's own simulator."""

from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.verilog import bit_slice, literal

_BENCH = """
module {bench.stem}_tb;
  localparam ROWS = {rows}, COUNT = {count}, ROUNDS = {bench.rounds};
  localparam STRIDE = {round_step};  // inputs that each round adds; the last takes them all
  localparam PATIENCE = {bench.patience};  // clocks without an output, clearing of RAM included
  localparam IN = {input_bits}, OUT = {output_bits}, REPEATS = {repeat_bits};

  reg [REPEATS+OUT+IN-1:0] vectors [0:ROWS-1];
  initial $readmemh("{bench.vector_file}", vectors);

  reg clk = 0, restart = 1, in_valid = 0;
  always #5 clk = !clk;

  integer round = 1, sent = 0, checked = 0, idle = 0;
  integer sent_row = 0, checked_row = 0;
  reg [REPEATS-1:0] sent_repeats = 1, checked_repeats = 1;
  reg [IN+31:0] noise = 0;
  wire stalling = !round[0];
  wire [REPEATS+OUT+IN-1:0] sending = vectors[sent_row], checking = vectors[checked_row];
  wire [IN-1:0] inputs = in_valid ? sending[IN-1:0] : noise[IN+31:32];
  wire [IN-1:0] ticks = in_valid ? inputs : 0;  // a tick would act without a sample
  wire [OUT-1:0] expected = checking[IN +: OUT];
  wire [OUT-1:0] outputs;
  wire [31:0] zeros = 0;
  wire rst;
  wire rst_n = !rst;

{parts}

  {bench.name} {parameters}core (
{connections}
  );

  wire taken = in_valid && in_ready;

  always @(posedge clk) begin
    noise <= {{noise[IN-1:0], $random}};
    restart <= 0;
    idle <= idle + 1;
    if (restart) begin
      {{sent, sent_row, checked, checked_row}} <= 0;
      sent_repeats <= 1;
      checked_repeats <= 1;
      in_valid <= 0;
    end else begin
      if (taken) send;
      if (taken || !in_valid)
        in_valid <= (taken ? sent + 1 : sent) < COUNT && (!stalling || |noise[31:30]);
      if (|vectors[ROWS-1][OUT+IN +: REPEATS] !== 1) fail("the vectors were not read");
      else if (^{{in_ready, out_valid}} === 1'bx) fail("the handshake is unknown");
      else if (idle > PATIENCE) fail("no output comes");
      else if (out_valid && out_ready) check;
    end
  end

  task send;
    begin
      sent <= sent + 1;
      sent_repeats <= sent_repeats + 1;
      if (sent_repeats == sending[OUT+IN +: REPEATS]) begin
        sent_row <= sent_row + 1;
        sent_repeats <= 1;
      end
    end
  endtask

  task check;
    begin
      idle <= 0;
      checked <= checked + 1;
      checked_repeats <= checked_repeats + 1;
      if (checked_repeats == checking[OUT+IN +: REPEATS]) begin
        checked_row <= checked_row + 1;
        checked_repeats <= 1;
      end
      if (checked >= (taken ? sent + 1 : sent)) fail("an output came without an input");
      else if ({observed} !== expected) begin
        $display("got %h, expected %h", {observed}, expected);
        fail("wrong output");
      end else if (round < ROUNDS && checked + 1 == round * STRIDE) begin
        restart <= 1;
        round <= round + 1;
      end else if (checked + 1 == COUNT) begin
        $display("PASS: %0d vectors", COUNT);
        $finish;
      end
    end
  endtask

  task fail(input [8*32-1:0] reason);
    begin
      $display("FAIL: %0s, at vector %0d of round %0d", reason, checked + 1, round);
`ifdef __ICARUS__
      $finish_and_return(1);
`else
      $stop;
      $finish;
`endif
    end
  endtask
endmodule
"""


_PARTS = {
    "reset": "  assign rst = restart;",
    "latch": """\
  // One round begins with clear in place of a reset.
  wire clear = restart && round == ROUNDS;
  assign rst = restart && !clear;""",
    "streams": """\
  wire in_ready, out_valid;
  wire out_ready = !stalling || |noise[29:28];""",
    "valid": """\
  // The core is always ready, and shows the decision a clock after its sample.
  wire valid = in_valid, in_ready = 1, out_ready = 1;
  reg out_valid = 0;
  always @(posedge clk) out_valid <= in_valid && !restart;""",
    "alarm": """\
  // The alarm holds any decision but 0 until it is cleared.
  wire [OUT-1:0] decision;
  wire alarm;
  wire clear = &noise[27:24];
  reg held = 0;
  always @(posedge clk) begin
    held <= !rst && (|decision || held && !clear);
    if (!rst && alarm !== held) fail("wrong alarm");
    if (!rst && !stalling && out_valid && decision !== expected) fail("wrong level of decision");
  end""",
    "pins": """\
  // Each vector is one clock. The upper half of its outputs masks the lower half.
  wire in_ready = 1, out_ready = 1, out_valid = in_valid;""",
}
_MASKED = "{expected[OUT-1:OUT/2], outputs[OUT/2-1:0] & expected[OUT-1:OUT/2]}"


def verilog_bench(bench: Bench) -> str:
    """Return the text of `bench`, with the parts that it names."""
    settings = ",\n".join(f"    .{key}({literal(it)})" for key, it in bench.parameters.items())
    return bench.filled(
        _BENCH,
        "//",
        parts="\n\n".join(_PARTS[name] for name in bench.parts),
        observed=_MASKED if "pins" in bench.parts else "outputs",
        parameters=settings and f"#(  // quicker than the real core\n{settings}\n  ) ",
        connections=",\n".join(f"    .{port}({it})" for port, it in bench.connections(bit_slice)),
    )
