"""Files as logic analysers, on-chip probes and simulators save them."""

import gzip
import io
import shutil
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits.samples import Samples
from fewbits.samples.request import CHUNK_SAMPLES

TEN = [0, 1, 1, 0, 1, 0, 0, 1, 1, 1]


def saved(name):
    return (Path(__file__).parent / "files" / name).read_bytes()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ila.csv", {"column": "rx/bad"}),
        ("ila.csv", {"signal": "bad"}),
        ("ila.csv", {}),
        ("signaltap.csv", {"column": 2}),
        ("signaltap.csv", {"column": "bad"}),
        ("sigrok.csv", {"column": "BAD"}),
        ("capture.sr", {"signal": "BAD"}),
        ("capture.sr", {"signal": "BAD", "sample_rate": "1MHz"}),
        ("no_clock.vcd", {"signal": "BAD", "sample_rate": "1MHz"}),
        ("no_clock.vcd", {"sample_rate": 1e6}),
        ("bus.vcd", {"signal": "flags[1]", "clock": "clk"}),
        ("wave.fst", {"signal": "bad", "clock": "clk"}),
        ("wave.fst", {"signal": "flags[1]", "clock": "clk"}),
        ("padded.txt.xz", {}),
        ("ila_steps.vcd", {"signal": "bad"}),
        ("numbered.csv", {"signal": "2"}),
        ("volts.csv", {"column": 2, "ones": ">1.65"}),
        ("status.csv", {"column": "result", "ones": "Timeout"}),
        ("ila_no_radix.csv", {"column": "flags[0]", "radix": "hex"}),
        ("capture.ila", {}),
        ("odd_rate.sr", {"signal": "BAD"}),
        ("odd_rate.sr", {"signal": "BAD", "sample_rate": "4MHz"}),
        ("unknown_first.vcd", {"signal": "bad", "clock": "clk"}),
    ],
)
def test_the_same_ten_samples(files, name, options, pack):
    assert files.read(pack(saved(name)), **options) == TEN


@pytest.mark.parametrize(
    ("name", "options", "samples", "ones"),
    [
        ("changes_only.csv", {"sample_rate": "1MHz"}, 1000, 3),
        ("changes_only.csv", {"every_row": True}, 6, 2),
        ("unit_times.csv", {"column": "pin a", "sample_rate": "1MHz"}, 1000, 3),
        ("clock_times.csv", {"sample_rate": "1MHz"}, 1000, 3),
        ("no_unit.csv", {"sample_rate": "1MHz", "time_unit": "us"}, 1000, 3),
        ("sigrok_24MHz.csv", {"sample_rate": "24MHz"}, 1200, 600),
        ("yes.csv", {"column": "error"}, 6, 2),
        ("words.hex", {}, 96, 49),
        ("words.hex", {"format": "hex"}, 96, 49),
    ],
)
def test_counts(files, name, options, samples, ones):
    bits = files.read(saved(name), **options)
    assert (len(bits), sum(bits)) == (samples, ones)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("changes_only.csv", {}, "times are uneven at 0.0004; pass --sample-rate"),
        ("changes_only.csv", {"column": 2, "format": "table"}, "times are uneven"),
        (
            "ila_bus_only.csv",
            {},
            "[N] for a bit of a bus: Sample in Window, TRIGGER, rx/level[3:0]",
        ),
        ("ila.csv", {"column": "level[4]"}, "has nothing named 'level[4]'"),
        ("ila.csv", {"column": "level"}, "line 4, column 5: '3' is not a sample"),
        ("ila.csv", {"sample_rate": "1MHz"}, "does not state the unit"),
        ("yes.csv", {}, "no one column plainly holds the samples"),
        ("sigrok.csv", {}, "UP, BAD"),
        ("sigrok.csv", {"column": "BAD", "sample_rate": 1}, "no column of rising times"),
        ("capture.sr", {}, "needs --signal; its signals are UP, BAD"),
        ("no_clock.vcd", {}, "needs --clock or --sample-rate"),
        ("wave.fst", {"signal": "bad"}, "needs --clock"),
        ("wave.fst", {"format": "packed"}, "leave out --format packed"),
        ("unit_times.csv", {"column": "pin a"}, "pass --sample-rate"),
        ("sigrok_24MHz.csv", {}, "pass --sample-rate"),
        ("no_unit.csv", {"sample_rate": "1MHz"}, "give --time-unit"),
        ("ila_steps.vcd", {"signal": "bad", "sample_rate": "100MHz"}, "leave out --sample-rate"),
        ("ila_no_radix.csv", {"column": "flags[0]"}, "give --radix"),
        ("volts.csv", {"column": 2}, "--ones"),
        ("status.csv", {"column": "result"}, "--ones"),
        ("analyser.bin", {}, "another program's format"),
        ("huge.csv", {"sample_rate": "1GHz"}, "over 10^12 samples"),
        ("join.bz2", {}, "is cut short or corrupt"),
    ],
)
def test_refusals(files, name, options, words):
    assert words in files.refusal(saved(name), **options)


