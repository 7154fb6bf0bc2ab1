"""Reads a user's module into the machines that `audit` and `check` analyze."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from fewbits.requirements.module import ModuleOptions
from fewbits.spec.cases import Case
from fewbits.spec.timing import Timing
from fewbits.verify.extract.elaboration import elaborate
from fewbits.verify.extract.lowering import latch_remarks
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Pins, Roles, connect
from fewbits.verify.extract.scenarios import Scenario, Scenarios
from fewbits.verify.extract.search import MAX_STATES
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.vhdl.translation_check import check_translation
from fewbits.verify.extract.wired import Wired

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Module:
    """A user's module, wired as the `options` say. Each step is taken when it is first needed.

    `word`, `input`, `timing` and `latch` are those of a requirement. Up to `whole_up_to` states, a
    timer's are walked with the rest.
    """

    sources: Sources
    options: ModuleOptions
    cases: Sequence[Case]
    word: int = 1
    input: str = "flags"
    timing: Timing = Timing()
    latch: bool = False
    whole_up_to: int = MAX_STATES

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(self.sources.paths.values())

    @cached_property
    def netlist(self) -> Netlist:
        log.info("Reading the module")
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(elaborate, self.sources, self.options.top, self.options.param)
            # The analysis needs these next, and they take as long to load as Yosys takes to read.
            for name in ("scipy.sparse.csgraph", "scipy.special"):
                import_module(name)
            return reading.result()

    @cached_property
    def pins(self) -> Pins:
        given: dict[str, Any] = vars(self.options).copy()
        del given["top"], given["param"]
        given["chance"] = self.options.chances(len({case.decision for case in self.cases}))
        given |= {"word": self.word, "input": self.input, "latch": self.latch}
        return connect(self.netlist, Roles(**given, tick=self.timing.tick), self.cases[0].alphabet)

    @cached_property
    def scenarios(self) -> Scenarios:
        wired = Wired(self.netlist, self.pins)
        log.info("Finding its states")
        return Scenarios(wired, self.timing, self.whole_up_to)

    @cached_property
    def nominal(self) -> Scenario:
        """The scenario that is nearest to what was stated, with no gaps unless they were."""
        return next(iter(self.scenarios))

    @cached_property
    def remarks(self) -> tuple[str, ...]:
        """VHDL is first held to GHDL's simulation of it, which may refuse it."""
        pins = self.pins
        of_translation = check_translation(
            self.netlist,
            clock=next(iter(pins.clock.bits), None),
            outputs=pins.decision.bits,
            reset=dict.fromkeys(pins.reset.bits, not pins.reset.inverted),
            ties=pins.ties,
        )
        return (*of_translation, *self._remarks())

    def _remarks(self) -> Iterator[str]:
        found, wired = self.nominal.extraction, self.scenarios.wired
        yield from latch_remarks(self.netlist, wired.circuit.registers)
        if found.machine.period and (timer := self.netlist.names_of(found.running.counter)):
            yield f"The timer is {' with '.join(timer)}, at its full length."
        if found.outputs.max() == found.outputs.min():
            yield "The output never changes. An active-low reset or enable takes a leading !."
        if wired.reset_needs_valid:
            yield "Some registers are reset only while valid is high, so it was high during reset."
        if found.reads_early:
            yield "The output depends on the present sample, and is read just before the edge."
