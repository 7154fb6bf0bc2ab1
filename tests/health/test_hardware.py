"""The hardware beside a plain reading of the standard, and the proofs of its exported gates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewbits import Health, SmallHealth, prove
from fewbits.golden.model import model
from fewbits.hdl.export import export
from fewbits.hdl.style import Style
from fewbits.samples import Samples
from fewbits.sim.check import Comparison, simulator
from fewbits.verify.proofs.claim import proof_of
from support import real_data

BITS = Health(alpha=2**-30)
BYTES = Health(entropy=4, width=8, alpha=2**-28)  # Its repetition cutoff, 8, fills no register.
PATIENT = SmallHealth(entropy=7, width=8, alpha=2**-40, up=8, down=1, top=53, patience=8)


def repetition_count(samples, cutoff):
    starts = [samples.find(bytes([value]) * cutoff) for value in set(samples)]
    return min((start + cutoff for start in starts if start >= 0), default=None)


def adaptive_proportion(samples, cutoff, window):
    for start in range(0, len(samples), window):
        part = samples[start : start + window]
        if part.count(part[0]) >= cutoff:
            return start + 1 + [n for n, each in enumerate(part) if each == part[0]][cutoff - 1]
    return None


def by_the_standard(core, samples):
    """The number of the sample on which either test first fails."""
    samples = bytes(samples)
    failures = (
        repetition_count(samples, core.repetition_cutoff),
        adaptive_proportion(samples, core.proportion_cutoff, core.window),
    )
    return min(filter(None, failures), default=None)


def first_alarm(decisions):
    assert (np.diff(decisions.astype(int)) >= 0).all()
    return int(decisions.argmax()) + 1 if decisions.any() else None


def by_the_hardware(core, streams):
    """Each from reset, and checked against the model too."""
    with simulator(core) as device:
        for samples in streams:
            device.reset()
            comparison = Comparison(core, device)
            ((_, outputs),) = comparison.feed([{"sample": np.asarray(samples, np.uint8)}])
            assert comparison.first_mismatch is None
            yield first_alarm(outputs["decision"])


def test_real_sources():
    formats = dict.fromkeys(["ringOsc-nist.bin", "truerand_1bit.bin", "data.e"])
    streams = [
        np.concatenate([chunk["sample"] for chunk in Samples(real_data(name), format=format)])
        for name, format in (formats | {"infnoise_raw.bin": "packed"}).items()
    ]
    expected = [by_the_standard(BITS, samples) for samples in streams]
    assert [bool(each) for each in expected] == [True, False, False, False]
    assert list(by_the_hardware(BITS, streams)) == expected


def planted(core):
    """Runs and counts of each cutoff and of one less, at and around the edges of windows."""
    window, value = core.window, core.alphabet - 1
    for start in (0, 1, window - 3, window, 2 * window - core.repetition_cutoff):
        for length in (core.repetition_cutoff - 1, core.repetition_cutoff):
            for stuck in (0, value):
                samples = np.arange(3 * window) % core.alphabet
                samples[max(start - 1, 0) : start + length + 1] = value - stuck
                samples[start : start + length] = stuck
                yield samples
    for start in (0, window, window + 1):
        for count in (core.proportion_cutoff - 1, core.proportion_cutoff):
            samples = np.arange(3 * window) % core.alphabet
            samples[start : start + window] %= value
            samples[start + np.linspace(0, window - 1, count).astype(int)] = value
            yield samples


@pytest.mark.parametrize("core", [BITS, BYTES], ids=str)
def test_planted_faults(core):
    streams = [samples.astype(np.uint8) for samples in planted(core)]
    expected = [by_the_standard(core, samples) for samples in streams]
    assert {None, core.repetition_cutoff, core.window, 2 * core.window} <= set(expected)
    assert list(by_the_hardware(core, streams)) == expected


@settings(max_examples=60)
@given(st.integers(1, 8), st.integers(4, 40), st.floats(0.5, 1), st.integers(0, 99))
def test_the_model_on_biased_sources(width, power, power_of_chance, seed):
    core, generator = (
        Health(entropy=width, width=width, alpha=2**-power),
        np.random.default_rng(seed),
    )
    favoured = generator.random(5000) < core.likeliest**power_of_chance
    samples = np.where(favoured, 0, generator.integers(1, core.alphabet, 5000)).astype(np.uint8)
    decisions = model(core).feed({"sample": samples})["decision"]
    assert first_alarm(decisions) == by_the_standard(core, samples)


def test_the_small_test_equals_its_model_and_takes_its_longest_on_a_planted_run():
    generator = np.random.default_rng(0)
    streams = [generator.integers(values, size=3000) for values in (2, 8, 10, 12, 14, 256)]
    *found, worst = by_the_hardware(PATIENT, [*streams, [0] * 6 + [255] * 20])
    assert (found[0] < 100, found[-1], worst) == (True, None, 6 + 15)


@pytest.mark.parametrize(
    ("core", "style"),
    [(BYTES, {}), (SmallHealth(), {"reset": "async-low", "registered": True}), (PATIENT, {})],
    ids=str,
)
def test_proofs_hold(core, style):
    assert prove(core, **style).unbounded


def refuted(core, verilog):
    claims = proof_of(core, verilog, Style()).claims()
    return {claim.name for claim in claims if not claim.proved}


@pytest.mark.parametrize(("down", "missed"), [(1, "quiet"), (9, "weakened")])
def test_the_criteria_are_those_of_the_gates_and_not_of_the_keys(down, missed):
    assert refuted(SmallHealth(), export(SmallHealth(down=down))) == {"machine", missed}


def test_a_test_that_is_too_slow_to_let_go_misses_criterion_a():
    core = SmallHealth(down=1, top=60)
    assert refuted(core, export(core)) == {"stuck", "quiet"}


@pytest.mark.parametrize(
    ("core", "old", "new", "claims"),
    [
        (BITS, "RUN = 5'd30", "RUN = 5'd31", {"standard"}),
        (BITS, "!opens && recurs", "recurs", {"standard"}),
        (BYTES, "sample == first", "sample[6:0] == first[6:0]", {"standard"}),
        (PATIENT, "sample == candidate", "sample[6:0] == candidate[6:0]", {"alike"}),
    ],
)
def test_planted_bugs_are_found(core, old, new, claims):
    assert refuted(core, export(core).replace(old, new)) == claims
