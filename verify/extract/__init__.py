"""Extracts from anyone's RTL the Moore machine that it implements.

1. Reading. `sources` reads the files, and `elaboration` turns them into a flat `netlist` of gates.
   `verilog` (after `rewriting`) and `amaranth_design` go through Yosys, and `vhdl` through GHDL
   first. `cells` reads Yosys's gates, and `storage` infers flip-flops and latches among them.
2. Lowering. `roles` says what each port is for. `lowering` keeps the gates behind the decision as a
   `circuit`, an and-inverter graph that is simulated in three-valued logic. `wired` resets it.
3. Shaping. `running` is the circuit between resets. `rewiring` holds its pins and takes off its
   pipeline, `words` proves that only a word's count of ones matters, and `gaps` adds idle clocks.
4. Searching. `states` finds the reachable states, one by one with `search` if they are few.
   Otherwise `candidates` guesses which registers are a long counter, `counters` finds with decision
   `diagrams` where its value matters, and `stretches` searches the other registers beside it.

`machine` joins these steps, and `clearing` tries a latched alarm's clear.
"""
