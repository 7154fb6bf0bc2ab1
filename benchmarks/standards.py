"""How long `audit` and `check` take on modules of the kinds that standards dictate."""

import shlex

from benchmarks import ROOT, command

MODULES = ROOT / "tests" / "standards"
WINDOWS = "audit bad_windows.v --p {},{} --param WINDOW={} --param LIMIT={}"
MARKER = 'audit marker.v --p 0.5 --param N={} --param TOL=3 --param "WORD={}"'
JOBS = {
    "2,400 of 8,000 blocks, seven times": "audit ddeg.v --p 0.3",
    "the same, by `check`": "check ddeg.toml ddeg.v",
    "1,000 of 20,000, twelve times": WINDOWS.format(0.048, 0.054, 20_000, 1000),
    "1,000 of 200,000": WINDOWS.format(0.0048, 0.0054, 200_000, 1000),
    "1,000 of 2,000,000,000": WINDOWS.format(4.8e-7, 5.4e-7, 2 * 10**9, 1000),
    "10,000 of 200,000": WINDOWS.format(0.0494, 0.0513, 200_000, 10_000),
    "5,560 symbols in 8,192 codewords": "audit symbol_errors.v --word 544 --input count --p 1.2e-3",
    "a 32-bit marker, 3 bits wrong": MARKER.format(32, "32'h1ACFFC1D"),
    "a 64-bit marker, 3 bits wrong": MARKER.format(64, "64'h034776C7272895B0"),
    "a 24-bit marker and a frame counter": "audit marker_hunt.v --p 0.5",
    "10 of the last 20": "audit sliding.v --p 0.1,0.7",
}


def timed(name, line):
    verb, *words = shlex.split(line)
    paths = [MODULES / each if each.endswith((".v", ".toml")) else each for each in words]
    cost = command(verb, *paths, *["--no-design"] * (verb == "audit"))
    return {"module": name} | cost.shown


FIGURES = {"standards": lambda: [timed(*job) for job in JOBS.items()]}
