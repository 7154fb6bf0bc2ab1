"""`design` for a device: its own measure, and the requirement's clock."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.problems import LINKS, link
from fewbits import ImpossibleError, check, design_core, report, verilog
from fewbits.designs.clocking import at_clock
from fewbits.requirements.file import load_requirement

COIN = {"p": [0.9, 0.1], "error": 1e-9, "reaction": 35}
ASKED = load_requirement(link("6400Mb/s", 64, 1e-6, 1e-3, "1ms", "1s", "1s") | {"device": "ecp5"})


@pytest.mark.parametrize(
    ("device", "measure", "most"), [("ecp5", "cells", 20), ("asic", "transistors", 200)]
)
def test_no_candidate_is_smaller_in_the_devices_own_measure(device, measure, most):
    found = design_core(**COIN, device=device)
    pairs = zip(found.candidates, found.sizes, strict=True)
    sizes = [getattr(size, measure) for each, size in pairs if each.meets]
    assert len(sizes) > 1
    assert getattr(found.size, measure) == min(sizes) <= most


def test_the_device_changes_the_choice_and_is_saved(cli):
    request = "design", "--p", "0.9,0.1", "--error", "1e-9", "--reaction", "35"
    usual = cli(*request, "--json").json
    asic = cli(*request, "--device", "asic", "-o", "a.json", "--json").json
    assert (asic["device"], asic["cells"], asic["fmax_mhz"]) == ("asic", None, None)
    assert asic["transistors"] == report("a.json", "asic").transistors
    assert asic["transistors"] < report(usual["core"], "asic").transistors
    assert f"in {asic['transistors']} transistors" in cli("design", "a.json").out


def test_a_stage_is_added_for_the_clock_and_counts_in_the_deadline(tmp_path):
    asked = LINKS["degrade-10G"] | {"device": "ecp5", "minimize": "bits"}
    found = design_core(asked)
    assert found.core.stages == found.requirement.stages > 0
    assert found.fmax_mhz == report(found, "ecp5").fmax_mhz >= 155.52
    verilog(found, output=tmp_path / "alarm.v")
    assert check(asked, tmp_path / "alarm.v").passed
    assert found.check.bounds == check(asked, found.core).bounds


def test_five_decades_keep_up_with_their_link():
    numbers = "periods=3218/30075/292774/2927990/29284182,thresholds=11,tops=27,ups=1"
    assert report(f"programmable:word=64,stages=1,{numbers}", "ecp5").fmax_mhz >= 155.52


def test_a_refusal_says_what_was_reached_and_a_word_that_does(cli):
    request = "design", "--p", "1e-4,1e-2", "--error", "1e-3", "--rate", "600MHz"
    options = "--device", "hx8k", "--minimize", "bits"
    refusal = cli(*request, *options)
    assert refusal.refused("on hx8k", "MHz of 600", "set word = ", status=1)
    word = int(refusal.err.split("word = ")[1].split(",")[0])
    assert cli(*request, *options, "--word", word, "--json").json["fmax_mhz"] >= 600 / word


@given(st.lists(st.lists(st.integers(30, 130), min_size=1, max_size=4), min_size=4, max_size=4))
def test_whatever_the_clocks_the_first_that_was_seen_to_keep_up_is_taken(clocks):
    """`clocks` are in MHz, by stages and then from the smallest machine. The link needs 100."""
    seen = []

    def search(asked):
        (only,) = asked
        for mhz in clocks[only.stages]:
            seen.append(
                SimpleNamespace(requirement=only, fmax_mhz=mhz, clock_rate=6.4e9 / only.word)
            )
            yield seen[-1]

    try:
        found = at_clock(search, [ASKED])
    except ImpossibleError as error:
        found, refusal = None, str(error)
    if found:
        assert [each for each in seen if each.fmax_mhz >= 100] == [found]
        assert found.requirement == replace(ASKED, stages=found.requirement.stages)
        return
    reached = max(each.fmax_mhz for each in seen if each.requirement.word == 64)
    assert reached < 100
    assert f"reaches {reached} MHz of 100;" in refusal
    is_offered = f"word = {seen[-1].requirement.word}," in refusal
    assert is_offered == (seen[-1].fmax_mhz * 1e6 >= seen[-1].clock_rate)


def test_a_stated_clock_that_no_word_changes_gets_no_word():
    def search(asked):
        yield SimpleNamespace(requirement=asked[0], fmax_mhz=150, clock_rate=5e8)

    with pytest.raises(ImpossibleError, match="150 MHz of 500; ask for a slower clock"):
        at_clock(search, [replace(ASKED, clock_rate=5e8)])


def test_bad_devices_are_refused(cli):
    request = "design", "--p", "0.9,0.1", "--error", "1e-3", "--device"
    assert cli(*request, "xc9").refused("device", "xc9", "choose from hx8k, up5k, ecp5, xc7, asic")
    assert cli(*request, "asic", "--minimize", "luts").refused("no LUTs")


def test_the_default_output_is_the_answer_and_details_add_to_it(cli):
    request = "design", "--p", "0.9,0.1", "--error", "1e-9", "--reaction", "35", "--rate", "1MHz"
    brief, whole = cli(*request).out, cli(*request, "--details").out
    assert whole.startswith(brief)
    assert all(words in brief for words in ("iCE40 cells", "1 MHz", "needed", "Between the cases"))
    assert all(word in whole and word not in brief for word in ("chosen", "limit", "toggles"))
