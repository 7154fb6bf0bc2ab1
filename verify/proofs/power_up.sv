// Included in host.sv, plain.sv and rules.sv: the subject powers up in any state, and is then
// reset.
logic started = 0;
always_ff @(posedge clk) started <= 1;
wire rst = reset || !started;
wire watched = started && !(`AT_ONCE && rst);  // an asynchronous reset cuts its own clock short
