"""`fewbits verilog --bundle`."""

import logging
from importlib import metadata
from pathlib import Path

from fewbits.files import CoreLike, PathLike, load_saved
from fewbits.sim.bench import bench, vector_file, vector_lines
from fewbits.sim.latency import measure_clocks
from fewbits.sim.vectors import vectors_for
from fewbits.spec.hypotheses import Chances
from fewbits.synth.verilog import declared_ports, export, module_name
from fewbits.verbs.claims import claims
from fewbits.verbs.datasheet import Facts, datasheet
from fewbits.verbs.folders import write_folder
from fewbits.verbs.report import report

log = logging.getLogger(__name__)

# Names are quoted, or YAML would read a module called `on` or `null` as something else.
_FUSESOC = """\
CAPI=2:
name: "fewbits:cores:{name}:{version}"
description: "{core}"

filesets:
  rtl:
    file_type: verilogSource-2005
    files: ["{name}.v"]
  bench:
    file_type: verilogSource-2005
    files:
      - "{name}_tb.v"
      - "{vector_file}": {{file_type: user, copyto: "{vector_file}"}}

targets:
  default:
    filesets: [rtl]
  sim:
    filesets: [rtl, bench]
    toplevel: "{name}_tb"
    flow: sim
    flow_options: {{tool: icarus}}
  lint:
    filesets: [rtl]
    toplevel: "{name}"
    flow: lint
    flow_options: {{tool: verilator, verilator_options: [-Wall]}}
"""


def bundle(
    core: CoreLike, folder: PathLike, name: str | None = None, p: Chances | None = None
) -> list[Path]:
    """Write the module with its datasheet, test bench, vectors, spec and FuseSoC file.

    Every file's name starts with the module's, so that several bundles can share a folder.
    """
    saved = load_saved(core)
    spec = saved.core
    name = module_name(spec, name)
    stated = claims(core, p)
    log.info("Measuring the latency")
    facts = Facts(spec, stated, measure_clocks(spec), report(spec))
    module = export(spec, name, facts.header)
    ports, vectors = declared_ports(module), vectors_for(spec)
    files = {
        f"{name}.v": module,
        f"{name}.md": datasheet(name, ports, facts, vectors),
        f"{name}_tb.v": bench(spec, name, ports, len(vectors), facts.clocks.clearing),
        vector_file(name): vector_lines(spec, vectors),
        f"{name}_spec.json": saved.to_json(),
        f"{name}.core": _FUSESOC.format(
            name=name, version=metadata.version("fewbits"), core=spec, vector_file=vector_file(name)
        ),
    }
    write_folder(Path(folder), {file: text.encode() for file, text in files.items()}, [core])
    return [Path(folder, file) for file in files]
