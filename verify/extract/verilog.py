"""Has Yosys read Verilog or SystemVerilog."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fewbits.spec.errors import InputError
from fewbits.synth.cache import workspace
from fewbits.synth.tools import YOSYS
from fewbits.verify.extract.cells import TO_GATES, read_tops, to_netlist, write_rules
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
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._dialects = list(_DIALECTS)
        self._finds_resets = False
        self._parameters: dict[str | None, _Parameters] = {}

    def netlist(self, top: str | None, parameters: Mapping[str, object]) -> Netlist:
        options = _top_option(top)
        for name, value in parameters.items():
            options += ["-G", f"{_require_name(name, 'parameter')}={_spell(name, value)}"]
        learning = bool(parameters) and top not in self._parameters
        with workspace() as folder:
            write_rules(folder)
            printed = self._read(
                f"{_READ}{' --dump-ast' if learning else ''}{TO_GATES}", options, folder
            )
            tops = read_tops(folder)
        name = self._only(list(tops))
        if learning:
            self._parameters[top] = _parameters_of_tops(printed)[name]
        for each in parameters:
            _require_parameter(each, name, self._parameters[top])
        return to_netlist(name, tops[name], self._place)

    def defaults(self, top: str | None) -> dict[str, str]:
        with workspace() as folder:
            script = f"{_READ} --dump-ast --ast-compilation-only"
            tops = _parameters_of_tops(self._read(script, _top_option(top), folder))
        declared = self._parameters[top] = tops[self._only(list(tops))]
        return {
            name: each["value"]
            for name, each in declared.items()
            if "value" in each and not each["isLocal"]
        }

    def _only(self, tops: list[str]) -> str:
        if not tops:
            files = self._sources.restore_names(", ".join(self._sources.units))
            raise InputError(f"no module is in {files}")
        if len(tops) > 1:
            raise InputError(f"name the module with --top; found {', '.join(tops)}")
        return tops[0]

    def _place(self, source: str) -> str:
        place = re.search(r"source-\d+\.sv:\d+", source)
        return self._sources.restore_names(place[0]) if place else ""

    def _read(self, script: str, options: list[str], folder: Path) -> str:
        """What `script` prints, in the first dialect that suits the sources."""
        sources = self._sources
        for name, text in sources.texts.items():
            (folder / name).write_text(rewritten(text, events=self._finds_resets), "utf-8")
        (folder / "script.ys").write_text(script)
        failures = []
        for dialect in self._dialects:
            words = (
                re.sub(r"\W", r"\\\g<0>", each) for each in (*dialect, *options, *sources.units)
            )
            (folder / "options.txt").write_text("\n".join(words))
            result = YOSYS.run("-q", "-s", "script.ys", folder=folder)
            if not result.returncode:
                self._dialects = [dialect]
                return result.stdout
            last_words = result.stderr.strip().rpartition("\n")[2] or f"status {result.returncode}"
            failures.append(_errors(folder) or [f"yosys failed: {last_words}"])
            if not self._finds_resets and any(map(_ABOUT_RESETS.search, failures[-1])):
                self._finds_resets = True
                return self._read(script, options, folder)
        raise InputError(sources.restore_names(min(failures, key=len)[0]))


def _top_option(top: str | None) -> list[str]:
    return [] if top is None else ["--top", _require_name(top, "module")]


def _parameters_of_tops(printed: str) -> dict[str, _Parameters]:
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


def _require_parameter(name: str, top: str, declared: _Parameters) -> None:
    """The reader ignores a value for a parameter that is not there."""
    if name not in declared:
        others = ", ".join(other for other, each in declared.items() if not each["isLocal"])
        raise InputError(
            f"--param: parameter '{name}' does not exist in {top}, which has {others or 'none'}"
        )
    if declared[name]["isLocal"]:
        raise InputError(f"--param: {name} is a localparam of {top}, so it cannot be set")


def _errors(folder: Path) -> list[str]:
    path = folder / "diagnostics.json"
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    diagnostics: list[dict[str, Any]] = json.loads(text or "[]", strict=False)
    return [
        f"{_place(each.get('location', ''))}{each['message']}"
        for each in diagnostics
        if each["severity"] in ("error", "fatal")
    ]


def _place(location: str) -> str:
    if line := re.match(r"source-\d+\.sv:\d+", location):
        return f"{line[0]}: "
    return "--param: " if location.startswith("<command-line>") else ""


def _require_name(name: str, what: str) -> str:
    if not re.fullmatch(_NAME, name, re.ASCII):
        raise InputError(f"{name!r} cannot name a {what}: use letters, digits and _")
    return name


def _spell(name: str, value: object) -> str:
    text = str(int(value) if isinstance(value, bool) else value).strip()
    if not re.fullmatch(_VALUE, text, re.ASCII):
        raise InputError(
            f"parameter {name} cannot be {text!r}; write a number such as 16 or 8'hff, "
            "a constant's name, or a plain string in double quotes"
        )
    return text
