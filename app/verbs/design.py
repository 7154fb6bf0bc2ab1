"""`fewbits design`: reads the requirement, runs the search that suits it, and saves the core."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from fewbits.design.choose import Choice, Chooser, NoneFoundError
from fewbits.design.monitors.choose import TooSlowError, choose_monitor
from fewbits.designs.captured import refuse_if_too_short, replays
from fewbits.designs.clocking import at_clock
from fewbits.designs.designed import Design, sizes_of
from fewbits.designs.refusals import offering, refusal, require_consistent
from fewbits.designs.settings import SettingsDesign, design_settings, lists_requirements
from fewbits.exact.powers import on_one_thread
from fewbits.files import CoreLike, PathLike, load, replacing, require_json_name
from fewbits.requirements.captures import Captures
from fewbits.requirements.file import RequirementLike, load_requirement, names_a_requirement
from fewbits.requirements.flags import from_flags
from fewbits.requirements.values import Hypotheses, Numbers, number
from fewbits.spec.bank import Bank
from fewbits.spec.bounds import Bits
from fewbits.spec.core import ONE_BIT_ONLY, Decider
from fewbits.spec.errors import InputError, flag
from fewbits.spec.host import HostedBank
from fewbits.spec.predictor import Predictor
from fewbits.spec.requirement import Requirement
from fewbits.synth.targets import target
from fewbits.units import samples_per_second

PerHypothesis = float | Numbers | None
"""One value for all the hypotheses, or one for each."""


@on_one_thread
def design_core(
    p: Hypotheses | RequirementLike | Sequence[RequirementLike],
    *,
    error: PerHypothesis = None,
    false_alarm_every: PerHypothesis = None,
    reaction: PerHypothesis = None,
    within: PerHypothesis = None,
    confidence: PerHypothesis = None,
    glitch: PerHypothesis = None,
    bounce: PerHypothesis = None,
    burst: PerHypothesis = None,
    priors: Numbers | None = None,
    word: int | str | None = None,
    latch: bool = False,
    bits: int | str | None = None,
    hysteresis: bool | float = False,
    rate: float | str | None = None,
    minimize: str | None = None,
    predictor: CoreLike | None = None,
    channels: int | str | None = None,
    bus: str | None = None,
    synchronize: bool = False,
    clock_rate: float | str | None = None,
    device: str | None = None,
    output: PathLike | None = None,
) -> Design | SettingsDesign:
    """Find the smallest core that meets a requirement, or raise ImpossibleError with the cause.

    A time is a number of samples or, with `rate`, text such as "25us". The parameters from `error`
    to `rate` go only with hypotheses, since a whole requirement has its own. Those up to `burst`
    take one value for all the hypotheses, or one for each.

    Args:
        p: The chance of a one under each hypothesis, the normal one first. Or else a requirement:
            a file, or its keys as a dict. A list of requirements gives one programmable core.
        error: The most long-run share of wrong decisions. One value bounds the average.
        false_alarm_every: The least mean time between wrong episodes.
        reaction: The longest mean time to a right decision, from the worst state.
        within: A deadline for a right decision, from the worst state.
        confidence: The chance with which that deadline is kept, by default 99%.
        glitch: The longest pulses that must change nothing.
        bounce: The longest bouncing that must give just one change.
        burst: The mean length of the runs in which the rarer symbol comes.
        priors: The weight of each hypothesis in the average error.
        word: The samples on each clock, by default 1.
        latch: Whether the alarm stays up until it is cleared.
        bits: A width of the register, in which the least error is sought instead.
        hysteresis: Whether the decision must not chatter, or the most needless toggles per change.
        rate: The samples per second.
        minimize: "cells", "luts" or "bits". The default is cells, or bits for a bank.
        predictor: A predictor to build a monitor around. `p` is then predictability.
        channels: The number of channels of a bank.
        bus: The port that opens that bank to firmware: "plain", "wishbone" or "axi4-lite".
        synchronize: Whether two flip-flops go in front of the sample.
        clock_rate: The frequency of the core's clock, if samples come more slowly.
        device: What to minimize for: "hx8k", "up5k", "ecp5", "xc7" or "asic". On the first three
            the core also meets its clock, with more `stages` if it needs them.
        output: A JSON file to save the core to.
    """
    flags = {
        "error": error, "false_alarm_every": false_alarm_every, "reaction": reaction,
        "within": within, "confidence": confidence, "glitch": glitch, "bounce": bounce,
        "burst": burst, "priors": priors, "word": word, "latch": latch, "bits": bits,
        "hysteresis": hysteresis, "rate": rate,
    }  # fmt: skip
    given: Sequence[Any] = p if lists_requirements(p) else [p]
    as_flags = not (given is p or names_a_requirement(p))
    if not as_flags and (needless := next(filter(flags.get, flags), None)):
        raise InputError(f"a requirement file has its own bounds, so leave out {flag(needless)}")
    require_json_name(output)
    count: Any = 1 if channels is None else number(channels)
    if bus is not None and count == 1:
        raise InputError("a bus is for a bank, so it needs --channels of 2 or more")
    for name, value in ("minimize", minimize), ("predictor", predictor), ("channels", channels):
        if len(given) > 1 and value is not None:
            raise InputError(
                f"several requirements give one programmable bucket; leave out --{name}"
            )

    def read(source: Any, captures: Captures) -> Requirement:
        """Read one requirement, apply the overriding options, and refuse a hopeless one.

        If reading fails, and longer captures would give a design, the error says that instead.
        """
        try:
            asked = from_flags(source, **flags) if as_flags else load_requirement(source, captures)
        except InputError:
            refuse_if_too_short(source, captures, channels=1)
            raise
        asked = replace(
            asked,
            minimize=_measure(asked, minimize, count),
            synchronize=synchronize or asked.synchronize,
            clock_rate=samples_per_second(clock_rate) or asked.clock_rate,
            device=device or asked.device,  # type: ignore[arg-type]
        )
        _require_designable(asked, as_flags)
        return asked

    def design_one(asked: Requirement, captures: Captures) -> Design:
        """Search for one core, and turn a failure into an error that says what to change.

        `TooSlowError` is from a monitor's search, and has an `offer` of bounds that it can meet. A
        design is returned with its replays of any captures.
        """
        if predictor is not None and captures.by_case:
            raise InputError("a capture gives a source's rate, not a predictor's; give a monitor p")
        if predictor is not None and channels is not None:
            raise InputError("a monitor has one channel; leave out --channels or --predictor")
        try:
            design = at_clock(lambda only: _designs(only[0], predictor, count, bus), [asked])
        except TooSlowError as failure:
            raise offering(asked, failure.offer, as_flags, f", since {failure.cause}") from None
        except NoneFoundError as failure:
            refuse_if_too_short(given[0], captures, count)
            raise refusal(failure, count, as_flags) from None
        return replace(design, replays=replays(design.core.deciding, asked, captures))

    captures = [Captures() for _ in given]
    asked = list(map(read, given, captures))
    inputs = [*given, predictor, *(each.samples for c in captures for each in c.by_case.values())]
    with nullcontext() if output is None else replacing(output, inputs) as draft:
        design = (
            at_clock(lambda staged: iter([design_settings(given, staged)]), asked)
            if len(given) > 1
            else design_one(asked[0], captures[0])
        )
        if draft:
            draft.write_text(design.to_json(), newline="\n")
    return design


def _require_designable(asked: Requirement, as_flags: bool) -> None:
    """Refuse at once a requirement that no search could meet."""
    if len(asked.decisions) < 2:
        raise InputError(
            "a design needs at least two different decisions; add a case for the other"
        )
    # The product is 2 only for a single bit on each clock.
    if asked.synchronize and asked.word * asked.cases[0].alphabet > 2:
        raise InputError(ONE_BIT_ONLY)
    require_consistent(asked, as_flags)


def _measure(asked: Requirement, minimize: str | None, channels: int) -> Any:
    """Return what to minimize. By default that is bits for a bank, whose cost is its memory.

    A budget of `Bits` fixes the width, so it goes only with bits.
    """
    if asked.find(Bits) and minimize not in (None, "bits"):
        raise InputError(
            f"bits asks for the least error, so it cannot go with --minimize {minimize}"
        )
    return minimize or ("bits" if asked.find(Bits) or channels != 1 else asked.minimize)


def _designs(
    asked: Requirement, predictor: CoreLike | None, channels: int, bus: Any
) -> Iterator[Design]:
    """Yield a monitor, or else banks or single deciders from the smallest.

    Unless bits are minimized, `prices` synthesizes machines for the chooser to compare. Minimizing
    "cells" means the target's own measure. A bank is made with a default decider, which the chosen
    one replaces.
    """
    if asked.synchronize and (predictor is not None or channels != 1):
        raise InputError(
            "synchronize is for a single decider, and not for a bank or a monitor; leave it out"
        )
    if asked.minimize == "luts" and asked.device == "asic":
        raise InputError("asic has no LUTs; leave out minimize, and its transistors are minimized")
    technology = target(asked.device)
    measure = technology.measure if asked.minimize == "cells" else asked.minimize

    def prices(cores: Sequence[Decider]) -> list[int]:
        return [getattr(size, measure) for size in sizes_of(technology, cores)]

    chooser = Chooser(
        channels,
        None if measure == "bits" else prices,
        follow_estimate=technology.follows_estimate,
        in_cells=technology.follows_estimate and measure == "cells",
    )
    if predictor is not None:
        if not isinstance(guesser := load(predictor), Predictor):
            raise InputError(f"predictor must be a predictor, not {guesser}")
        chosen = choose_monitor(guesser, asked, chooser)
        yield Design(chosen.core, asked, Choice(chosen), is_monitor=True)
        return
    bank = None
    if channels != 1:  # It is made before the search, so that a mistake shows at once.
        if asked.latch or asked.tick:
            raise InputError("a bank has no latch and no tick port; leave those out, or --channels")
        bank = Bank(channels=channels) if bus is None else HostedBank(channels=channels, bus=bus)
    for choice in chooser.choices(asked):
        decider = choice.chosen.core
        yield Design(replace(bank, decider=decider) if bank else decider, asked, choice)
