"""Times hardware that is no core."""

import re

from fewbits.hdl.export import verilog_of


def as_core(verilog):
    """With its one module named as a chip expects it."""
    return re.sub(r"^module \w+", "module core", verilog, flags=re.MULTILINE)


def timing(hardware, chip):
    return chip.placed(as_core(verilog_of(hardware)))
