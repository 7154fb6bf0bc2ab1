// What each bus means, for host.sv: its reads and writes, and whether its handshake is right.
`define ACCESS \
    output write, read, bus_right, \
    output [`ADDRESS-1:0] write_address, read_address, \
    output [31:0] write_data, read_data

module plain_bus (
    input host_write, input [`ADDRESS-1:0] host_address,
    input [31:0] host_write_data, host_read_data, `ACCESS
);
  assign {write, write_address, write_data} = {host_write, host_address, host_write_data};
  assign {read, read_address, read_data} = {1'b1, host_address, host_read_data};
  assign bus_right = 1;
endmodule

// Each cycle is acknowledged once, on its second clock, unless the master has aborted it by then.
module wishbone_bus (
    input clk, rst, wb_cyc_i, wb_stb_i, wb_we_i, wb_ack_o, input [`ADDRESS-1:0] wb_adr_i,
    input [31:0] wb_dat_i, wb_dat_o, `ACCESS
);
  logic due = 0;
  wire begins = wb_cyc_i && wb_stb_i && !due;
  always_ff @(posedge clk) due <= !rst && begins;
  assign {write, write_address, write_data} = {begins && wb_we_i, wb_adr_i, wb_dat_i};
  assign {read, read_address, read_data} = {1'b1, wb_adr_i, wb_dat_o};
  assign bus_right = wb_ack_o == (due && wb_cyc_i && wb_stb_i);
endmodule

// Each request gets one response, which stays as it is until it is taken.
module axi4_lite_bus (
    input clk, rst,
    input s_axi_awvalid, s_axi_awready, s_axi_wvalid, s_axi_wready, s_axi_bvalid, s_axi_bready,
    input s_axi_arvalid, s_axi_arready, s_axi_rvalid, s_axi_rready,
    input [`ADDRESS+1:0] s_axi_awaddr, s_axi_araddr, input [31:0] s_axi_wdata, s_axi_rdata,
    input [3:0] s_axi_wstrb, input [1:0] s_axi_bresp, s_axi_rresp, `ACCESS
);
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
endmodule
