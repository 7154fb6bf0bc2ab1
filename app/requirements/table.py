"""Reads the keys of a requirement, and says where one is wrong.

`with self._at(case, key)` puts that key's place in front of any error in its block. A `case` of
None is the top of the table.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from itertools import combinations, starmap
from pathlib import Path
from typing import Any

from fewbits.requirements.captures import READING_KEYS, Captures
from fewbits.requirements.module import MODULE_KEYS, module_key
from fewbits.requirements.values import chance, listed, number, probability, value
from fewbits.spec.bounds import (
    BOUNDS,
    AverageError,
    Bounce,
    Bound,
    CaseBound,
    Chatter,
    ErrorShare,
    FirstChange,
    FirstReaction,
    Glitch,
    Holds,
    Within,
    WrongEvery,
)
from fewbits.spec.cases import Case, cases_of
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Bursts, Independent, Regime, Regimes, Source
from fewbits.spec.timing import Timing
from fewbits.units import parse_samples, samples_per_second

Table = Mapping[str, Any]
USEFUL_ERROR = 0.1
"""Without another bound on a case's error, this keeps its decision up while its cause lasts."""

_CASE_BOUNDS = [key for key, kind in BOUNDS.items() if issubclass(kind, CaseBound)]
_WHOLE_BOUNDS = [key for key in BOUNDS if key not in _CASE_BOUNDS]
_SETTINGS = ("word", "input", "stages", "latch", "minimize", "synchronize", "device")
TOP_KEYS = ("case", "rate", "clock_rate", "tick", *_SETTINGS, *_WHOLE_BOUNDS, *MODULE_KEYS)
_SOURCE_KEYS = ("p", "burst", "regimes", "capture", *READING_KEYS)
CASE_KEYS = ("decision", *_SOURCE_KEYS, "prior", "confidence", *_CASE_BOUNDS)
_OTHER_NAMES = {
    "false_alarm_every": "wrong_every", "deadline": "within", "name": "decision", "ber": "p",
    "width": "word", "bursts": "burst",
}  # fmt: skip


