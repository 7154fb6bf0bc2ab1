"""Requirements as people type them, and `check`."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewbits
from fewbits.requirements.file import load_requirement
from fewbits.requirements.flags import from_flags
from fewbits.requirements.values import value
from fewbits.spec.bounds import Within, WrongEvery
from fewbits.spec.sources import Range
from fewbits.units import format_time, parse_rate, parse_samples
from support import ROOT

LOCK = ROOT / "examples" / "lock.toml"
GOOD_LOCK = "steps:states=128,up=4.5,threshold=44,decisions=0/1,start=0"


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("10Gb/s", 1e10), ("10.3125 Gbit/s", 10.3125e9), ("100MSPS", 1e8), ("1 MS/s", 1e6),
        ("2.5GT/s", 2.5e9), ("115200 baud", 115200), ("25gbps", 25e9), ("48k", 48e3), ("1e6", 1e6),
    ],
)  # fmt: skip
def test_rates(text, rate):
    assert parse_rate(text) == rate


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ("2.5 ms", 2500), ("1hr", 3.6e9), ("5mins", 3e8), ("10 cycles", 80), ("200us", 200),
        ("200 μs", 200), ("2 Days", 1.728e11), ("1 sample", 1), ("20,000", 2e4), ("3s", 3e6),
    ],
)  # fmt: skip
def test_times(text, samples):
    assert parse_samples(text, 1e6, word=8) == samples


@given(st.floats(-11, 15))
def test_a_time_that_is_shown_reads_back(log10):
    assert parse_samples(format_time(log10), 1) == pytest.approx(10**log10, rel=0.006)
    assert "e+" not in format_time(log10)


@pytest.mark.parametrize(
    ("log10", "text"),
    [(-3.0001, "1 ms"), (-3.001, "998 µs"), (11, "3,170 years"), (563, "over 1e9 years")],
)
def test_a_time_is_shown_as_people_say_it(log10, text):
    assert format_time(log10) == text


def test_a_bound_of_over_1e9_years_is_shown_in_samples(cli):
    cases = [{"decision": "a", "p": 0.1, "wrong_every": 1e40}, {"decision": "b", "p": 0.9}]
    fewbits.save("counter:states=64", "core.json", load_requirement({"rate": 1, "case": cases}))
    needed, got = re.findall(r"(\S+) samples \(over 1e9 years\)", cli("check", "core.json").out)
    assert 1e17 < float(got) < float(needed) == 1e40


@pytest.mark.parametrize(
    "text", ["1e-3..2e-2", "0.1% .. 2%", "0.001 to 0.02", "1e-3-2e-2", "0.001...0.02"]
)
def test_ranges(text):
    assert value(text) == Range(low=0.001, high=0.02)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows(tmp_path, encoding):
    (tmp_path / "lock.toml").write_text(
        LOCK.read_text().replace("= ", "=\xa0"), encoding, newline="\r\n"
    )
    assert load_requirement(tmp_path / "lock.toml") == load_requirement(LOCK)


def test_the_flags_are_a_short_form():
    flags = from_flags("0..2%,35%..100%", within="2ms,200us", false_alarm_every="1y", rate="1MHz")
    whole = load_requirement(LOCK)
    assert (flags.cases, set(flags.bounds)) == (whole.cases, set(whole.bounds))


def test_a_comma_between_digits_is_never_guessed_at():
    assert from_flags([0.1, 0.9], false_alarm_every="20,000").find(WrongEvery).needed == 20000
    with pytest.raises(fewbits.InputError, match="write 100200 or '100, 200'"):
        from_flags([0.1, 0.9], false_alarm_every="100,200")
    with pytest.raises(fewbits.InputError, match="--within 500,200 can be"):
        from_flags([0.1, 0.9], within="500,200")
    assert from_flags([0.1, 0.9], within="3,908").find(Within).needed == 3908
    assert from_flags([0.1, 0.9], false_alarm_every="100, 200").find(WrongEvery).needed == 100


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('within = "200', 'witin = "200', ["line 13, case 2, witin", "did you mean within?"]),
        ("wrong_every", "false_alarm_every", ["line 8", "did you mean wrong_every?"]),
        ('rate = "1MHz"', "", ["line 7, case 1, within", "needs a rate"]),
        ("35%..100%", "1%..100%", ["case 1", "case 2", "overlap", "gap"]),
        ("35%..100%", "0.99/0.01", ["case 1", "case 2", "overlap", "gap"]),
        ("35%..100%", "35..100%", ["line 12", "% on both ends"]),
        ("35%..100%", "1..0.35", ["line 12", "write 0.35..1"]),
        ('"2 ms"', "2 ms", ["line 7", 'within = "2 ms"']),
        ('"2 ms"', "“2 ms”", ["line 7", 'within = "2 ms"']),
        ("[[case]]", "[case]", ["[[case]]"]),
        ("[[case]]", "[[cases]]", ["line 4", "did you mean case?"]),
        ('"lost"', '"lost"\nword = 8', ["line 12", "above the first [[case]]"]),
        ('"lost"', '"locked"', ["two different decisions"]),
        ('"lost"', '"Locked"', ["'locked' and 'Locked'"]),
        ("1MHz", "1MB/s", ["line 2, rate", "bytes"]),
        ('"1MHz"', '"1MHz"\nlatch = true', ["case 1, within", "only wrong_every or glitch"]),
        ('"1MHz"', '"1MHz"\nlatch = "false"', ["line 3, latch", "without quotes"]),
        ('"1MHz"', '"1MHz"\nhysteresis = 0', ["line 3, hysteresis", "above 0"]),
        ('p = "0..2%"', "", ["case 1", "give either p"]),
    ],
)
def test_a_fault_gets_its_place_and_the_likely_fix(cli, old, new, words):
    Path("lock.toml").write_text(LOCK.read_text().replace(old, new))
    assert cli("check", "lock.toml", "counter").refused("lock.toml", *words)


def test_check_prints_each_bound_and_fails_on_a_miss(cli):
    passing = cli("check", LOCK, GOOD_LOCK, "--json").json
    assert passing["passed"]
    assert [(each["decision"], each["bound"], each["met"]) for each in passing["bounds"]] == [
        (decision, bound, True)
        for decision in ("locked", "lost")
        for bound in ("within", "wrong_every")
    ]
    assert passing["bounds"][2]["got"] <= passing["bounds"][2]["needed"] == 200
    failing = cli("check", LOCK, GOOD_LOCK.replace("44", "14"))
    assert failing.refused("misses 1 of 4", status=1)
    assert [line.split()[:2] for line in failing.out.splitlines() if " NO " in line] == [
        ["locked", "wrong_every"]
    ]


def test_a_core_that_cannot_be_wired_up_is_not_judged(cli):
    assert cli("check", ROOT / "examples" / "serdes.toml", "counter").refused("word = 64")
    assert cli("check", LOCK, "counter:latch=true").refused("latch")
    assert cli("check", LOCK, "star").refused("3 decisions")


def test_a_saved_core_and_its_header_carry_every_bound(cli):
    fewbits.save(GOOD_LOCK, "lock.json", load_requirement(LOCK))
    assert cli("check", "lock.json").status == 0
    header = " ".join(cli("verilog", "lock.json").out.replace("//", "").split())
    for words in (
        "Case 1 needs decision 1 (lost), for p = 0.35..1",
        "1 (lost) within at most 200 us, at 99%",
        "wrong_every at least 1 year",
    ):
        assert words in header
    assert "samples (" not in header


def test_a_decisions_name_stays_text_in_a_header():
    cases = [{"decision": "é */ `x", "p": 0.1, "error": 0.1}, {"decision": "\\", "p": 0.9}]
    saved = fewbits.design_core({"case": cases}, minimize="bits")
    header = fewbits.verilog(saved).partition("\nmodule")[0]
    assert header.isascii()
    assert all(line.startswith("//") and not line.endswith("\\") for line in header.splitlines())


@pytest.mark.parametrize("name", ["rtl.v", "rtl.VHD", "lock.toml"])
def test_a_design_is_not_saved_over_a_source(cli, name):
    Path(name).write_text("mine")
    assert cli("design", "--p", "0.1,0.9", "--error", "1e-3", "-o", name).refused("saved as JSON")
    assert Path(name).read_text() == "mine"


def test_a_latch_needs_its_false_alarms_bounded_and_takes_one_deadline():
    with pytest.raises(fewbits.InputError, match="--false-alarm-every: give this for a latch"):
        from_flags([0.02, 0.35], latch=True, within=200)
    with pytest.raises(fewbits.InputError, match="--within: a latch never comes back"):
        from_flags([0.02, 0.35], latch=True, within="5000,200", false_alarm_every=1e9)
    asked = from_flags([0.02, 0.35], latch=True, within=200, false_alarm_every=1e9)
    assert asked.find(Within) == Within(case=1, needed=200)


def test_a_core_that_resets_into_alarm_fails(cli):
    outcome = cli("check", LOCK, GOOD_LOCK.replace("start=0", "start=127"))
    assert outcome.refused("resets to lost", status=1)


def test_a_chance_near_one_keeps_its_digits():
    assert str(value("0.999999999..1")) == "0.999999999..1"


def source_of(p, **top):
    case = {"decision": "only", "p": p, "error": 0.1}
    return load_requirement(top | {"case": [case]}).cases[0].source


@pytest.mark.parametrize(
    ("p", "ends"),
    [
        ("24/day", [1 / 3.6e6]),
        ("3 / 10 min", [5e-6]),
        ("0..1/s", [0, 1e-3]),
        ("2/ms..1", []),
        ("1/h..2/h", [1 / 3.6e6, 2 / 3.6e6]),
        ("1e-3/µs..1", [1]),
        ("1e-9/bit", [1e-9]),
        ("0.9/1e-1", [0.1]),
    ],
)
def test_a_rate_of_events_is_a_chance_for_each_sample(p, ends):
    if not ends:
        with pytest.raises(fewbits.InputError, match="range must rise"):
            source_of(p, rate="1kHz")
    else:
        assert [each.ones for each in source_of(p, rate="1kHz").corners] == pytest.approx(ends)


@pytest.mark.parametrize(
    ("p", "rate", "cause"),
    [
        ("1/day", None, "needs a rate"),
        ("1..24/day", 1, "put the time on both ends"),
        ("2/s", 1, "p must"),
        ("1/0 s", 1, "p must"),
        ("1/fortnight", 1, "nor a time"),
    ],
)
def test_a_bad_rate_of_events_is_named(p, rate, cause):
    with pytest.raises(fewbits.InputError, match=cause):
        source_of(p, rate=rate)


def test_corrected_errors_of_a_memory_get_a_design(cli):
    cases = [
        {"decision": "healthy", "p": "0..1/day", "wrong_every": "1000 years"},
        {"decision": "failing", "p": "24/day..1", "within": "1 day"},
    ]
    keys = {"rate": "100MHz", "tick": "1s", "latch": True, "case": cases}
    assert fewbits.check(keys, fewbits.design_core(keys, minimize="bits").core).passed
    figures = cli("analyze", "counter", "--p", "9/s,1/s", "--rate", "10Hz", "--json").json
    assert figures["p"] == [0.9, 0.1]
