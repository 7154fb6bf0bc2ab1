import dataclasses
import gzip
import subprocess
import sys
import tracemalloc

import click
import numpy as np
import pytest

from fewbits.cli.sample_options import sample_options
from fewbits.requirements.captures import READING_KEYS
from fewbits.samples import Samples
from fewbits.samples.request import CHUNK_SAMPLES, FORMATS, FileOptions, Request
from fewbits.spec.errors import InputError
from support import real_data


def python(code, stdin=b""):
    command = [sys.executable, "-c", "import sys; from fewbits.samples import Samples; " + code]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("ringOsc-nist.bin", {}, ("bytes", 1_000_000, 499_035)),
        ("truerand_1bit.bin", {}, ("bytes", 1_000_000, 500_433)),
        ("infnoise_raw.bin", {"format": "packed"}, ("packed", 9_732_096, 4_918_954)),
        ("data.e", {}, ("text", 1_004_882, 502_487)),
        ("dcf77_1800s_100Hz.txt", {}, ("text", 180_000, 25_405)),
        ("dhrystone_branches.log", {}, ("table", 29_901, 14_403)),
        ("spi_flash_read.vcd", {"signal": "Channel_1", "clock": "Channel_3"}, ("vcd", 640, 520)),
    ],
)
def test_real_recordings(name, options, expected):
    samples = Samples(real_data(name), **options)
    bits = np.concatenate([chunk["sample"] for chunk in samples])
    assert (samples.format, len(bits), bits.sum()) == expected


def test_a_pipe():
    code = "s = Samples('-'); print(sum(c['sample'].sum() for c in s), s.format, s.progress)"
    assert python(code, gzip.compress(b"011\n" * 500_000)) == "1000000 text None\n"


def test_small_inputs_import_nothing_heavy(files):
    files.open("time,bit\n5,1\n")
    code = f"list(Samples({str(files.path)!r})); print(*sys.modules)"
    assert not {"pyarrow", "amaranth", "numba", "scipy"} & set(python(code).split())


def test_a_vcd_needs_no_pywellen(files):
    files.open("$var wire 1 ! d $end $enddefinitions $end #0 1! #2", sample_rate=1, time_unit="s")
    code = f"list(Samples({str(files.path)!r}, sample_rate=1, time_unit='s')); print(*sys.modules)"
    assert "pywellen" not in python(code).split()


def test_paths_that_cannot_be_read(tmp_path, files):
    with pytest.raises(InputError, match="absent: cannot be read: no such file"):
        Samples(tmp_path / "absent")
    with pytest.raises(InputError, match="is a directory"):
        Samples(str(tmp_path))
    assert files.refusal(b"") == "has no samples"


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (b"\xa5", {"format": "packed", "column": 1}, "--column does not apply to packed"),
        (b"\xa5", {"lsb_first": True}, "or pass --format packed"),
        (b"0101", {"signal": "a"}, "--signal does not apply to text"),
        (b"bit\n0", {"lsb_first": True}, "--lsb-first does not apply to table"),
        (b"\0\1", {"channels": 2}, "bytes input has no channels"),
        (b"\xa5", {"format": "packed", "alphabet": 4}, "packed input cannot hold 4"),
    ],
)
def test_options_are_never_ignored(files, content, options, words):
    assert words in files.refusal(content, **options)


def test_progress_and_reading_once(files, caplog):
    caplog.set_level("INFO", "fewbits")
    samples = files.open(bytes(4 * CHUNK_SAMPLES))
    assert (samples.path, samples.progress) == (files.path, 0)
    assert [samples.progress for _ in samples] == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.04)
    assert caplog.messages[-1] == "Read 4,194,304 samples (100%)"
    with pytest.raises(InputError, match="have been read"):
        list(samples)


@pytest.mark.parametrize(
    ("format", "write"),
    [
        ("packed", lambda file, count: file.write(bytes(count // 8))),
        ("bytes", lambda file, count: file.write(bytes(count))),
        ("text", lambda file, count: file.write(b"0" * count)),
        ("npy", lambda file, count: np.save(file, np.zeros(count, bool))),
    ],
)
def test_memory_stays_far_below_the_input(files, format, write):
    count = 40_000_000
    with files.path.open("wb") as file:
        write(file, count)
    tracemalloc.start()
    sizes = [len(chunk["sample"]) for chunk in Samples(files.path, format=format)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (sum(sizes), max(sizes)) == (count, CHUNK_SAMPLES)
    assert peak < count / 3


def test_the_command_line_offers_the_keywords_of_the_reader():
    command = click.command()(sample_options(lambda **options: options))
    keywords = {field.name for field in dataclasses.fields(Request)}
    keywords -= {"alphabet", "channels", "for_rate"}
    assert {option.name for option in command.params} == keywords - {"out_of"}  # only fit has it
    assert set(FileOptions.__annotations__) == keywords - {"out_of"}
    assert set(READING_KEYS) == keywords - {"channel_column"}
    assert tuple(command.params[0].metavar.split("|")) == FORMATS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.random.default_rng(0).integers(2, size=200).astype("<i4").tobytes(), "4 bytes"),
        (np.random.default_rng(0).integers(2, size=200).astype(">u2").tobytes(), "2 bytes"),
        (b"00\n01\n01\n" * 10, "line 1: '00'"),
        (b"0\n1\n0\n10\n0\n11\n1\n", "line 4: '10'"),
    ],
    ids=["int32", "uint16", "hex", "counts"],
)
def test_numbers_are_not_taken_for_several_samples(tmp_path, content, cause):
    (tmp_path / "samples").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Samples(tmp_path / "samples")
