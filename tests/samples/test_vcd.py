import io
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vcd import VCDWriter

from fewbits.samples import sampling, waves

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
    assert "time 2: the signal's value is not a sample (0 to 3)" in files.refusal(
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
        ("", {"signal": None}, "needs --signal; its signals are top.clk, top.Channel 1"),
        ("", {"signal": "data"}, "give --signal one of top.data, top.sub.data"),
        ("", {"clock": "clock"}, "has nothing named 'clock'; give --clock one of"),
        ("", {"clock": "bus"}, "--clock top.bus must be a single bit"),
        ("", {"alphabet": 4}, "give --signal a vector"),
        ("#0 0c 1d", {}, "clk has no edge"),
        ("#0 0c\nxd\n#1 1c", {}, "the signal is always unknown"),
        ("#0 0c 0d #1 1c #2 0c xd #3 1c", {}, "time 2: the signal's value is not a sample"),
        ("#0 0c 0d #1 1c\n#2 xc\n#3 1c", {}, "time 2: clk is unknown, which may hide edges"),
        ("#5 0c\n#4 1c", {}, "time 5: the next time is earlier"),
        ("#0 0c 0d #1 1c\nb10", {}, "time 1: a word changes no declared signal"),
    ],
)
def test_refusals(files, changes, options, words):
    assert words in files.refusal(HEADER + changes, **OPTIONS | options)


@given(st.integers(1, 30), st.integers(1, 60))
def test_an_unknown_start_is_skipped_with_a_note(files, unknown, block_size):
    levels = ["x"] * unknown + ["0", "1"]
    steps = "".join(f"#{2 * n} 0c {level}d\n#{2 * n + 1} 1c\n" for n, level in enumerate(levels))
    with patch.object(waves, "_BLOCK_CHARACTERS", block_size), patch.object(sampling, "log") as log:
        assert files.read(HEADER + steps, **OPTIONS) == [0, 1]
    log.warning.assert_called_once_with("Skipped %d unknown sample(s) at the start", unknown)


def test_a_header_cut_short(files):
    assert "no $enddefinitions" in files.refusal(HEADER[:56], **OPTIONS)


CHANGES = ["0c", "1c"] * 3 + ["0d", "1d", "b1 #", "b1010 #", "bL1 #", "r1 r", "$comment\n1c $end"]


@given(st.lists(st.lists(st.sampled_from(CHANGES), max_size=4), max_size=30), st.integers(1, 40))
def test_blocks_change_nothing(files, steps, block_size):
    steps = [["0c", "0d", "b0 #"], ["1c"], *steps]
    values, expected = {}, []
    for step in steps:
        before = dict(values)
        values |= {change[-1]: change[:-1].strip("b ") for change in step if change[0] != "$"}
        if (before.get("c"), values["c"]) == ("0", "1"):
            expected.append(int(before["#"].zfill(2)[-2] == "1"))
    content = HEADER + "".join(f"#{n}\n" + "\n".join([*step, ""]) for n, step in enumerate(steps))
    with patch.object(waves, "_BLOCK_CHARACTERS", block_size):
        assert files.read(content, signal="bus[1]", clock="clk") == expected


def test_codes_that_look_like_other_words(files):
    names = {"clk": "$", "a": "b", "b": "#1", "c": "r"}
    header = "".join(f"$var wire 1 {code} {name} $end\n" for name, code in names.items())
    content = header + "$enddefinitions $end #0 b0 $ b1 b b0 #1 b1 r #1 1$ 0b 1#1 #2 0$ #3 b1 $"
    read = [files.read(content, signal=name, clock="clk") for name in "abc"]
    assert read == [[1, 0], [0, 1], [1, 1]]


def test_an_unknown_signal_matters_only_where_it_is_valid(files):
    content = HEADER + "#0 0c xd xe #1 1c 0e #2 0c #3 1c 1e 1d #4 0c #5 1c"
    assert files.read(content, **OPTIONS, valid="sub.data") == [1]
