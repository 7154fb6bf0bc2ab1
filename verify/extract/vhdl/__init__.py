"""Reads a user's VHDL into a netlist, through GHDL, and checks that netlist by simulation.

`reader` has `ghdl` elaborate the text, with the user's `generics` and the corrections of `numeric`.
`cells` writes GHDL's operators as Verilog, and `modules` has Yosys break those into gates.
`outline` has what only the text tells, such as the types of the `ports`.

`translation_check` compares the gates with GHDL's `simulation` of the same text: from reset, and
from `large_values`, which `probes` and their `statements` load into the registers.
"""
