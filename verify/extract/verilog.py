"""Has Yosys read Verilog or SystemVerilog through its slang front end, and returns a `Netlist`.

The scripts end in `TO_GATES`, which reads the files `RULES` and writes the gates as JSON, or in
`TO_VERILOG`, which writes one flat module to `core.v`. Where no top is named, slang takes every
module that no other instantiates, and `only_top` refuses more than one.
"""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.synth.tools import YOSYS
from fewbits.verify.extract.cells import (
    RULES,
    TO_GATES,
    TO_VERILOG,
    TooManyBitsError,
    read_tops,
    to_netlist,
)
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.rewriting import rewritten
from fewbits.verify.extract.sources import Sources

# The user's words go in a file of options, so the scripts are constant.
_READ = (
    "read_slang -j 1 --single-unit --compat vcs --timescale 1ns/1ps --ignore-timing"
    " --ignore-assertions -Werror=undefined-param-override"
    " --diag-json diagnostics.json -f options.txt"
)
# Older Verilog may use words such as `bit` as names.
_DIALECTS = ((), ("--std", "1364-2005"))
# The reader knows an asynchronous reset only as the outermost `if` of its block.
_ABOUT_RESETS = re.compile("asynchronous|event list|polarity")
_NAME = r"[A-Za-z_][\w$]*"
_NUMBER = r"-?(\d[\d_]*(\.\d+)?([eE][-+]?\d+)?|\d*'[sS]?[bodhBODH][\da-fA-F_]+)"
_VALUE = rf'{_NUMBER}|{_NAME}(::{_NAME})?|"[\w .+-]*"'

_Parameters = dict[str, dict[str, Any]]


