"""A self-checking test bench in Verilog-2005, for the user's own simulator."""

from fewbits.sim.device import pack
from fewbits.sim.vectors import Vectors
from fewbits.spec.core import Core
from fewbits.synth.verilog import Port

_SPARE_CLOCKS = 1000

_BENCH = """\
// Checks every output of the core against vectors from fewbits' numpy model.
// It prints PASS, or prints FAIL and stops with $fatal.
//
// Each round resets the core while it is busy, and goes further into the vectors than the last.
// Odd rounds stall at random, and even ones run at full rate.
module {name}_tb;
  localparam COUNT = {count}, ROUNDS = 4;
  localparam PATIENCE = {patience};  // clocks without an output, clearing of RAM included
  localparam IN = {input_bits}, OUT = {output_bits};

  reg [OUT+IN:0] vectors [0:COUNT-1];  // a 1 that proves it was read, the outputs, the inputs
  initial $readmemh("{vector_file}", vectors);

  reg clk = 0, rst = 1, in_valid = 0;
  always #5 clk = !clk;

  integer round = 1, sent = 0, checked = 0, idle = 0;
  reg [63:0] noise = 0;
  wire stalling = round[0];
  wire taken = in_valid && in_ready;
  wire [IN-1:0] inputs = in_valid ? vectors[sent][IN-1:0] : noise[IN-1:0];
  wire [OUT-1:0] outputs;
  wire [OUT-1:0] expected = vectors[checked][OUT+IN-1:IN];

{handshake}{alarm}

  {name} core (
{connections}
  );

  always @(posedge clk) begin
    noise <= {{$random, $random}};
    rst <= 0;
    idle <= idle + 1;
    if (rst) begin
      sent <= 0;
      checked <= 0;
      in_valid <= 0;
    end else begin
      if (taken) sent <= sent + 1;
      if (taken || !in_valid)
        in_valid <= (taken ? sent + 1 : sent) < COUNT && (!stalling || |noise[63:62]);
      if (vectors[COUNT-1][OUT+IN] !== 1) fail("the vectors were not read");
      else if (^{{in_ready, out_valid}} === 1'bx) fail("the handshake is unknown");
      else if (idle > PATIENCE) fail("no output comes");
      else if (out_valid && out_ready) check;
    end
  end

  task check;
    begin
      checked <= checked + 1;
      idle <= 0;
      if (checked >= (taken ? sent + 1 : sent)) fail("an output came without an input");
      else if (outputs !== expected) begin
        $display("got %h, expected %h", outputs, expected);
        fail("wrong output");
      end else if (checked + 1 == COUNT * round / ROUNDS) begin
        rst <= 1;
        round <= round + 1;
        if (round == ROUNDS) begin
          $display("PASS: %0d vectors", COUNT);
          $finish;
        end
      end
    end
  endtask

  task fail(input [8*32-1:0] reason);
    begin
      $display("FAIL: %0s, at vector %0d of round %0d", reason, checked + 1, round);
      $fatal;
    end
  endtask
endmodule
"""

_STREAMS = """\
  wire in_ready, out_valid;
  wire out_ready = !stalling || |noise[61:60];"""

_NO_STREAMS = """\
  // The core is always ready, and shows the decision a clock after its sample.
  wire in_ready = 1, out_ready = 1;
  reg out_valid = 0;
  always @(posedge clk) out_valid <= in_valid && !rst;"""

_ALARM = """

  // The alarm holds any decision but 0 until it is cleared.
  wire [OUT-1:0] decision;
  wire alarm;
  wire clear = &noise[59:56];
  reg held = 0;
  always @(posedge clk) begin
    held <= !rst && (|decision || held && !clear);
    if (!rst && alarm !== held) fail("wrong alarm");
    if (!rst && !stalling && out_valid && decision !== expected) fail("wrong level of decision");
  end"""


def bench(core: Core, name: str, ports: dict[str, Port], count: int, clearing: int) -> str:
    """For the module `name`, which may be deaf for `clearing` clocks after reset."""
    nets = {port: port for port in ports} | {"valid": "in_valid"}
    for prefix, bus, fields in (("in_", "inputs", core.inputs), ("out_", "outputs", core.outputs)):
        low = 0
        for field, width in fields.items():
            nets[prefix + field if prefix + field in ports else field] = f"{bus}[{low} +: {width}]"
            low += width
    return _BENCH.format(
        name=name,
        count=count,
        patience=clearing + _SPARE_CLOCKS,
        input_bits=sum(core.inputs.values()),
        output_bits=sum(core.outputs.values()),
        vector_file=vector_file(name),
        handshake=_STREAMS if "in_valid" in ports else _NO_STREAMS,
        alarm=_ALARM if "alarm" in ports else "",
        connections=",\n".join(f"    .{port}({nets[port]})" for port in ports),
    )


def vector_file(name: str) -> str:
    return f"{name}_vectors.hex"


def vector_lines(core: Core, vectors: Vectors) -> str:
    """What the bench reads with $readmemh."""
    input_bits, output_bits = sum(core.inputs.values()), sum(core.outputs.values())
    inputs, outputs = pack(vectors.inputs, core.inputs), pack(vectors.outputs, core.outputs)
    fields = [f"{name} ({width})" for name, width in (*core.inputs.items(), *core.outputs.items())]
    words = (
        (1 << output_bits | output) << input_bits | word
        for word, output in zip(inputs.tolist(), outputs.tolist(), strict=True)
    )
    heading = f"// From the lowest bit, with widths: {', '.join(fields)}, and a 1.\n"
    return heading + "".join(f"{word:x}\n" for word in words)
