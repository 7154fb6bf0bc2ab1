"""The bucket whose numbers are ports: against the fixed buckets, and while its ports change."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewbits
from benchmarks.pace import random_pace
from fewbits import Bank, Bucket, InputError, Programmable
from fewbits.golden.model import model
from fewbits.rtl.decider import streamed
from fewbits.rtl.rule import rule
from fewbits.sim.interpreted import InterpretedSimulator
from fewbits.streams.words import Words
from strategies import programmables
from support import coin, first_mismatch


def samples_for(core, words, seed):
    densities = np.random.default_rng(seed).choice([0, 0, 0.03, 0.3, 1], words // 20)
    return coin(densities.repeat(20 * core.word), words * core.word, seed)


def decisions(core, samples, setting=None):
    (inputs,) = Words(core, [{"sample": samples}], setting)
    return model(core).feed(inputs)["decision"]


@given(programmables(), st.integers(0, 99))
def test_each_setting_decides_as_its_fixed_bucket(core, seed):
    samples = samples_for(core, 600, seed)
    buckets = [core.bucket(setting) for setting in range(len(core.settings))]
    assert Programmable.of(buckets) == core == fewbits.load(str(core).replace("None", "null"))
    for setting, bucket in enumerate(buckets):
        assert np.array_equal(decisions(core, samples, setting), decisions(bucket, samples))


@settings(max_examples=40)
@given(programmables(), st.integers(0, 99))
def test_hardware_and_model_agree_under_any_values_on_the_ports(core, seed):
    generator = np.random.default_rng(seed)
    (inputs,) = Words(core, [{"sample": samples_for(core, 200, seed)}])
    for name, width in core.firmware_ports.items():
        inputs[name] = generator.integers(1 << width, size=20, dtype=np.uint8).repeat(10)
    device = InterpretedSimulator(streamed(core), random_pace(seed))
    assert first_mismatch(core, device, inputs) is None
    assert rule(core).layout.size == core.state_bits


def test_a_timer_past_a_shortened_period_ticks_at_once():
    core = Programmable(periods=(2, 10**11), thresholds=(1,), tops=(1,))
    inputs = {"sample": np.uint8([1] + [0] * 9), "period": np.uint64([10**11] * 8 + [2, 2])}
    assert model(core).feed(inputs)["decision"].tolist() == [1] * 8 + [0, 0]
    assert first_mismatch(core, InterpretedSimulator(streamed(core)), inputs) is None


def test_only_the_numbers_that_differ_are_ports():
    core = Programmable.of([Bucket(period=1000), Bucket(period=1000, sizes=(4, 12))])
    assert core.inputs == {"sample": 1, "period": 10, "threshold": 3}
    assert core.values(1) == {"period": 1000, "threshold": 4}


def test_run_holds_the_ports_at_a_setting(cli, tmp_path):
    (tmp_path / "bits.txt").write_text("1000" * 30)
    core = "programmable:periods=2/100"
    assert cli("run", core, "bits.txt", "--json").json["first_change"] is None
    assert cli("run", core, "bits.txt", "--setting", 1, "--json").json["first_change"] == 13
    assert cli("run", core, "bits.txt", "--setting", 2).refused("setting", "0 to 1")
    assert cli("run", "bucket", "bits.txt", "--setting", 0).refused("programmable")
    assert cli("build", core, "--pin", 4).refused("no firmware")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Programmable(periods=(5,)), "number of periods"),
        (lambda: Programmable(ups=(1, 2, 3)), "ups must have 1 entry, or 2"),
        (lambda: Programmable(thresholds=(16,)), "each threshold"),
        (lambda: Programmable.of([Bucket(), Bucket(word=8)]), "one word"),
        (lambda: Bank(decider=Programmable()), "fixed numbers"),
    ],
)
def test_what_one_module_cannot_be(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
