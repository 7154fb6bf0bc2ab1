"""How long each verb takes, warm, from the command line and from Python."""

import shutil
import tempfile
from contextlib import chdir, contextmanager
from functools import partial

import numpy as np

import fewbits
from benchmarks import ROOT, command, seconds
from benchmarks.fitting import capture
from fewbits.exact.recordings import TwoRegimes

SMALL, LARGE = 10_000, 10_000_000


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


def wandering(count, seed=0):
    """Bits whose bias changes every 10,000, so that no core settles into one cheap state."""
    generator = np.random.default_rng(seed)
    bias = np.repeat(generator.random(-(-count // 10_000), np.float32), 10_000)[:count]
    return (generator.random(count, np.float32) < bias).view(np.uint8)


def warm(*arguments):
    """The better of two runs of a command, of which the first may have to fill the caches."""
    return min((command(*arguments) for _ in range(2)), key=lambda cost: cost.seconds)


def write_inputs():
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    shutil.copy(ROOT / "benchmarks" / "ber_monitor.v", ".")
    wandering(SMALL).tofile("small")
    wandering(LARGE).tofile("large")
    bursts = [capture(TwoRegimes(1e-6, 99_980, 0.5, 20), 100, seed) for seed in range(100)]
    np.packbits(np.concatenate(bursts)).tofile("huge")
    fewbits.design_core("lock.toml", output="lock.json")
    fewbits.vhdl(fewbits.design_core("serdes.toml"), output="serdes.vhd")
    fewbits.design_core("band.toml", output="band.json")
    generator = np.random.default_rng(0)
    for name, rows in (("small", SMALL), ("large", LARGE // 10)):
        np.savetxt(f"{name}.log", generator.poisson(3, rows), "%d", header="errors", comments="")
        np.savetxt(
            f"{name}.csv", generator.normal(1, 0.3, rows), "%.3f", header="volts", comments=""
        )


def cases():
    """Each command, and the same from Python."""
    f, packed = fewbits, {"format": "packed"}
    bucket = "serdes.toml serdes_bucket.v --sample err --decision alarm"
    check_bucket = partial(
        f.check, "serdes.toml", "serdes_bucket.v", sample="err", decision="alarm"
    )
    return {
        "--help": None,
        "run counter small": lambda: f.run("counter", "small"),
        "run counter huge --format packed": lambda: f.run("counter", "huge", **packed),
        "run predictor small": lambda: f.run("predictor", "small"),
        "run predictor:order=16 small": lambda: f.run("predictor:order=16", "small"),
        "run predictor large": lambda: f.run("predictor", "large"),
        "run health large": lambda: f.run("health", "large"),
        "run lock_bucket.v small": lambda: f.run("lock_bucket.v", "small"),
        "run lock_bucket.v large": lambda: f.run("lock_bucket.v", "large"),
        "compare large": lambda: f.compare("large"),
        "fit small": lambda: f.fit("small"),
        "fit huge --format packed": lambda: f.fit("huge", **packed),
        "fit small.log --out-of 1000000": lambda: f.fit("small.log", out_of=10**6),
        "fit large.log --out-of 1000000": lambda: f.fit("large.log", out_of=10**6),
        "fit small.csv --ones >1.65": lambda: f.fit("small.csv", ones=">1.65"),
        "fit large.csv --ones >1.65": lambda: f.fit("large.csv", ones=">1.65"),
        "analyze lock_bucket.v --p 0.05,0.3": lambda: f.analyze(
            "lock_bucket.v", [0.05, 0.3]
        ).as_dict(),
        "analyze counter --p 0.6,0.4": lambda: f.analyze("counter", [0.6, 0.4]).as_dict(),
        "analyze counter:states=1e6 --p 0.6,0.4": lambda: f.analyze(
            "counter:states=1e6", [0.6, 0.4]
        ).as_dict(),
        "analyze bucket:period=1e11,word=64 --p 1e-15,1e-12": lambda: f.analyze(
            "bucket:period=1e11,word=64", [1e-15, 1e-12]
        ).as_dict(),
        "design lock.toml": lambda: f.design_core("lock.toml").check,
        "design serdes.toml": lambda: f.design_core("serdes.toml").check,
        "design button.toml": lambda: f.design_core("button.toml").check,
        "design band.toml": lambda: f.design_core("band.toml").check,
        "design serdes.toml --device ecp5": lambda: (
            f.design_core("serdes.toml", device="ecp5").check
        ),
        "health --entropy 0.8": lambda: f.health(0.8).as_dict(),
        "health --entropy 4 --width 8 --smallest": lambda: f.health(4, 8, smallest=True).as_dict(),
        "check lock.toml lock.json": lambda: f.check("lock.toml", "lock.json"),
        "check lock.toml lock_bucket.v": lambda: f.check("lock.toml", "lock_bucket.v"),
        f"check {bucket}": check_bucket,
        "check serdes.toml serdes.vhd": lambda: f.check("serdes.toml", "serdes.vhd"),
        "check band.json": lambda: f.check("band.json"),
        "check can.toml can_counter.v": lambda: f.check("can.toml", "can_counter.v"),
        "check sync_word.toml": lambda: f.check("sync_word.toml"),
        "check degrade.toml": lambda: f.check("degrade.toml"),
        "check degrade.toml --clock-rate 155.52MHz": lambda: f.check(
            "degrade.toml", clock_rate="155.52MHz"
        ),
        "check button.toml debouncer.v --find HOLD=1000..1e7": lambda: f.check(
            "button.toml", "debouncer.v", find={"HOLD": "1000..1e7"}
        ),
        "audit ber_monitor.v --p 1e-4,2e-3 --no-design": lambda: f.audit(
            "ber_monitor.v", [1e-4, 2e-3]
        ).as_dict(),
        "report star": lambda: f.report("star"),
        "report degrade.v --device ecp5": lambda: f.report("degrade.v", "ecp5"),
        "verilog lock.json": lambda: f.verilog("lock.json"),
        "vhdl predictor:order=16": lambda: f.vhdl("predictor:order=16"),
        "verilog monitor --bundle ip": lambda: f.bundle("monitor", "ip"),
        "prove bucket:word=512,period=1e11": lambda: f.prove("bucket:word=512,period=1e11"),
        "prove predictor": lambda: f.prove("predictor"),
    }


def verbs():
    rows = []
    with scratch():
        write_inputs()
        for line, call in cases().items():
            cost = warm(*line.split())
            row = {"fewbits": f"`{line}`", "command": round(cost.seconds, 2)}
            rows.append(row | {"Python": call and round(seconds(call, 2), 3), "MB": cost.megabytes})
    return rows


FIGURES = {"verbs": verbs}
