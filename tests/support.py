"""Streams and checks that many tests share."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks import DATA
from fewbits.sim.check import Comparison

ROOT = Path(__file__).parent.parent


def real_data(name):
    """One of other people's recordings, which are not part of the repository."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not at hand")
    return path


def coin(p, count, seed=0):
    return (np.random.default_rng(seed).random(count) < p).astype(np.uint8)


def drifting(count, alphabet=2, seed=0, stretch=500):
    """Stretches that are constant, biased or even, so that counters reach both their ends."""
    generator = np.random.default_rng(seed)
    stretches = count // stretch + 1
    favourite = np.repeat(generator.integers(alphabet, size=stretches), stretch)[:count]
    pull = np.repeat(generator.choice([0, 0.3, 0.8, 1], stretches), stretch)[:count]
    noise = generator.integers(alphabet, size=count)
    return np.where(generator.random(count) < pull, favourite, noise).astype(np.uint8)


def first_mismatch(core, device, *chunks):
    """Where `device` first differs from a fresh model of `core`, or None."""
    comparison = Comparison(core, device)
    columns = [chunk if isinstance(chunk, dict) else {"sample": chunk} for chunk in chunks]
    fed = sum(len(inputs["sample"]) for inputs, _ in comparison.feed(columns))
    assert comparison.samples == fed > 0
    return comparison.first_mismatch
