"""Modules with a timer or a long counter, against their own whole state spaces."""

from functools import cache
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from fewbits.exact.figures import chain_of
from fewbits.exact.glitch import shortest_glitch
from fewbits.exact.structure import structure
from fewbits.exact.timers.restarted import RestartedTimerChain
from fewbits.exact.timers.timed import FreeTimerChain
from fewbits.requirements.values import hypotheses
from fewbits.spec.sources import Bursts, Independent
from fewbits.spec.wiring import Wiring
from fewbits.subjects.module import ModuleSubject
from fewbits.subjects.subject import Conditions
from fewbits.verify.extract.sources import Sources
from support import ROOT

VERILOG = ROOT / "tests" / "verilog"
FREE = "registered_tick", "two_events", "cascade", "top_bit", "early", "faulty"
RESTARTED = (
    *("gated", "watchdog", "press_release", "triggered", "unset_sync"),
    *("in_a_struct", "two_levels", "lopsided"),
)
FIGURES = "log_error", "log_reaction", "log_wrong_every", "log_first_change"
LENGTH = 700


@cache
def both_ways(top):
    """With the counter set aside, and with it among the states."""
    options = Wiring(top=top, param={"N": LENGTH})
    sources, cases = Sources.of(VERILOG / "timers.sv"), hypotheses([0.1, 0.9])
    timed, whole = (
        ModuleSubject(Conditions(cases), sources, options, most) for most in (1, 1 << 22)
    )
    vars(whole)["netlist"] = timed.netlist
    assert (bool(timed.nominal.machine.period), whole.nominal.machine.period) == (True, None)
    return timed.nominal, whole.nominal


@pytest.mark.parametrize("top", FREE + RESTARTED)
@settings(max_examples=4)
@given(
    p=st.sampled_from([3e-4, 2e-3, 0.01, 0.997]),
    burst=st.sampled_from([None, 2.5]),
    truth=st.integers(0, 1),
)
def test_its_figures_are_those_of_the_whole_state_space(top, p, burst, truth):
    source = Bursts(p=p, burst=burst) if burst else Independent(p=p)
    timed, whole = (chain_of(each.analyzable, source, truth) for each in both_ways(top))
    assert type(timed) is (FreeTimerChain if top in FREE else RestartedTimerChain)
    for name in FIGURES:
        if top in RESTARTED or abs(getattr(whole, name)) < 100:
            assert getattr(timed, name) == pytest.approx(getattr(whole, name), abs=1e-8), name


@pytest.mark.parametrize("top", FREE + RESTARTED)
def test_a_deadline_is_never_early_and_hardly_late(top):
    compared = 0
    for p, truth in [(0, 0), (2e-4, 0), (0.03, 1), (0.7, 1), (0.9995, 1), (1, 1)]:
        timed, whole = (
            chain_of(each.analyzable, Independent(p=p), truth) for each in both_ways(top)
        )
        if whole.log_reaction < 4.5 and (exact := whole.deadline(0.99)) and exact.exact:
            assert exact.samples <= timed.deadline(0.99).samples <= exact.samples * 1.01 + 10
            compared += 1
    assert compared or top == "faulty"


@pytest.mark.parametrize("top", FREE + RESTARTED)
def test_its_structure_is_that_of_the_whole_state_space(top):
    timed, whole = (structure(each.machine, 2) for each in both_ways(top))
    assert (timed.stuck, timed.fewest_to_flip) == (whole.stuck, whole.fewest_to_flip)
    traps = [list(map(attrgetter("decision", "clocks"), each.traps)) for each in (timed, whole)]
    assert traps[0] == traps[1]
    assert bool(traps[0]) == (top == "faulty")
    for stuck in timed.stuck:
        glitch = shortest_glitch(both_ways(top)[0].analyzable, stuck.sample)
        assert glitch == (stuck.fewest_to_flip or np.inf)


def test_a_counter_in_step_with_the_timer_costs_no_more_than_its_own_clocks():
    for p, truth in [(1e-5, 0), (0.03, 1)]:
        timed, whole = (chain_of(m.analyzable, Independent(p=p), truth) for m in both_ways("lanes"))
        assert (timed.log_error, timed.log_wrong_every) == pytest.approx(
            (whole.log_error, whole.log_wrong_every)
        )
        assert len(timed.closed_sets) == 1
        assert -1e-6 < 10**timed.log_reaction - 10**whole.log_reaction < 4
        assert 0 <= timed.deadline(0.99).samples - whole.deadline(0.99).samples < 14


