"""A hosted bank's bundle, and its C header at work on the model."""

import ctypes
import subprocess
from collections import deque

import numpy as np
import pytest

import fewbits
from fewbits import Counter, HostedBank
from fewbits.documents.host_driver import driver
from fewbits.golden.hosted_bank import HostedBankModel
from fewbits.golden.model import model
from fewbits.rtl.hosted_bank import state_fields
from fewbits.sim.vectors import vectors_for
from simulators import call, needs, passed

CORE = HostedBank(channels=6, decider=Counter(states=4), events=4)
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
FIRMWARE = """
#include <stdint.h>
typedef uint32_t Bus(uint32_t offset, int write, uint32_t word);
#define DUT_READ(base, offset) ((Bus *)(base))(offset, 0, 0)
#define DUT_WRITE(base, offset, word) ((Bus *)(base))(offset, 1, word)
#include "dut_host.h"

uint32_t follow(uintptr_t base, uint8_t *decisions) { return dut_follow(base, decisions); }
uint32_t first(void) { return DUT_FIRST_DECISION; }
int level(uintptr_t base, uint32_t channel, int clear)
{
    uint32_t state[DUT_STATE_WORDS];
    if (dut_command(base, channel, clear, state) < 0)
        return -1;
    return (int)dut_part(state, DUT_STATE_LEVEL_SHIFT, DUT_STATE_LEVEL_BITS);
}
"""


class Board:
    """The model behind a plain bus, with the next of `samples` offered on every clock."""

    def __init__(self, samples):
        self.bank, self.samples = HostedBankModel(CORE, state_fields(CORE)), deque(samples)
        kinds = ctypes.c_uint32, ctypes.c_uint32, ctypes.c_int, ctypes.c_uint32
        self.base = ctypes.CFUNCTYPE(*kinds)(self.access)

    def access(self, offset, write, word):
        self.clock(offset // 4, write, word)
        answer = self.bank.outputs({})["host_read_data"].value
        self.clock()
        return answer

    def clock(self, address=0, write=0, word=0):
        channel, sample = self.samples[0] if self.samples else (0, 0)
        pins = {"in_valid": bool(self.samples), "in_channel": channel, "in_sample": sample}
        pins |= {"host_address": address, "host_write": write, "host_write_data": word}
        if self.samples and self.bank.outputs({})["in_ready"].value:
            self.samples.popleft()
        self.bank.clock(pins | {"out_ready": 1})

    def settle(self):
        for _ in range(len(self.samples) + 20):
            self.clock()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fewbits.bundle(CORE, tmp_path_factory.mktemp("bundle"), "dut")[0].parent


@pytest.fixture(scope="module")
def firmware(folder):
    (folder / "main.c").write_text(FIRMWARE)
    command = ["cc", "-std=c99", *STRICT, "-shared", "-fPIC", "main.c", "-o", "main.so"]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "main.so"))


@needs("cc")
@pytest.mark.parametrize("seed", range(5))
def test_firmware_that_falls_behind_ends_with_every_decision_right(firmware, seed):
    generator = np.random.default_rng(seed)
    channel = generator.integers(6, size=600, dtype=np.uint32)
    sample = generator.integers(2, size=600, dtype=np.uint8)
    board = Board(zip(channel.tolist(), sample.tolist(), strict=True))
    copy = (ctypes.c_uint8 * 6)(*[firmware.first()] * 6)
    while board.samples:
        firmware.follow(board.base, copy)
        for _ in range(generator.integers(20)):
            board.clock()
    board.settle()
    while firmware.follow(board.base, copy):
        pass
    alone = [model(CORE.decider).feed({"sample": sample[channel == each]}) for each in range(6)]
    assert list(copy) == [outputs["decision"][-1] for outputs in alone]
    assert board.bank.counts["overflows"] > 0


@needs("cc")
def test_a_clear_gives_the_old_state_and_an_event_and_touches_one_channel(firmware):
    board, copy = Board([(4, 0), (4, 0), (2, 1)]), (ctypes.c_uint8 * 6)()
    board.settle()
    assert firmware.level(board.base, 4, True) == 0
    assert [firmware.level(board.base, each, False) for each in range(7)] == [2, 2, 3, 2, 2, 2, -1]
    entries = [firmware.follow(board.base, copy) % 2**32 for _ in range(3)]
    assert entries == [0x8001_0004, 0x8000_0004, 0]


@needs("cc", "c++")
@pytest.mark.parametrize("compiler", ["cc -std=c99 -x c", "c++ -x c++"])
def test_a_header_for_a_wide_state_and_odd_names_compiles(tmp_path, compiler):
    core = fewbits.load("hosted_bank:decider=bucket,decider.period=1e11")
    (tmp_path / "wide.h").write_text(driver(core, "Wide", 0, ["good */ #error ??/", "bad\\"]))
    (tmp_path / "main.c").write_text(
        '#include "wide.h"\n#include "wide.h"\n'
        "int main(void) { const uint32_t state[WIDE_STATE_WORDS] = {0x3fu, 0x100u};\n"
        "  return Wide_part(state, WIDE_STATE_TIMER_SHIFT, WIDE_STATE_TIMER_BITS) >> 1\n"
        "    != 0x800000001u; }\n"
    )
    assert call(tmp_path, f"{compiler} {' '.join(STRICT)} main.c") == (0, "")
    assert call(tmp_path, "./a.out") == (0, "")


@needs("iverilog", "ghdl")
def test_the_datasheets_own_commands_pass(folder):
    page = (folder / "dut_host.md").read_text()
    assert "| 0x08 | EVENT |" in page
    assert "| 1:0 | LEVEL |" in page
    for line in page.split("```sh\n")[1].splitlines()[:2]:
        build, run = line.split(" && ")
        assert call(folder, build) == (0, "")
        assert passed(call(folder, run))
    assert "`dut_host.md`" in (folder / "dut.md").read_text()


def test_a_banks_bench_never_counts_on_another_start():
    """The value that clears its RAM is no parameter."""
    core = fewbits.load("bank:channels=2,decider=steps,decider.states=1200000,decider.start=0")
    assert vectors_for(core).core == core


def test_design_gives_a_bank_its_bus(cli):
    asked = "design", "--p", "0.2,0.8", "--error", "1e-2", "--bus", "wishbone"
    assert cli(*asked).refused("--channels")
    assert cli(*asked, "--channels", 8, "-o", "bank.json").status == 0
    core = fewbits.load("bank.json")
    assert (type(core), core.channels, core.bus) == (HostedBank, 8, "wishbone")
