"""`fewbits run`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from fewbits.files import PathLike, load, replacing, require_distinct
from fewbits.golden.decider import DecisionTally
from fewbits.golden.model import Columns, tally
from fewbits.requirements.module import module_options
from fewbits.requirements.values import hypotheses
from fewbits.samples import Samples
from fewbits.samples.request import FileOptions, file_options
from fewbits.sim.check import Comparison, Mismatch, simulator
from fewbits.spec.core import Core
from fewbits.spec.errors import CheckError, InputError
from fewbits.streams.outputs import Watcher, output_writer
from fewbits.streams.words import Words
from fewbits.subjects.opening import is_a_module, open_module


@dataclass(frozen=True)
class Run:
    """What the hardware did. Each of `figures`, such as `score`, is also an attribute.

    `outputs` has an array for each output field, if they were kept, with an entry for each word.
    `left_over` samples filled no word, and are in no other figure. A module has no model, so its
    `mismatches` are None.
    """

    core: Core
    format: str
    samples: int
    ones: int
    left_over: int
    mismatches: int | None
    figures: dict[str, Any]
    outputs: Columns | None = field(repr=False)

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["figures"][name]
        except KeyError:
            raise AttributeError(f"this run has no {name}") from None

    def as_dict(self) -> dict[str, Any]:
        """Return the keys of `run --json`."""
        return {
            "core": str(self.core),
            "format": self.format,
            "samples": self.samples,
            "ones": self.ones,
            "mismatches": self.mismatches,
            **({"left_over": self.left_over} if self.core.word > 1 else {}),
            **self.figures,
        }


class MismatchError(CheckError):
    """Hardware and model differ. `run` has the figures all the same."""

    def __init__(self, first: Mismatch, run: Run) -> None:
        super().__init__(f"{run.mismatches:,} outputs differ from the model; {first}")
        self.first = first
        self.run = run


def run(
    core: Any,
    samples: Any,
    *,
    output: PathLike | None = None,
    keep: bool | None = None,
    vcd: PathLike | None = None,
    plot: PathLike | None = None,
    port: str | None = None,
    setting: int | None = None,
    word: int | None = None,
    input: str | None = None,
    tick: float | str | None = None,
    include: Iterable[PathLike] = (),
    top: str | None = None,
    param: Mapping[str, Any] | None = None,
    clock_port: str | None = None,
    reset: str | None = None,
    valid_port: str | None = None,
    tick_port: str | None = None,
    sample: str | None = None,
    decision: str | None = None,
    set: Mapping[str, int | str] | None = None,
    values: Sequence[int | str] | None = None,
    **reading: Unpack[FileOptions],
) -> Run:
    """Run the hardware on `samples`, and check each output of a core against its model.

    Args:
        core: The core, as its text, a path, a spec or a design. Or a module, as `audit` takes one.
        samples: A path or an array.
        output: A file for the outputs.
        keep: Whether the outputs stay in the result. By default they do for an array.
        vcd: A file for waveforms.
        plot: A file for a plot of the score or the decision over time.
        port: A board's serial port, to use instead of a simulator.
        setting: The index of the setting that a programmable core runs in.
        reading: How to read a file, such as `format` or `column`.

    The keywords from `word` to `values` are for a module, and `audit` describes them. Here `clock`
    and `valid` are signals of the file, so the module's own are `clock_port` and `valid_port`.

    Raises:
        MismatchError: If the hardware differs from the model.
    """
    options = module_options(locals() | {"clock": clock_port, "valid": valid_port})
    replay, files = None, [core]
    # For a core, this raises if any of a module's options is set.
    if is_a_module(core, options):
        from fewbits.streams.replay import ModuleReplay  # slow to import

        if vcd or port:
            raise InputError("--vcd and --port are for a core; give a module to your own simulator")
        # Only the number of symbols matters here, and not their chances.
        symbols = len(values or (0, 1))
        cases = hypotheses([[1 / symbols] * symbols], fewest=1)
        module = open_module(core, cases, rate=reading.get("sample_rate"), **options)
        replay, files = ModuleReplay(module), list(module.files)
    spec = replay.ports if replay else load(core)
    if vcd and port:
        raise InputError("a board gives no waveforms; leave out --vcd or --port")
    require_distinct(output, vcd, plot)
    source = Samples(
        samples, alphabet=spec.alphabet, channels=spec.channels, **file_options(reading)
    )
    keep = source.format == "array" if keep is None else keep
    kept: list[Columns] = []
    figures = (
        DecisionTally(replay.ports.hypotheses, replay.first_decision) if replay else tally(spec)
    )
    words, comparison = Words(spec, source, setting), None
    watchers: list[Watcher] = [figures.add]
    with ExitStack() as stack:

        def draft(path: PathLike) -> Path:
            return stack.enter_context(replacing(path, inputs=[*files, samples]))

        if output is not None:
            watchers.append(stack.enter_context(output_writer(draft(output), spec.outputs)))
        if plot is not None:
            from fewbits.plots.run import plot_run  # matplotlib is slow to load

            watchers.append(stack.enter_context(plot_run(draft(plot), spec)))
        if replay:
            results = replay.feed(words)
        else:
            if port is None:
                device: Any = simulator(spec, None if vcd is None else draft(vcd))
            else:
                from fewbits.boards.host import connect

                device = connect(spec, port)
            comparison = Comparison(spec, stack.enter_context(device))
            results = comparison.feed(with_random_draws(spec, words))
        for inputs, outputs in results:
            for watch in watchers:
                watch(inputs, outputs)
            if keep:
                kept.append(outputs)
    result = Run(
        core=spec,
        format=source.format,
        samples=words.samples,
        ones=words.ones,
        left_over=words.left_over,
        mismatches=comparison.mismatches if comparison else None,
        figures=figures.figures(),
        outputs={key: np.concatenate([part[key] for part in kept]) for key in spec.outputs}
        if keep
        else None,
    )
    if comparison and comparison.first_mismatch:
        raise MismatchError(comparison.first_mismatch, result)
    return result


def with_random_draws(core: Core, source: Iterable[Columns]) -> Iterator[Columns]:
    """Yield the samples, with seeded draws for a core that takes its randomness from outside."""
    generator = np.random.default_rng(0)
    for chunk in source:
        if width := core.inputs.get("random"):
            draws = generator.integers(1 << width, size=len(chunk["sample"]), dtype=np.uint32)
            chunk = {**chunk, "random": draws}
        yield chunk
