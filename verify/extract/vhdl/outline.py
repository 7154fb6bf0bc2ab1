"""Reads from VHDL's text what GHDL's netlist leaves out: entities, types and index ranges.

It matches regular expressions, and is no parser. GHDL is the judge of the syntax, so whatever does
not look as expected is passed over.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

_LEXEME = re.compile(r"""--[^\n]*|/\*.*?\*/|"[^"\n]*"|(?<![\w)])'.'""", re.DOTALL)
_UNIT = re.compile(r"\b(entity|package|context|configuration)\s+(\w+)\s+(?:is|of)\b")
_CONTEXT = re.compile(r"(?<![^;])(?:\s*(?:library|use|context)\b[^;]*;)*[^;]*\Z")
_INTERFACE = re.compile(
    r"\s*(?:constant\s|signal\s)?([\w\s,]+):\s*(?:(?:in|out|inout|buffer)\b)?(.*?)(?::=(.*))?",
    re.DOTALL,
)
_TYPE = re.compile(r"\b(?:sub)?type\s+(\w+)\s+is\s*(record\b.*?\bend\s+record|[^;]*)", re.DOTALL)
_PHYSICAL = re.compile(r"(?s)\btype\s+(\w+)\s+is\s+range\b[^;]*?\bunits\b(.*?)\bend\s+units")
_TIME_UNITS = "fs; ps; ns; us; ms; sec; min; hr"
SIGNAL = re.compile(r"\b(?:signal|variable)\s([\w\s,]+):([^;]*?)(?::=|;)")
_BOUNDS = re.compile(r"[\w.]+ ?\( ?(.*\S) ?\b(to|downto)\b ?(.*\S) ?\)")

LOGIC, DISCRETE = "std_ulogic", "integer"
_VECTORS = (
    "std_logic_vector", "std_ulogic_vector", "signed", "unsigned", "u_signed", "u_unsigned",
    "unresolved_signed", "unresolved_unsigned", "sfixed", "ufixed",
)  # fmt: skip
_STANDARD_TYPES = {
    **dict.fromkeys(("std_logic", "x01", "x01z", "ux01", "ux01z"), LOGIC),
    **dict.fromkeys(("boolean", "bit", "character"), DISCRETE),
    "natural": "integer range 0 to integer'high",
    "positive": "integer range 1 to integer'high",
    **dict.fromkeys(_VECTORS, "array (natural range <>) of std_ulogic"),
    **{f"{each}_vector": f"array (natural range <>) of {each}" for each in ("bit", "boolean")},
}


def without_comments(text: str) -> str:
    """Return `text` with its comments blanked, so that every character keeps its place."""
    return _LEXEME.sub(
        lambda part: part[0] if part[0][0] in "\"'" else re.sub(r"\S", " ", part[0]), text
    )


def code_of(text: str) -> str:
    """Return `text` in lower case, without comments, and with `?` for a literal's characters."""
    return _LEXEME.sub(lambda part: "?" * len(part[0]), without_comments(text)).lower()


class Declaration(NamedTuple):
    """A generic or a port. The `span` of its text is shared by any others in the same item."""

    subtype: str
    default: str
    span: tuple[int, int]


class Entity(NamedTuple):
    """An entity's declaration, with the subtype of each of its `ports` by name.

    `context` has the clauses before it, and `body` is the offset in `file` just after its ports.
    """

    name: str
    file: str
    context: str
    generics: dict[str, Declaration]
    ports: dict[str, str]
    body: int