@pytest.mark.parametrize("name", ["wave.fst", "weak.ghw", "capture.sr"])
@pytest.mark.parametrize("share", [0.7, 0.8])
def test_a_binary_file_cut_short(files, name, share):
    content = saved(name)[: int(share * len(saved(name)))]
    signal = "ring[0]" if name == "weak.ghw" else "bad"
    assert "cut short" in files.refusal(content, signal=signal, clock="clk")


def test_fst_is_refused_without_pywellen(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "pywellen", None)
    assert "need pywellen" in files.refusal(saved("wave.fst"), signal="bad", clock="clk")


def test_a_buffer_that_is_mostly_unknown(files):
    rows = "".join(f"{row}, {'X' if row < 3000 else row % 2}, \n" for row in range(3004))
    assert files.read("Data:\ntime unit: ns, bad, \n" + rows) == [0, 1, 0, 1]


def test_skipped_rows_are_mentioned(files, caplog):
    files.read(saved("signaltap.csv"), column=2)
    assert "Skipped 1 leading row" in caplog.text


@pytest.mark.parametrize("name", ["weak.vcd", "weak.ghw", "weak.fst"])
def test_weak_levels_in_a_vector_from_ghdl(files, name):
    assert files.read(saved(name), signal="ring", clock="clk", alphabet=16) == [5, 10, 5, 10]
    assert files.read(saved(name), signal="ring[2]", clock="clk") == [1, 0, 1, 0]
    assert files.read(saved(name), signal="ring[2]", clock="!clk") == [0, 1, 0, 1]
    assert files.read(saved(name), signal="ring[3]", clock="clk", valid="!ring[2]") == [1, 1]


def test_a_bit_has_its_declared_index(files):
    assert files.read(saved("weak.vcd"), signal="rising[3]", clock="clk") == [1] * 4
    assert "is not a sample" in files.refusal(saved("weak.vcd"), signal="rising[1]", clock="clk")


SPELLINGS = {
    "HEX": "{:03x}".format,
    "BINARY": "{:012b}".format,
    "OCTAL": "{:04o}".format,
    "UNSIGNED": str,
    "SIGNED": lambda value: str(value - 4096 * (value >= 2048)),
}


@given(
    st.lists(st.integers(0, 4095), min_size=1), st.sampled_from(list(SPELLINGS)), st.integers(0, 11)
)
def test_a_bit_of_a_bus_in_the_stated_radix(files, values, radix, bit):
    cells = list(enumerate(map(SPELLINGS[radix], values)))
    vivado = "Sample in Buffer,Sample in Window,TRIGGER,top/d[15:4]\n"
    vivado += f"Radix - UNSIGNED,UNSIGNED,UNSIGNED,{radix}\n"
    vivado += "".join(f"{row},{row},0,{cell}\n" for row, cell in cells)
    signaltap = f"Groups:\nrx:u|d[15..4] =, rx:u|d[15], rx:u|d[4],  {radix.lower()}\n\nData:\n"
    signaltap += "time unit: ns, rx:u|up, rx:u|d[15..4], \n0, X, XXX, \n1, X, XXX, \n"
    signaltap += "".join(f"{row + 2}, 1, {cell}, \n" for row, cell in cells)
    for content in (vivado, signaltap):
        assert files.read(content, column=f"d[{bit + 4}]") == [v >> bit & 1 for v in values]


def test_a_radix_is_not_guessed(files):
    content = "Sample in Buffer,Sample in Window,TRIGGER,d[7:0]\n0,0,0,10\n1,1,1,11\n"
    assert "does not state the radix" in files.refusal(content, column="d[4]")


@pytest.mark.parametrize(
    "content",
    [
        "time,lane,status\n0,0,ok\n1,1,ok\n2,0,ok\n",
        "time,up,status\n0,0,ok\n1,1,bad\n2,1,ok\n",
        "time,up,errors\n0,1,0\n1,1,5\n2,1,7\n3,1,9\n",
        "0.0,0\n0.4,1\n0.5,0\n0.9,0\n",
        "cycle,bad\n0,0\n17,1\n18,0\n90,1\n",
        "Time [s],D0\n2027-01-04T10:00:00.0Z,0\n2027-01-04T10:00:00.4Z,1\n2027-01-04T10:00:03Z,0\n",
    ],
)
def test_tables_that_would_need_a_guess(files, content):
    assert files.refusal(content)


