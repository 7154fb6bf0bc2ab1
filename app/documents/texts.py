"""C headers and tables, in which a user's text stays text."""

import re
from collections.abc import Iterable, Mapping


def c_header(guard: str, about: Iterable[str], blocks: Iterable[str]) -> str:
    """Return a header file: a comment, and the `blocks` inside an include guard."""
    return "\n\n".join([c_comment(about), f"#ifndef {guard}\n#define {guard}", *blocks, "#endif\n"])


def c_block(about: Iterable[str], stem: str, macros: Mapping[str, int | str]) -> str:
    """Return a comment, and a macro for each entry, named `stem` and then its key in upper case.

    A number becomes an unsigned constant.
    """
    lines = (
        f"#define {(stem + key).upper()} {value}{'u' if isinstance(value, int) else ''}"
        for key, value in macros.items()
    )
    return "\n".join([c_comment(about), *lines])


def c_comment(lines: Iterable[str]) -> str:
    """Return a comment in ASCII, without what could end it or join its lines.

    The first line must not begin with a user's text, which a tool could take for a directive.
    """
    first, *rest = (re.sub(r"[^ -~]|[*?\\]", "_", line.replace("µ", "u")) for line in lines)
    return "\n * ".join([f"/* {first}", *rest]) + ("\n */" if rest else " */")


def markdown_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a table whose cells are escaped, since a decision's name is the user's text.

    A column of numbers is set to the right.
    """
    cells = [[re.sub(r"[|<\\]", r"\\\g<0>", " ".join(str(c).split())) for c in row] for row in rows]
    rule = ["--:" if is_numeric(column) else "---" for column in zip(*cells, strict=True)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *cells])


def plain_table(headings: list[str], rows: Iterable[list[str]]) -> str:
    """Return a table in aligned columns, indented so that Markdown too leaves it as it is."""
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"    {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in lines)


def is_numeric(cells: Iterable[str]) -> bool:
    """Tell whether every cell is empty or begins as a number does."""
    return all(re.match(r"$|(over |under )?[-+]?\d|∞", text) for text in cells)
