import io
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits.samples import table
from fewbits.spec.errors import InputError

pytestmark = pytest.mark.usefixtures("either_parser")


@pytest.mark.parametrize(
    "content",
    [
        "bit\n0\n1\n1\n",
        "Channel 0\r0\r1\r1",
        "Results\n\nbit\n0\n1\n1\n",
        'My first capture\n""\nbit\n0\n1\n1\n',
        "0\n1.0\n1\n",
        "volts,bit\n#DIV/0!,0\n7,1\n5,1\n",
        "FALSE\nTrue\ntrue\n",
        "n\nT\nt\n",
        '"0"\n"1"\n"1"\n',
        "time,bit\n0,0\n1,1\n2,1\n",
        "t,bit\n5,0\n\n6,1\n,\n7,1\n",
        "time,bit,\n5,0,\n6,1,\n7,1\n",
        "time,bit,note\n5,0,start\n6,1,\n7,1,\n",
        ",0\n0,0\n1,1\n2,1\n",
        "sep=;\nZeit;Bit\n0,5;0,0\n1,5;1,0\n2,5;1,0\n",
        "0,5 0\n1,5 1\n2,5 1\n",
        "time,\tbit\n5,\t0\n6,\t1\n7,\t1\n",
        "My capture\ntime bit\n   5   0\n  60\t1\n 115   1  \n",
        "Model,DS1054\nRate,1000\nTime [s],Channel 0\n0.1,0\n0.2,1\n0.3,1\n",
        "Capture,,\n,,\nwho,bit,when\nann,0,2024-01-01\nbob,1,2024-01-02\ncy,1,2024-01-03\n",
        "Capture\n2024-01-01,0\n2024-01-02,1\n2024-01-03,1\n",
        'note,bit\n"a, b",0\n"two\nlines",1\n"say ""1""",1\n',
        "0x2048, 0, 0x2058\n0x2858, 1, 0x2874\n0x2874, 1, 0x2872\n",
        "b77a8a3a n\n00400b3c t\n00400b44 t\n",
        "time,bit\r\n5,0\r\n6,1\r\n7,1\r\n".encode("utf-16"),
        "Zeit in µs;Bit\n5;0\n6;1\n7;1\n".encode("latin-1"),
    ],
)
def test_one_possible_column_needs_no_flag(files, content):
    assert files.read(content) == [0, 1, 1]
    assert files.open(content).format == "table"


@pytest.mark.parametrize("header", ["", "bit", "two\nlines"])
def test_savetxt(files, header):
    file = io.BytesIO()
    np.savetxt(file, [0, 1, 1, 0], header=header)
    assert files.read(file.getvalue()) == [0, 1, 1, 0]


@pytest.mark.parametrize(("column", "expected"), [("a", [0, 1]), ("B", [1, 1]), (2, [1, 1])])
@pytest.mark.parametrize("content", ["a,b\n0,1\n1,1\n", "# b and a\n# a b\n0 1\n1 1\n"])
def test_column_by_name_or_number(files, content, column, expected):
    assert files.read(content, column=column) == expected


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("t,a,b\n5,0,1\n6,1,1\n", {}, "with [N] for a bit of a bus: a, b"),
        ("a,b\n0,1\n1,x\n1,0\n", {}, "no one column plainly holds"),
        ("a,b\n0,1\n", {"column": "c"}, "has nothing named 'c'; give --column one of a, b"),
        ("a,b\n0,1\n", {"column": 0}, "has nothing named '0'"),
        ("a,a\n0,1\n", {"column": "a"}, "has several signals named 'a'"),
        ("a b note\n1 0 1 p\n2 1 0 q\n", {"column": "b"}, "has nothing named 'b'"),
        ("a,b\n5,7\n6,8\n", {}, "no one column plainly holds"),
        ("time,bit\n", {"column": 2}, "has no row with a sample"),
        ("time,bit\n5,0\n\n6,x\n7,1\n", {}, "line 4, column 2: 'x' is not a sample (0 or 1)"),
        ("time,bit\n5,0\n6,\n7,1\n", {}, "line 3, column 2: '' is not a sample"),
        ('bit\n0\n""\n1\n', {}, "line 3, column 1: '' is not a sample"),
        ("bit\n0\nx\nx\nx\n", {}, "line 3, column 1: 'x'"),
        ("ch,bit\n0,1\n8,1\n", {"channels": 8}, "line 3, column 1: '8' is not a channel"),
        ("bit\n0\n0.5\n1\n", {}, "line 3, column 1: '0.5'"),
        ("bit\n0\n#N/A\n1\n", {}, "line 3, column 1: '#N/A'"),
        ("bits\n0001\n0000\n", {"column": 1}, "line 2, column 1: '0001'"),
        ("time,bit\n5,0\n6,1,0\n7,1\n8,1\n", {}, "line 3: does not have 2"),
        ("5 0 9\n6 1\n7 1 9\n8 1 9\n", {}, "line 2: does not have 3"),
        ('bit,note\n0,a\n1,"b\n1,c\n0,d\n', {}, "line 3: unexpected end of data"),
    ],
)
def test_refusals(files, content, options, words):
    assert words in files.refusal(content, **options)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("x\n0\n1\n", 1),
        ("t\n0\n1\n", 1),
        ("2\n0\n1\n", 1),
        ("nan\n0.0\n1.0\n", 1),
        ("5,oops\n6,0\n7,1\n", 1),
        ("5,\n6,0\n7,1\n", 1),
        ("ann,x\nbob,0\ncy,1\n", 1),
        ("ann,\nbob,0\ncy,1\n", 1),
        ("bit\nerror\n0\n1\n", 2),
        ("bit\nx\nerror\n0\n1\n0\n", 3),
        ("who,bit\nann,x\nbob,0\ncy,1\n", 2),
        ("who bit\nann\nbob 0\ncy 1\n", 2),
    ],
)
def test_a_bad_first_row_is_not_taken_for_a_header(files, content, line):
    assert files.refusal(content).startswith(f"line {line}")