class Outline:
    """The units, types and signals that `texts` declare, by their names in lower case."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        """Scan each file for its units, its types, and the subtypes of its signals and ports."""
        self.code = {file: code_of(text) for file, text in texts.items()}
        self.all_code = "\n".join(self.code.values())
        self.units: dict[str, dict[str, None]] = defaultdict(dict)
        """The files that declare each."""
        self.entities: dict[str, Entity] = {}
        self._types = dict(_STANDARD_TYPES)
        self._subtypes: dict[str, set[str]] = defaultdict(set)
        for file, code in self.code.items():
            plain, declared = without_comments(texts[file]), SIGNAL.findall(code)
            for unit in _UNIT.finditer(code):
                self.units[unit[2]][file] = None
                if unit[1] == "entity":
                    self.entities[unit[2]] = entity = _entity(file, plain, code, unit)
                    declared += entity.ports.items()
            self._types |= {name: " ".join(text.split()) for name, text in _TYPE.findall(code)}
            for names, subtype in declared:
                for name in _names(names):
                    self._subtypes[name].add(subtype)

    def tops(self) -> list[str]:
        """Return the entities that nothing instantiates.

        One pattern finds a name before a `generic map` or `port map`, and the other an entity that
        a configuration binds.
        """
        pattern = (
            r"(?::|\buse)\s*(?:entity\s|component\s)?\s*(?:\w+\.)*(\w+)\s*(?:\(\s*\w+\s*\))?"
            r"\s*(?:generic|port)\s+map\b|\buse\s+entity\s+\w+\.(\w+)"
        )
        used = set(chain(*re.findall(pattern, self.all_code)))
        return [name for name in self.entities if name not in used]

    def base(self, subtype: str) -> str:
        """Return `LOGIC`, `DISCRETE`, an array's or a record's definition, or an unknown name.

        A definition that begins with a bracket is an enumeration, and one with `range` a number.
        Both count as `DISCRETE`.
        """
        *_, last = self._refinements(subtype)
        return DISCRETE if last.startswith(("(", "range ")) else last

    def marks(self, subtype: str) -> set[str]:
        """Return the name of the type of `subtype`, and of each that it derives from."""
        return set(map(_mark, self._refinements(subtype)))

    def bounds(self, subtype: str) -> tuple[str, str, int]:
        """Return the left and the right index of an array as VHDL text, or "" if it gives none.

        The third is the step by which the index grows with each element from the right. The range
        is looked for before any `of`, since one after that belongs to the elements.
        """
        for text in self._refinements(subtype):
            if bounds := _BOUNDS.match(text.partition(" of ")[0]):
                return bounds[1], bounds[3], 1 if bounds[2] == "downto" else -1
        return "", "", 1

    def limits(self, subtype: str) -> tuple[str, ...]:
        """Return the least and the greatest value of a number as VHDL text, if it has any."""
        for text in self._refinements(subtype):
            if limits := re.search(r"\brange (.*) (to|downto) (.*)", text):
                return limits.group(1, 3) if limits[2] == "to" else limits.group(3, 1)
        return ()

    def units_of(self, subtype: str) -> list[str]:
        """Return the units of a physical type. Any other type has none."""
        marks = self.marks(subtype)
        lists = (units for name, units in _PHYSICAL.findall(self.all_code) if name in marks)
        return re.findall(r"(?:^|;)\s*(\w+)", next(lists, _TIME_UNITS * ("time" in marks)))

    def element(self, subtype: str) -> str:
        """Return the subtype of the elements of a one-dimensional array, or else ""."""
        array = re.fullmatch(r"array ?\([^,]*?\) ?of (.*)", self.base(subtype))
        return array[1] if array else ""

    def fields(self, subtype: str) -> dict[str, str]:
        """Return the subtype of each field of a record. Any other type has none."""
        record = re.fullmatch(r"record\b(.*)end record", self.base(subtype))
        parts = re.findall(r"([^;:]+): ?([^;]*?) ?;", record[1]) if record else []
        return {name: each for names, each in parts for name in _names(names)}

    def port_subtype(self, entity: Entity, path: str) -> str:
        """Return the subtype of a port or of a field such as `bus.valid`, or "" if there is none.

        GHDL makes a port of each field of a record.
        """
        record, _, name = path.rpartition(".")
        members = self.fields(self.port_subtype(entity, record)) if record else entity.ports
        return members.get(name, "")

    def indices(self, entity: Entity, name: str, width: int) -> range:
        """Return the indices of a signal's bits, the rightmost first.

        Where the text does not tell, they are negative, so that no bit is picked by mistake.

        A port's subtype is known. An inner signal is looked up by its last name alone, so all the
        declarations of that name must agree.
        """
        port = self.port_subtype(entity, name)
        subtypes = {port} if port else self._subtypes[name.rpartition(".")[2]]
        found = {self._indices(subtype, width) for subtype in subtypes}
        return (found.pop() if len(found) == 1 else None) or range(-width, 0)

    def _indices(self, subtype: str, width: int) -> range | None:
        """Return the indices of a `subtype` of so many bits, the rightmost first, or None.

        A scalar counts from 0. A vector of bits needs one bound that is a plain number, and the
        width gives the other.
        """
        if self.base(subtype) in (LOGIC, DISCRETE):
            return range(width)
        element = self.element(subtype)
        if self.base(element) != LOGIC and element != "bit":
            return None
        left, right, step = self.bounds(subtype)
        if right.isdecimal():
            return range(int(right), int(right) + step * width, step)
        if left.isdecimal():
            return range(int(left), int(left) - step * width, -step)[::-1]
        return None

    def _refinements(self, subtype: str) -> list[str]:
        """Return `subtype`, then what it is a subtype of, and so on to its definition.

        A definition is an enumeration, a range, an array or a record. A name that has none here
        leads to itself, which ends the loop.
        """
        texts, text = [], " ".join(subtype.lower().split())
        while text not in texts:
            texts.append(text)
            if not re.match(r"\(|(range|array|record)\b", text):
                text = self._types.get(_mark(text), _mark(text))
        return texts


def _mark(subtype: str) -> str:
    """Return the type's name in a subtype such as `ieee.numeric_std.signed(3 downto 0)`."""
    return re.split(r"[ (]", subtype)[0].rpartition(".")[2]


def _names(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _entity(file: str, plain: str, code: str, unit: re.Match[str]) -> Entity:
    """Read the entity that begins at `unit`. `plain` is `code` in its own case, with literals.

    It goes through the lists of generics and ports, an item at a time. Both texts have the same
    offsets, so what is matched in `code` is copied from `plain`. The context is the library and use
    clauses just before the entity.
    """
    lists: dict[str, dict[str, Declaration]] = {"generic": {}, "port": {}}
    position = unit.end()
    while opening := re.compile(r"[\s;]*(generic|port)\s*\(").match(code, position):
        position = opening.end()
        for end in _separators(code, position):
            if parts := _INTERFACE.fullmatch(code, position, end):
                subtype, default = (
                    plain[slice(*parts.span(n))].replace("\n", " ").strip() for n in (2, 3)
                )
                for name in _names(parts[1]):
                    lists[opening[1]][name] = Declaration(subtype, default, parts.span())
            position = end + 1
    before_context, *_ = _CONTEXT.split(code[: unit.start()])
    context = plain[len(before_context) : unit.start()]
    ports = {name: each.subtype for name, each in lists["port"].items()}
    return Entity(unit[2], file, context, lists["generic"], ports, position)


def _separators(code: str, start: int) -> Iterator[int]:
    """Yield where each item ends in the list whose opening bracket is just before `start`."""
    nesting = 0
    for mark in re.compile(r"[();]").finditer(code, start):
        if nesting == 0 and mark[0] != "(":
            yield mark.start()
        nesting += {"(": 1, ")": -1, ";": 0}[mark[0]]
        if nesting < 0:
            return
