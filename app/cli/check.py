"""The command `check`, whose exit status is the verdict."""

import traceback
from typing import TYPE_CHECKING, Any

import click

from fewbits.cli.loading import loading
from fewbits.cli.module_options import hardware, module_options, table_option, witness_option
from fewbits.cli.options import json_option
from fewbits.cli.progress import progress
from fewbits.cli.tables import show_json, show_table
from fewbits.spec.errors import CheckError, FewbitsError, InputError

if TYPE_CHECKING:
    from fewbits.judging.verdict import Check, Search


@click.command()
@click.argument("requirement", metavar="FILE.toml")
@click.argument("files", nargs=-1, metavar="[CORE | MODULE.v ...]")
@module_options
@witness_option
@table_option(
    "--find",
    metavar="NAME=A..B",
    help="Search a parameter's or a key's range for a value that meets every bound.",
)
@json_option
def check(requirement: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Hold a core, or your own Verilog or VHDL, to a requirement.

    The status is 0 if it is shown to meet all of it, 1 if it is shown to miss something, and
    otherwise 2. A core that `design` saved can stand alone, and is then held to its own
    requirement.
    """
    with loading():
        from fewbits.verbs.check import check

    try:
        with progress():
            result = check(requirement, hardware(files), **options)
    except (InputError, OSError):
        raise
    except (FewbitsError, MemoryError) as error:
        raise InputError(
            str(error) or "memory ran out; check a smaller part of the module"
        ) from None
    except Exception as error:  # Python's own status would be 1, which CI takes for a miss
        traceback.print_exc()
        raise InputError(f"cannot tell, because of a fault in fewbits itself: {error!r}") from None
    if as_json:
        show_json(result.as_dict())
    else:
        _show(result)
    if not result.passed:
        raise CheckError(_failure(result))


def _show(result: "Check") -> None:
    """Print the table and notes of each requirement, then any witnesses, and a line for a pass."""
    for index, part in enumerate(result.parts):
        if index:
            click.echo()
        show_check(part)
        if part.notes:
            click.echo("\n" + "\n".join(part.notes))
    if result.witnesses:
        click.echo(f"\nWrote {', '.join(map(str, result.witnesses))}")
    if result.passed:
        found = f" with {_assignments(result.search)}" if result.search else ""
        click.echo(f"\nEvery bound is met{found}.")


def _failure(result: "Check") -> str:
    """Say in one line why a check did not pass.

    That is the missed bounds and the faults. After a search for constants that missed a bound, it
    is the bounds that no choice met together, and the nearest choice.

    An entry's `met` is None where neither outcome was shown. `search.refused` counts the choices
    that could not be judged, and `search.conflict` has indices into the bounds.
    """

    bounds, search = result.bounds, result.search
    missed = [entry for entry in bounds if entry["met"] is False]
    if search and missed:
        judged = search.tried - search.refused
        among = f" that were tried, out of {search.choices:,}," if judged < search.choices else ""
        conflict = _named([bounds[k] for k in search.conflict] or missed, " together with ")
        return (
            f"none of the {judged:,} choices{among} meets {conflict}; "
            f"the nearest is {_assignments(search)}"
        )
    count = f"it misses {len(missed)} of {len(bounds)} bounds: {_named(missed, ', ')}"
    reasons = "; ".join([count, *result.faults] if missed else result.faults)
    return f"with {_assignments(search)}, {reasons}" if search else reasons


def _named(entries: list[dict[str, Any]], separator: str) -> str:
    """Name each of these bounds once."""
    return separator.join({f"{e['bound']} for {e['decision'] or 'all'}": None for e in entries})


def _assignments(search: "Search") -> str:
    return " and ".join(f"{name}={value}" for name, value in search.parameters.items())


def show_check(result: "Check") -> None:
    """Print each bound with what was needed, what was got, and where that is worst.

    A brief time has three digits, so a narrow miss is also written in samples, where it shows.
    """
    from fewbits import wording

    rate, rows = result.requirement.rate, []
    for reading, entry in zip(result.readings, result.bounds, strict=True):
        brief = not 0 < reading.excess < 0.005  # in decades, so about 1%
        rows.append(
            {
                "decision": entry["decision"] or "all",
                "bound": entry["bound"],
                "needed": wording.needed(reading.bound, rate, brief),
                "got": wording.got(reading, rate, brief),
                "met": {True: "yes", False: "NO", None: "not shown"}[entry["met"]],
                "worst at": entry["worst_at"],
            }
        )
    show_table(rows)
