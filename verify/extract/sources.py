"""Reads a user's source files, and renames them so that they are safe in a tool's script.

Yosys runs in a sandbox, so it is given copies. Each `include` and `$readmem` is pointed at a copy
too, and the tools' messages get the user's names back.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fewbits.spec.errors import InputError, about
from fewbits.verify.extract.netlist import Language

if TYPE_CHECKING:
    from amaranth import Elaboratable

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MAX_SOURCE_BYTES = 1 << 25
# A macro or a parameter may hold the name of a file too, if it has a suffix.
_HELD = r'(?:`define\s+\w+|(?:parameter|localparam)[^;"\n]*=)(?=\s*"[^"\n]*\.)'
_REFERENCE = re.compile(rf'((?:`include|\$readmem[bh]\s*\(|{_HELD})\s*")([^"\n]+)(?=")')
_COPY = re.compile(r"\bsource-\d+\.(?:sv|vhd)\b")
_VHDL_SUFFIXES = (".vhd", ".vhdl", ".vho")


class Sources:
    """The `texts` of `files` and of all that they include or load, by the names of their copies.

    `units` names the copies of `files` themselves, and `paths` has the original of each copy. A
    file is looked for beside the one that names it, then in `folders`, then in the working folder.
    """

    def __init__(self, files: Sequence[Path] = (), folders: Sequence[Path] = ()) -> None:
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder, so nothing can be included from it")
        in_vhdl = {file.suffix.lower() in _VHDL_SUFFIXES for file in files}
        if len(in_vhdl) > 1:
            raise InputError(
                "the files must all be Verilog or all be VHDL; "
                "give only those of the part that decides"
            )
        self.language: Language = "vhdl" if any(in_vhdl) else "verilog"
        self.texts: dict[str, str] = {}
        self.paths: dict[str, Path] = {}
        self.rtlil: str | None = None
        """A design in Amaranth has this in place of texts."""
        self._folders = [*folders, Path()]
        self._copies: dict[Path, str] = {}
        self.units = list(dict.fromkeys(map(self._copy, files)))

    @classmethod
    def of(cls, module: "Paths | Elaboratable", include: Paths = ()) -> "Sources":
        """Return the sources of `module`: a file, several files, or a design in Amaranth.

        `include` has the further folders in which to look for the files that it names.
        """
        if hasattr(module, "elaborate"):
            from fewbits.verify.extract.amaranth_design import to_rtlil  # slow to import

            sources = cls()
            sources.rtlil = to_rtlil(module)
            return sources
        return cls(_paths(module), _paths(include))

    @classmethod
    def of_text(cls, verilog: str) -> "Sources":
        """Return the sources of Verilog that is in no file."""
        sources = cls()
        sources.units, sources.texts = ["source-0.sv"], {"source-0.sv": verilog}
        sources.paths = {"source-0.sv": Path("the generated Verilog")}
        return sources

    def restore_names(self, message: str) -> str:
        """Return `message` with the user's file names in place of the copies'."""
        return _COPY.sub(lambda copy: str(self.paths.get(copy[0], copy[0])), message)

    def only_top(self, tops: Collection[str]) -> str:
        """Return the only one of the modules or entities `tops`, and refuse none or several."""
        unit = "entity" if self.language == "vhdl" else "module"
        if not tops:
            raise InputError(self.restore_names(f"no {unit} is in {', '.join(self.units)}"))
        top, *others = tops
        if others:
            raise InputError(f"name the {unit} with --top; found {', '.join(tops)}")
        return top

    def _copy(self, path: Path) -> str:
        """Read `path` and the files that it names, and return the name of its copy.

        The name is recorded before the file is read, so files that include each other end. In
        Verilog, each quoted name of a file that can be found is replaced by that of its copy.
        """
        if known := self._copies.get(path.resolve()):
            return known
        suffix = "vhd" if self.language == "vhdl" else "sv"
        name = self._copies[path.resolve()] = f"source-{len(self.paths)}.{suffix}"
        self.paths[name] = path

        def redirect(reference: re.Match[str]) -> str:
            """Return `reference`, which is some lead-in and a file's name, with the copy's name."""
            # A name that leads nowhere may be in a comment. If it is not, Yosys gives its line.
            places = (folder / reference[2] for folder in (path.parent, *self._folders))
            found = next(filter(Path.is_file, places), None)
            return reference[0] if found is None else reference[1] + self._copy(found)

        text = _read(path)
        self.texts[name] = text if self.language == "vhdl" else _REFERENCE.sub(redirect, text)
        return name


def _paths(given: Paths) -> list[Path]:
    """Return one path or several as a list, and refuse anything else."""
    try:
        return list(map(Path, [given] if isinstance(given, str | os.PathLike) else given))
    except TypeError:
        raise InputError(f"expected paths or a design in Amaranth, not {given!r:.60}") from None


def _read(path: Path) -> str:
    """Return the text of a source file, with its line ends as LF.

    `json.detect_encoding` tells UTF-8, UTF-16 and UTF-32 apart by the first bytes of any text.
    """
    with about(path), path.open("rb") as file:
        content = file.read(MAX_SOURCE_BYTES + 1)
    if len(content) > MAX_SOURCE_BYTES:
        raise InputError(f"{path} is larger than {MAX_SOURCE_BYTES >> 20} MiB")
    # A byte that does not decode is harmless in a comment, and a syntax error anywhere else.
    return re.sub("\r\n?", "\n", content.decode(json.detect_encoding(content), "replace"))
