// Included in host.sv: how the registers of its two versions pair off. This is proved with
// the claim `plain`, and makes it inductive. Without it the solver manages only states of very
// few bits.
if (1) begin : pairs
  wire [5:1] turns = {subject.turn_ago, subject.turn};
  wire [5:1][`CHANNEL-1:0] channels = `CHANNELS_BY_AGE;
  wire [4:1][`SAMPLE-1:0] samples = `SAMPLES_BY_AGE;
  wire [4:2][`CHANNEL-1:0] addresses = `ADDRESSES_BY_AGE;
  typedef logic [$clog2(`EVENTS)-1:0] place_bits;
  wire cleared = swept == `CHANNELS;
  wire [`DECISION-1:0] written_decision;
  plain_step written (.basis(subject.table_written), .decision(written_decision));

  logic [5:1] steps, reads, writes;
  always_comb for (int age = 1; age <= 5; age++) begin
    steps[age] = line[age].sampled && line[age].channel < `CHANNELS;
    reads[age] = steps[age] || turns[age];
    writes[age] = steps[age] || turns[age] && clear;
  end

  logic registers, accesses, ram, outputs, queue;
  assign lemmas = registers && accesses && ram && outputs && queue;

  always_comb begin
    registers = {subject.busy, subject.refused, subject.delayed, subject.irq_enable,
        subject.found_decision, subject.found_state}
        == {busy, refused, delayed, enabled, found, found_state};
    if (busy) registers &= {subject.wanted, subject.clear} == {wanted, clear} && wanted < `CHANNELS;
    registers &= served == |turns && subject.served == |turns[5:2] && (turns & turns - 1) == 0;
    registers &= subject.insisting == overdue && (busy || !served);
    registers &= waiting ? waited <= `PATIENCE : waited == 0;
    if (!served && !overdue) registers &= `WAITED == waited;
  end

  always_comb begin
    accesses = subject.valid_ago[4] == latest.valid && subject.sampling_ago[2:0] == steps[3:1]
        && `SAME_LFSR;
    for (int age = 1; age <= 5; age++) begin
      accesses &= {subject.valid_ago[age-1], turns[age]} == {line[age].sampled, line[age].turn};
      if (line[age].sampled || turns[age]) accesses &= channels[age] == line[age].channel;
      if (turns[age]) accesses &= channels[age] == wanted;
    end
    for (int age = 1; age <= 4; age++) if (steps[age]) accesses &= samples[age] == line[age].sample;
    for (int age = 2; age <= 4; age++) if (reads[age]) accesses &= addresses[age] == channels[age];
    accesses &= subject.modify_ago == writes[5:2] && subject.table_modify_ago == writes[4:2];
    accesses &= acted == writes[5] && (!writes[4] || subject.table_erasing == !steps[4]);
    for (int age = 2; age <= 3; age++)
      if (reads[age])
        accesses &= subject.table_updating[age-2] == (writes[4] && channels[age] == channels[4]);
  end

  // The RAM, and each access's copy of its entry, hold what the plain version's register does.
  always_comb begin
    ram = subject.table_ready == cleared && swept <= `CHANNELS;
    for (int channel = 0; channel < `CHANNELS; channel++)
      if (cleared || channel >= subject.table_target)
        ram &= states[channel] == (subject.table_writing && subject.table_target == channel
            ? subject.table_written : subject.table_ram[channel]);
    if (cleared) ram &= subject.table_writing == writes[5] && (!writes[5]
        || subject.table_target == channels[5]);
    else ram &= subject.table_writing && subject.table_target + swept == `CHANNELS - 1
        && !subject.valid_ago
        && !turns && !stalled && !late.valid && states == {`CHANNELS{`START}};
    if (reads[2])
      ram &= states[channels[2]] == (subject.table_behind[0] ? subject.table_written
          : subject.table_collided ? subject.table_overwritten : subject.table_ram_data);
    if (reads[3])
      ram &= states[channels[3]] == (subject.table_behind[1] ? subject.table_written
          : subject.table_outdated ? subject.table_missed : subject.table_fetched);
    if (reads[4])
      ram &= basis == subject.table_entry
          && was == (subject.table_passed ? subject.table_written : subject.table_copy);
  end

  always_comb begin
    outputs = subject.moving == !stalled;
    if (reads[5]) outputs &= subject.previous == previous;
    if (writes[5]) outputs &= written_decision == latest.decision;
    if (reads[5] || latest.valid) outputs &= channels[5] == latest.channel;
    if (stalled) outputs &= `SPARE_VALID == late.valid;
    if (stalled && late.valid)
      outputs &= subject.spare[`CHANNEL-1:0] == late.channel
          && (late.channel >= `CHANNELS || {1'b1, subject.spare} == late);
  end

  always_comb begin
    queue = {subject.changed, subject.queue_valid, subject.queue_overflowed}
        == {arriving.valid, shown.valid, overflowed};
    if (subject.changed) queue &= {1'b1, subject.change} == arriving;
    queue &= shown == (subject.queue_valid ? {1'b1, subject.queue_ram_data} : 0);
    queue &= subject.queue_free == place_bits'(subject.queue_first + subject.queue_size);
    queue &= {subject.queue_stored, subject.queue_full}
        == {|subject.queue_size, &subject.queue_size};
    for (int place = 0; place < `EVENTS - 1; place++)
      queue &= backlog[place] == (place < subject.queue_size
          ? {1'b1, subject.queue_ram[place_bits'(subject.queue_first + place)]} : 0);
  end
end
