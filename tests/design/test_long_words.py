"""Words of thousands of samples, which arrive as a count on a narrow port."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import fewbits
from benchmarks.problems import link
from fewbits import Bucket, InputError
from fewbits.exact.words import SMALLEST, per_clock, summed
from fewbits.spec.sources import Bursts, Independent, Regime, Regimes

FEC = link(42.5e9, 544, 5e-4, 1e-3, "1ms", "100 years", "1 year") | {"input": "count"}
chances = st.sampled_from([0, 1e-9, 0.3, 1])
regimes = st.builds(Regime, p=chances, length=st.sampled_from([1, 2, 1e6]))
sources = st.one_of(
    st.builds(Bursts, p=chances, burst=st.sampled_from([1, 5])),
    st.builds(Regimes, regimes=st.tuples(regimes, regimes)),
)


@pytest.mark.parametrize("p", [0, 1e-12, 1e-3, 0.5, 1])
def test_the_longest_word_has_a_binomial_count(p):
    ones = np.arange(65537)
    got = per_clock(Independent(p=p), ones).ravel()
    assert got == pytest.approx(binom.pmf(ones, 65536, p), rel=1e-9, abs=1e-140)
    assert np.count_nonzero(got) == (65537 if 0 < p < 1 else 1)


@given(sources, st.integers(1, 70), st.integers(1, 70))
def test_a_count_with_memory_is_that_of_adding_one_sample_at_a_time(source, steps, most):
    expected = np.zeros((2, min(steps, most) + 1, 2), np.longdouble)
    expected[:, 0] = np.eye(2)
    for _ in range(steps):
        zeros, ones = (expected @ source.process[:, symbol] for symbol in (0, 1))
        zeros[:, 1:] += ones[:, :-1]
        zeros[:, -1] += ones[:, -1]
        expected = zeros
    got = summed(source.process, steps, most)
    assert got == pytest.approx(expected.astype(float), rel=1e-9, abs=1e5 * SMALLEST)
    assert got[expected > 0].all()
    assert not got[(expected == 0) & (expected.max() == 1)].any()


@pytest.mark.parametrize(
    "keys",
    [FEC, link(1e11, 65536, 1e-6, 1e-5, "200us", "100 years", "1 year") | {"input": "count"}],
    ids=["corrected symbols", "the longest word"],
)
def test_a_design_has_a_port_no_wider_than_its_cap(keys, tmp_path):
    core = fewbits.design_core(keys, minimize="bits").core
    assert core.inputs["sample"] == core.cap.bit_length() < 5
    (tmp_path / "it.v").write_text(fewbits.verilog(core))
    assert fewbits.check(keys, tmp_path / "it.v").passed
    assert fewbits.prove(core)


def test_a_run_saturates_a_narrow_port():
    core = Bucket(word=600, input="count", count_bits=2, cap=None, up=1, sizes=(7, 2))
    result = fewbits.run(core, np.repeat([1, 0] * 4, [256, 344] * 4))
    assert (result.mismatches, result.first_change) == (0, 1800)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bucket:word=513", 'without input = "count"'),
        ("bucket:word=65537,input=count", "65,536"),
        ("bucket:word=8,count_bits=2", "needs input=count"),
        ("bucket:word=8,input=count,count_bits=2,mirrored=true", "mirrored"),
        ("bucket:word=8,input=count,count_bits=0", "count_bits must"),
    ],
)
def test_what_no_port_can_carry(text, cause):
    with pytest.raises(InputError, match=cause):
        fewbits.load(text)
