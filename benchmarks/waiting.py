"""How long `fewbits design` takes on a new request, beside another checkout.

`FEWBITS_BASELINE` names that checkout, which has its own `.venv`. Each request runs in both, one
straight after the other, each time with an empty cache of results.
"""

import os
import re
import resource
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import Unavailable, process
from benchmarks.designing import empty_cache
from benchmarks.links import as_toml
from benchmarks.problems import LINKS, SUITE

REFUSED = [
    "--p 0.9,0.1 --error 1e-9 --reaction 8",
    "--p 0.55,0.5 --error 1e-9 --reaction 3000",
    "--p 0.9,0.1 --error 1e-9 --bits 3",
    "--p 1e-12,1e-9 --false-alarm-every 1y --within 1s --rate 10Gb/s --word 64",
    "--p 0.5,0.5000001 --error 1e-9",
]
TOO_FAST = (
    "--p 1e-9,1e-6 --false-alarm-every 1y --within 10ms --rate 10Gb/s --word 16 --device ecp5"
)


def measured(python, arguments, status=0):
    """The seconds on the clock, those of the processors, and any cells that it states."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with empty_cache():
        cost = process(python, "-P", "-m", "fewbits", "design", *arguments, status=status)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cells = re.search(r"in (\d+) iCE40 cells", cost.output)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return round(cost.seconds, 1), round(used, 1), cells and int(cells[1])


def side_by_side(baseline, requests, status=0):
    rows = []
    for name, arguments in requests.items():
        theirs = measured(baseline, arguments, status)
        ours = measured(sys.executable, arguments, status)
        row = {"request": name}
        for unit, now, before in zip(
            ("seconds", "CPU seconds", "cells"), ours, theirs, strict=True
        ):
            row |= {unit: now, f"baseline's {unit}": before}
        whole = None if status else measured(sys.executable, [*arguments, "--json"])[0]
        rows.append(row | {"seconds with --json": whole})
        print(rows[-1], file=sys.stderr)  # The whole table takes minutes.
    return rows


def alone(request):
    """A refusal that the baseline cannot be asked for."""
    on_the_clock, used, _ = measured(sys.executable, request.split(), status=1)
    return {"request": f"`{request}`", "seconds": on_the_clock, "CPU seconds": used}


def medians(label, rows):
    keys = [key for key in rows[0] if "seconds" in key]
    middle = {key: round(statistics.median(row[key] for row in rows), 1) for key in keys}
    return [*rows, {"request": label} | middle]


def waiting():
    if "FEWBITS_BASELINE" not in os.environ:
        raise Unavailable("FEWBITS_BASELINE names no other checkout")
    baseline = Path(os.environ["FEWBITS_BASELINE"], ".venv", "bin", "python")
    suite = {
        f"{p[0]}, {p[1]}": ["--p", f"{p[0]},{p[1]}", "--error", error, "--reaction", reaction]
        for p, error, reaction in SUITE
    }
    with TemporaryDirectory() as folder:
        links = {name: [Path(folder, f"{name}.toml")] for name in LINKS}
        for name, (path,) in links.items():
            path.write_text(as_toml(LINKS[name]))
        # Each checkout compiles its loops once, which is no part of a new request.
        side_by_side(baseline, {"bits": suite["0.6, 0.4"], "words": links["serdes-10G"]})
        return [
            *medians("median of the twelve", side_by_side(baseline, suite)),
            *medians("median of the links", side_by_side(baseline, links)),
            *side_by_side(baseline, {f"`{each}`": each.split() for each in REFUSED}, status=1),
            alone(TOO_FAST),
        ]


FIGURES = {"waiting": waiting}