def test_naming_the_column_settles_a_doubtful_header(files):
    assert files.read("x\n0\n1\n", column="x") == [0, 1]
    assert files.read("Results\nbit\n0\n1\n", column="bit") == [0, 1]


@pytest.mark.parametrize("first", ["Time", "Time [s]", "Sample"])
def test_columns_that_are_headed_by_numbers(files, caplog, first):
    content = f"{first},0,1,2\n0,1,0,0\n1,1,0,1\n2,1,1,1\n"
    assert files.read(content, signal="2") == files.read(content, column=4) == [0, 1, 1]
    assert "has nothing named '3'" in files.refusal(content, signal="3")
    assert not caplog.text
    assert files.read(content, column=2) == [1, 1, 1]
    assert "Read position 2" in caplog.text


@pytest.mark.parametrize("cell", ["1", "1.0", "name"])
def test_a_very_wide_table(files, cell):
    content = (",".join([cell] * 200_000) + "\n") * 2
    assert "too long for a table" in files.refusal(content, column=2)


def test_channels(files):
    content = "bit,Channel\n1,0\n0,65535\n1,1.0\n"
    assert files.read(content, channels=65_536) == [1, 0, 1]
    assert files.read(content, "channel", channels=65_536) == [0, 65535, 1]
    assert "line 3, column 2: '65535' is not a channel (0 to 7)" in files.refusal(
        content, channels=8
    )
    assert "--channel-column one of 1, 2" in files.refusal("0,1\n1,1\n", channels=2)
    assert files.read("0,1\n1,1\n", "channel", channels=2, channel_column=1) == [0, 1]
    assert "two different" in files.refusal("0,1\n", channels=2, channel_column=1, column=1)
    assert "'1.000' is not a channel" in files.refusal("ch;bit\n1.000;1\n", channels=2000)


def test_a_long_table_takes_the_fast_way_and_keeps_its_line_numbers(files):
    bits = np.random.default_rng(0).integers(0, 2, 250_000).tolist()
    content = "n bit\n" + "".join(f"{index:7}  {bit} \n" for index, bit in enumerate(bits))
    with patch.object(table._Table, "_read_rows", side_effect=AssertionError("the slow way")):
        assert files.read(content) == bits
    assert files.refusal(content + "9 z\n").startswith("line 250002, column 2: 'z'")


CELLS = st.sampled_from(["0", "1", "1.0", '"0"', "t"] * 4 + ["", "x", '"', '"\n"'])


@settings(derandomize=True, max_examples=150)
@given(
    st.sampled_from([",", ";", "\t", " ", ", ", "  "]),
    st.lists(st.lists(CELLS, min_size=2, max_size=2) | st.lists(CELLS, max_size=3), max_size=6),
    st.integers(1, 40),
)
def test_parser_and_block_size_change_nothing(files, delimiter, rows, block_size):
    rows = [["a", "b"]] + [["0", "1"]] * 20 + rows
    content = "\n".join(map(delimiter.join, rows))

    def outcome():
        try:
            return files.read(content, column="a")
        except InputError as error:
            return str(error)

    with patch.object(table._Table, "_read_flawless", return_value=None):
        expected = outcome()
    with patch.multiple(table, _BLOCK_CHARACTERS=block_size, CHUNK_SAMPLES=140):
        assert outcome() == expected
