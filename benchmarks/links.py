"""Real links: designs beside their windows."""

import json
import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import command
from benchmarks.designing import empty_cache
from benchmarks.problems import LINKS, link
from fewbits.design.goal import Goal
from fewbits.design.windows import Windows
from fewbits.designs.designed import deadline_of
from fewbits.requirements.file import load_requirement
from fewbits.units import format_time, parse_rate


def as_toml(keys):
    def line(key, value):
        return f"{key} = {json.dumps(value).replace(':', ' =')}\n"

    top = [line(key, value) for key, value in keys.items() if key != "case"]
    cases = ["[[case]]\n" + "".join(line(*each) for each in case.items()) for case in keys["case"]]
    return "".join(top + cases)


def designed(links):
    rows = []
    with empty_cache(), TemporaryDirectory() as folder:
        for name, keys in links.items():
            (path := Path(folder, "link.toml")).write_text(as_toml(keys))
            cost = command("design", path, "--json")
            found, rate = json.loads(cost.output), parse_rate(keys["rate"])
            window = next((each for each in found["candidates"] if each["role"] == "window"), {})

            def time(samples, rate=rate):
                return samples and format_time(math.log10(samples / rate))

            rows.append(
                {
                    "link": name,
                    "deadline": time(found["deadline"]),
                    "window's": time(window.get("deadline")),
                    "ratio": (window and round(found["deadline"] / window["deadline"], 2)) or None,
                    "ideal CUSUM's": time(found["ideal_deadline"]),
                    "bits": found["state_bits"],
                    "window's bits": window.get("state_bits"),
                    "cells": found["cells"],
                    "window's cells": window.get("cells"),
                    "seconds": round(cost.seconds, 1),
                }
            )
    return rows


def unseen():
    generator, links = np.random.default_rng(2028), {}
    for word in (1, 16, 32, 66, 256, 512):
        bad, gap = (
            10.0 ** -int(generator.integers(6, 13)),
            int(generator.choice([5, 10, 100, 1000])),
        )
        rate, good = f"{word * int(generator.integers(100, 400))}Mb/s", f"{bad / gap:.1g}"
        keys = link(rate, word, good, bad, 1e30, "20years", "60days")
        goal = Goal(load_requirement(keys))
        (window,) = Windows(goal, 1).search(goal, [])
        for case in keys["case"]:
            case["within"] = deadline_of(window.readings).samples * 2 // 3
        links[f"{rate}, {word} a clock, {good} against {bad:g}"] = keys
    return links


FIGURES = {"links": lambda: designed(LINKS | unseen())}
