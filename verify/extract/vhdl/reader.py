"""Has GHDL elaborate a user's VHDL, with the user's generics, and returns it as a `Netlist`.

A file's *code* is its text in lower case, with comments blanked and a `?` for each character of a
string or character literal, so both have the same offsets. An `Edit` is a start, an end and the
text to put there. `Outline` has each file's code, and the units and entities that it declares.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.rewriting import Edit, edited
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.vhdl.generics import generic_value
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


class VhdlDesign(NamedTuple):
    """The `texts` that GHDL is given, by file, and the top `entity` among them.

    In those texts the user's values are the generics' defaults. `generics` has each such
    declaration. Every command of GHDL needs the `options`.
    """

    sources: Sources
    outline: Outline
    entity: Entity
    generics: dict[str, str]
    texts: dict[str, str]
    options: tuple[str, ...] = ()

    def edited(self, edits: Callable[[str], Iterable[Edit]]) -> dict[str, str]:
        """Return the texts after the `edits` that a function finds in the code of each."""
        return {file: edited(text, edits(code_of(text))) for file, text in self.texts.items()}

    def locate(self, place: str) -> str:
        """Turn GHDL's `file:line:column` into the user's `file:line`.

        Within a process, that is the line on which the process begins.
        """
        file, before, _ = self._around(place)
        # The place is within a process if the last such word before it does not follow `end`.
        process = re.match(r"(?s)(.*)\bprocess\b", before)
        if process and not re.search(r"\bend\s+\Z", process[1]):
            before = process[1]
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
        self._standards = ["--std=08", "--std=93c"]  # those that may yet suit the sources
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
        with workspace(texts := design.edited(_corrections), "latin-1") as folder:
            for standard in self._standards:
                design = design._replace(options=(standard, *_LENIENT))
                result = ghdl(
                    "--synth",
                    *design.options,
                    *passes,
                    *texts,
                    "-e",
                    design.entity.name,
                    folder=folder,
                )
                if not result.returncode:
                    self._standards = [standard]
                    return design, result.stdout
                failures.append(errors_in(result.stderr + result.stdout))
        error = min(failures, key=len)[0]
        raise InputError(self._sources.restore_names(error[max(error.find(_MISFIT), 0) :]))

    def defaults(self, top: str | None) -> dict[str, str]:
        """Return the default of each generic of `top` as VHDL text, or "" where it has none."""
        return {name: each.default for name, each in self._entity(top).generics.items()}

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

        Each item of the list of generics is written anew, with as many line breaks as it had.
        Assertions that the values are in range go among the entity's own statements. That edit
        replaces its `begin`, or else puts one before its `end`.
        """
        values, checks = self.defaults(entity.name), ""
        for given, text in parameters.items():
            if (name := given.lower()) not in values:
                raise InputError(
                    f"--param: generic '{given}' does not exist in {entity.name}, "
                    f"which has {', '.join(values) or 'none'}"
                )
            subtype = entity.generics[name].subtype
            values[name], fits = generic_value(name, text, subtype, self._outline)
            checks += (
                f' assert {fits} report "{_MISFIT}the value of {name} is outside its range" '
                "severity failure;"
            )
        generics, items = {}, defaultdict(list)
        for name, (subtype, _, span) in entity.generics.items():
            if not values[name]:
                raise InputError(f"{name} of {entity.name} has no default; give it with --param")
            generics[name] = f"{name} : {subtype} := {values[name]}"
            items[span].append(generics[name])
        code = self._outline.code[entity.file]
        edits = [
            (*at, "\n" * code.count("\n", *at) + "; ".join(item)) for at, item in items.items()
        ]
        ending = re.compile(rf"\bbegin\b|(?=\bend\s*(entity\b|{entity.name}\b|;))")
        if checks and (place := ending.search(code, entity.body)):
            edits.append((*place.span(), f"begin{checks} "))
        texts = self._texts | {entity.file: edited(self._texts[entity.file], edits)}
        return VhdlDesign(self._sources, self._outline, entity, generics, texts)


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
    for wait in re.finditer(r"\bwait\s+until\s*\(?\s*([\w.]+)\s*=\s*\?{3}\s*\)?\s*;", code):
        yield *wait.span(1), f"{wait[1]}'event and {wait[1]}"
