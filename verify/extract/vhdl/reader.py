"""Has GHDL elaborate a user's VHDL, with the user's generics, and returns it as a `Netlist`.

A file's *code* is its text in lower case, with comments blanked and a `?` for each character of a
string or character literal, so both have the same offsets. An `Edit` is a start, an end and the
text to put there. `Outline` has each file's code, and the units and entities that it declares.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from fewbits.spec.errors import InputError
from fewbits.verify.extract.cells import workspace_with
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.rewriting import Edit, edited
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.vhdl.generics import GenericValue, generic_value
from fewbits.verify.extract.vhdl.ghdl import FlatDesign, errors_in, ghdl
from fewbits.verify.extract.vhdl.modules import fill_netlist
from fewbits.verify.extract.vhdl.numeric import overloads
from fewbits.verify.extract.vhdl.outline import Entity, Outline, code_of
from fewbits.verify.extract.vhdl.synthesis import as_verilog

_LENIENT = ("-fsynopsys", "-fexplicit", "-frelaxed", "--mb-comments")
# No inference, clean-up, memories or expansion. GHDL 2.0's inference makes an x of a latch, and the
# others drop the signals that no output reads, and choose a value for an index out of range.
_KEEP_ARRAYS = ("-dm", "-de", "--no-formal", "--out=dump")
_ELABORATE_ONLY = ("-di", "-dc", *_KEEP_ARRAYS)
_MISFIT = "--param: "
_LIBRARIES = re.compile(r"\blibrary\s([\w\s,]+);")
_SELECTED = re.compile(r"(?<![\w.])(\w+)\.(\w+)")


@dataclass(frozen=True)
class VhdlDesign:
    """The `texts` that GHDL is given, by file, and the top `entity` among them.

    In those texts the user's values are the generics' defaults. `generics` has each such
    declaration.
    """

    sources: Sources
    outline: Outline
    entity: Entity
    generics: dict[str, str]
    texts: dict[str, str]
    standard: str = ""

    @property
    def options(self) -> list[str]:
        """The options that every command of GHDL needs for this design."""
        return [f"--std={self.standard}", *_LENIENT]

    def edited(self, edits: Callable[[str], Iterable[Edit]]) -> dict[str, str]:
        """Return the texts after the `edits` that a function finds in the code of each."""
        return {file: edited(text, edits(code_of(text))) for file, text in self.texts.items()}

    def locate(self, place: str) -> str:
        """Turn GHDL's `file:line:column` into the user's `file:line`.

        Within a process, that is the line on which the process begins.
        """
        file, before, _ = self._around(place)
        # The place is within a process if the last such word before it does not follow `end`.
        processes = list(re.finditer(r"(\bend\s+)?\bprocess\b", before))
        if processes and not processes[-1][1]:
            before = before[: processes[-1].start()]
        line = before.count("\n") + 1
        return file and self.sources.restore_names(f"{file}:{line}")

    def field_at(self, place: str) -> str:
        """Return the name that a dot selects at GHDL's `file:line:column`, or else ""."""
        _, before, after = self._around(place)
        return re.split(r"\W", before[-1:] + after)[0] * (before[-2:-1] == ".")

    def _around(self, place: str) -> tuple[str, str, str]:
        """Return the user's file at `place`, its code up to and with that column, and the rest of
        the line."""
        file, *numbers = place.split(":")
        if file not in self.texts:
            return "", "", ""
        line, column = map(int, numbers)
        *above, own = self.outline.code[file].expandtabs().split("\n")[:line]
        return file, "\n".join([*above, own[:column]]), own[column:]


class VhdlNetlist(Netlist):
    """The netlist that GHDL printed as `dump`, with the `design` that a simulation needs.

    `constants` lists the numbers in its logic.
    """

    def __init__(self, design: VhdlDesign, dump: str) -> None:
        super().__init__(design.entity.name, "vhdl", design.locate)
        self.design = design
        self.constants = list(map(int, re.findall(r"\$val=(\d+)", dump)))
        fill_netlist(
            self, FlatDesign(dump), partial(design.outline.indices, design.entity), design.field_at
        )


