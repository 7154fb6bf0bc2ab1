// Prints the state at power-up, and then for each line of the stimulus a decision and a next state.
// A line says whether to load a state first, and has that state and the inputs.
module bench;
  reg clk = 0, load;
  reg [${bits} - 1:0] state;
  reg [${inputs} - 1:0] inputs = ${idle}, given;
  reg [${bits} + ${inputs}:0] lines [1:${lines}];
  reg shown;
  wire decision;
  integer line;

  ${name} mutant (clk, ${ports}, decision);

  initial begin
    $$readmemb("stimulus.txt", lines);
    #1 $$display("0%b", {${registers}});
    for (line = 1; line <= ${lines}; line = line + 1) begin
      {load, state, given} = lines[line];
      clk = 0;
      inputs = ${idle};
      #1 if (load) {${registers}} = state;
      #1 inputs = given;
      #1 shown = decision;
      clk = 1;
      #1 $$display("%b", {shown, ${registers}});
    end
  end
endmodule
