import pytest

from fewbits import load
from fewbits.hdl.export import export
from fewbits.synth.resources import generic
from fewbits.synth.targets import ICE40


@pytest.mark.parametrize(
    ("keys", "memory_bits", "brams"),
    [
        ("order=0,width=3", 2 * 3, 1),
        ("order=8,width=12", 256 * 2 * 12, 2),
        ("order=16,width=2", 65536 * 2 * 2, 64),
        ("order=2,width=2,alphabet=3", 9 * 3 * 2, 1),
        ("order=8,width=8,rule=counter", 256 * 8, 1),
    ],
)
def test_the_counters_are_all_the_memory_and_lie_in_block_ram(keys, memory_bits, brams):
    verilog = export(load(f"predictor:{keys}"))
    assert (generic(verilog).memory_bits, ICE40.mapped(verilog).brams) == (memory_bits, brams)
