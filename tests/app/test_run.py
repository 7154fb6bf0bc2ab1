"""`run` and `demo`, as users call them."""

import errno
import subprocess
import sys

import numpy as np
import pytest

from fewbits import Counter, run
from fewbits.rtl import counter
from fewbits.rtl.logic import nudge
from fewbits.streams import outputs

BITS = "0011111000"
DECISIONS = [1, 1, 1, 0, 0, 0, 0, 0, 0, 0]


@pytest.fixture
def bits(tmp_path):
    path = tmp_path / "bits.txt"
    path.write_text(BITS)
    return path


def test_it_says_what_it_read_and_what_was_decided(cli, bits):
    figures = cli("run", "counter", bits, "--json").json
    assert figures == {
        "core": "counter:states=16",
        "format": "text",
        "samples": 10,
        "ones": 5,
        "mismatches": 0,
        "decision": 0,
        "occupancy": [0.7, 0.3],
        "changes": 2,
        "first_change": 1,
    }


@pytest.mark.parametrize("keyword", ["colum", "out_of", "alphabet"])
def test_a_keyword_that_is_not_for_reading_samples_is_refused(keyword):
    with pytest.raises(TypeError, match=keyword):
        run("counter", [0, 1], **{keyword: 2})


def test_arrays_keep_their_outputs():
    result = run(Counter(states=4), [int(bit) for bit in BITS])
    assert result.outputs["decision"].tolist() == [1, 1, 1, 0, 0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.txt", np.loadtxt),
        ("out.csv", lambda path: np.loadtxt(path, skiprows=1)),
        ("out.npy", np.load),
        ("out.bin", lambda path: np.fromfile(path, np.uint8)),
    ],
)
def test_outputs_are_saved(cli, bits, name, read):
    assert cli("run", "counter", bits, "-o", name).status == 0
    assert read(name).tolist() == DECISIONS


def test_waveforms_are_recorded(cli, bits, tmp_path):
    assert cli("run", "counter", bits, "--vcd", "waves.vcd", "--json").json["changes"] == 2
    assert " decision $end" in (tmp_path / "waves.vcd").read_text()


def test_a_mismatch_fails_and_names_the_sample(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        counter, "nudge", lambda level, rising, top: nudge(level, rising=rising, top=top - 1)
    )
    (tmp_path / "ramp.txt").write_text("1" * 20 + "0" * 20)
    outcome = cli("run", "counter", "ramp.txt")
    assert outcome.refused("sample 27", "decision is 1", "model's is 0", status=1)


def test_an_input_is_never_overwritten(cli, bits, tmp_path):
    (tmp_path / "link.txt").symlink_to(bits)
    for option, name in [("-o", "bits.txt"), ("-o", "link.txt"), ("--vcd", "./bits.txt")]:
        assert cli("run", "counter", bits, option, name).refused("is an input")
    assert bits.read_text() == BITS


@pytest.mark.parametrize(
    ("fault", "cause", "status"),
    [(OSError(errno.ENOSPC, "No space left"), "No space", 2), (KeyboardInterrupt(), "", 130)],
)
def test_a_full_disk_or_ctrl_c_leaves_the_old_output(
    cli, bits, tmp_path, monkeypatch, fault, cause, status
):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr(outputs, "_lines", fail)
    (tmp_path / "out.txt").write_text("old")
    outcome = cli("run", "counter", bits, "-o", "out.txt")
    assert (outcome.status, cause in outcome.err) == (status, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "bits.txt": BITS,
        "out.txt": "old",
    }


def test_a_bad_sample_late_in_a_file_leaves_no_output(cli, tmp_path):
    (tmp_path / "long.txt").write_text("10\n" * 2_000_000 + "2\n")
    assert cli("run", "counter", "long.txt", "-o", "out.npy").refused("line 2000001")
    assert [path.name for path in tmp_path.iterdir()] == ["long.txt"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "counter"], "FILE"),
        (["run", "counter", "absent.txt"], "absent.txt"),
        (["run", "counter:states=0", "bits.txt"], "states"),
        (["run", "counter", "bits.txt", "-o", "no/such/folder.txt"], "cannot write"),
        (["run", "counter", "bits.txt", "--colour"], "--colour"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_usage_gets_one_line(cli, bits, arguments, cause):
    assert cli(*arguments).refused(cause)


def test_the_demo_shows_both_papers(cli):
    rows = cli("demo", "--json").json
    assert [row["flip_flops"] for row in rows[:3]] == [4, 9, 17]
    assert [row["decision"] for row in rows[:3]] == [0, 1, 2]
    assert rows[3]["envelope"] == pytest.approx(19 / 23)
    assert rows[4]["score"] > 0.6
    assert {row["mismatches"] for row in rows} == {0}


def test_the_demo_takes_a_file(cli, bits):
    shown = cli("demo", bits).out
    assert all(word in shown for word in ("counter", "block", "star", "predictor", "as text"))


@pytest.mark.parametrize(("module", "unwanted"), [("golden", "amaranth"), ("cli", "numpy")])
def test_imports_stay_lazy(module, unwanted):
    check = f"import sys, fewbits.{module}; sys.exit('{unwanted}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_the_file_behind_standard_output_is_not_replaced(bits, tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("precious")
    with log.open("a") as appended:
        command = [sys.executable, "-m", "fewbits", "run", "counter", bits, "-o", log]
        result = subprocess.run(command, stdout=appended, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, log.read_text()) == (2, "precious")


def test_a_window_of_ten_million_samples_needs_no_table():
    result = run("window:length=1e7", np.zeros(10**7 + 1, np.uint8), keep=False)
    assert (result.first_change, result.mismatches) == (10**7, 0)
