"""What `audit` gives: the figures of a module, where it gets stuck, and a rival design."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fewbits.designs.rival import Audited, Rival
from fewbits.exact.paths import format_runs
from fewbits.exact.structure import Structure, Trap
from fewbits.exact.witnesses import step_of
from fewbits.files import PathLike, replacing
from fewbits.judging.analysis import Analysis
from fewbits.spec.errors import ImpossibleError
from fewbits.subjects.module import ModuleSubject

MAX_LISTED_INPUTS = 10_000


@dataclass(frozen=True, eq=False)
class Audit:
    """Each figure of `analysis`, such as `error` and `reaction`, is also an attribute.

    Of the module's `flip_flops`, `deciding_flip_flops` can affect the decision. `wrong_reset` is
    the output that a reset can leave a running module with, if that is not the one at power-up.
    `witnesses` are the files that were written.
    """

    top: str
    flip_flops: int
    deciding_flip_flops: int
    analysis: Analysis
    structure: Structure
    wrong_reset: int | None
    witnesses: tuple[Path, ...]
    module: ModuleSubject
    audited: Audited

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("analysis"), name)

    @cached_property
    def rival(self) -> Rival:
        """The smallest design found that is as good. It is searched for when first asked for."""
        return self.audited.find_rival()

    def save_rival(self, path: PathLike) -> None:
        """Save the designed machine that is as good, or refuse if none was found.

        The draft is opened first, so that a bad `path`, such as one of the module's own files, is
        refused before any search.
        """
        with replacing(path, self.module.files) as draft:
            if self.rival.design is None:
                raise ImpossibleError(f"nothing was saved to {path}: {self.rival.obstacle}")
            draft.write_text(self.rival.design.to_json(), newline="\n")

    def way_into(self, trap: Trap, most: int = 12) -> str | None:
        """Write the input that leads into `trap`, such as `1×15 0`.

        A word is its number of ones, and a random input is named where it is at its rarer level.

        `trap.runs` has pairs of a column of the machine's table and the clocks to hold it, which
        `step_of` splits into a symbol and a random event. `pins.events[event]` has the level of
        each random input, and event 0 the usual ones. At most `most` runs are written.
        """
        if trap.runs is None:
            return None
        pins = self.module.pins
        runs = []
        for symbol, clocks, event, _ in (step_of(self.audited.machine, *run) for run in trap.runs):
            levels = zip(pins.random, pins.events[event], pins.events[0], strict=True)
            rare = (f",{pin.name}={level}" for pin, level, usual in levels if level != usual)
            runs.append((f"{symbol}{''.join(rare)}", clocks))
        return format_runs(runs, most)

    def as_dict(self) -> dict[str, Any]:
        """Return the figures and findings for JSON, without the rival.

        A trap's shortest input is given sample by sample as `inputs`, if it is short enough, and in
        the form of `way_into` as `runs`. Its `states` is the number of states in the trap.
        """
        traps = [
            {
                "decision": trap.decision,
                "states": trap.states,
                "samples": trap.clocks * self.module.conditions.word,
                "inputs": trap.inputs if trap.clocks <= MAX_LISTED_INPUTS else None,
                "runs": self.way_into(trap, MAX_LISTED_INPUTS),
            }
            for trap in self.structure.traps
        ]
        return {
            "top": self.top,
            "flip_flops": self.flip_flops,
            "deciding_flip_flops": self.deciding_flip_flops,
            "wrong_reset": self.wrong_reset,
            **self.analysis.as_dict(),
            **asdict(replace(self.structure, traps=())),
            "traps": traps if self.structure.stuck else None,
            "witnesses": list(map(str, self.witnesses)),
        }