@dataclass(frozen=True)
class TableReader:
    """A reader of one requirement's keys, which are in `table`.

    `place` says where a key of a case, or of the top for None, was written. `rate_key` is how a
    rate would be given there. The paths of `captures` start at `folder`.
    """

    table: Table
    place: Callable[[int | None, str], str]
    rate_key: str
    captures: Captures = field(default_factory=Captures)
    folder: Path = Path()

    def requirement(self) -> Requirement:
        """Read the whole requirement, or refuse it with the place of its first mistake.

        Cases that name the same decision share it, and decisions are numbered as they first appear.
        """
        self._require_known(self.table, None)
        self.module_keys()  # only to check them
        entries = self.table.get("case")
        if not (
            entries and isinstance(entries, list) and all(isinstance(e, Mapping) for e in entries)
        ):
            raise InputError("each case needs a [[case]] line above its keys, with two brackets")
        names = []
        for case, entry in enumerate(entries):
            self._require_known(entry, case)
            names.append(self._decision(case, entry))
        decisions = tuple(dict.fromkeys(names))
        for one, other in combinations(decisions, 2):
            if one.casefold().strip(".") == other.casefold().strip("."):
                raise InputError(
                    f"the decisions {one!r} and {other!r} may be one and the same; "
                    "spell them alike, or rename one"
                )
        if any(name.isdigit() and int(name) != k for k, name in enumerate(decisions)):
            raise InputError("decisions are numbered as they first appear, so list 0 first, then 1")
        sources = list(starmap(self._source, enumerate(entries)))
        priors = [number(entry["prior"]) for entry in entries if "prior" in entry]
        hold_bands = [case for case, entry in enumerate(entries) if _is_a_hold_band(entry)]
        cases = cases_of(sources, priors or None, list(map(decisions.index, names)), hold_bands)
        bounds = [
            bound
            for case, entry in enumerate(entries)
            for bound in self._case_bounds(case, entry, cases[case].decision, len(decisions) - 1)
        ]
        bounds = [_after_the_other_level(bound, bounds, cases) for bound in bounds]
        settings = {key: self.table[key] for key in _SETTINGS if key in self.table}
        return Requirement(
            decisions=decisions,
            cases=cases,
            bounds=(*self._whole_bounds(), *bounds),
            rate=self._rate,
            **self._clocking(),
            **settings,
        )

    def module_keys(self) -> dict[str, Any]:
        """Read the keys that say how a user's module is wired."""
        return {
            key: self._top(key, partial(module_key, key, folder=self.folder))
            for key in MODULE_KEYS
            if key in self.table
        }

    def _require_known(self, entry: Table, case: int | None) -> None:
        """Refuse a key that `entry` may not have, with where it belongs or what was meant."""
        known = TOP_KEYS
        right = "under each [[case]]"
        if case is not None:
            known = CASE_KEYS
            right = "above the first [[case]]"
        for key in (key for key in entry if key not in known):
            plain = key.lower().replace("-", "_")
            close = get_close_matches(_OTHER_NAMES.get(plain, plain), known, n=1)
            with self._at(case, key):
                if key in TOP_KEYS + CASE_KEYS:
                    raise InputError(f"this key belongs {right}")
                fix = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
                raise InputError(f"there is no such key; {fix}")

    def _decision(self, case: int, entry: Table) -> str:
        """Read the name of a case's decision, which is a line of text or a whole number."""
        given = entry.get("decision")
        name = str(given).strip()
        with self._at(case, "decision"):
            if isinstance(given, bool) or not isinstance(given, str | int) or not name:
                raise InputError('give the name of the right decision, such as decision = "good"')
            if not name.isprintable():
                raise InputError("a decision's name must be one line of plain text")
        return name

    def _source(self, case: int, entry: Table) -> Source:
        """Read a case's source: a fit of its `capture`, its `regimes`, or `p` and any `burst`."""
        if "capture" in entry:
            with self._at(case, "capture"):
                if {"p", "burst", "regimes"} & set(entry):
                    raise InputError(
                        "a capture gives the source, so leave out p, burst and regimes"
                    )
                return self.captures.source(case, entry, self.folder)
        for key in sorted(entry.keys() & READING_KEYS):
            with self._at(case, key):
                raise InputError(
                    "this says how to read a capture; it needs capture, so add that or remove this"
                )
        with self._at(case, "regimes" if "regimes" in entry else "p"):
            if ("p" in entry) == ("regimes" in entry) or {"regimes", "burst"} <= set(entry):
                raise InputError("give either p, with or without burst, or regimes, or capture")
            if "regimes" in entry:
                return Regimes(regimes=tuple(map(self._regime, listed(entry["regimes"]))))
            source = Independent(p=chance(entry["p"], self._samples))
        if "burst" not in entry:
            return source
        with self._at(case, "burst"):
            if isinstance(source.p, tuple):
                raise InputError(
                    "bursts are for bits, not for larger alphabets; leave this key out"
                )
            return Bursts(p=source.p, burst=value(entry["burst"], self._samples))

    def _regime(self, entry: Any) -> Regime:
        """Read one regime: its chance of a one and its mean length. Either may be a range."""
        if not isinstance(entry, Mapping) or set(entry) != {"p", "length"}:
            raise InputError("each regime is written { p = 0.5, length = 20 }")
        return Regime(
            p=probability(entry["p"], self._samples), length=value(entry["length"], self._samples)
        )

    def _case_bounds(self, case: int, entry: Table, decision: int, last: int) -> list[Bound]:
        """Read the bounds of one case, and add a bound on its error if nothing else limits that.

        A latch keeps the `last` decision, so the cases of the others have no long run. They take
        only some `kinds` of bound, and the first decision's need one on leaving it. Any other case
        with neither `error` nor `within` gets `USEFUL_ERROR`, unless it is a hold band, or a budget
        of `bits` already keeps its error in view. That is not relied on for a case that has its own
        `prior` or `wrong_every`.
        """
        bounds: list[Bound] = []
        is_transient = self._latch and decision < last
        kinds = _below_a_latch(decision, last) if is_transient else BOUNDS
        if is_transient and decision == 0 and entry.keys().isdisjoint(_below_a_latch(0, 1)):
            with self._at(case, WrongEvery.key):
                raise InputError("give this for a latch, or it could rise at once and stay up")
        if "confidence" in entry and Within.key not in entry:
            with self._at(case, "confidence"):
                raise InputError("this is for a deadline, so it needs within")
        for key in (key for key in entry if key in _CASE_BOUNDS):
            with self._at(case, key):
                if key not in kinds:
                    raise InputError(
                        f"a latch never comes back to it, so give only {' or '.join(kinds)}"
                    )
                more: dict[str, Any] = {"case": case}
                if key == Within.key and "confidence" in entry:
                    more["confidence"] = number(entry["confidence"])
                bounds.append(self._bound(kinds[key], entry[key], **more))
        is_in_view = "bits" in self.table and not {"prior", WrongEvery.key} & set(entry)
        is_bounded = is_in_view or {ErrorShare.key, Within.key} & set(entry)
        if not (is_transient or is_bounded or _is_a_hold_band(entry)):
            bounds.append(ErrorShare(case=case, needed=USEFUL_ERROR))
        return bounds

    def _whole_bounds(self) -> Iterator[Bound]:
        """Yield the bounds on all cases together. `hysteresis = true` takes its default.

        `Chatter` is the bound of `hysteresis`. A key that is false counts as missing.
        """
        for key in (key for key in _WHOLE_BOUNDS if self.table.get(key, False) is not False):
            with self._at(None, key):
                if self._latch and key in (Chatter.key, AverageError.key):
                    raise InputError("a latched alarm never falls; leave out this key, or latch")
                is_switch = key == Chatter.key and self.table[key] is True
                yield Chatter() if is_switch else self._bound(BOUNDS[key], self.table[key])

    def _bound(self, kind: type[Bound], given: Any, **more: Any) -> Bound:
        """Make a bound of that `kind`. One in samples may be given as a time."""
        return kind(
            needed=self._samples(given) if kind.unit == "samples" else number(given), **more
        )

    def _clocking(self) -> dict[str, Any]:
        """Read the clock's rate, and the words between ticks. `Timing.of` checks each in turn."""
        clock_rate = self._top("clock_rate", _frequency)
        tick = self._top("tick", lambda given: self._samples(given) / self._word)
        for key, ticks in ("clock_rate", None), ("tick", tick):
            with self._at(None, key):
                Timing.of(self._word, self._rate, clock_rate, ticks)
        return {"clock_rate": clock_rate, "tick": tick}

    def _samples(self, given: Any) -> float:
        """Read a number of samples, which text may give as clocks or as a time."""
        if isinstance(given, str):
            return parse_samples(given, self._rate, self._word, self.rate_key)
        return number(given)

    @property
    def _rate(self) -> Any:
        return self._top("rate", _frequency)

    @property
    def _latch(self) -> bool:
        with self._at(None, "latch"):
            if not isinstance(latch := self.table.get("latch", False), bool):
                raise InputError("write true or false, without quotes")
        return latch

    @property
    def _word(self) -> int:
        return max(int(self._top("word", number) or 1), 1)

    def _top(self, key: str, read: Callable[[Any], Any]) -> Any:
        """`read` the value of a key above the cases, or give None if it has none."""
        with self._at(None, key):
            return None if (given := self.table.get(key)) is None else read(given)

    @contextmanager
    def _at(self, case: int | None, key: str) -> Iterator[None]:
        """Put the place of `key` in front of an error in the block, unless it has one."""
        try:
            yield
        except _PlacedError:
            raise
        except InputError as error:
            raise _PlacedError(f"{self.place(case, key)}: {error}") from None