def test_a_short_period_beside_a_long_one_is_followed():
    n, p = 10**7, 1e-8
    found = fewbits.audit(VERILOG / "timers.sv", [p, 0.7], top="lopsided", param={"N": n})
    # One run in ten has an error that restarts the count.
    assert n < found.log.chains[0].deadline(0.99).samples < 2 * n
    assert found.log.chains[1].deadline(0.99) == chain_of(
        both_ways("lopsided")[1].analyzable, Independent(p=0.7), 1
    ).deadline(0.99)


def test_toggles_are_summed_over_every_phase():
    """A watchdog that is kicked changes once if it had run out, and otherwise not at all."""
    machine, quiet = both_ways("watchdog")[0].analyzable, 1e-3
    before, after = (chain_of(machine, Independent(p=p), k) for k, p in enumerate([quiet, 0.5]))
    assert 10 ** after.log_toggles_after(before) == pytest.approx((1 - quiet) ** LENGTH)


def test_a_watchdog_of_a_second_has_its_closed_forms():
    n, p = 10**8, 2e-7
    found = fewbits.audit(VERILOG / "timers.sv", [0, p], top="watchdog", param={"N": n})
    silent = np.exp(n * np.log1p(-p))
    assert found.errors == pytest.approx([0, silent], rel=1e-6)
    assert found.false_alarm_every[1] == pytest.approx(1 / (p * silent), rel=1e-6)
    assert found.as_dict()["reactions"] == pytest.approx([n, 1 / p])
    dead, alive = (each.deadline(0.99) for each in found.log.chains)
    assert dead == (n, True)
    assert 1 <= alive.samples / (np.log(0.01) / np.log1p(-p)) < 1.002


def test_the_long_debouncer():
    n = 2_000_000
    found = fewbits.audit(VERILOG / "long_debounce.v", [0.1, 0.9])
    assert [(each.fewest_to_flip, each.settles_within) for each in found.structure.stuck] == [
        (n, n + 2)
    ] * 2
    assert found.structure.traps == ()
    # A run of n takes (q^−n − 1)/(1 − q) samples.
    assert found.log.log_reaction == pytest.approx(-n * np.log10(0.9) + 1, abs=1e-6)
    assert found.log.log_error == pytest.approx(n * np.log10(1 / 9) + np.log10(9), abs=1e-6)


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("integrator", "level is no timer, since samples do more than restart it"),
        ("lfsr_timer", "lfsr is no plain count"),
        ("fractional", "phase runs freely, but sets something off at over 128"),
        ("wide_count", r"position the other registers have over 16,384 states.*errors \(16\)"),
        ("unset_timer", "no reset or initial value for free"),
    ],
)
def test_what_is_no_timer_is_refused_with_the_cause(top, cause, monkeypatch):
    monkeypatch.setattr("fewbits.verify.extract.search.MAX_MOVES", 1 << 16)
    with pytest.raises(fewbits.InputError, match=cause):
        fewbits.audit(VERILOG / "no_timers.sv", [0.1, 0.9], top=top)


@pytest.mark.parametrize(
    ("top", "options", "stages"),
    [
        ("pipelined", {"param": {"N": 10**6}}, 2),
        ("one_by_one", {"tick": "1e6 clocks", "tick_port": "strobe"}, 0),
        ("counted", {"tick": "16ms", "rate": "1Gb/s", "input": "count"}, 0),
    ],
)
def test_a_word_counts_as_in_our_own_bucket(top, options, stages):
    p = [1e-8, 3e-7]
    found = fewbits.audit(VERILOG / "words.sv", p, top=top, word=16, **options)
    core = f"bucket:sizes=8/8,up=1,jump=false,word=16,cap=16,period=1000000,stages={stages}"
    own = fewbits.analyze(core, p)
    for name in ("errors", "reaction", "false_alarm_every"):
        assert getattr(found, name) == pytest.approx(getattr(own, name), rel=1e-9, abs=0)
    assert found.structure.stuck[1].settles_within == 16 * (1 + stages)


@pytest.mark.parametrize(
    ("top", "options", "cause"),
    [
        ("short_or", {"word": 16}, "can tell sample = 0x(1|8000) from 0x"),
        ("short_or", {"word": 8}, "sample is 16 wide, and a word has 8 flags"),
        ("counted", {"word": 8, "tick": 80}, 'set input = "count"'),
        ("counted", {"word": 16, "input": "count"}, "nothing says how often tick"),
        ("short_or", {"word": 16, "tick": 160}, "has no input tick"),
    ],
)
def test_a_word_that_is_not_as_stated_is_refused(top, options, cause):
    with pytest.raises(fewbits.InputError, match=cause):
        fewbits.audit(VERILOG / "words.sv", [0.1, 0.9], top=top, **options)
