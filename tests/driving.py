"""A decider's answers to a few inputs, from its model or from its hardware."""

import numpy as np
from amaranth.sim import Simulator

from fewbits import component
from fewbits.golden.model import model


def decisions(core, samples):
    return model(core).feed({"sample": np.uint8(samples)})["decision"].tolist()


def driven(core, clocks):
    """The decision after each clock, where a clock is the values of the inputs that are not 0."""
    hardware, seen = component(core), []

    async def bench(context):
        for clock in clocks:
            for name in set(hardware.signature.members) - {"decision"}:
                context.set(getattr(hardware, name), clock.get(name, 0))
            await context.tick()
            seen.append(context.get(hardware.decision))

    simulator = Simulator(hardware)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return seen
