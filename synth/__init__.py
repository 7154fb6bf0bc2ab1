"""All that runs Yosys and nextpnr."""
