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


def settings_files(saved: Saved, name: str, checks: Sequence[Check]) -> tuple[str, str]:
    """Return a page and a C header on the settings of `saved`, exported as the module `name`.

    The page has a table of the values, and one of the figures. The header has only macros, so it
    costs nothing if it is unused: one for each port in each setting, under a comment with that
    setting's figures, and then an initializer for each port.

    Only a designed core has names for its settings, in `saved.settings`, and `checks` of them. Any
    other's are numbered, and have no figures.
    """
    core = cast(Programmable, saved.core)
    settings = list(map(core.values, range(len(core.settings))))
    value_rows, figure_rows, blocks = [], [], []
    for index, values in enumerate(settings):
        setting = saved.settings[index].name if saved.settings else f"setting_{index}"
        value_rows.append([index, setting, *values.values()])
        about = [f"Setting {setting}"]
        if checks:
            asked = checks[index].requirement
            labels = [f"{asked.decisions[case.decision]}, {case.source}" for case in asked.cases]
            for row in bound_rows(checks[index], labels):
                figure_rows.append([setting, *row])
                about.append("{}: {} {}; got {}".format(*row))
        blocks.append(c_block(about, f"{name}_{setting}_", values))

    headings = ["Setting", "Name"]
    lists = {"SETTINGS": str(len(settings))}
    for port, bits in core.firmware_ports.items():
        headings.append(f"`{port}` ({bits} bits)")
        column = ", ".join(f"{values[port]}u" for values in settings)
        lists[f"{port}S"] = f"{{{column}}}"
    blocks.append(c_block(["Initializers, with an entry for each setting."], f"{name}_", lists))

    parts = [f"# Settings of `{name}`", " ".join(_ADVICE), markdown_table(headings, value_rows)]
    if figure_rows:
        parts.append(markdown_table(["Name", "Case", "Bound", "Needed", "Got"], figure_rows))
    about = [f"Settings of the module {name}, from fewbits.", *_ADVICE]
    return "\n\n".join(parts) + "\n", c_header(f"{name.upper()}_SETTINGS_H", about, blocks)
