"""`fewbits health`, and its cores in the other verbs."""

from pathlib import Path

import numpy as np
import pytest

from fewbits import Health, load, prove, verilog
from support import ROOT


def test_the_figures_and_the_saved_core(cli):
    options = "--entropy 1 --width 1 --alpha 2^-20 --rate 1kHz -o core.json --json"
    found = cli("health", *options.split()).json
    keys = "repetition_cutoff", "proportion_cutoff", "window", "state_bits"
    assert [found[key] for key in keys] == [21, 589, 1024, 28]
    assert found["false_alarm_days"] == pytest.approx(2**21 / 86400e3, rel=0.01)
    assert load("core.json") == Health(alpha=2**-20)


def test_people_are_told_the_source_of_each_figure(cli):
    said = " ".join(cli("health", "--entropy", 0.8, "--smallest", "--rate", "1MHz").out.split())
    for words in ("1 value of chance 0.5743", "min)", "(b) is met", "laboratory"):
        assert words in said


def test_a_header_owns_up_to_a_miss():
    assert "MISSED" not in verilog("small_health")
    assert verilog("small_health:down=1,top=60").count("MISSED") == 2


def test_a_saved_test_that_passes_the_weakened_share_says_so(cli):
    """It was the smallest at H = 1, and never fires on 1110 repeated."""
    old = "small_health:down=4,top=31"
    assert "(b) is MISSED" in verilog(old)
    assert [claim.name for claim in prove(old).claims if not claim.proved] == ["weakened"]


def test_wider_samples_are_told_for_which_sources_the_criterion_is_shown(cli):
    said = " ".join(cli("health", "--entropy", 2, "--width", 4, "--smallest").out.split())
    for words in ("(b) is met for independent samples", "not shown for correlated", "(item 8)"):
        assert words in said


def test_a_file_with_a_sample_in_each_byte(cli):
    samples = np.random.default_rng(0).integers(256, size=5000, dtype=np.uint8)
    samples[3000:] = 65
    samples.tofile("noise.bin")
    found = cli("run", "health:entropy=4,width=8,alpha=2^-28", "noise.bin", "--json").json
    assert (found["format"], found["first_change"]) == ("bytes", 3008)
    assert cli("run", "health:width=4", "noise.bin").refused("index 0")


@pytest.mark.parametrize(("spread", "alarm"), [(0, 8), (9, None)])
def test_bytes_that_happen_to_be_letters(cli, spread, alarm):
    np.random.default_rng(0).normal(80, spread, 5000).astype(np.uint8).tofile("noise.bin")
    found = cli("run", "health:entropy=4,width=8,alpha=2^-28", "noise.bin", "--json").json
    assert (found["format"], found["samples"], found["first_change"]) == ("bytes", 5000, alarm)


def test_refusals(cli):
    assert cli("analyze", "health", "--p", "0.5,0.7").refused("fewbits health")
    assert cli("check", ROOT / "examples" / "lock.toml", "small_health").refused("fewbits health")
    assert cli("health", "--entropy", 3, "--smallest").refused("entropy must")
    assert cli("health", "--entropy", 1, "-o", "mine.v").refused("mine.json")
    assert not Path("mine.v").exists()
