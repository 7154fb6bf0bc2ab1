"""Holds the exit status of `check` to what another simulator shows of many mutated modules."""

import difflib
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import fewbits
from benchmarks import Unavailable, mutation
from benchmarks.mutation.judge import SOUND, UNCLEAR, judge
from benchmarks.mutation.operators import mutations
from benchmarks.mutation.subjects import SUBJECTS, Subject
from benchmarks.mutation.tables import CompileError, tabulate
from fewbits.synth.cache import cached

MUTANTS_EACH = 84
_REFUSED = "does not compile"
_JUDGE = [
    (Path(mutation.__file__).parent / name).read_text()
    for name in ("judge.py", "tables.py", "bench.v", "bench.vhd")
]


class Outcome(NamedTuple):
    """What the judge found of a mutant, and the status and the message of `check`.

    The status is None if `check` crashed.
    """

    subject: Subject
    text: str
    finding: str
    status: int | None
    message: str

    @property
    def kind(self):
        return self.finding if self.finding in (SOUND, UNCLEAR) else "miss"

    @property
    def is_wrong(self):
        return self.status is None or (self.kind, self.status) in (("miss", 0), (SOUND, 1))

    def __str__(self):
        lines = difflib.ndiff(self.subject.text.splitlines(), self.text.splitlines())
        heading = (
            f"{self.subject.file}: status {self.status}, {self.message}; judged {self.finding}"
        )
        return "\n".join([heading, *(line for line in lines if line[0] in "+-")])


def finding_of(subject, text):
    """Judge a mutant, or look it up in the cache. Any edit to the judge starts afresh."""

    def write(folder):
        try:
            finding = judge(subject, tabulate(subject, text))
        except CompileError:
            finding = _REFUSED
        (folder / "mutant.txt").write_text(finding)

    return cached("mutant.txt", [*_JUDGE, repr(subject), text], write).read_text()


def mutants_of(subject, count=MUTANTS_EACH):
    """Return the first `count` mutants that compile."""
    texts = (text for text in mutations(subject) if finding_of(subject, text) != _REFUSED)
    return list(islice(texts, count))


def outcome_of(subject, text):
    with TemporaryDirectory() as folder:
        (path := Path(folder, subject.file)).write_text(text)
        try:
            result = fewbits.check(subject.requirement, path)
            status, message = int(not result.passed), repr(result)
        except fewbits.InputError as error:
            status, message = 2, str(error)
        except Exception as error:
            status, message = None, repr(error)
    return Outcome(subject, text, finding_of(subject, text), status, message)


def outcomes_of(subject):
    """The module itself must be sound and pass, or else its mutants would show little."""
    original = outcome_of(subject, subject.text)
    if (original.finding, original.status) != (SOUND, 0):
        raise RuntimeError(f"without any mutation, {original}")
    outcomes = [outcome_of(subject, text) for text in mutants_of(subject)]
    print(f"{subject.file}: {sum(each.is_wrong for each in outcomes)} wrong", file=sys.stderr)
    return outcomes


def rows_of(outcomes):
    """Count the statuses for each module, unless one of them is wrong."""
    if wrong := [str(each) for each in outcomes if each.is_wrong]:
        raise RuntimeError("\n\n".join([f"{len(wrong)} mutants got a wrong status:", *wrong]))
    groups = {}
    for each in outcomes:
        groups.setdefault(f"`{each.subject.file}`", []).append(each)
    headings = {"miss": "shown to miss", SOUND: "shown to be sound", UNCLEAR: "unclear"}
    rows = []
    for name, group in (groups | {"all": outcomes}).items():
        counts = Counter((each.kind, each.status) for each in group)
        cells = {
            f"{heading}: status 0 / 1 / 2": " / ".join(str(counts[kind, n]) for n in range(3))
            for kind, heading in headings.items()
        }
        rows.append({"module": name, "mutants": len(group), **cells})
    return rows


def mutants():
    if not all(map(shutil.which, ("iverilog", "ghdl"))):
        raise Unavailable("it needs Icarus Verilog and GHDL")
    with ProcessPoolExecutor(2) as pool:
        return rows_of([each for group in pool.map(outcomes_of, SUBJECTS) for each in group])


FIGURES = {"mutants": mutants}