def _frequency(given: Any) -> float | None:
    return samples_per_second(given if isinstance(given, str) else number(given))


def _below_a_latch(decision: int, last: int) -> dict[str, type[Bound]]:
    """Return by key the bounds that a `decision` takes, if a later one is the `last` and latches.

    With just two decisions, the analysis itself takes `WrongEvery` from reset.
    """
    kinds: Sequence[type[Bound]] = [WrongEvery, Glitch, Holds]
    if last > 1:
        kinds = [Glitch, Holds, FirstReaction] + [FirstChange] * (decision == 0)
    return {kind.key: kind for kind in kinds}


def _is_a_hold_band(entry: Table) -> bool:
    """Tell whether `holds` is all that a case asks. A `prior` would ask for a low error too."""
    return entry.keys() & {"prior", *_CASE_BOUNDS} == {Holds.key}


def _after_the_other_level(bound: Bound, bounds: Sequence[Bound], cases: Sequence[Case]) -> Bound:
    """Tell a bounce how long the other level has lasted, which is that level's deadline.

    `Within` is a deadline. The shortest one for another decision is taken, and without any, `after`
    is None, which means for ever. Other bounds are returned as they are.
    """
    if not isinstance(bound, Bounce):
        return bound
    deadlines = (
        each.needed
        for each in bounds
        if isinstance(each, Within) and cases[each.case].decision != cases[bound.case].decision
    )
    return replace(bound, after=min(deadlines, default=None))


class _PlacedError(InputError):
    """Its message begins with its place."""
