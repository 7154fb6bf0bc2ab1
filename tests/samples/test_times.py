"""The times of a table's rows, as instruments and logs spell them."""

from datetime import datetime, timedelta
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits.samples import table

pytestmark = pytest.mark.usefixtures("either_parser")

PULSE = [0] * 200 + [1] * 3 + [0] * 797
BITS = st.lists(st.integers(0, 1), min_size=2)


def changes(bits):
    """The index and the level of each change, and of the end."""
    steps = [n for n in range(len(bits)) if n == 0 or bits[n] != bits[n - 1]]
    return [(n, [*bits, 0][n]) for n in [*steps, len(bits)]]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("0ns,0\n200us,1\n203us,0\n1ms,0\n", {}),
        ("Elapsed;a\n0 s;0\n200,0 µs;1\n0,203 ms;0\n1 ms;0\n", {}),
        ("n,when,a\n1,0 ns,0\n2,200 μs,1\n3,203 us,0\n4,1 ms,0\n", {}),
        ("at,a\n12:00:00,0\n12:00:00.0002,1\n12:00:00.000203,0\n12:00:00.001,0\n", {}),
        ("Time [us],a\n0,0\n200,1\n203,0\n1000,0\n", {"time_unit": "ns"}),
        (
            "t,a\n1900000000,0\n1900000000.0002,1\n1900000000.000203,0\n1900000000.001,0\n",
            {"time_unit": "s"},
        ),
    ],
)
def test_changes_give_their_pulse_and_are_never_taken_for_samples(files, content, options):
    assert files.read(content, sample_rate="1MHz", **options) == PULSE
    assert "times are uneven" in files.refusal(content, **options)
    assert files.read(content, every_row=True) == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "content",
    [
        "when,a\n01/02/2030 10:00:00,0\n01/02/2030 10:00:07,1\n01/02/2030 10:00:08,1\n",
        "at,a\n0 s,0\n10 s,1\n1 min,1\n",
        "time;a\n0;0\n900;1\n1,000;1\n",
        "time,a\n1e999,0\n2e999,1\n3e999,1\n",
        "0 ns 0\n200 us 1\n1 ms 1\n",
    ],
)
def test_times_that_cannot_be_read_are_ignored_only_on_request(files, content):
    assert "--every-row" in files.refusal(content)
    assert files.read(content, every_row=True, column=3 if " us " in content else "a") == [0, 1, 1]


def test_a_column_of_durations_or_of_nothing_is_no_time_axis(files):
    assert files.read("a,time\n0,12 ms\n1,9 ms\n1,30 ms\n") == [0, 1, 1]
    assert files.read("time,a\n,1\n,0\n,1\n", column="a") == [1, 0, 1]


@given(BITS, st.sampled_from([10**6, 24 * 10**6, 500 * 10**6]), st.integers(0, 2 * 10**9))
def test_clock_times_keep_their_nanoseconds(files, bits, rate, start):
    rows = ""
    for index, bit in changes(bits):
        seconds, nanoseconds = divmod(start + round(index * 10**9 / rate), 10**9)
        moment = datetime(2030, 12, 31, 23, 59, 59) + timedelta(seconds=seconds)
        rows += f"{moment.isoformat()}.{nanoseconds:09}+01:00,{bit}\n"
    assert files.read("Time [s],D0\n" + rows, sample_rate=rate) == bits


@given(BITS, st.sampled_from([2, 3, 12, 16, 24, 48, 100, 400]), st.booleans())
def test_both_of_sigroks_ways_to_write_times(files, bits, megahertz, is_truncated):
    def time(index):
        return (index + 1) * (1000 // megahertz) if is_truncated else index * 1000 // megahertz

    content = f"; Channels (1/1): D0\n; Samplerate: {megahertz} MHz\nnanoseconds,logic\n"
    content += "".join(f"{time(index)},{bit}\n" for index, bit in changes(bits))
    assert files.read(content, sample_rate=f"{megahertz}MHz") == bits


@pytest.mark.parametrize("time", ["{} us", "12:00:00.{:06}", "2030-01-01T12:00:00.{:06}Z"])
def test_a_long_table_of_such_times_takes_the_fast_way(files, time):
    content = "time,a\n" + "".join(f"{time.format(n)},{n % 2}\n" for n in range(20_000))
    with patch.object(table._Table, "_read_rows", side_effect=AssertionError("the slow way")):
        assert files.read(content) == [0, 1] * 10_000


def test_a_dump_without_a_timescale(files):
    content = "$var wire 1 ! d $end $enddefinitions $end #0 0! #200 1! #203 0! #1000"
    assert "--time-unit" in files.refusal(content, sample_rate="1MHz")
    assert files.read(content, sample_rate="1MHz", time_unit="us") == PULSE
