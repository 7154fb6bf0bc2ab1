"""A programmable core's values and figures, for those who write its firmware."""

from collections.abc import Sequence
from typing import cast

from fewbits.documents.claims import bound_rows
from fewbits.documents.texts import c_block, c_header, markdown_table
from fewbits.judging.verdict import Check
from fewbits.spec.programmable import Programmable
from fewbits.spec.saved import Saved

_ADVICE = (
    "The ports may change on any clock, in any order.",
    "A setting's deadlines run from the first valid word after the last of them is written.",
)


class Tables:
    """The settings of `saved`, exported as the module `name`. `checks` has one for each, if any."""

    def __init__(self, saved: Saved, name: str, checks: Sequence[Check]) -> None:
        """Gather each setting's name, values and figures.

        `core.settings` has the values. Only a designed core has names for them, in
        `saved.settings`, so any other's are numbered.
        """
        core = cast(Programmable, saved.core)
        self._name, self._ports = name, core.firmware_ports
        self._settings = [
            (
                saved.settings[index].name if saved.settings else f"setting_{index}",
                core.values(index),
                _figures(checks[index]) if checks else [],
            )
            for index in range(len(core.settings))
        ]
        """Each one's name, the values of its ports, and the rows of its figures."""

    def markdown(self) -> str:
        """Return a page with a table of the values, and one of the figures."""
        ports = (f"`{port}` ({bits} bits)" for port, bits in self._ports.items())
        rows = [
            [index, name, *values.values()]
            for index, (name, values, _) in enumerate(self._settings)
        ]
        parts = [f"# Settings of `{self._name}`", " ".join(_ADVICE)]
        parts.append(markdown_table(["Setting", "Name", *ports], rows))
        if rows := [[name, *row] for name, _, figures in self._settings for row in figures]:
            parts.append(markdown_table(["Name", "Case", "Bound", "Needed", "Got"], rows))
        return "\n\n".join(parts) + "\n"

    def header(self) -> str:
        """Return a header for C or C++. It has only macros, so it costs nothing if it is unused.

        Each setting gets a macro for each port, under a comment with its figures. Each port then
        gets an initializer that lists its values in all the settings.
        """
        blocks = []
        for name, values, figures in self._settings:
            lines = ["{}: {} {}; got {}".format(*row) for row in figures]
            blocks.append(c_block([f"Setting {name}", *lines], f"{self._name}_{name}_", values))
        lists = {"SETTINGS": str(len(self._settings))}
        for port in self._ports:
            column = ", ".join(f"{values[port]}u" for _, values, _ in self._settings)
            lists[f"{port}S"] = f"{{{column}}}"
        blocks.append(
            c_block(["Initializers, with an entry for each setting."], f"{self._name}_", lists)
        )
        about = [f"Settings of the module {self._name}, from fewbits.", *_ADVICE]
        return c_header(f"{self._name.upper()}_SETTINGS_H", about, blocks)


def _figures(check: Check) -> list[list[str]]:
    """Return a row for each bound, in which its case is named by its decision and its source."""
    asked = check.requirement
    labels = [f"{asked.decisions[case.decision]}, {case.source}" for case in asked.cases]
    return list(bound_rows(check, labels))