def test_one_missing_row_in_a_long_table(files):
    rows = [f"{row / 3e6:.9f},{row % 2}\n" for row in range(200_000)]
    assert len(files.read("Time [s],D0\n" + "".join(rows))) == len(rows)
    del rows[150_000]
    assert "uneven at 0.049999667" in files.refusal("Time [s],D0\n" + "".join(rows))


@given(
    st.lists(st.integers(0, 1), min_size=2),
    st.sampled_from([10**6, 3 * 10**6, 24 * 10**6, 156_250_000]),
    st.integers(-(10**9), 10**9),
)
def test_changes_with_rounded_times_give_back_their_samples(files, bits, rate, start):
    changes = [n for n in range(len(bits)) if n == 0 or bits[n] != bits[n - 1]]
    rows = [(Fraction(start + n, rate), [*bits, 0][n]) for n in [*changes, len(bits)]]
    table = "Time [s],Channel 0\n" + "".join(f"{float(t):.9f},{bit}\n" for t, bit in rows)
    assert files.read(table, sample_rate=rate) == bits
    dump = "$timescale 100ps $end $var wire 1 ! d $end $enddefinitions $end\n"
    dump += "".join(f"#{round((t + 1000) * 10**10)} {bit}!\n" for t, bit in rows)
    assert files.read(dump, sample_rate=rate) == bits


def test_a_change_just_after_a_step_is_not_seen_early(files):
    content = "time (ns),d\n0,0\n1001,1\n3000,0\n3001,1\n"
    assert files.read(content, sample_rate="1MHz") == [0, 0, 1, 0]


def test_a_long_quiet_stretch_comes_in_chunks(files):
    chunks = files.open("Time [s],d\n0,0\n3.0,1\n3.5,1\n", sample_rate="1MHz")
    sizes, ones = zip(*((len(c["sample"]), int(c["sample"].sum())) for c in chunks), strict=True)
    assert (sum(sizes), max(sizes), sum(ones)) == (3_500_000, CHUNK_SAMPLES, 500_000)


def test_a_table_with_a_clock_and_a_qualifier(files):
    content = "Time [s],C,D,V\n0,0,1,1\n.1,1,0,1\n.5,0,0,0\n.6,1,0,1\n.7,0,0,1\n2,1,1,1\n"
    assert files.read(content, column="D", clock="C") == [1, 0, 0]
    assert files.read(content, column="D", clock="C", valid="V") == [1, 0]


def session(chunks):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("version", "2")
        archive.writestr("metadata", "[device 1]\nprobe1=0\nprobe19=rx bad\nunitsize=3\n")
        for name, chunk in chunks.items():
            archive.writestr(name, chunk)
    return file.getvalue()


def test_a_session_with_many_probes_and_chunks(files):
    units = np.random.default_rng(0).integers(256, size=(100, 3), dtype=np.uint8)
    chunks = {f"logic-1-{n + 1}": units.tobytes()[25 * n :][:25] for n in range(12)}
    expected = (units[:, 2] >> 2 & 1).tolist()
    assert files.read(session(dict(sorted(chunks.items()))), signal="rx bad") == expected
    assert files.read(session({"logic-1": units.tobytes()}), signal="rx bad") == expected
    del chunks["logic-1-4"]
    assert "logic-1-4" in files.refusal(session(chunks), signal="0")


@pytest.mark.skipif(not shutil.which("sigrok-cli"), reason="sigrok-cli is not installed")
@pytest.mark.parametrize(
    ("output", "options"),
    [
        ("srzip", {}),
        ("csv", {}),
        ("csv:time=true", {}),
        ("csv:label=off", {}),
        ("vcd", {"sample_rate": "200kHz"}),
    ],
)
def test_what_sigrok_itself_writes(tmp_path, output, options):
    def record(output):
        demo = ["sigrok-cli", "-d", "demo:logic_channels=12:analog_channels=0", "--samples", "2000"]
        subprocess.run([*demo, "-O", output, "-o", tmp_path / output], check=True)
        return tmp_path / output

    units = np.fromfile(record("binary"), "<u2")
    chunks = Samples(record(output), signal="D9", **options)
    assert np.array_equal(np.concatenate([chunk["sample"] for chunk in chunks]), units >> 9 & 1)
