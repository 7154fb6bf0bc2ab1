"""The modules that are mutated, each with a requirement that it meets."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

RATE = 10**6


@dataclass(frozen=True)
class Subject:
    """A module in `modules/`, with the width of each register and a case for each decision.

    A case has a range `p` and its bounds. Times, and the period `tick`, are in samples. `clocks` is
    the number of clocks to a sample, if the requirement gives a clock rate.
    """

    file: str
    registers: dict[str, int]
    cases: tuple[dict, dict]
    clocks: int | None = None
    tick: int | None = None

    @cached_property
    def text(self):
        return (Path(__file__).parent / "modules" / self.file).read_text()

    @cached_property
    def inputs(self):
        """The ports besides the clock. The first is the reset."""
        ports = re.search(r"\bclk, ([\w, ]*sample)", self.text)[1]
        return ports.split(", ")

    @property
    def name(self):
        return Path(self.file).stem

    @property
    def is_vhdl(self):
        return self.file.endswith(".vhd")

    @property
    def bits(self):
        return sum(self.registers.values())

    @property
    def latch(self):
        return "clear" in self.inputs

    @property
    def requirement(self):
        """The keys of its requirement file."""
        cases = [
            {"decision": name} | case | {"p": "{}..{}".format(*case["p"])}
            for name, case in zip(("good", "bad"), self.cases, strict=True)
        ]
        keys = {"latch": self.latch, "tick": self.tick, "clock_rate": RATE * (self.clocks or 0)}
        return {"rate": RATE} | {key: each for key, each in keys.items() if each} | {"case": cases}


def _case(low, high, **bounds):
    return {"p": (low, high), **bounds}


SUBJECTS = (
    Subject(
        "bucket.v",
        {"level": 5, "alarm": 1},
        (_case(0, 0.05, within=80), _case(0.6, 1, within=50)),
    ),
    Subject(
        "window.v",
        {"position": 5, "errors": 3, "bad": 1},
        (_case(0, 0.03, within=80), _case(0.5, 1, within=80)),
        clocks=3,
    ),
    Subject(
        "debouncer.v",
        {"first": 1, "second": 1, "pressed": 1, "count": 4},
        (_case(0, 0, within=18), _case(1, 1, within=18)),
    ),
    Subject(
        "alarm.v",
        {"level": 4, "raised": 1},
        (_case(0, 0.02, wrong_every=2000), _case(0.5, 1, within=40)),
    ),
    Subject(
        "pipeline.v",
        {"taken": 1, "symbol": 1, "vote": 1, "past": 5},
        (_case(0, 0.1, error=0.04, reaction=10), _case(0.9, 1, error=0.04, reaction=10)),
    ),
    Subject(
        "ticked.v",
        {"level": 4, "high": 1},
        (_case(0, 0.04, within=120), _case(0.6, 1, within=80)),
        tick=4,
    ),
    Subject(
        "framer.v",
        {"state": 2, "run": 3},
        (_case(0.01, 0.1, error=0.01), _case(0.7, 0.95, error=0.02)),
        clocks=4,
    ),
    Subject(
        "prescaled.v",
        {"timer": 8, "errors": 3, "bad": 1},
        (_case(0, 0.005, within=150), _case(0.5, 1, within=80)),
        clocks=4,
    ),
    Subject(
        "integrator.vhd",
        {"level": 5},
        (_case(0, 0.05, error=0.005, reaction=30), _case(0.6, 1, within=40)),
    ),
    Subject(
        "blocks.vhd",
        {"r.position": 4, "r.errors": 3, "r.bad": 1},
        (_case(0, 0.02, within=70), _case(0.7, 1, within=50)),
        clocks=2,
    ),
    Subject(
        "watchdog.vhd",
        {"missed": 3, "tripped": 1},
        (_case(0, 0.1, wrong_every=5000), _case(0.9, 1, reaction=16)),
        clocks=5,
    ),
    Subject(
        "contact.vhd",
        {"charge": 4, "pin": 1, "closed": 1},
        (_case(0, 0.1, within=25), _case(0.9, 1, within=25)),
        clocks=2,
    ),
)
