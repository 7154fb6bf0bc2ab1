"""Works out a table's delimiter, its header and where its data starts, from its first lines.

`_role` tells a row of "data" from a "title", such as a header or a comment, by the kinds of its
cells. A *probe* here is a signal that a logic analyser recorded.
"""

import csv
import logging
import re
from collections.abc import Collection, Iterable
from itertools import islice, takewhile
from statistics import mode
from typing import Any

from fewbits.samples.request import RADIXES, Request
from fewbits.spec.errors import InputError
from fewbits.units import parse_rate

log = logging.getLogger(__name__)

Row = list[str]

WORDS = {"true": 1, "false": 0, "t": 1, "f": 0, "n": 0, "yes": 1, "no": 0}  # n: not taken
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|0x[0-9a-f]+"
# The kinds of cell. A word is a sample in letters. An unclear cell may be a missing or
# mistyped one: x, NaN, #N/A, 1O.
_KINDS = re.compile(
    rf"(?P<number>{NUMBER})"
    r"|(?P<time>([-\d/.]+[t\s])?\d+:\d\d\S*( [ap]m)?|-?\d[-\d.,e\s]*([munpfµμ]?s(ec)?|min|h))"
    rf"|(?P<word>{'|'.join(WORDS)})"
    r"|(?P<unclear>[xzu]|-?(nan|inf)|#?n/?a|null|none|#\S+[!?]|\W*|[-+.]?\d\S*|[0-9a-f]{6,})"
)
_ROWS_EXAMINED = 1000
_RADIXES = RADIXES | {"uns": 10, "sig": 10}
_REMARK = re.compile(r"#(?!N/A|\S+[!?]).*|;.*|\W{3,}|sep=.?")  # a comment, a ruler, Excel's note
# SignalTap starts with rows in which it knows nothing but the time.
_UNKNOWN_START = re.compile(r'(?i:time unit:).*\n((?:[^,;\t\n]*[,;\t][X,;\t "]*\n)+)')
_HEADINGS = re.compile(r"[^\W\d]\w*(,[^\W\d]\w*)*")
# Vivado's, SignalTap's, and that of a logic analyser whose channels have numbers for names.
_INSTRUMENT_HEADER = re.compile(
    r"(?i)(.*,)?sample in buffer\b|time unit:|(time\w*|sample)( ?[\[(].*?)?(,\d\d?)+$"
)
# The row that oscilloscopes write below the header.
_UNITS = re.compile(r"(?i)\W?([munpµμ]?s|seconds?|sequence)\W?(,\W?m?(v|volts?)\W?)+(,[-+\d.e]+)*")


