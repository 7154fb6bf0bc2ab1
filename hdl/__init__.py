"""Writes Verilog and VHDL for people, and runs no tool.

The logic is written once, in Amaranth, with names and comments from `rtl/labels.py`. `flatten`
turns a component into the small `tree` with exact widths, which `verilog` and `vhdl` print. The
printer need not be trusted: `run`, `report` and `prove` all read the Verilog that it prints.
"""