class VhdlReader:
    """Reads the VHDL in `sources`, and remembers whether it is VHDL-2008 or VHDL-93."""

    def __init__(self, sources: Sources) -> None:
        """Outline the sources as one library, and refuse a unit that two files declare."""
        self._sources = sources
        self._texts = _in_one_library(sources.texts)
        self._outline = Outline(self._texts)
        self._standards = ["08", "93c"]  # those that may yet suit the sources
        for unit, files in self._outline.units.items():
            if len(files) > 1:
                raise InputError(sources.restore_names(f"{' and '.join(files)} both have {unit}"))

    def netlist(self, top: str | None, parameters: Mapping[str, str]) -> Netlist:
        """Return the netlist of the entity `top`, with `parameters` as its generics."""
        return VhdlNetlist(*self._synthesized(top, parameters, *_ELABORATE_ONLY))

    def for_synthesis(self, top: str | None, parameters: Mapping[str, str]) -> str:
        """Return the entity `top` as one plain module of Verilog, with GHDL's own flip-flops."""
        _, dump = self._synthesized(top, parameters, *_KEEP_ARRAYS)
        return as_verilog(FlatDesign(dump))

    def _synthesized(
        self, top: str | None, parameters: Mapping[str, str], *passes: str
    ) -> tuple[VhdlDesign, str]:
        """Return the design in the first standard that suits it, and GHDL's dump of its netlist.

        `passes` are the options that turn off parts of GHDL's synthesis, and ask for the dump.

        If none suits, the error is the first of the standard with the fewest. One about a generic's
        range is cut down to its own message.
        """
        design = self._design(self._entity(top), parameters)
        failures = []
        with workspace_with(texts := design.edited(_corrections), "latin-1") as folder:
            for standard in self._standards:
                design = replace(design, standard=standard)
                arguments = (*design.options, *passes, *texts, "-e", design.entity.name)
                result = ghdl("--synth", *arguments, folder=folder)
                if not result.returncode:
                    self._standards = [standard]
                    return design, result.stdout
                failures.append(errors_in(result.stderr + result.stdout))
        error = min(failures, key=len)[0]
        raise InputError(self._sources.restore_names(error[max(error.find(_MISFIT), 0) :]))

    def defaults(self, top: str | None) -> dict[str, str]:
        """Return the default of each generic of `top` as VHDL text, or "" where it has none."""
        return {name: each.default for each in self._entity(top).generics for name in each.names}

    def _entity(self, top: str | None) -> Entity:
        """Return the entity `top`, by default the only one that no other instantiates.

        If every entity is instantiated, all are candidates. `only_top` refuses none or several.
        """
        entities = self._outline.entities
        if top is None or not entities:
            top = self._sources.only_top(self._outline.tops() or entities)
        if top.lower() not in entities:
            raise InputError(f"there is no entity {top}; give --top one of {', '.join(entities)}")
        return entities[top.lower()]

    def _design(self, entity: Entity, parameters: Mapping[str, str]) -> VhdlDesign:
        """Return the design with `parameters` written in as the defaults of the generics.

        GHDL 2.0's own option for generics can set no real and no time.

        Each declaration that has such a generic is written anew, with as many line breaks as it
        had. Assertions that the values are in range are added to the entity.
        """
        values = {name.lower(): value for name, value in parameters.items()}
        declared = self.defaults(entity.name)
        for name in parameters:
            if name.lower() not in declared:
                raise InputError(
                    f"--param: generic '{name}' does not exist in {entity.name}, "
                    f"which has {', '.join(declared) or 'none'}"
                )
        text = self._texts[entity.file]
        generics, settings, edits = {}, {}, []
        for group in entity.generics:
            for name in group.names:
                default = group.default
                if name in values:
                    settings[name] = generic_value(name, values[name], group.subtype, self._outline)
                    default = settings[name].value
                elif not default:
                    raise InputError(
                        f"{name} of {entity.name} has no default; give it with --param"
                    )
                generics[name] = f"{name} : {group.subtype} := {default}"
            if values.keys() & group.names:
                lines = "\n" * text.count("\n", group.start, group.end)
                declarations = "; ".join(generics[name] for name in group.names)
                edits.append((group.start, group.end, lines + declarations))
        edits += _assertions(entity, self._outline.code[entity.file], settings)
        texts = self._texts | {entity.file: edited(text, edits)}
        return VhdlDesign(self._sources, self._outline, entity, generics, texts)


def _assertions(entity: Entity, code: str, settings: Mapping[str, GenericValue]) -> Iterator[Edit]:
    """Yield the edit that asserts each of `settings` to be in its generic's range.

    The assertions go among the entity's own statements, which it may not have yet.

    `entity.body` is the offset just after its ports. From there, the edit replaces the entity's
    `begin`, or else puts one before its `end`. `fits` is a condition in VHDL.
    """
    checks = "".join(
        f' assert {each.fits} report "{_MISFIT}the value of {name} is outside its range" '
        "severity failure;"
        for name, each in settings.items()
    )
    ending = re.compile(rf"\bbegin\b|(?=\bend\s*(entity\b|{entity.name}\b|;))")
    if checks and (place := ending.search(code, entity.body)):
        yield *place.span(), f"begin{checks} "


def _in_one_library(texts: Mapping[str, str]) -> dict[str, str]:
    """Return `texts` with the user's libraries renamed `work`, so no file needs assigning to one.

    A library none of whose units is among the files keeps its name, so that GHDL reports it
    missing.
    """
    outline = Outline(texts)
    named = set(re.findall(r"\w+", " ".join(_LIBRARIES.findall(outline.all_code))))
    selected = _SELECTED.findall(outline.all_code)
    ours = {*outline.units, "all"}
    missing = {library for library, unit in selected if unit not in ours}
    found = {library for library, unit in selected if unit in outline.units}
    # A library is renamed unless it is a standard one, or is used only for units that are not here.
    merged = named - (missing - found) - {"ieee", "std"}

    def edits(code: str) -> Iterator[Edit]:
        """Rename each merged library in `library` clauses, and before a unit of ours or `all`."""
        spans = [clause.span(1) for clause in _LIBRARIES.finditer(code)]
        spans += [name.span(1) for name in _SELECTED.finditer(code) if name[2] in ours]
        for span in spans:
            for name in re.compile(r"\w+").finditer(code, *span):
                if name[0] in merged:
                    yield *name.span(), "work"

    return {file: edited(text, edits(outline.code[file])) for file, text in texts.items()}


def _corrections(code: str) -> Iterator[Edit]:
    """Yield edits for what GHDL's synthesis misreads. Its simulation gets the user's own text."""
    yield from overloads(code)
    # `wait until clk = '1'` waits for an edge, but the synthesis takes it for a level.
    pattern = r"\bwait\s+until(\s*\(?\s*)([\w.]+)\s*=\s*\?{3}\s*\)?\s*;"
    for wait in re.finditer(pattern, code):
        yield wait.start(2), wait.start(2), f"{wait[2]}'event and "
