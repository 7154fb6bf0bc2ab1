"""The monitor on real noise sources, beside the two health tests of NIST SP 800-90B."""

import statistics
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import DATA, Unavailable
from fewbits import analyze, design_core, load, report, run, verilog
from fewbits.golden.model import model
from fewbits.samples import Samples
from fewbits.synth.targets import ICE40

FILES = {
    "infnoise_raw.bin": "packed",
    "ringOsc-nist.bin": "bytes",
    "truerand_1bit.bin": "bytes",
    "data.e": "text",
}
TRIALS, GOOD_BITS, WATCHED = 301, 10**7, 20_000
# The standard's cutoffs for full entropy and a false-alarm chance of 2^-20.
REPEATS, WINDOW, IN_WINDOW = 21, 1024, 589


@cache
def monitor():
    return design_core([0.5, 0.6], error=1e-15, predictor="predictor:order=3")


@cache
def small_monitor(order):
    bounds = {"error": 1e-15, "false_alarm_every": [1.4e17, 1]}
    return design_core([0.5, 0.62], predictor=f"predictor:order={order}", **bounds)


def coin(p, count, seed):
    return (np.random.default_rng(seed).random(count, np.float32) < p).view(np.uint8)


def repetition_count(bits):
    starts = np.flatnonzero(np.diff(bits, prepend=1 - bits[0], append=1 - bits[-1]))
    long = starts[:-1][np.diff(starts) >= REPEATS]
    return int(long[0]) + REPEATS if len(long) else None


def adaptive_proportion(bits):
    windows = bits[: len(bits) // WINDOW * WINDOW].reshape(-1, WINDOW)
    failed = np.flatnonzero((windows == windows[:, :1]).cumsum(axis=1) >= IN_WINDOW)
    return int(failed[0]) + 1 if len(failed) else None


def row(name, bits):
    alarms = {
        "monitor": run(monitor(), bits, keep=False).first_change,
        "small monitor": run(small_monitor(1), bits, keep=False).first_change,
        "repetition count": repetition_count(bits),
        "adaptive proportion": adaptive_proportion(bits),
    }
    return {"source": name, "samples": len(bits)} | {k: v or "never" for k, v in alarms.items()}


def recording(name):
    if not DATA.exists():
        raise Unavailable("the recordings are not at hand")
    return np.concatenate([chunk["sample"] for chunk in Samples(DATA / name, format=FILES[name])])


def sources():
    rows = [row(name, recording(name)) for name in FILES]
    return [*rows, row("seeded fair bits", coin(0.5, 10**8, 99))]


def median_times(core, bits):
    """To the first alarm, from reset and after a long good run, over many places in `bits`."""
    starts = np.linspace(0, len(bits) - WATCHED, TRIALS).astype(int)
    worn, fresh, late = model(core), [], []
    worn.feed({"sample": coin(0.5, GOOD_BITS, 0)})
    for seed, start in enumerate(starts, 1):
        worn.feed({"sample": coin(0.5, WATCHED, seed)})
        for times, player in ((fresh, model(core)), (late, deepcopy(worn))):
            decisions = player.feed({"sample": bits[start:][:WATCHED]})["decision"]
            times.append(int(np.flatnonzero(decisions)[0]) + 1)
    return f"{statistics.median(fresh):,} / {statistics.median(late):,}"


def small_monitors():
    files = {name: recording(name) for name in ("infnoise_raw.bin", "ringOsc-nist.bin")}
    cores = {
        "release 0.1.0's design, order 3": load(Path(__file__).with_name("monitor_0.1.0.json")),
        **{f"order {order}": small_monitor(order).core for order in (3, 2, 1)},
    }
    rows = []
    for name, core in cores.items():
        good = analyze(core.decider, [0.5, 0.62]).log.chains[0]
        counts = report(core, "hx8k")
        rows.append(
            {
                "monitor": name,
                "cells": ICE40.size(verilog(core)).cells,
                "block RAMs": counts.brams,
                "MHz": round(counts.fmax_mhz),
                "first false alarm": f"{10**good.log_first_change:.2g}",
                "false alarm every": f"{10**good.log_wrong_every:.2g}",
            }
            | {
                Path(file).stem.removesuffix("_raw"): median_times(core, bits)
                for file, bits in files.items()
            }
        )
    return rows


def blind_zone():
    rows = []
    for p in (0.52, 0.53, 0.54, 0.55, 0.56, 0.58, 0.6, 0.65):
        result = run(monitor(), coin(p, 10**7, 2), keep=False)
        rows.append(
            {
                "P(1)": p,
                "first alarm": result.first_change or "never",
                "share of time in alarm": round(result.occupancy[1], 3),
            }
        )
    return rows


FIGURES = {
    "monitor-small": small_monitors,
    "monitor-sources": sources,
    "monitor-blind-zone": blind_zone,
}
