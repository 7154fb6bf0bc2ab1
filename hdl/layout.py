"""Lines, columns and comments, which are alike in both languages."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import partial

COLUMNS = 100
BRIEF = 84
"""The longest line of a brief if statement, before it is indented."""
INDENT = "  "

# Where a line may break, from the loosest bond to the tightest.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"(?<= :) (?!=)|(?<= else) |(?<=,) ",
        r" (?=\? |when )",
        r" (?=\|\|? |or )",
        r" (?=&&? |and |\^ |xor )",
        r"(?<==) | (?=[-+] )",
    )
]
# What could end a comment or open another, and the directive that scripts look for anywhere.
_ACTIVE = re.compile(r"[^ -~]|(?<=/)[/*]|(?<=\*)/|(?<=translate)[_ ](?=o(n|ff))", re.IGNORECASE)


def indented(lines: Iterable[str]) -> list[str]:
    """Return `lines` one level further in."""
    return [INDENT + line if line else line for line in lines]


def paragraphs(*groups: Iterable[str]) -> list[str]:
    """Return the groups that have any lines, with a blank line between them."""
    return [line for group in map(list, groups) if group for line in ("", *group)][1:]


def commented(rows: list[tuple[str, str]], marker: str) -> list[str]:
    """Return the lines for rows of code and comment.

    The comments line up beside the code, or stand above it where they do not fit.

    `room` is the width for both, once two levels of indentation and the marker are taken off. A
    long comment may start left of the common column.
    """
    room = COLUMNS - 2 * len(INDENT) - len(f"  {marker} ")
    beside = [(code, comment) for code, comment in rows if 0 < len(comment) <= room - len(code)]
    column = max((len(code) for code, _ in beside), default=0)
    lines = []
    for code, comment in rows:
        if (code, comment) in beside:
            lines.append(f"{code.ljust(min(column, room - len(comment)))}  {marker} {comment}")
        else:
            lines += [*(f"{marker} {line}" for line in textwrap.wrap(comment, room)), code]
    return lines


def header(lines: Iterable[str], marker: str) -> str:
    """Return a comment of one paragraph for each of `lines`."""
    first, later = f"{marker} ", f"{marker}   "
    wrapper = textwrap.TextWrapper(COLUMNS, first, later, break_on_hyphens=False)
    return "".join(f"{wrapper.fill(line) or marker}\n" for line in lines)


def quoted(lines: Iterable[str], marker: str) -> str:
    """Return a `header` for lines that may hold a user's text, which no tool takes for a directive.

    Tools know a directive by a comment's first word, and each has its own words. So a bar comes
    first on every line, wherever the text wraps.
    """
    return header((_ACTIVE.sub("?", line) for line in lines), f"{marker} |")


def text(lines: Iterable[str]) -> str:
    """Join `lines` into a file's text, and wrap those that are too long."""
    return "".join(f"{part}\n" for line in lines for part in _wrapped(line))


def _wrapped(line: str) -> Iterator[str]:
    """Break a long line where its parts are most loosely bound.

    Of the spaces within the limit, it takes the one that `_harm` ranks lowest. The rest goes on two
    levels further in.
    """
    margin = " " * (len(line) - len(line.lstrip())) + 2 * INDENT
    while len(line) > COLUMNS:
        places = [at for at in range(len(margin) + 1, COLUMNS + 1) if line[at] == " "]
        if not places:
            break
        place = min(places, key=partial(_harm, line))
        yield line[:place]
        line = margin + line[place + 1 :]
    yield line


def _harm(line: str, place: int) -> tuple[bool, bool, int, int, int]:
    """Rank a break: inside a phrase, early in the line, deep in brackets, or at a tight bond.

    The faults are in order of weight, and a lower tuple is better. A break is inside a phrase if
    none of `_BREAKS` matches, and early in the first third. The latest place wins a tie.
    """
    bonds = [rank for rank, pattern in enumerate(_BREAKS) if pattern.match(line, place)]
    before = line[:place]
    depth = sum(map(before.count, "([{")) - sum(map(before.count, ")]}"))
    return not bonds, place < COLUMNS // 3, depth, min(bonds, default=0), -place
