// Included in plain.sv, stalls.sv and rules.sv: the stream core under test.
wire in_ready, out_valid;
wire [`OUT-1:0] out_data;
wire [`LEVEL_BITS-1:0] levels;
subject_core subject (.*, `RESET `PAYLOADS(in_data, out_data) `LEVELS(levels));
