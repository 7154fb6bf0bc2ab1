"""Whether buckets of the shapes that real links need keep up with those links' clocks."""

from benchmarks import ROOT
from benchmarks.problems import LINKS
from fewbits import design_core, load, report

_DECADES = "periods=3218/30075/292774/2927990/29284182,thresholds=11,tops=27,ups=1"
LANES = {
    "155.52 Mb/s": (155.52, "bucket:word=8,sizes=14/28,period=111931"),
    "1 Gb/s, bursts": (1000, "bucket:word=8,sizes=9/7,up=1,once=true,period=8125000"),
    "9.95328 Gb/s": (9953.28, "bucket:word=64,sizes=14/28,period=13991402"),
    "9.95328 Gb/s, five decades": (9953.28, f"programmable:word=64,{_DECADES}"),
    "10.3125 Gb/s, 16 levels": (10312.5, "bucket:word=64,period=37814602"),
    "10.3125 Gb/s, 19 levels": (10312.5, "bucket:word=64,period=28030476,sizes=7/12,jump=false"),
    "25.78125 Gb/s": (25781.25, "bucket:word=64,sizes=6/4,period=64825030772"),
    "25.78125 Gb/s, wider": (25781.25, "bucket:word=256,sizes=6/4,period=16206257693"),
    "53.125 Gb/s": (53125, "bucket:word=128,sizes=28/30,period=85"),
    "53.125 Gb/s, wider": (53125, "bucket:word=512,sizes=28/30,period=21"),
}


def lanes():
    rows = []
    for link, (megabits, text) in LANES.items():
        core = load(text)
        row = {"link": link, "word": core.word, "MHz needed": round(megabits / core.word, 1)}
        for stages in range(3):
            found = report(core.changed(stages=stages), "ecp5")
            row[f"stages={stages}"] = f"{found.fmax_mhz:.0f} MHz, {found.flip_flops} bits"
        rows.append(row)
    return rows


def clocks():
    """What `design` gives on ECP5 when it is left to choose the stages."""
    decades = sorted((ROOT / "examples" / "decades").glob("*.toml"))
    asked = {name: LINKS[name] for name in ("degrade-10G", "serdes-10G")}
    rows = []
    for name, requirement in (asked | {"five decades": decades}).items():
        found = design_core(requirement, device="ecp5")
        rows.append(
            {
                "link": name,
                "MHz needed": round(found.clock_rate / 1e6, 1),
                "MHz reached": found.fmax_mhz,
                "stages": found.core.stages,
                "cells": found.cells,
                "bits": found.core.state_bits,
            }
        )
    return rows


FIGURES = {"lanes": lanes, "clocks": clocks}
