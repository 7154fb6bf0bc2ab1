"""The short form of a requirement: `p` and bounds for all the hypotheses at once."""

from itertools import cycle
from typing import Any

from fewbits.requirements.table import TOP_KEYS, TableReader
from fewbits.requirements.values import Hypotheses, listed
from fewbits.spec.bounds import AverageError, WrongEvery
from fewbits.spec.errors import InputError, flag
from fewbits.spec.requirement import Requirement
from fewbits.units import has_grouped_digits

_RENAMED = {"false_alarm_every": WrongEvery.key, "priors": "prior"}
"""The options whose keys in a file have other names."""
_FLAGS = {key: name for name, key in _RENAMED.items()} | {AverageError.key: "error"}


def flag_for(key: str) -> str:
    """Return the option that sets a key of a requirement."""
    return flag(_FLAGS.get(key, key))


def from_flags(p: Hypotheses, **options: Any) -> Requirement:
    """Make a requirement from the hypotheses `p` and the options of the short form.

    It builds the table that a file would have, with a case for each hypothesis, and reads that.
    Each bound is one value for every hypothesis, or one for each. One `error` is the average.

    `TOP_KEYS` are those that a file has above its cases. An error names the option, where a file's
    would name the line.
    """
    cases = [{"decision": f"H{k}", "p": each} for k, each in enumerate(listed(p))]
    table: dict[str, Any] = {"case": cases}
    given = {name: each for name, each in options.items() if each is not None and each is not False}
    if not {"error", "false_alarm_every", "within", "glitch", "bounce", "bits"} & set(given):
        raise InputError(
            "give --error, --false-alarm-every, --within, --glitch, --bounce or --bits"
        )
    if "within" not in given:
        given.pop("confidence", None)
    for name, setting in given.items():
        if name in TOP_KEYS:
            table[name] = setting
            continue
        entries = _entries(name, setting, len(cases))
        is_for_all = len(entries) == 1
        if is_for_all and name == "error":
            table[AverageError.key] = entries[0]
            continue
        # A latch never comes back to H0, so one time for all is for the alarm.
        skips_h0 = is_for_all and "latch" in given and name in ("within", "reaction", "confidence")
        for case, entry in zip(cases[1:] if skips_h0 else cases, cycle(entries)):
            case[_RENAMED.get(name, name)] = entry
    return TableReader(table, lambda case, key: flag_for(key), "--rate").requirement()


def _entries(name: str, setting: Any, count: int) -> list[Any]:
    """Split an option into one value for all the hypotheses, or one for each of `count`.

    Text such as 20,000 may be one number. It is taken so, unless it could as well be such a list,
    and is then refused.
    """
    entries = listed(setting)
    if isinstance(setting, str) and has_grouped_digits(setting):
        could_be_a_list = len(entries) == count and not any(e.startswith("0") for e in entries)
        # Nobody asks for a decision within 3 samples one way and 908 the other.
        is_a_time = name in ("within", "reaction") and len(entries[0]) == 1
        if could_be_a_list and not is_a_time:
            raise InputError(
                f"{flag(name)} {setting} can be one value or one for each hypothesis; write "
                f"{setting.replace(',', '')} or {setting.replace(',', ', ')!r}"
            )
        return [setting]
    if len(entries) != count and (len(entries) > 1 or name == "priors"):
        raise InputError(f"give {flag(name)} one value, or {count}: one for each hypothesis")
    return entries
