"""The predictor's speed, worst cases, and scores on hostile and on real sequences."""

from dataclasses import replace

import numpy as np

from benchmarks import DATA, Unavailable
from benchmarks.opponent import duel
from benchmarks.placing import timing
from benchmarks.plain_predictor import PlainPredictor
from benchmarks.worst_case import worst_regret
from fewbits import Predictor, compare, component
from fewbits.golden.guarantee import regret_bound
from fewbits.golden.model import tally
from fewbits.rtl.predictor import predictor_latency
from fewbits.sim.compiled import CompiledSimulator
from fewbits.synth.targets import CHIPS
from fewbits.verbs.compare import USUAL_WIDTHS

FILES = {
    "ringOsc-nist.bin": {},
    "truerand_1bit.bin": {},
    "infnoise_raw.bin": {"format": "packed"},
    "data.e": {},
    "dcf77_1800s_100Hz.txt": {},
    "dhrystone_branches.log": {"column": 2},
    "spi_flash_read.vcd": {"signal": "Channel_1", "clock": "Channel_3"},
}


def usual(order):
    return [Predictor(order=order, rule=rule, width=width) for rule, width in USUAL_WIDTHS.items()]


def speed():
    rows = []
    for name, device in CHIPS.items():
        plain, fast = (timing(build(Predictor()), device) for build in (PlainPredictor, component))
        rows.append(
            {
                "device": name,
                "plain MHz": plain.fmax_mhz,
                "plain cells": plain.cells,
                "pipelined MHz": fast.fmax_mhz,
                "pipelined cells": fast.cells,
                "ratio": round(fast.fmax_mhz / plain.fmax_mhz, 2),
            }
        )
    return rows


def sizes():
    narrow = Predictor(order=3, width=5)
    alphabets = [Predictor(order=4, alphabet=4), Predictor(order=2, alphabet=8)]
    rows = []
    for core in [*usual(8), narrow, *alphabets]:
        hardware = component(core)
        placed = timing(hardware, CHIPS["hx8k"])
        rows.append(
            {
                "core": f"`{core}`",
                "memory bits": core.memory_bits,
                "latency": predictor_latency(core),
                "cells": placed.cells,
                "MHz": placed.fmax_mhz,
            }
        )
    return rows


def worst_cases():
    cases = [
        *((Predictor(order=0, random_bits=32), plays) for plays in (10, 100, 400)),
        (Predictor(order=0, width=3, random_bits=12), 400),
        (Predictor(order=0, width=5), 400),
        (Predictor(order=0, alphabet=3), 40),
        (Predictor(order=0, rule="hannan"), 400),
        (Predictor(order=0, rule="hannan", width=6), 1024),
        *((Predictor(order=0, rule="counter", horizon=plays), plays) for plays in (1024, 4096)),
        (Predictor(order=0, rule="majority", width=2), 400),
    ]
    rows = []
    for core, plays in cases:
        worst = worst_regret(core, plays)
        rows.append(
            {
                "core": f"`{core}`",
                "n": plays,
                "worst regret": worst,
                "bound": regret_bound(core, plays),
                "worst / √n": round(worst / plays**0.5, 3),
            }
        )
    return rows


def opponent(games=100, rounds=2000):
    generator = np.random.default_rng(0)
    rows = []
    for core in usual(2):
        core = replace(core, random="port") if core.draw_bits else core
        hardware = CompiledSimulator(component(core))
        played = [_game(core, hardware, generator, rounds) for _ in range(games)]
        mean = {name: np.mean([game[name] for game in played]) for name in played[0]}
        shortfalls = [game["envelope"] - game["score"] for game in played]
        rows.append(
            {
                "rule": core.rule,
                "score": round(mean["score"], 4),
                "envelope": round(mean["envelope"], 4),
                "shortfall": f"{np.mean(shortfalls):.4f} ± {np.std(shortfalls) / games**0.5:.4f}",
                "guarantee": round(mean["guarantee"], 4),
            }
        )
    return rows


def _game(core, hardware, generator, rounds):
    draws = iter(generator.integers(1 << core.draw_bits, size=rounds))
    hardware.reset()
    samples, guesses = duel(
        core, lambda sample: hardware.exchange(np.array([next(draws) << 1 | sample]))[0], rounds
    )
    return tallied(core, {"sample": samples}, {"guess": guesses})


def tallied(core, inputs, outputs):
    figures = tally(core)
    figures.add(inputs, outputs)
    return figures.figures()


def files():
    if not DATA.exists():
        raise Unavailable("the recordings are not at hand")
    rows = []
    for name, reading in FILES.items():
        entries = {entry.core: entry for entry in compare(DATA / name, orders=(2, 8), **reading)}
        for order in (2, 8):
            found = {core.rule: entries[str(core)] for core in usual(order)}
            scores = {rule: entry.score for rule, entry in found.items()}
            row = {"file": name, "order": order, "envelope": f"{found['blackwell'].envelope:.5f}"}
            for rule, score in scores.items():
                row[rule] = f"{score:.5f}" + " ★" * (score == max(scores.values()))
            rows.append(row)
    return rows


FIGURES = {
    "predictor-speed": speed,
    "predictor-sizes": sizes,
    "predictor-worst-cases": worst_cases,
    "predictor-opponent": opponent,
    "predictor-files": files,
}
