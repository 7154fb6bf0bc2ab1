// A hosted bank beside a plain one, which has a register for each channel and shifts its queue.
// The subject powers up in any state, and is then reset. The streams and the bus do as they like.
module proof (
    input clk, reset, in_valid, out_ready,
    input [`SAMPLE-1:0] in_sample,
    input [`CHANNEL-1:0] in_channel,
    `BUS_INPUTS,
    output [5:0] goals
);
  `include "power_up.sv"
  wire in_ready, out_valid;
  wire [`CHANNEL-1:0] out_channel;
  wire [`DECISION-1:0] out_decision;
  `BUS_OUTPUTS
  subject_core subject (.*, `RESET);

  wire write, read, bus_right;
  wire [`ADDRESS-1:0] write_address, read_address;
  wire [31:0] write_data, read_data;
  // What the bus reads and writes, and whether its handshake is right.
`ifdef plain_bus
  assign {write, write_address, write_data} = {host_write, host_address, host_write_data};
  assign {read, read_address, read_data} = {1'b1, host_address, host_read_data};
  assign bus_right = 1;
`elsif wishbone_bus
  // Each cycle is acknowledged once, on its second clock, unless the master has aborted it by then.
  logic due = 0;
  wire begins = wb_cyc_i && wb_stb_i && !due;
  always_ff @(posedge clk) due <= !rst && begins;
  assign {write, write_address, write_data} = {begins && wb_we_i, wb_adr_i, wb_dat_i};
  assign {read, read_address, read_data} = {1'b1, wb_adr_i, wb_dat_o};
  assign bus_right = wb_ack_o == (due && wb_cyc_i && wb_stb_i);
`else
  // Each AXI4-Lite request gets one response, which stays as it is until it is taken.
  logic writing = 0, written = 0, whole = 0, was_read = 0;
  always_ff @(posedge clk) begin
    if (written) written <= !s_axi_bready;
    else if (writing) {written, writing} <= 2'b10;
    else {writing, whole} <= {s_axi_awvalid && s_axi_wvalid, &s_axi_wstrb};
    was_read <= was_read ? !s_axi_rready : s_axi_arvalid;
    if (rst) {writing, written, was_read} <= 0;
  end
  assign {write, write_data} = {writing && whole, s_axi_wdata};
  assign {read, read_data} = {!was_read, s_axi_rdata};
  assign {write_address, read_address} = {s_axi_awaddr[`ADDRESS+1:2], s_axi_araddr[`ADDRESS+1:2]};
  assign bus_right = {s_axi_awready, s_axi_wready, s_axi_bvalid} == {writing, writing, written}
      && (!written || s_axi_bresp == {!whole, 1'b0})
      && {s_axi_arready, s_axi_rvalid, s_axi_rresp} == {!was_read, was_read, 2'b00};
`endif

  // Each clock that is no stall begins an access. It acts at age 4, and is news at age 5.
  typedef struct packed {
    logic sampled, turn;
    logic [`CHANNEL-1:0] channel;
    logic [`SAMPLE-1:0] sample;
  } access;
  typedef struct packed {
    logic valid;
    logic [`DECISION-1:0] decision;
    logic [`CHANNEL-1:0] channel;
  } news;

  access [5:1] line = 0;
  logic [`CHANNELS-1:0][`STATE-1:0] states = 0;
  logic [$clog2(`CHANNELS+1)-1:0] swept = 0;
  logic [$clog2(`PATIENCE+2)-1:0] waited = 0;
  logic [`CHANNEL-1:0] wanted = 0;
  logic [`STATE-1:0] found_state = 0;
  logic [`DECISION-1:0] found = 0, previous = 0;
  logic busy = 0, clear = 0, served = 0, refused = 0, delayed = 0, enabled = 0, interrupting = 0;
  logic acted = 0;
  news latest = 0, late = 0, untaken = 0, arriving = 0, shown = 0;
  news [`EVENTS-2:0] backlog = 0;
  logic overflowed = 0;

  wire stalled = untaken.valid;
  wire waiting = busy && !served && swept == `CHANNELS;
  wire overdue = waiting && waited == `PATIENCE;
  wire ready = swept == `CHANNELS && !stalled && !overdue;
  wire take = in_valid && ready;
  wire turn = waiting && (!take || in_channel == wanted);
  wire news offer = stalled ? untaken : `LATENCY == 5 ? latest : late;

  wire access acting = line[4];
  wire exists = acting.channel < `CHANNELS;
  wire steps = acting.sampled && exists, clears = acting.turn && clear;
  wire [`STATE-1:0] was = states[exists ? acting.channel : 0];
  wire [`STATE-1:0] basis = clears ? `START : was, stepped, becomes = steps ? stepped : basis;
  wire [`DECISION-1:0] old_decision, new_decision;
  plain_step step (.clk, .rst, .advance(steps && !stalled), .sample(acting.sample), .basis, .stepped);
  plain_step old_state (.basis(was), .decision(old_decision));
  plain_step new_state (.basis(becomes), .decision(new_decision));

  always_ff @(posedge clk) begin
    untaken <= out_ready ? 0 : offer;
    arriving <= {!stalled && acted && latest.decision != previous, latest.decision, latest.channel};
    if (!stalled) begin
      swept <= swept + (swept != `CHANNELS);
      line <= {line[4:1], take, turn, take ? in_channel : wanted, in_sample};
      waited <= waiting && !turn ? waited + 1 : 0;
      if (turn) served <= 1;
      if (steps || clears) states[acting.channel] <= becomes;
      if (acting.turn) found_state <= was;
      {acted, previous} <= {steps || clears, old_decision};
      {late, latest} <= {latest, acting.sampled, new_decision, acting.channel};
      if (line[5].turn) {busy, served, found} <= {2'b00, previous};
    end
    if (write && write_address == 0) begin
      refused <= 1;
      if (!busy && write_data[15:0] < `CHANNELS)
        {refused, busy, clear, wanted} <= {2'b01, write_data[31], write_data[`CHANNEL-1:0]};
    end
    if (write && write_address == 1 && write_data[2]) delayed <= 0;
    if (overdue && !stalled && in_valid) delayed <= 1;
    if (write && write_address == 3) enabled <= write_data[0];
    interrupting <= enabled && (shown.valid || backlog[0].valid || overflowed);
    if (rst) begin
      {line, swept, waited, found_state, found, acted, latest, late, untaken, arriving} <= 0;
      {busy, served, refused, delayed, enabled, interrupting} <= 0;
      states <= {`CHANNELS{`START}};
    end
  end

  // Every change joins the backlog, or else raises `overflowed`, which only firmware lowers.
  wire lost = overflowed && !shown.valid && !backlog[0].valid;
  wire echo = write && write_address == 2;
  news [`EVENTS-2:0] joined;
  always_comb begin
    joined = backlog;
    for (int place = 0; place < `EVENTS - 1; place++)
      if (arriving.valid && !overflowed && !backlog[place].valid)
        if (place == 0 || backlog[place ? place - 1 : 0].valid) joined[place] = arriving;
  end
  always_ff @(posedge clk) begin
    backlog <= joined;
    if (echo && write_data[31]) shown <= 0;
    if (!shown.valid && backlog[0].valid) {backlog, shown} <= joined;
    if (echo && write_data[30] && lost) overflowed <= 0;
    if (arriving.valid && backlog[`EVENTS-2].valid) overflowed <= 1;
    if (rst) {backlog, shown, overflowed} <= 0;
  end

  logic [31:0] answer = 0;
  always_ff @(posedge clk) begin
    if (read) begin
      case (read_address)
        0: answer <= 0;
        1: answer <= {16'(found), 13'd0, delayed, refused, busy};
        2: answer <= {shown.valid, lost, 14'(shown.decision), 16'(shown.channel)};
        3: answer <= enabled;
        default: answer <= found_state >> {read_address - 3'd4, 5'd0};
      endcase
    end
    if (rst) answer <= 0;
  end

  // What firmware and the source may count on, measured at the subject alone.
  logic [$clog2(`LONGEST+2)-1:0] spent = 0;
  logic held = 0, took_a_clock = 0, open = 0;
  wire holding_up = open && !held && !in_ready;
  always_ff @(posedge clk) begin
    held <= !rst && out_valid && !out_ready;
    open <= !rst && (open || in_ready);
    spent <= rst || !subject.busy ? 0 : spent + (!held && (open || in_ready));
    took_a_clock <= !rst && subject.busy && (took_a_clock || holding_up);
  end

  wire lemmas;
  `include "host_lemmas.sv"

  wire streams_right = in_ready == ready && out_valid == offer.valid && (!out_valid ||
      out_channel == offer.channel && (out_channel >= `CHANNELS || out_decision == offer.decision));
  wire alike = streams_right && bus_right && read_data == answer && irq == interrupting;

  // For each claim: whether it is broken, and whether it is being put to the test.
  wire [1:0] plain = {!(alike && lemmas), clear && line[5].turn && latest.valid && stalled};
  wire [1:0] served_in_time = {spent > `LONGEST, spent == `LONGEST};
  wire [1:0] rate = {holding_up && (took_a_clock || spent != `PATIENCE), holding_up};
  assign goals = watched ? {rate, served_in_time, plain} : 0;
endmodule
