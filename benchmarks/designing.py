"""How small `design` gets."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.placing import as_core
from benchmarks.problems import SUITE, THREE_COINS
from fewbits import analyze, design_core, report
from fewbits.design.goal import Goal
from fewbits.design.windows import Windows
from fewbits.requirements.flags import from_flags
from fewbits.synth.targets import ICE40


@contextmanager
def empty_cache():
    """As each of a user's requests is new."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, FEWBITS_CACHE=folder):
        yield


def hand_window(core, length, target=ICE40):
    """The cheapest form of hand_window.v, of that length and with the threshold of `core`."""
    text = Path(__file__).with_name("hand_window.v").read_text()
    threshold = round(core.thresholds[0] * length / (getattr(core, "length", 0) or core.period))
    values = {"LENGTH": length, "THRESHOLD": threshold}
    values |= {"COUNTED": int(not core.mirrored), "HIGH": core.decisions[1]}

    def form(timer, count, enables):
        chosen = values | {"TIMER_FROM_0": timer, "COUNT_FROM_0": count, "ENABLES": enables}
        return re.sub(rf"\b({'|'.join(chosen)}) = \d+", lambda m: f"{m[1]} = {chosen[m[1]]}", text)

    with ThreadPoolExecutor(2) as pool:
        forms = [form(*choice) for choice in product((0, 1), repeat=3)]
        sizes = (getattr(size, target.measure) for size in pool.map(target.size, forms))
        return min(zip(sizes, forms, strict=True))


def compared(problems):
    rows = []
    for p, error, reaction in problems:
        found = design_core(p, error=error, reaction=reaction)
        narrowest = design_core(p, error=error, reaction=reaction, minimize="bits")
        usual = {each.role: each.core for each in found.candidates}
        cells, window = hand_window(usual["window"], reaction)
        rows.append(
            {
                "p": p,
                "error": error,
                "reaction": reaction,
                "cells": found.cells,
                "window's cells": cells,
                "MHz": round(report(found, "hx8k").fmax_mhz),
                "window's MHz": round(ICE40.placed(as_core(window)).fmax_mhz),
                "bits": found.core.state_bits,
                "fewest bits": narrowest.core.state_bits,
                "paper's bits": usual["paper"].state_bits,
                "window's bits": usual["window"].state_bits,
                "limit": found.least_bits,
            }
        )
    return rows


def targets():
    """The suite designed for each target, beside the smallest other candidate and the window."""
    rows = []
    for p, error, reaction in SUITE:
        row = {"p": p}
        for device in ("xc7", "asic"):
            found = design_core(p, error=error, reaction=reaction, device=device)
            pairs = zip(found.candidates, found.sizes, strict=True)
            ours, *others = (getattr(size, found.target.measure) for c, size in pairs if c.meets)
            usual = next(each.core for each in found.candidates if each.role == "window")
            row |= {
                device: ours,
                f"{device}, next listed": min(others, default=None),
                f"{device}, window": hand_window(usual, reaction, found.target)[0],
            }
        rows.append(row)
    keys = [key for key in rows[0] if not key.endswith(("p", "listed"))]
    return [*rows, {"p": "sum"} | {key: sum(row[key] for row in rows) for key in keys}]


def summed(label, rows):
    keys = [key for key in rows[0] if key.endswith(("cells", "bits", "limit"))]
    return {"p": label} | {key: sum(row[key] for row in rows) for key in keys}


def suite():
    rows = compared(SUITE)
    drawn = summed("8 more, drawn at random", compared(unseen()))
    return [*rows, summed("sum", rows), drawn]


def unseen():
    """Drawn at random, by the suite's recipe."""
    generator, problems = np.random.default_rng(2027), []
    for _ in range(8):
        odds = generator.uniform(-5, 2) + np.array([0, generator.uniform(0.4, 2.5)])
        p = [float(f"{chance:.2g}") for chance in generator.permutation(1 / (1 + np.exp(-odds)))]
        error = 10.0 ** -int(generator.integers(5, 13))
        goal = Goal(from_flags(p, error=error))
        (usual,) = Windows(goal, 1).search(goal, [])
        problems.append((p, error, getattr(usual.core, "length", None) or usual.core.period))
    return problems


def three_coins():
    p, error, reaction = THREE_COINS
    cores = {"the paper's star": "star", "designed": design_core(p, error=error, reaction=reaction)}
    rows = []
    for label, core in cores.items():
        analysis, counts = analyze(core, p), report(core, "hx8k")
        rows.append(
            {
                "machine": label,
                "flip-flops": counts.flip_flops,
                "LUTs": counts.luts,
                "MHz on HX8K": round(counts.fmax_mhz),
                "error": f"{analysis.error:.2g}",
                "mean reaction": round(analysis.reaction),
            }
        )
    return rows


FIGURES = {"suite": suite, "targets": targets, "three-coins": three_coins}
