"""Reads a user's VHDL into a netlist, through GHDL.

`reader` has `ghdl` elaborate it with the user's `generics` and the corrections of `numeric`, and
`modules`, `cells` and `arithmetic` turn the result into gates. `outline` has what only the text
tells, such as the ports' types. `translation_check` holds the gates to GHDL's `simulation` of the
same text, from reset and at `large_values`, which `probes` and their `statements` load.
"""
