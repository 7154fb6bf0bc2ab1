"""`--bundle`, of `fewbits verilog` and `fewbits vhdl`."""

import logging
from importlib import metadata
from pathlib import Path

from fewbits.documents.claims import claims, header_lines
from fewbits.documents.datasheet import Facts, datasheet
from fewbits.documents.host_port import host_files
from fewbits.files import CoreLike, PathLike, load_saved
from fewbits.folders import update_folder
from fewbits.hdl.benches.bench import Bench
from fewbits.hdl.benches.verilog import verilog_bench
from fewbits.hdl.benches.vhdl import vhdl_bench
from fewbits.hdl.export import printer, with_header
from fewbits.hdl.style import Style
from fewbits.hdl.vhdl import Vhdl
from fewbits.requirements.values import Hypotheses
from fewbits.sim.latency import measure_clocks
from fewbits.sim.vectors import bench_for, vectors_for
from fewbits.spec.errors import InputError
from fewbits.verbs.report import report

log = logging.getLogger(__name__)

# Names are quoted, or YAML would read a module called `on` or `null` as something else.
_FUSESOC = """\
CAPI=2:
name: "fewbits:cores:{bench.name}:{version}"
description: "{bench.core}"

filesets:
  rtl:
    file_type: verilogSource-2005
    files: ["{bench.name}.v"]
  bench:
    file_type: verilogSource-2005
    files:
      - "{bench.name}_tb.v"
      - "{bench.vector_file}": {{file_type: user, copyto: "{bench.vector_file}"}}
{vhdl_filesets}
targets:
  default:
    filesets: [rtl]
  sim:
    filesets: [rtl, bench]
    toplevel: "{bench.name}_tb"
    flow: sim
    flow_options: {{tool: icarus}}
  lint:
    filesets: [rtl]
    toplevel: "{bench.name}"
    flow: lint
    flow_options: {{tool: verilator, verilator_options: [-Wall]}}
{vhdl_targets}"""
_VHDL_FILESETS = """\
  vhdl:
    file_type: vhdlSource
    files: ["{bench.name}.vhd"]
  vhdl_bench:
    file_type: vhdlSource
    files:
      - "{bench.name}_tb.vhd"
      - "{bench.vector_file}": {{file_type: user, copyto: "{bench.vector_file}"}}
"""
_VHDL_TARGETS = """\
  sim_vhdl:
    filesets: [vhdl, vhdl_bench]
    toplevel: "{bench.name}_tb"
    default_tool: ghdl
"""


def bundle(
    core: CoreLike,
    folder: PathLike,
    name: str | None = None,
    p: Hypotheses | None = None,
    *,
    reset: str = "sync",
    registered: bool = False,
) -> list[Path]:
    """Write the module and its test bench in both languages, a datasheet and a FuseSoC file.

    Every file's name starts with the module's, so that several bundles can share a folder. A file
    that was edited, or is not from an earlier bundle, is never replaced.

    `name`, `p`, `reset` and `registered` are as for `verilog`. `p` is the chance of a one under
    each hypothesis, for which the header and the datasheet state the figures. A programmable core
    also gets files on its `settings`, and a bank with a bus files on its host port. It returns the
    paths of all the files.
    """
    saved, style = load_saved(core), Style(reset, registered)
    spec = saved.core
    verilog = printer(spec, name, style)
    name, (stated, details) = verilog.module.name, claims(core, p)
    log.info("Measuring the latency")
    clocks, vectors = measure_clocks(spec, registered), vectors_for(spec)
    facts = Facts(spec, style, clocks, report(spec, reset=reset, registered=registered))
    notes = header_lines(facts.sentences + stated)
    bench = bench_for(spec, verilog, vectors, clocks.clearing)
    files = {
        f"{name}.v": with_header(verilog, spec, notes),
        f"{name}_tb.v": verilog_bench(bench),
    }
    try:
        Vhdl.require_name(name)
    except InputError as error:
        log.warning("The bundle has no VHDL, since %s.", error)
    else:
        files[f"{name}.vhd"] = with_header(Vhdl(verilog.module, style), spec, notes)
        files[f"{name}_tb.vhd"] = vhdl_bench(bench)
    with_vhdl = f"{name}.vhd" in files
    files |= {
        bench.vector_file: bench.vector_text(),
        f"{name}.md": datasheet(bench, facts, stated + details, vectors, with_vhdl),
        f"{name}_spec.json": saved.to_json(),
        f"{name}.core": _fusesoc(bench, with_vhdl),
    }
    if spec.settings:
        from fewbits.documents.firmware import settings_files
        from fewbits.judging.settings import check_all

        checks = check_all(saved).parts if saved.settings else ()
        page, header = settings_files(saved, name, checks)
        files |= {f"{name}_settings.md": page, f"{name}_settings.h": header}
    if spec.host_pins.inputs:
        files |= host_files(saved, bench, vectors, with_vhdl)
    record = f"{name}_bundle.sha256"
    update_folder(
        Path(folder), {file: text.encode() for file, text in files.items()}, record, inputs=[core]
    )
    return [Path(folder, file) for file in (*files, record)]


def _fusesoc(bench: Bench, with_vhdl: bool) -> str:
    """Return the bundle's core file for FuseSoC, with a target for VHDL if it has any."""
    return _FUSESOC.format(
        bench=bench,
        version=metadata.version("fewbits"),
        vhdl_filesets=_VHDL_FILESETS.format(bench=bench) if with_vhdl else "",
        vhdl_targets=_VHDL_TARGETS.format(bench=bench) if with_vhdl else "",
    )
