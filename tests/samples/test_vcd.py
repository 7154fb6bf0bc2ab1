import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vcd import VCDWriter

HEADER = """$date März $end $timescale 4 ns $end
$scope module top $end $var wire 1 c clk $end $var wire 1 1 Channel 1 $end
$var reg 4 # bus [3:0] $end $var wire 1 d data $end $var real 64 r volts $end
$scope module sub $end $var wire 1 c clk $end $var wire 1 e data $end $upscope $end
$upscope $end $enddefinitions $end
"""
OPTIONS = {"signal": "top.data", "clock": "clk"}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ("#0 0c 0d #1 1d 1c #2 0c #3 1c 0d #4 0c #5 1c", [0, 1, 0]),
        ("#0 0c 0d #1 1d #1 1c", [0]),
        ("$dumpvars 1c 0d $end #1 0c 1d #2 1c", [1]),
        ("#0 xc xd Ue #1 1c #2 0c Hd #3 1c #4 $dumpoff xc xd $end", [1]),
        ("#0 b0 c b1 d r1.5 r bxx # $comment 0d $end #1 b1 c", [1]),
    ],
)
def test_samples_are_the_values_before_each_rising_edge(files, changes, expected):
    assert files.read(HEADER + changes, **OPTIONS) == expected


def test_vectors_and_names_with_spaces(files):
    content = HEADER + "#0 0c 11 b0011 # #1 1c b1010 # #2 0c #3 1c"
    assert files.read(content, signal="bus", clock="clk", alphabet=16) == [3, 10]
    assert files.read(content, signal="Channel 1", clock="sub.clk") == [1, 1]
    assert "'1010', not a sample (0 to 3)" in files.refusal(
        content, signal="bus", clock="clk", alphabet=4
    )


@settings(derandomize=True)
@given(st.lists(st.integers(0, 1), min_size=1))
def test_a_register_written_by_another_library(files, bits):
    file = io.StringIO()
    with VCDWriter(file) as writer:
        clock = writer.register_var("top", "clk", "wire", 1, init=0)
        data = writer.register_var("top", "data", "wire", 1, init=bits[0])
        for cycle, following in enumerate([*bits[1:], "x"]):
            writer.change(data, 10 * cycle + 5, following)
            writer.change(clock, 10 * cycle + 5, 1)
            writer.change(clock, 10 * cycle + 10, 0)
    assert files.read(file.getvalue(), **OPTIONS) == bits


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ("", {"signal": None}, "needs --signal and --clock; choose from top.clk, top.Channel 1"),
        ("", {"signal": "data"}, "give --signal one of top.data, top.sub.data"),
        ("", {"clock": "clock"}, "has no signal named 'clock'; give --clock one of"),
        ("", {"clock": "bus"}, "--clock bus must be a single bit"),
        ("", {"alphabet": 4}, "give --signal a vector"),
        ("#0 0c 1d", {}, "top.clk never rises"),
        ("#0 0c\nxd\n#1 1c", {}, "line 7: top.data is 'x', not a sample"),
        ("#0 0c 0d #1 1c\n#2 xc\n#3 1c", {}, "line 7: top.clk is 'x', which may hide edges"),
        ("#5 0c\n#4 1c", {}, "line 7: time goes back"),
        ("#0 0c 0d #1 1c\nb10", {}, "line 7: 'b10' changes no declared signal"),
    ],
)
def test_refusals(files, changes, options, words):
    assert words in files.refusal(HEADER + changes, **OPTIONS | options)


def test_a_header_cut_short(files):
    assert "no $enddefinitions" in files.refusal(HEADER[:56], **OPTIONS)
