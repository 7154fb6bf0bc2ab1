"""A programmable core's values and figures, for those who write its firmware."""

from collections.abc import Iterator, Sequence

from fewbits import wording
from fewbits.judging.verdict import Check
from fewbits.spec.bounds import CaseBound
from fewbits.spec.programmable import Programmable
from fewbits.spec.saved import Saved
from fewbits.verbs.documents.texts import c_block, c_header, markdown_table

_ADVICE = (
    "The ports may change on any clock, in any order.",
    "A setting's deadlines run from the first valid word after the last of them is written.",
)


class Tables:
    """Of `saved`, exported as the module `name`. `checks` has one for each setting, if any."""

    def __init__(self, saved: Saved, name: str, checks: Sequence[Check]) -> None:
        assert isinstance(saved.core, Programmable)
        self._name, self._ports = name, saved.core.firmware_ports
        self._values = [saved.core.values(index) for index in range(len(saved.core.settings))]
        self._names = [each.name for each in saved.settings] or [
            f"setting_{index}" for index in range(len(self._values))
        ]
        self._figures = [list(_figures(each)) for each in checks] or [[] for _ in self._values]

    def markdown(self) -> str:
        ports = (f"`{port}` ({bits} bits)" for port, bits in self._ports.items())
        values = [
            [index, name, *values.values()]
            for index, (name, values) in enumerate(zip(self._names, self._values, strict=True))
        ]
        figures = [
            [name, *row]
            for name, rows in zip(self._names, self._figures, strict=True)
            for row in rows
        ]
        parts = [f"# Settings of `{self._name}`", " ".join(_ADVICE)]
        parts.append(markdown_table(["Setting", "Name", *ports], values))
        if figures:
            parts.append(markdown_table(["Name", "Case", "Bound", "Needed", "Got"], figures))
        return "\n\n".join(parts) + "\n"

    def header(self) -> str:
        """Only macros, so that it suits C and C++ and costs nothing where it is not used."""
        prefix, blocks = self._name.upper(), []
        for name, values, figures in zip(self._names, self._values, self._figures, strict=True):
            lines = [f"{case}: {bound} {needed}; got {got}" for case, bound, needed, got in figures]
            stem = f"{prefix}_{name.upper()}"
            macros = ((f"{stem}_{port.upper()}", f"{value}u") for port, value in values.items())
            blocks.append(c_block([f"Setting {name}", *lines], macros))
        lists = [(f"{prefix}_SETTINGS", str(len(self._values)))]
        for port in self._ports:
            column = ", ".join(f"{values[port]}u" for values in self._values)
            lists.append((f"{prefix}_{port.upper()}S", f"{{{column}}}"))
        blocks.append(c_block(["Initializers, with an entry for each setting."], lists))
        about = [f"Settings of the module {self._name}, from fewbits.", *_ADVICE]
        return c_header(f"{prefix}_SETTINGS_H", about, blocks)


def _figures(check: Check) -> Iterator[list[str]]:
    asked = check.requirement
    for reading in check.readings:
        bound, case = reading.bound, "all"
        if isinstance(bound, CaseBound):
            case = f"{wording.decision_of(bound, asked)}, {asked.cases[bound.case].source}"
        got = wording.got(reading, asked.rate, brief=True) + ("" if reading.met else " (MISSED)")
        yield [case, bound.key, wording.needed(bound, asked.rate, brief=True), got]
