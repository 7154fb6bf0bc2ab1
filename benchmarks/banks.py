"""Bits for each channel of a bank, with and without a shared LFSR, and a host port's cost."""

from typing import get_args

from benchmarks.problems import LINK_ALARM
from fewbits import Counter, HostedBank, design_core, report

BUSES = get_args(HostedBank.__annotations__["bus"])

PROBLEMS = [
    ([0.35, 0.7], 1e-8, 240),
    ([0.05, 0.3], 1e-6, 174),
    ([1e-4, 0.01], 1e-9, 3908),
    LINK_ALARM,
    ([1e-6, 1e-3], 1e-9, 30805),
]


def banks():
    rows = []
    for p, error, reaction in PROBLEMS:
        found = design_core(p, error=error, reaction=reaction, channels=4096)
        ours = [each.core for each in found.candidates if each.role in ("chosen", "candidate")]
        window = next(each.core for each in found.candidates if each.role == "window")
        counts = report(found, "hx8k")
        rows.append(
            {
                "p": p,
                "error": error,
                "reaction": reaction,
                "window, shared timer": window.register_bits
                - ((getattr(window, "length", 0) or window.period) - 1).bit_length(),
                "deterministic": min(core.register_bits for core in ours if not core.lfsr),
                "chosen": counts.memory_bits // 4096,
                "kind": found.core.decider.kind,
                "block RAMs": counts.brams,
                "cells": counts.cells,
                "MHz on HX8K": round(counts.fmax_mhz),
            }
        )
    return rows


def hosted_banks():
    """The default decider on each bus, and those of the table above on Wishbone."""
    rows = [("the default counter", Counter(), bus) for bus in BUSES]
    for p, error, reaction in PROBLEMS:
        decider = design_core(p, error=error, reaction=reaction, channels=4096).core.decider
        rows.append((f"{decider.kind} for {p[0]:g}, {p[1]:g}", decider, "wishbone"))
    counts = [
        report(HostedBank(channels=4096, decider=decider, bus=bus), "hx8k")
        for _, decider, bus in rows
    ]
    return [
        {
            "decider": name,
            "bus": f"`{bus}`",
            "block RAMs": each.brams,
            "cells": each.cells,
            "MHz on HX8K": round(each.fmax_mhz),
        }
        for (name, _, bus), each in zip(rows, counts, strict=True)
    ]


FIGURES = {"banks": banks, "hosted_banks": hosted_banks}
