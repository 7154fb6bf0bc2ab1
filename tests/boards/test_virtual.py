"""The synthesized top at gate level, behind a pseudo-terminal and the unchanged host code."""

import signal
import subprocess
import sys

import numpy as np
import pytest
import serial
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits import CheckError
from fewbits.boards import host
from fewbits.boards.catalog import BOARDS
from fewbits.boards.netlist import BoardDesign
from fewbits.boards.protocol import IDENTITY, QUEUE_BYTES, RELEASE, TAKE, Opcode, command
from fewbits.boards.terminal import terminal
from fewbits.boards.virtual import VirtualBoard
from fewbits.golden.model import model
from fewbits.samples import Samples
from support import coin, drifting, real_data

# Clearing its table takes as long as 34 bytes do on the line.
PREDICTOR = fewbits.load("predictor:order=12,width=3")
DECIDER = fewbits.load("counter:states=16")
SAMPLES = drifting(600, stretch=50)
STEPS = 9 + len(IDENTITY) + 4
"""Where the samples begin, after the greeting, the identity and its checksum."""


@pytest.fixture(scope="module")
def board():
    return VirtualBoard(BoardDesign(PREDICTOR, BOARDS["icebreaker"]))


@pytest.fixture
def port(board):
    with terminal(board.exchange) as path:
        yield path


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(host, "PATIENCE_SECONDS", 0.6)


def tampering(position, change):
    """A wire that puts the bytes `change(byte)` in the place of the byte at `position`."""
    passed = 0

    def wire(data):
        nonlocal passed
        index, passed = position - passed, passed + len(data)
        if not 0 <= index < len(data):
            return data
        return data[:index] + bytes(change(data[index])) + data[index + 1 :]

    return wire


def faulty(board, direction, wire):
    if direction == "to the board":
        return terminal(lambda sent: board.exchange(wire(sent)))
    return terminal(lambda sent: wire(board.exchange(sent)))


both_ways = pytest.mark.parametrize("direction", ["to the board", "to the host"])


def test_ten_thousand_real_samples_pass(port):
    samples = next(iter(Samples(real_data("ringOsc-nist.bin"))))["sample"][:10_000]
    run = fewbits.run(PREDICTOR, samples, port=port)
    assert (run.samples, run.mismatches) == (10_000, 0)
    assert run.score > 0.6


def test_each_run_starts_from_reset(port):
    expected = model(PREDICTOR).feed({"sample": SAMPLES})["guess"]
    for _ in range(2):
        assert np.array_equal(fewbits.run(PREDICTOR, SAMPLES, port=port).outputs["guess"], expected)


def test_a_run_follows_one_that_was_cut_off_in_a_full_batch(port):
    with serial.Serial(port) as line:
        line.write([command(Opcode.RESET, TAKE)] + [command(Opcode.STEP, 1)] * host.BATCH_BYTES)
    assert fewbits.run(PREDICTOR, SAMPLES, port=port).mismatches == 0


def test_a_whole_queue_survives_a_stalled_core_and_a_fast_host(board, monkeypatch):
    monkeypatch.setattr(board, "bit_clocks", board.bit_clocks * 0.98)
    samples = SAMPLES[: QUEUE_BYTES - 1]
    reset = bytes([command(Opcode.RESET, TAKE)])
    answers = board.exchange(reset + (samples | command(Opcode.STEP)).tobytes())
    assert answers == reset + model(PREDICTOR).feed({"sample": samples})["guess"].tobytes()


@both_ways
@pytest.mark.parametrize("position", [3, STEPS + 100, STEPS + host.BATCH_BYTES + 3])
def test_a_dropped_byte_is_reported_as_one(board, impatient, direction, position):
    with faulty(board, direction, tampering(position, lambda byte: [])) as port:
        with pytest.raises(CheckError, match="a byte was lost"):
            fewbits.run(PREDICTOR, SAMPLES, port=port)
        assert fewbits.run(PREDICTOR, SAMPLES[:50], port=port).mismatches == 0


