"""Reads a capture from a file or an array, and fits a source to it."""

import logging
from typing import Any

import numpy as np

from fewbits.design.fitting.fit import Fit, fit_counts, fit_summary
from fewbits.design.fitting.summary import Summary
from fewbits.samples import Samples

log = logging.getLogger(__name__)


def fit_capture(capture: Any, confidence: float, **reading: Any) -> Fit:
    """Return the fit of `capture`, and log its warnings. `reading` has the options of `Samples`.

    Single samples are summarized a chunk at a time, and the summary is fitted. With `out_of`, each
    row is instead a count of ones among so many samples.
    """
    samples = Samples(capture, alphabet=2, for_rate=True, **reading)
    if reading.get("out_of") is None:
        summary = Summary()
        for chunk in samples:
            summary.add(chunk["sample"])
        log.info("Fitting")
        fit = fit_summary(summary, confidence)
    else:
        counts, sizes = np.hstack([(chunk["sample"], chunk["out_of"]) for chunk in samples])
        fit = fit_counts(counts, sizes, confidence)
    if reading.get("ones") and fit.p in (0, 1):  # as a mistyped word would make it
        log.warning("Every sample is %d; check --ones %r", fit.p, reading["ones"])
    for warning in fit.warnings:
        log.warning("%s: %s", samples.path or "The capture", warning)
    return fit