def split_rows(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    """Return a `csv.reader` of `lines`. A space as the delimiter stands for any white space."""
    lines = (" ".join(x.split()) if delimiter == " " or x.isspace() else x for x in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def trimmed(row: Row) -> Row:
    """Return `row` without padding or trailing empty cells, so that an empty row has none."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells if len(row) > 1 else cells or row  # a lone "" is how pandas writes NaN


class Layout:
    """The shape of the table that starts with `text`.

    `rows` has the first rows of data by their line, counted from 0. A row has from `least_width` to
    `width` cells, and `usual` has each column's usual kind of cell. `radixes` and `sigrok_rate` are
    what an instrument stated beside its data.
    """

    def __init__(self, text: str, request: Request) -> None:
        """Take the delimiter, widths and kinds from the lower rows, and then find the header.

        The rows above the data are searched for an instrument's notes, and dropped from `rows`.
        """
        if unknown := _UNKNOWN_START.search(text):
            count = unknown[1].count("\n")
            log.warning("Skipped %d leading row(s) in which every signal is X", count)
            text = text.replace(unknown[1], "\n" * count, 1)
        lines = text.split("\n")
        if max(map(len, lines)) > csv.field_size_limit():
            raise InputError("has a line that is too long for a table; give each sample a row")
        filled = dict(islice(((n, x) for n, x in enumerate(lines) if x.strip()), _ROWS_EXAMINED))
        self.delimiter = _find_delimiter(_bottom(filled.values()))  # a space stands for any run
        split = {number: next(split_rows([x], self.delimiter)) for number, x in filled.items()}
        self.rows = {number: cells for number, row in split.items() if (cells := trimmed(row))}
        # The second counts empty cells at the end of a row, which may be left out.
        self.least_width = mode([len(row) for row in _bottom(self.rows.values())] or [1])
        self.width = mode([len(split[number]) for number in _bottom(self.rows)] or [1])
        self.usual = [_usual_kind(self.cells(key)) for key in range(self.width)]
        self.header, start = self._find_header(request)
        self._read_notes([self.rows.pop(number) for number in list(self.rows) if number < start])
        if not self.rows:
            raise InputError("has no row with a sample; words need a heading, and --column with it")

    def cells(self, key: int) -> list[str]:
        """Return the cells of a column in the first rows, without the empty ones."""
        return [row[key] for row in self.rows.values() if key < len(row) and row[key]]

    def _find_header(self, request: Request) -> tuple[Row, int]:
        """Return the header and the number of lines above the data, by how the top rows differ.

        A damaged first row must not pass for a header, or its sample would vanish unreported. The
        names that the user asked for give the header away.

        `top` has the rows above the first clear row of data, `bare` those of them that are no
        instrument's notes, without any #, and `full` those as wide as the table. A sure sign wins:
        a row of units below, a name that was asked for, or the header of pandas or of an
        instrument. Otherwise the header is the last of `top`, if that is a full title. Doubt is
        refused.
        """
        names = [name.lower() for name in request.names.values()]
        top = dict(takewhile(lambda item: _role(item[1], self.usual) != "data", self.rows.items()))
        bare = {n: _uncommented(row) for n, row in top.items() if not re.match(";|.*=$", row[0])}
        full = {n: row for n, row in bare.items() if self.least_width <= len(row) <= self.width}
        for number, row in self.rows.items():
            if number in bare and (units := _UNITS.fullmatch(",".join(top.get(number + 1, [])))):
                return [f"time [{units[1]}]", *row[1:]], number + 2
            is_asked = any(cell.lower() in names for cell in full.get(number, []))
            is_from_pandas = number == 0 and row == ["", *map(str, range(self.width - 1 or 1))]
            if is_asked or is_from_pandas or _INSTRUMENT_HEADER.match(",".join(row)):
                return full.get(number, row), number + 1
        last = max(top, default=-1)
        unclear = [number for number, row in top.items() if _role(row, self.usual) == "unclear"]
        if has_header := last in full and _role(full[last], self.usual) == "title":
            # A row of the same shape just above it may be the true header, unless it is prose.
            above = top[last - 1] if last - 1 in full else []
            is_prose = self.delimiter == " " and "name" not in self.usual
            is_second = _HEADINGS.fullmatch(",".join(above)) and not is_prose
            # With a radix, or a word for the ones, a lone word may be the first sample.
            has_words = request.radix or re.fullmatch(r"\D+", request.ones or "")
            unclear = [last] if is_second or (has_words and self.width == 1) else []
        if unclear and len(top) < len(self.rows):
            raise InputError(
                f"line {unclear[0] + 1}: {self.delimiter.join(top[unclear[0]])[:60]!r} "
                "may be a header or a bad row; give --column, or correct it"
            )
        return full[last] if has_header else [], last + 1

    def _read_notes(self, titles: list[Row]) -> None:
        """Take the radixes, the rate and the probes' names from an instrument's notes.

        `titles` are the rows above the data. Vivado's row of radixes is below those, and is removed
        from `rows`. `sigrok_rate` is 0 if none is stated.
        """
        # SignalTap states a radix as "bus[3..0] =, ..., hex", and Vivado below the header.
        groups = {row[0].rstrip("= "): row[-1] for row in titles if row[0].endswith("=")}
        words = [groups.get(heading, "") for heading in self.header]
        if self.rows and "radix - " in "".join(self.rows[min(self.rows)]).lower():
            words = self.rows.pop(min(self.rows))
        self.radixes = {column: _RADIXES.get(word[:3].lower()) for column, word in enumerate(words)}
        # sigrok heads each probe "logic", and has their names and its rate in comments.
        comments = "\n".join(map(",".join, titles))
        rate = re.search(r"Samplerate: ([1-9][\d.]* [kMG]?Hz)", comments)
        self.sigrok_rate = parse_rate(rate[1]) if rate else 0
        probes = re.search(r"(?i)Channels \(\d+/\d+\): (.*)", comments)
        if probes and ("logic" in map(str.lower, self.header) or not self.header):
            times = [name for name in self.header[:1] if re.match(r"(?i)\w*seconds|samples", name)]
            names = times + trimmed(probes[1].split(","))
            self.header[: len(names)] = names


def _bottom(items: Collection[Any]) -> list[Any]:
    """Return the lower half of some rows, which titles are unlikely to reach."""
    return list(items)[len(items) // 2 :]


def _find_delimiter(lines: list[str]) -> str:
    """Return the first of the delimiters that splits at least half of `lines`.

    The order is tab, semicolon, bar, comma and space. The space goes before the comma if it already
    splits every line into values.
    """
    # White space after a comma or a semicolon is only padding.
    lines = [re.sub(r"([,;])\s+", r"\1", line.strip()) for line in lines if line[0] != ";"]
    # Commas come late, because they are also decimal marks.
    only_values = all(_kind_of(word) in ("number", "word") for word in " ".join(lines).split())
    for delimiter in "\t;| ," if only_values else "\t;|, ":
        if 2 * sum(len(next(split_rows([x], delimiter))) > 1 for x in lines) >= len(lines) > 0:
            return delimiter
    return ","


def _uncommented(row: Row) -> Row:
    """Return `row` without the # behind which `numpy.savetxt` writes its header."""
    first, *rest = row
    return rest if first == "#" else [first.removeprefix("#").strip(), *rest]


def _kind_of(cell: str) -> str | None:
    """Return the first of `_KINDS` that a cell matches. Any other text is a "name"."""
    found = _KINDS.fullmatch(cell.strip().lower())
    return found.lastgroup if found else "name"


def _usual_kind(cells: list[str]) -> str:
    """Return the commonest kind in the lower half of a column's `cells`.

    The first cell may be a heading, so it counts only if it is alone. Unclear cells do not count,
    and a column with no others is unclear.
    """
    sure = [kind for kind in map(_kind_of, cells[1:] or cells) if kind != "unclear"]
    return str(mode(_bottom(sure) or ["unclear"]))


def _role(row: Row, usual: list[str]) -> str:
    """Return whether `row` is a "title", "data" or "unclear", among `usual` kinds of cell.

    A name, or a time, in a column of another kind speaks for a title. A value or a time of its
    column's usual kind speaks for data. A row with both or neither is unclear, unless it is a
    remark.
    """
    pairs = set(zip(map(_kind_of, row), usual, strict=False))
    has_name = any(kind in ("name", "time") and kind != column for kind, column in pairs)
    has_value = any((kind, kind) in pairs for kind in ("number", "word", "time"))
    if _REMARK.fullmatch("".join(row)) or (has_name and not has_value):
        return "title"
    return "data" if has_value and not has_name else "unclear"
