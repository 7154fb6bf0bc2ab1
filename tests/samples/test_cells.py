"""Cells that are samples only by `--ones` or `--radix`."""

import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits.samples import Samples
from fewbits.spec.errors import InputError

pytestmark = pytest.mark.usefixtures("either_parser")

SIGNS = {
    ">": operator.gt, ">= ": operator.ge, "<": operator.lt, "<=": operator.le,
    "!=": operator.ne, "==": operator.eq, "=": operator.eq, "": operator.eq,
}  # fmt: skip
VOLTS = st.integers(-6, 6).map(lambda halves: halves / 2)


@given(st.lists(VOLTS, min_size=1), st.sampled_from(list(SIGNS)), VOLTS, st.sampled_from(".,"))
def test_a_comparison_with_a_number(files, volts, sign, bound, mark):
    content = "t;v\n" + "".join(f"{n};{v:.3e}\n".replace(".", mark) for n, v in enumerate(volts))
    assert files.read(content, ones=f"{sign}{bound}") == [SIGNS[sign](v, bound) for v in volts]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("x-axis,1,2\nsecond,Volt,Volt\n0,0.1,3\n1e-6,3.2,0\n2e-6,3.1,0\n", {"column": 2}),
        ("Time,Channel A\n(us),(V)\n\n0,0.1\n1,3.2\n2,3.1\n3,0\n", {"sample_rate": "1MHz"}),
        ("X,CH1,Start,Increment,\nSequence,Volt,-6e-3,1e-5,\n0,0.02,\n1,3.2,\n2,3.1,\n", {}),
        ("Model,MSO\nSample Interval,1e-9\n,\nTIME,CH1\n-1e-9,0.1\n0,3\n1e-9,3\n", {}),
        ("-0.1\n3.2\n3\n", {}),
    ],
)
def test_oscilloscopes(files, content, options):
    assert files.read(content, ones=">1.65", **options) == [0, 1, 1]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("try,result\n1,OK\n2,TIMEOUT.\n3,Ｔｉｍｅｏｕｔ\n", {"ones": "Timeout"}),
        ("result\nOK\nTimeout\nRefused\n", {"ones": "!=ok", "column": "result"}),
        ("10:00:00,Refused\n10:00:01,OK\n10:00:02,OK\n", {"ones": "OK"}),
        ("try,result\n1,P\n2,F\n3,F\n", {"ones": "F", "column": "result"}),
        ("try,flags\n1,00\n2,a0\n3,10\n", {"ones": "!=0", "radix": "hex"}),
        ("try,flags\n1,10\n2,00\n3,01\n", {"ones": "0", "radix": "bin", "column": "flags[1]"}),
    ],
)
def test_logs(files, content, options):
    assert files.read(content, **options) == [0, 1, 1]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("try,v\n1,3.3\n2,NaN\n3,0\n", {"ones": ">1"}, "line 3, column 2: 'NaN' is not a value"),
        ("try,v\n1,OK\n2,\n3,OK\n", {"ones": "!=OK"}, "line 3, column 2: '' is not a value"),
        ("try,v\n1,OK\n2,OK\n", {"ones": ">OK", "column": 2}, "is no condition"),
        ("try,v\n1,OK\n2,OK\n", {"ones": "!=", "column": 2}, "is no condition"),
        ("t,up,v\n1,0,a\n2,1,b\n3,1,c\n", {"ones": "c"}, "no one column plainly holds"),
        ("timeout\n12\n13\n", {"ones": "timeout"}, "line 1: 'timeout' may be a header"),
        ("a0\n10\n11\n", {"radix": "hex", "column": "1[0]"}, "line 1: 'a0' may be a header"),
        (b"\0\1\1", {"ones": "1"}, "--ones does not apply to bytes"),
    ],
)
def test_refusals(files, content, options, words):
    assert words in files.refusal(content, **options)


@given(
    st.lists(st.integers(0, 255), min_size=1),
    st.sampled_from([("bin", "08b"), ("oct", "o"), ("dec", "d"), ("hex", "02X")]),
    st.integers(0, 7),
)
def test_a_bit_of_a_bus_in_the_given_radix(files, values, spelling, bit):
    content = "Sample in Buffer,Sample in Window,TRIGGER,d[7:0]\n"
    content += "".join(f"{n},{n},0,{value:{spelling[1]}}\n" for n, value in enumerate(values))
    expected = [value >> bit & 1 for value in values]
    assert files.read(content, column=f"d[{bit}]", radix=spelling[0]) == expected


def test_a_stated_radix_comes_first(files):
    content = "Sample in Buffer,d[7:0]\nRadix - UNSIGNED,UNSIGNED\n0,10\n1,16\n"
    assert files.read(content, column="d[4]", radix="hex") == [0, 1]
    with pytest.raises(InputError, match="choose from bin, oct"):
        Samples(files.path, radix="16")
