import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits.samples import Samples
from fewbits.spec.errors import InputError


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@settings(derandomize=True)
@given(st.binary(min_size=1))
def test_packed(files, content):
    bits = [[int(bit) for bit in f"{byte:08b}"] for byte in content]
    assert files.read(content, format="packed") == [bit for byte in bits for bit in byte]
    reverse = [bit for byte in bits for bit in byte[::-1]]
    assert files.read(content, format="packed", lsb_first=True) == reverse


@settings(derandomize=True)
@given(st.lists(st.integers(0, 1), min_size=1))
def test_one_bit_per_byte_needs_no_flag(files, bits):
    assert files.read(bytes(bits)) == bits


def test_every_byte_is_a_symbol_of_the_largest_alphabet(files):
    assert files.read(bytes(range(256)), alphabet=256) == list(range(256))


def test_a_late_high_byte_asks_for_packed(files):
    message = files.refusal(bytes(3_000_000) + b"\x80")
    assert message.startswith("index 3000000: 128")
    assert "--format packed" in message


@pytest.mark.parametrize("dtype", ["<i8", ">i4", "<u2"])
@pytest.mark.parametrize("p", [1e-5, 1 - 1e-5])
def test_rare_events_in_wide_integers(files, dtype, p):
    bits = np.random.default_rng(0).random(2_000_000) < p
    content = bits.astype(dtype).tobytes()
    assert f"integers of {dtype[-1]} bytes" in files.refusal(content)
    assert sum(len(c["sample"]) for c in files.open(content, format="bytes")) == len(content)
    assert sum(len(c["sample"]) for c in files.open(bits.tobytes())) == len(bits)


def test_packed_bits_may_start_like_a_byte_order_mark(files):
    content = b"\xff\xfe" + np.random.default_rng(0).bytes(100)
    assert "--format packed" in files.refusal(content)
    assert files.read(content, format="packed")[:16] == [1] * 15 + [0]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", ">i4", "uint64", "float16", "float64"])
@pytest.mark.parametrize("shape", [(3,), (3, 1), (1, 3)])
def test_arrays(files, dtype, shape):
    array = np.array([0, 1, 1], dtype).reshape(shape)
    assert files.read(npy(array)) == [0, 1, 1]
    assert [chunk["sample"].tolist() for chunk in Samples(array)] == [[0, 1, 1]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (npy([0, 1, 256]), "index 2: 256 is not a sample"),
        (npy([0, -1]), "index 1: -1"),
        (npy([0.5]), "index 0: 0.5"),
        (npy([0, np.nan]), "index 1: nan"),
        (npy(np.array([0, None])), "pickled"),
        (npy(np.zeros((2, 2))), "shape (2, 2)"),
        (npy([]), "has no samples"),
        (npy([0, 1, 1])[:-1], "cut short of its 3 samples"),
        (npy([0, 1, 1])[:20], "no valid .npy header"),
        (npy([0]) + npy([1]), "data after its array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy(files, content, words):
    assert words in files.refusal(content)


def test_an_npy_header_is_never_read_as_bits(files):
    assert "leave out --format packed" in files.refusal(npy([0, 1]), format="packed")


def test_a_bank_in_memory():
    samples = Samples({"sample": np.array([1, 9, 0])[::2], "channel": [300, 0]}, channels=301)
    (chunk,) = samples
    assert (samples.format, samples.path, samples.progress) == ("array", None, 1)
    assert (chunk["sample"].tolist(), chunk["channel"].tolist()) == ([1, 0], [300, 0])
    assert (chunk["sample"].dtype, chunk["channel"].dtype) == (np.uint8, np.uint32)
    assert chunk["sample"].flags.c_contiguous


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([], {}, "has no samples"),
        (["0", "1"], {}, "booleans or whole numbers"),
        ([[0], [0, 1]], {}, "different lengths"),
        (np.ma.array([0, 1], mask=[0, 1]), {}, "masked"),
        ([0], {"format": "packed"}, "--format does not apply"),
        ([0], {"column": 1}, "--column does not apply"),
        ([0], {"channels": 2}, "needs the keys"),
        ({"sample": [0], "channel": [0]}, {}, "needs the keys"),
        ({"sample": [0, 1], "channel": [0]}, {"channels": 2}, "2 samples and 1 channels"),
        ({"sample": [0], "channel": [4]}, {"channels": 4}, "4 is not a channel"),
        ([0], {"alphabet": 257}, "alphabet must be from 2 to 256"),
        ([0], {"channels": 65_537}, "channels must be from 1 to 65,536"),
        ([0], {"format": "csv"}, "no --format 'csv'; choose from text"),
        ([0], {"channel_column": 1}, "is for a bank"),
    ],
)
def test_bad_data(data, options, words):
    with pytest.raises(InputError, match=words):
        Samples(data, **options)