@both_ways
@given(position=st.integers(9, STEPS + 43), flips=st.integers(1, 255))
def test_a_damaged_byte_is_neither_a_mismatch_nor_another_core(board, direction, position, flips):
    with faulty(board, direction, tampering(position, lambda byte: [byte ^ flips])) as port:
        with pytest.raises(CheckError, match="a byte was damaged"):
            fewbits.run(PREDICTOR, SAMPLES[:40], port=port)


@both_ways
def test_a_damaged_greeting_is_reported(board, impatient, direction):
    with faulty(board, direction, tampering(8, lambda byte: [byte ^ 1])) as port:
        with pytest.raises(CheckError, match="greeting was damaged"):
            fewbits.run(PREDICTOR, SAMPLES, port=port)


@pytest.mark.parametrize("answered", [0, STEPS + 100])
def test_a_silent_board_is_reported_as_one(board, impatient, answered):
    def dying(sent):
        nonlocal answered
        answers = board.exchange(sent)[:answered]
        answered -= len(answers)
        return answers

    with terminal(dying) as port, pytest.raises(CheckError, match="the board is silent"):
        fewbits.run(PREDICTOR, SAMPLES, port=port)


def test_another_core_is_refused(cli, port, tmp_path):
    np.save(tmp_path / "bits.npy", SAMPLES)
    outcome = cli("run", f"{PREDICTOR},seed=2", "bits.npy", "--port", port, "-o", "out.txt")
    assert outcome.refused("holds another core", "seed=2", status=1)
    assert not (tmp_path / "out.txt").exists()


def test_a_device_that_only_chatters_is_no_board():
    with terminal(lambda sent: b"login: " * 100) as port, pytest.raises(CheckError) as error:
        fewbits.run(DECIDER, SAMPLES, port=port)
    assert "no fewbits board" in str(error.value)


def test_a_port_that_is_missing_or_is_a_file_is_bad_input(cli, tmp_path):
    np.save(tmp_path / "bits.npy", SAMPLES)
    for port in ("nowhere", "bits.npy"):
        assert cli("run", "counter", "bits.npy", "--port", port).refused("cannot open", port)


def test_a_pin_is_sampled_at_its_rate_except_while_a_host_has_the_core():
    board = VirtualBoard(BoardDesign(DECIDER, BOARDS["icestick"], pin="78", rate=10_000))
    period = 1200

    def leds_after(samples, level):
        board.pin = level
        board.wait(samples * period)
        return board.leds

    assert leds_after(20, level=1) == 0
    # From the top, the eighth zero is the first to reach the lower half.
    assert [leds_after(7, level=0), leds_after(1, level=0)] == [0, 1]
    board.exchange(bytes([command(Opcode.RESET, TAKE)]))
    assert leds_after(20, level=0) == 0
    board.exchange(bytes([command(Opcode.RESET, RELEASE)]))
    assert leds_after(2, level=0) == 1
    with terminal(board.exchange) as port:
        assert fewbits.run(DECIDER, coin(0.8, 300), port=port).decision == 0
        with serial.Serial(port, timeout=5) as line:  # its answer shows that the run's end arrived
            line.write(b"*")
            assert line.read_until(b"*").endswith(b"*")
    assert leds_after(20, level=0) == 1


def test_leds_that_are_wired_low_light_all_the_same(board):
    reset, one = command(Opcode.RESET, TAKE), command(Opcode.STEP, 1)
    assert (board.exchange(bytes([reset]))[-1], board.leds) == (reset, 0)
    assert (board.exchange(bytes([reset] + [one] * 40))[-1], board.leds) == (1, 1)


def test_the_command_serves_until_it_is_interrupted(board):
    program = [sys.executable, "-m", "fewbits", "virtual", str(PREDICTOR)]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = process.stdout.readline().strip()
            assert fewbits.run(PREDICTOR, SAMPLES, port=port).samples == len(SAMPLES)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_only_ice40_boards_can_be_virtual(cli):
    assert cli("virtual", "counter", "--board", "ulx3s").refused("icebreaker, icestick, hx8k")
