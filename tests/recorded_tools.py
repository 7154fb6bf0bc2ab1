"""Shares the runs of Yosys, nextpnr and the simulators among tests, and from one run to the next.

Each of them works in a folder of its own, so its result follows from its version, its arguments and
the files there. A run is recorded under those, in the package's cache. A test that sets another
`FEWBITS_CACHE` therefore runs the real tools, as does any test whose files have changed.
"""

import hashlib
import pickle
import shutil
import subprocess
from pathlib import Path

from fewbits.synth.cache import cached
from fewbits.synth.tools import Tool

SIMULATORS = {"ghdl", "iverilog", "verilator", "vvp"}
run_tool, run_program = Tool.run, subprocess.run


def record_tools(monkeypatch):
    """Makes `Tool.run`, and `subprocess.run` of a simulator in a given folder, use the records."""

    def tool(self, *arguments, folder):
        key = self.name, self.version, arguments
        return recorded(key, folder, lambda: run_tool(self, *arguments, folder=folder))

    def program(command, **options):
        name = "" if isinstance(command, str) else Path(command[0]).name
        if name not in SIMULATORS or "cwd" not in options or not options.get("capture_output"):
            return run_program(command, **options)
        version = Path(shutil.which(command[0])).stat().st_mtime
        key = version, command, {name: value for name, value in options.items() if name != "cwd"}
        return recorded(key, options["cwd"], lambda: run_program(command, **options))

    monkeypatch.setattr(Tool, "run", tool)
    monkeypatch.setattr(subprocess, "run", program)


def recorded(key, folder, run):
    """Return what `run` does, and leave the files in `folder` as it would."""
    before = files_in(folder)

    def record(workspace):
        result = run()
        written = dict(files_in(folder).items() - before.items())
        (workspace / "run.pickle").write_bytes(pickle.dumps((result, written)))

    digest = hashlib.sha256(repr(key).encode())
    for name, (data, _) in before.items():
        digest.update(f"{name} {len(data)} ".encode() + data)
    result, written = pickle.loads(cached("run.pickle", [digest.hexdigest()], record).read_bytes())
    for name, (data, mode) in written.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(mode)
    return result


def files_in(folder):
    """The content and the mode of each file, by its name within `folder`."""
    paths = filter(Path.is_file, sorted(Path(folder).rglob("*")))
    return {str(p.relative_to(folder)): (p.read_bytes(), p.stat().st_mode) for p in paths}
