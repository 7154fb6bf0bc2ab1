"""What each core takes on each board, and real samples through the virtual one."""

import tempfile
import time

import fewbits
from benchmarks import DATA, Unavailable
from fewbits.samples import Samples
from fewbits.spec.kinds import KINDS

BOARDS = ("icebreaker", "icestick", "hx8k", "ulx3s", "tangnano9k")
CORES = ("star", "predictor:order=5,width=6")
SAMPLES = 10_000

Row = dict[str, object]


def built(core: str, board: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        build = fewbits.build(core, board, folder)
    return {
        "cells": f"{build.cells:,} of {build.cells_available:,}",
        "block RAMs": f"{build.brams} of {build.brams_available}",
        "clock (MHz)": build.clock_mhz,
        "Fmax (MHz)": build.fmax_mhz,
    }


def every_board() -> list[Row]:
    return [
        {"core": f"`{core}`", "board": board, **built(core, board)}
        for core in CORES
        for board in BOARDS
    ]


def every_kind() -> list[Row]:
    return [{"core": f"`{kind}`", **built(kind, "icebreaker")} for kind in KINDS]


def virtual_board() -> list[Row]:
    path = DATA / "ringOsc-nist.bin"
    if not path.exists():
        raise Unavailable(f"{path.name} is not at hand")
    samples = next(iter(Samples(path)))["sample"][:SAMPLES]
    rows: list[Row] = []
    for core in CORES:
        with fewbits.virtual(core) as port:
            fewbits.run(core, samples[:1], port=port)  # loads the model
            start = time.perf_counter()
            run = fewbits.run(core, samples, port=port)
            seconds = round(time.perf_counter() - start, 1)
        counts = {"samples": run.samples, "mismatches": run.mismatches, "seconds": seconds}
        rows.append({"core": f"`{core}`", **counts})
    return rows


FIGURES = {"boards": every_board, "boards-kinds": every_kind, "virtual-board": virtual_board}
