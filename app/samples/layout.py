"""Works out a table's delimiter, its header and where its data starts, from its first lines.

`_role` tells a row of "data" from a "title", such as a header or a comment, by the kinds of its
cells. A *probe* here is a signal that a logic analyser recorded.
"""

import csv
import logging
import re
from collections.abc import Collection, Iterable
from enum import Enum
from itertools import islice, takewhile
from statistics import mode
from typing import Any

from fewbits.samples.request import RADIXES, Request
from fewbits.spec.errors import InputError
from fewbits.units import parse_rate

log = logging.getLogger(__name__)

Row = list[str]
# A WORD is a sample in letters.
# An UNCLEAR cell may be a missing or mistyped value: x, NaN, #N/A, 1O.
Kind = Enum("Kind", ["NUMBER", "WORD", "TIME", "UNCLEAR", "NAME"])

WORDS = {"true": 1, "false": 0, "t": 1, "f": 0, "n": 0, "yes": 1, "no": 0}  # n: not taken
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|0x[0-9a-f]+")
_UNCLEAR = re.compile(r"[xzu]|-?(nan|inf)|#?n/?a|null|none|#\S+[!?]|\W*|[-+.]?\d\S*|[0-9a-f]{6,}")
_TIME = re.compile(r"([-\d/.]+[t\s])?\d+:\d\d\S*( [ap]m)?|-?\d[-\d.,e\s]*([munpfµμ]?s(ec)?|min|h)")
_ROWS_EXAMINED = 1000
_VALUES = (Kind.NUMBER, Kind.WORD)
_RADIXES = RADIXES | {"uns": 10, "sig": 10}
_REMARK = re.compile(r"#(?!N/A|\S+[!?]).*|;.*|\W{3,}|sep=.?")  # a comment, a ruler, Excel's note
_ALL_UNKNOWN = re.compile(r"[^,;\t]*[,;\t][X,;\s\"]*")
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
    """The shape of the table that starts with `lines`.

    `rows` has the first rows of data by their line, counted from 0. A row has from `least_width` to
    `width` cells, and `usual` has each column's usual kind of cell. `radixes` and `sigrok_rate` are
    what an instrument stated beside its data.
    """

    def __init__(self, lines: list[str], request: Request) -> None:
        """Take the delimiter, widths and kinds from the lower rows, and then find the header.

        The rows above the data are searched for an instrument's notes, and dropped from `rows`.
        """
        if max(map(len, lines), default=0) > csv.field_size_limit():
            raise InputError("has a line that is too long for a table; give each sample a row")
        # SignalTap starts with rows in which it knows nothing but the time.
        top = enumerate(lines[:_ROWS_EXAMINED], 1)
        first = next((number for number, x in top if "time unit:" in x.lower()), len(lines))
        if unknown := len(list(takewhile(_ALL_UNKNOWN.fullmatch, lines[first:]))):
            log.warning("Skipped %d leading row(s) in which every signal is X", unknown)
            lines = lines[:first] + [""] * unknown + lines[first + unknown :]
        filled = dict(islice(((n, x) for n, x in enumerate(lines) if x.strip()), _ROWS_EXAMINED))
        self.delimiter = _find_delimiter(_bottom(filled.values()))  # a space stands for any run
        split = {number: next(split_rows([x], self.delimiter)) for number, x in filled.items()}
        self.rows = {number: cells for number, row in split.items() if (cells := trimmed(row))}
        # The second counts empty cells at the end of a row, which may be left out.
        self.least_width = mode([len(row) for row in _bottom(self.rows.values())] or [1])
        self.width = mode([len(split[number]) for number in _bottom(self.rows)] or [1])
        self.usual = [_usual_kind(self.cells(column)) for column in range(self.width)]
        self.header, start = self._find_header(request)
        titles = [self.rows.pop(number) for number in list(self.rows) if number < start]
        self._read_notes(titles)
        if not self.rows:
            raise InputError("has no row with a sample; words need a heading, and --column with it")

    def cells(self, column: int) -> list[str]:
        """Return the cells of a column in the first rows, without the empty ones."""
        return [row[column] for row in self.rows.values() if column < len(row) and row[column]]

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
            is_prose = self.delimiter == " " and Kind.NAME not in self.usual
            is_second = _HEADINGS.fullmatch(",".join(above)) and not is_prose
            # With a radix, or a word for the ones, a lone word may be the first sample.
            has_words = request.radix or re.fullmatch(r"\D+", request.ones or "")
            unclear = [last] if is_second or (has_words and self.width == 1) else []
        if unclear and len(top) < len(self.rows):
            place = f"line {unclear[0] + 1}: {self.delimiter.join(top[unclear[0]])[:60]!r}"
            raise InputError(f"{place} may be a header or a bad row; give --column, or correct it")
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
            self.header = names + self.header[len(names) :]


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
    only_values = all(_kind_of(word) in _VALUES for line in lines for word in line.split())
    for delimiter in "\t;| ," if only_values else "\t;|, ":
        if 2 * sum(len(next(split_rows([x], delimiter))) > 1 for x in lines) >= len(lines) > 0:
            return delimiter
    return ","


def _uncommented(row: Row) -> Row:
    """Return `row` without the # behind which `numpy.savetxt` writes its header."""
    return row[1:] if row[0] == "#" else [row[0].removeprefix("#").strip(), *row[1:]]


def _kind_of(cell: str) -> Kind:
    """Classify a cell by the first pattern that it matches. Any other text is a NAME."""
    cell = cell.strip().lower()
    if NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if _TIME.fullmatch(cell):
        return Kind.TIME
    return Kind.WORD if cell in WORDS else Kind.UNCLEAR if _UNCLEAR.fullmatch(cell) else Kind.NAME


def _usual_kind(cells: list[str]) -> Kind:
    """Return the commonest kind in the lower half of a column's `cells`.

    The first cell may be a heading, so it counts only if it is alone. Unclear cells do not count,
    and a column with no others is unclear.
    """
    sure = [kind for kind in map(_kind_of, cells[1:] or cells) if kind is not Kind.UNCLEAR]
    return mode(sure[len(sure) // 2 :] or [Kind.UNCLEAR])


def _role(row: Row, usual: list[Kind]) -> str:
    """Return whether `row` is a "title", "data" or "unclear", among `usual` kinds of cell.

    A name, or a time, in a column of another kind speaks for a title. A value or a time of its
    column's usual kind speaks for data. A row with both or neither is unclear, unless it is a
    remark.
    """
    pairs = list(zip(map(_kind_of, row), usual, strict=False))
    has_name = any(kind in (Kind.NAME, Kind.TIME) and kind is not column for kind, column in pairs)
    has_value = any(kind is column and kind in (*_VALUES, Kind.TIME) for kind, column in pairs)
    if _REMARK.fullmatch("".join(row)) or (has_name and not has_value):
        return "title"
    return "data" if has_value and not has_name else "unclear"
