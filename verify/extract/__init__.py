"""From anyone's module to a `Machine`.

`sources` copies the files in, and `elaboration` turns them into a `netlist`: `verilog` and
`amaranth_design` through Yosys's `cells`, and `vhdl` through GHDL's. `storage` finds flip-flops and
latches among the gates.

`roles` says what each port is for, and `lowering` keeps the gates that matter as a `circuit`, which
`wired` drives and resets. `running` is what goes on between resets, as `rewiring`, `words` and
`gaps` shape it. `states` walks that: by `search`, or by `stretches` of the `counters` that are
`candidates`. `machine` joins the steps, and `clearing` tries a latch's clear.
"""
