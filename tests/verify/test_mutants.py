"""A few mutants of the benchmark that holds `check` to another simulator."""

import pytest

from benchmarks.mutants import mutants_of, outcome_of, rows_of
from benchmarks.mutation.subjects import SUBJECTS
from simulators import needs

pytestmark = [needs("iverilog"), needs("ghdl")]

BY_FILE = {subject.file: subject for subject in SUBJECTS}


@pytest.mark.parametrize(
    ("file", "old", "new", "finding", "status"),
    [
        ("bucket.v", "level >= 20", "level >= 21", "sound", 0),
        ("bucket.v", "level < 4", "level < 0", "trap", 1),
        ("bucket.v", "      alarm <= 0;\n", "", "reset", 1),
        ("alarm.v", "if (clear)", "if (0)", "clear", 1),
        ("window.v", "else if (valid)", "else", "within", 1),
        ("watchdog.vhd", "missed = 6", "missed = 3", "wrong_every", 1),
    ],
)
def test_the_judge_and_check_agree_on_a_known_slip(file, old, new, finding, status):
    subject = BY_FILE[file]
    outcome = outcome_of(subject, subject.text.replace(old, new, 1))
    assert (outcome.finding, outcome.status) == (finding, status)


def test_seeded_mutants_are_counted_and_a_wrong_status_is_listed():
    subject = BY_FILE["ticked.v"]
    outcomes = [outcome_of(subject, text) for text in mutants_of(subject, 4)]
    assert rows_of(outcomes)[-1]["mutants"] == len({each.text for each in outcomes}) == 4
    miss = next(each for each in outcomes if each.kind == "miss")
    with pytest.raises(
        RuntimeError, match=r"(?s)1 mutants got a wrong status.*ticked\.v: status 0"
    ):
        rows_of([miss._replace(status=0)])
