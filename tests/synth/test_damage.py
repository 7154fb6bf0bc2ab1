"""A damaged entry of any cache is noticed, and made again."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbits.boards.catalog import ICESTORM
from fewbits.synth.cache import cached

LOOP = """
from fewbits.loops import compiled

@compiled()
def triple(number):
    return 3 * number

print(triple(14), triple(0.5), sum(triple.stats.cache_hits.values()))
"""

OUTER = """
import inner
from inner import compiled, triple
from sizes import SOME

@compiled()
def outer():
    return {}

print(outer(), sum(outer.stats.cache_hits.values()))
"""


def garble(path):
    """Overwrite the middle half, and keep the length and both ends."""
    content = bytearray(path.read_bytes())
    quarter = len(content) // 4
    content[quarter : 3 * quarter] = b"\xcc" * (2 * quarter)
    path.write_bytes(content)


@given(st.binary(max_size=80), st.sampled_from(["", ".sha256"]))
def test_whatever_replaces_an_entry_or_its_checksum(tmp_path_factory, damage, suffix):
    def entry():
        return cached("result", ["a"], lambda folder: (folder / "result").write_text("whole"))

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FEWBITS_CACHE", str(tmp_path_factory.mktemp("cache")))
        entry().with_name(entry().name + suffix).write_bytes(damage)
        assert entry().read_text() == "whole"


@pytest.mark.parametrize("command", ["run counter:states=4 bits.txt", "report counter"])
def test_a_command_gives_the_same_after_every_entry_is_garbled(tmp_path, command):
    def figures():
        line = [sys.executable, "-m", "fewbits", *command.split(), "--json"]
        environment = os.environ | {"FEWBITS_CACHE": str(tmp_path / "cache")}
        found = json.loads(subprocess.check_output(line, cwd=tmp_path, env=environment))
        return found.get("occupancy") or found["luts"]

    (tmp_path / "bits.txt").write_text("0011111000")
    before = figures()
    entries = [path for path in tmp_path.glob("cache/*") if path.suffix != ".sha256"]
    assert entries
    for path in entries:
        garble(path)
    assert figures() == before
    assert not any(b"\xcc" * 20 in path.read_bytes() for path in entries)


def test_a_compiled_loop(tmp_path):
    def printed():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, source], env=environment, text=True).split()

    (source := tmp_path / "loop.py").write_text(LOOP)
    assert printed() == ["42", "1.5", "0"]
    garbled, emptied = tmp_path.rglob("*.nbc")
    garble(garbled)
    emptied.write_bytes(b"")
    assert printed() == ["42", "1.5", "0"]
    assert printed() == ["42", "1.5", "2"]
    source.write_text(LOOP.replace("3 *", "4 *"))
    assert printed() == ["56", "2.0", "0"]


@pytest.mark.parametrize(
    "call", ["triple(SOME)", "inner.triple(SOME)", "[triple(SOME) for _ in (1,)][0]"]
)
def test_a_loop_is_compiled_again_when_what_it_uses_is_edited(tmp_path, call):
    def printed():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "outer.py"]
        return subprocess.check_output(command, env=environment, text=True).split()[-2:]

    (tmp_path / "inner.py").write_text(LOOP)
    (tmp_path / "sizes.py").write_text("SOME = 1")
    (tmp_path / "outer.py").write_text(OUTER.format(call))
    assert [printed(), printed()] == [["3", "0"], ["3", "1"]]
    (tmp_path / "inner.py").write_text(LOOP.replace("3 *", "4 *"))
    assert printed() == ["4", "0"]
    (tmp_path / "sizes.py").write_text("SOME = 2")
    assert printed() == ["8", "0"]


def test_a_compiled_tool(tmp_path, monkeypatch):
    """The packer compiles in a second, where Yosys takes minutes."""
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path / "tools"))
    before = ICESTORM.packer.run("-h", folder=tmp_path)
    (compiled,) = tmp_path.glob("tools/*/icepack.wasm/*")
    content = bytearray(compiled.read_bytes())
    content[20_000:400_000] = b"\xcc" * 380_000  # Only its code, so that it still loads.
    compiled.write_bytes(content)
    after = ICESTORM.packer.run("-h", folder=tmp_path)
    assert (after.returncode, after.stderr) == (before.returncode, before.stderr)
    assert "Usage" in after.stderr
