"""A designed decider inside an Amaranth design of your own: a lock detector for a data stream."""

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

import fewbits


class PatternLock(wiring.Component):
    """`locked` says that `data` follows the pattern PRBS7, up to a few bit errors."""

    data: In(1)
    locked: Out(1)

    def elaborate(self, platform):
        m = Module()
        # Noise breaks the pattern's rule half the time, and a working link 3% of the time.
        detector = fewbits.design_core([0.5, 0.03], error=1e-9)
        m.submodules.detector = decider = fewbits.component(detector)
        history = Signal(7)
        m.d.sync += history.eq(history << 1 | self.data)
        m.d.comb += [
            decider.valid.eq(1),
            decider.sample.eq(self.data ^ history[6] ^ history[5]),
            self.locked.eq(decider.decision),
        ]
        return m


noise = np.random.default_rng(0).integers(2, size=300).tolist()
pattern = [1] * 7
while len(pattern) < 300:
    pattern.append(pattern[-7] ^ pattern[-6])


async def bench(context):
    for name, bits in (("noise", noise), ("pattern", pattern), ("noise", noise)):
        for bit in bits:
            context.set(lock.data, bit)
            await context.tick()
        print(f"after {name}: locked = {context.get(lock.locked)}")


lock = PatternLock()
simulator = Simulator(lock)
simulator.add_clock(1e-8)
simulator.add_testbench(bench)
simulator.run()
