"""Opens requirement files, and gives each error its line."""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from fewbits.files import MAX_SAVED_BYTES, PathLike, load_saved
from fewbits.requirements.captures import Captures
from fewbits.requirements.table import Table, TableReader
from fewbits.spec.errors import InputError, about
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved

RequirementLike = Requirement | Saved | Table | PathLike
"""A requirement, a file's path or its keys as a dict, or a design that has one."""

_RATE_KEY = 'a rate above the first [[case]], such as rate = "1MHz"'


def load_requirement(given: RequirementLike, captures: Captures | None = None) -> Requirement:
    """Open a requirement in any form. The captures that it names are fitted into `captures`.

    A saved design gives its own, unless it is a programmable core with one for each of its
    `settings`.
    """
    if isinstance(given, Requirement):
        return given
    if _is_saved(given):
        if (saved := load_saved(given)).settings:  # type: ignore[arg-type]
            raise InputError(
                f"{given} has {len(saved.settings)} requirements; give their own files"
            )
        if saved.requirement:
            return saved.requirement
        raise InputError(
            f"{given} was saved without a requirement; name a requirement file before it"
        )
    with _reading(given, captures or Captures()) as reader:
        return reader.requirement()


def load_with_module_keys(given: RequirementLike) -> tuple[RequirementLike, dict[str, Any]]:
    """Open a requirement, with what it says of a user's module. A design is left as it is."""
    if isinstance(given, Requirement) or _is_saved(given):
        return given, {}
    with _reading(given, Captures()) as reader:
        return reader.requirement(), reader.module_keys()


def _is_saved(given: Saved | Table | PathLike) -> bool:
    if isinstance(given, Saved | Mapping):
        return isinstance(given, Saved)
    return Path(given).suffix.lower() == ".json"


@contextmanager
def _reading(given: Any, captures: Captures) -> Iterator[TableReader]:
    """Yield a reader for a file or a dict, and give any error in the block the file's name.

    `json.detect_encoding` tells UTF-8 from UTF-16 and UTF-32. A dict has no lines, so its errors
    name only the case and the key.
    """
    if isinstance(given, Mapping):
        yield TableReader(given, partial(_place, []), _RATE_KEY, captures)
        return
    with about(given):
        with Path(given).open("rb") as file:
            content = file.read(MAX_SAVED_BYTES)
        try:
            text = content.decode(json.detect_encoding(content)).replace("\N{NO-BREAK SPACE}", " ")
        except UnicodeError:
            raise InputError("this is not text in UTF-8; save it as that") from None
        place = partial(_place, text.splitlines())
        yield TableReader(_parsed(text), place, _RATE_KEY, captures, Path(given).parent)


def names_a_requirement(given: object) -> bool:
    """Tell whether `given` is a whole requirement, and not the hypotheses of the short form.

    The hypotheses are at least two, with commas between. So any other text is a path, and so is
    text that names a file.
    """
    if isinstance(given, str):
        return "," not in given or os.path.exists(given)  # noqa: PTH110
    return isinstance(given, Requirement | Saved | Mapping | os.PathLike)


def _parsed(text: str) -> Table:
    """Parse TOML. An error quotes its line, or else the last, with a guess at how to write that."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("its lists or tables are nested too deeply for a requirement") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.splitlines()[int(place[1]) - 1 if place else -1].strip()
        raise InputError(f"{error}: {line:.80}{_likely_fix(line)}") from None


def _likely_fix(line: str) -> str:
    """Guess the fix for a line that is no TOML: a table's heading, or a value in plain quotes.

    The pattern takes a key, then = or :, a value in any quotes or none, and any comment.
    """
    if line.startswith("["):
        return "; each case begins with [[case]]"
    setting = re.fullmatch(
        r"""([\w-]+)\s*[=:]\s*["'“”‘’]?([^"'“”‘’#\[{]+?)["'“”‘’]?\s*(#.*)?""", line
    )
    return f'; write it once, as {setting[1]} = "{setting[2]}"' if setting else ""


def _place(lines: list[str], case: int | None, key: str) -> str:
    """Say where a key was written, such as `line 7, case 2, within`.

    TOML's reader keeps no lines. So they are split at each `[[case]]`, with the top as section 0,
    and the section of `case` is searched for the key. If it is not there, the section's first line
    is given.
    """
    sections = accumulate(bool(re.match(r"\s*\[\[\s*case\s*]]", line)) for line in lines)
    wanted = 0 if case is None else case + 1
    within = (n for n, section in enumerate(sections) if section == wanted)
    is_key = re.compile(rf"\s*[\[\"']*{re.escape(key)}\b").match
    line = min(within, key=lambda n: not is_key(lines[n]), default=None)
    parts = [line is not None and f"line {line + 1}", wanted and f"case {wanted}", key]
    return ", ".join(part for part in parts if part)
