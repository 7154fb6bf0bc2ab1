"""Sizes and clocks of the cores."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from benchmarks.placing import timing
from fewbits import component, load, report, verilog
from fewbits.hdl.export import verilog_of
from fewbits.spec.core import Decider
from fewbits.spec.kinds import KINDS
from fewbits.synth.targets import CHIPS, ICE40


class PlainCounter(wiring.Component):
    """A saturating counter as one would first write it."""

    valid: In(1)
    sample: In(1)
    decision: Out(1)

    def __init__(self, states):
        self.states = states
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        level = Signal(range(self.states), init=self.states // 2)
        with m.If(self.valid & self.sample & (level < self.states - 1)):
            m.d.sync += level.eq(level + 1)
        with m.Elif(self.valid & ~self.sample & (level > 0)):
            m.d.sync += level.eq(level - 1)
        m.d.comb += self.decision.eq(level < self.states // 2)
        return m


def clocks(hardware):
    return {f"MHz, {name}": round(timing(hardware(), CHIPS[name]).fmax_mhz) for name in CHIPS}


def deciders():
    cores = [name for name, kind in KINDS.items() if issubclass(kind, Decider)]
    rows = []
    for text in [*cores, "counter:states=64"]:
        counts = report(text)
        size = {
            "flip-flops": counts.flip_flops,
            "LUTs": counts.luts,
            "cells": ICE40.size(verilog(text)).cells,
        }
        rows.append({"core": f"`{text}`", **size, **clocks(lambda t=text: component(load(t)))})
    plain = {
        "cells": ICE40.size(verilog_of(PlainCounter(64))).cells,
        **clocks(lambda: PlainCounter(64)),
    }
    return [*rows, {"core": "the last, plainly written", **plain}]


FIGURES = {"deciders": deciders}