class VerilogReader:
    """Reads the Verilog in `sources`, and remembers which dialect it is in."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._dialects: Iterable[tuple[str, ...]] = _DIALECTS
        self._finds_resets = False

    def netlist(self, top: str | None, parameters: Mapping[str, str]) -> Netlist:
        """Return the netlist of the module `top`, with `parameters` in place of its defaults."""
        with workspace(RULES) as folder:
            # Only the syntax tree says which parameters there are.
            script = f"{_READ}{' --dump-ast' if parameters else ''}{TO_GATES}"
            printed = self._read(script, top, parameters, folder)
            tops = read_tops(folder)
        top = self._sources.only_top(tops)
        if parameters:
            _require_parameters(parameters, top, _parameters_of_tops(printed)[top])
        return to_netlist(top, tops[top], self._place)

    def for_synthesis(self, top: str | None, parameters: Mapping[str, str]) -> str:
        """Return the module `top`, at these `parameters`, as `TO_VERILOG` writes it.

        `_finds_resets` says that `_read` had to hide the asynchronous resets from slang. Only a
        netlist gets those back, so such a module is refused here.
        """
        with workspace() as folder:
            self._read(_READ + TO_VERILOG, top, parameters, folder)
            if self._finds_resets:
                raise InputError("Yosys synthesizes an asynchronous reset only as the outermost if")
            return (folder / "core.v").read_text()

    def defaults(self, top: str | None) -> dict[str, str]:
        """Return the default of each parameter of `top` that can be set, as Verilog text."""
        with workspace() as folder:
            printed = self._read(f"{_READ} --dump-ast --ast-compilation-only", top, {}, folder)
        tops = _parameters_of_tops(printed)
        return {
            name: each["value"]
            for name, each in tops[self._sources.only_top(tops)].items()
            if "value" in each and not each["isLocal"]
        }

    def _place(self, source: str) -> str:
        """Return the user's `file:line` in one of Yosys's source attributes."""
        place = re.search(r"source-\d+\.sv:\d+", source)
        return self._sources.restore_names(place[0]) if place else ""

    def _read(
        self, script: str, top: str | None, parameters: Mapping[str, str], folder: Path
    ) -> str:
        """Run `script` in the first dialect that suits the sources, and return what it prints.

        If slang refuses an asynchronous reset, the sources are rewritten for `storage` to find
        those. Where no dialect suits, the error is from the one with the fewest.
        """
        sources = self._sources
        options = [] if top is None else ["--top", _require_name(top, "module")]
        for name, value in parameters.items():
            options += ["-G", f"{_require_name(name, 'parameter')}={_require_value(name, value)}"]
        for name, text in sources.texts.items():
            (folder / name).write_text(rewritten(text, events=self._finds_resets), "utf-8")
        (folder / "script.ys").write_text(script)
        failures = []
        for dialect in self._dialects:
            # Every character but a letter, a digit or _ is escaped for the file of options.
            words = (
                re.sub(r"\W", r"\\\g<0>", each) for each in (*dialect, *options, *sources.units)
            )
            (folder / "options.txt").write_text("\n".join(words))
            result = YOSYS.run("-q", "-s", "script.ys", folder=folder)
            if not result.returncode:
                self._dialects = [dialect]
                return result.stdout
            if too_wide := re.search(r"(?s)Selection contains:.*?/\\?([^$\s]\S*)\n", result.stderr):
                raise TooManyBitsError(too_wide[1])
            last_words = result.stderr.strip().rpartition("\n")[2] or f"status {result.returncode}"
            failures.append(_errors(folder) or [f"yosys failed: {last_words}"])
            if not self._finds_resets and any(map(_ABOUT_RESETS.search, failures[-1])):
                self._finds_resets = True
                return self._read(script, top, parameters, folder)
        raise InputError(sources.restore_names(min(failures, key=len)[0]))


def _parameters_of_tops(printed: str) -> dict[str, _Parameters]:
    """Return the parameters of each top module in the syntax tree that slang `printed`.

    The tree is the JSON that begins at the first brace, and other text may follow it.
    """
    root, _ = json.JSONDecoder(strict=False).raw_decode(printed, printed.index("{"))
    return {
        top["name"]: {
            member["name"]: member
            for member in top["body"].get("members", ())
            if member["kind"] in ("Parameter", "TypeParameter")
        }
        for top in root["members"]
        if top["kind"] == "Instance"
    }


def _require_parameters(names: Iterable[str], top: str, declared: _Parameters) -> None:
    """Refuse a parameter that cannot be set, since slang would ignore its value."""
    settable = [name for name, each in declared.items() if not each["isLocal"]]
    for name in names:
        if name not in declared:
            raise InputError(
                f"--param: parameter '{name}' does not exist in {top}, "
                f"which has {', '.join(settable) or 'none'}"
            )
        if name not in settable:
            raise InputError(f"--param: {name} is a localparam of {top}, so it cannot be set")


def _errors(folder: Path) -> list[str]:
    """Return the errors that slang wrote into `folder`, each with its place."""
    path = folder / "diagnostics.json"
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    diagnostics: list[dict[str, Any]] = json.loads(text or "[]", strict=False)
    errors = []
    for each in diagnostics:
        if each["severity"] in ("error", "fatal"):
            location = each.get("location", "").replace("<command-line>", "--param")
            place = re.match(r"source-\d+\.sv:\d+|--param", location)
            errors.append(f"{place[0]}: {each['message']}" if place else each["message"])
    return errors


def _require_name(name: str, what: str) -> str:
    """Return `name` if it is a plain identifier. `what` it names is for the refusal."""
    if not re.fullmatch(_NAME, name, re.ASCII):
        raise InputError(f"{name!r} cannot name a {what}: use letters, digits and _")
    return name


def _require_value(name: str, text: str) -> str:
    """Return the value `text` of a parameter, if it is a plain constant."""
    if not re.fullmatch(_VALUE, text, re.ASCII):
        raise InputError(
            f"parameter {name} cannot be {text!r}; write a number such as 16 or 8'hff, "
            "a constant's name, or a plain string in double quotes"
        )
    return text
