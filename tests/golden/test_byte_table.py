"""A long chunk goes through a table of bytes, which must change nothing."""

import numpy as np
import pytest

from fewbits import load
from fewbits.golden.decider import LONG_CHUNK
from fewbits.golden.model import model
from support import drifting


@pytest.mark.parametrize(
    "core",
    [
        "counter:states=64",
        "counter:states=1024,mirrored=true",
        "counter:states=200,latch=true,mirrored=true",
        "block:up=3,down=2",
        "steps:states=300,up=2.5,down=7,hysteresis=2",
        "ladder",
        "table",
    ],
)
def test_long_chunks_decide_as_short_ones(core):
    samples, long, short = drifting(2 * LONG_CHUNK + 20), model(load(core)), model(load(core))
    cuts = np.split(samples, [5, LONG_CHUNK + 8, LONG_CHUNK + 9])
    found = np.concatenate([long.feed({"sample": cut})["decision"] for cut in cuts])
    wanted = [short.feed({"sample": cut})["decision"] for cut in np.array_split(samples, 9)]
    assert found.any()
    assert np.array_equal(found, np.concatenate(wanted))
