"""Proofs by a model checker, which is given a harness: macros, properties and the modules."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fewbits.hdl.style import Style
from fewbits.verify.proofs.checker import Verdict
from fewbits.verify.proofs.claim import Claim

log = logging.getLogger(__name__)


@dataclass
class HarnessProof:
    """The proof that `verilog` implements `core`. In a harness, it is the module `subject_core`."""

    core: Any
    verilog: str
    style: Style

    def check(
        self,
        statements: Mapping[str, str],
        method: Callable[[str, int], list[Verdict]],
        file: str,
        macros: Mapping[str, object],
        modules: Mapping[str, str],
        scope: str = "every input, after reset from any state",
    ) -> Iterator[Claim]:
        """Run the model checker's `method` on one harness, and yield its claims.

        Two macros describe the subject's reset. `RESET` connects its port to the harness's `rst`,
        and `AT_ONCE` says that it is asynchronous. Each module is renamed as the harness expects.

        Args:
            statements: What each claim says, by its name, in the order of the harness's goals.
            method: One of the functions of `checker.py`.
            file: The stem of the `.sv` file beside this one that holds the properties.
            macros: Its macros, but for those about the subject's reset.
            modules: The Verilog of the other modules that it instantiates, by name.
            scope: The cases that the claims cover.
        """
        log.info("Proving the claims about %s", ", ".join(statements))
        reset = ".rst_n(!rst)" if self.style.active_low else ".rst"
        macros = {**macros, "RESET": reset, "AT_ONCE": int(self.style.asynchronous)}
        texts = [f"`define {macro} {text}" for macro, text in macros.items()]
        texts.append(f'`include "{file}.sv"')
        for name, verilog in {"subject_core": self.verilog, **modules}.items():
            texts.append(re.sub(r"(?m)^module \w+", f"module {name}", verilog, count=1))
        verdicts = method("\n".join(texts), len(statements))
        for name, verdict in zip(statements, verdicts, strict=True):
            yield Claim(name, statements[name], str(self.core), scope, *verdict)
