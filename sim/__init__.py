"""Drives hardware with arrays, cycle by cycle, and compares it with the model.

Yosys reads the exported Verilog into a `netlist` of words. LLVM compiles one `clock` of it, once
for each design and processor. The `driver` loops around that and handles any stall, and also drives
Amaranth's simulator. The compiled one runs on a thread of its own, beside the reader, the model and
the comparison.

In an exchange of 65,536 inputs or more, an induction from the actual state finds the bits that
cannot change while the streams flow, which removes the enables (`steady`). What is left is compiled
into a loop without a handshake, four clocks to a round (`rounds`). The state afterwards is bit for
bit what single clocks leave. With stalls, or over 4,000 nodes, it goes clock by clock.
"""
