"""Opening cores, and writing files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fewbits.spec.core import Core
from fewbits.spec.errors import InputError, about
from fewbits.spec.kinds import KINDS
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved
from fewbits.spec.text import parse_core

PathLike = str | os.PathLike[str]
CoreLike = Core | Saved | PathLike
"""A core, a design, a core's one-line form, or the path of a saved one."""

MAX_SAVED_BYTES = 1 << 24
HDL_SUFFIXES = (".v", ".sv", ".vh", ".svh", ".vhd", ".vhdl", ".vho")


def load(core: CoreLike) -> Core:
    """Open the core that `core` describes in one line, or that is saved at that path."""
    return load_saved(core).core


def load_saved(core: CoreLike) -> Saved:
    """Open a core as `load` does, with the requirement that it was saved with."""
    if isinstance(core, Saved):
        return core
    if isinstance(core, Core):
        return Saved(core, None)
    if isinstance(core, str) and not _names_a_file(core):
        return Saved(parse_core(core), None)
    with about(core), Path(core).open("rb") as file:
        return Saved.from_json(file.read(MAX_SAVED_BYTES))


def save(core: CoreLike, path: PathLike, requirement: Requirement | None = None) -> None:
    """Write `core` as JSON that every verb takes in its place."""
    saved = load_saved(core)
    write_text(path, (Saved(saved.core, requirement) if requirement else saved).to_json())


def write_text(path: PathLike, text: str, inputs: Iterable[object] = ()) -> None:
    """Write `text` as `replacing` does, in UTF-8 and with LF line ends on every platform."""
    with replacing(path, inputs) as draft:
        draft.write_bytes(text.encode())


@contextmanager
def replacing(path: PathLike, inputs: Iterable[object]) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block succeeds.

    `path` may not be any of the `inputs` that are files.

    The draft is a hidden file beside the target, with the target's permissions, and is synced and
    then renamed over it. The numbers 0, 1 and 2 below are the descriptors of the standard streams.
    """
    if path == "-":
        raise InputError("this output cannot go to standard output; name a file")
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder; name a file")
    if target.exists() and not target.is_file():  # a pipe or a device, which must stay one
        yield target
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike) and _same_file(
            target, 0 if source == "-" else source
        ):
            raise InputError(f"{target} is an input, so it is not overwritten")
    if _same_file(target, 1) or _same_file(target, 2):
        raise InputError(f"{target} is where this command's own output goes; name another file")
    real = target.resolve()
    draft = real.with_name(f".{secrets.token_hex(4)}.part{target.suffix}")
    with about(f"cannot write {target}"):
        draft.touch(exist_ok=False)
    try:
        if real.exists():
            shutil.copymode(real, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)


def require_json_name(output: PathLike | None) -> None:
    """Refuse to save a design under a name that a module or a requirement would have."""
    if output is not None and Path(output).suffix.lower() in (*HDL_SUFFIXES, ".toml"):
        raise InputError(
            f"a design is saved as JSON, not as {output}; name it {Path(output).stem}.json, "
            "and export that with `fewbits verilog` or `fewbits vhdl`"
        )


def require_distinct(*outputs: PathLike | None) -> None:
    """Refuse two outputs that name the same file."""
    paths = [Path(path).resolve() for path in outputs if path is not None]
    if len(set(paths)) < len(paths):
        raise InputError("each output needs a file of its own")


def _names_a_file(text: str) -> bool:
    """Tell whether `text` begins with no kind of core, and exists or looks like a path."""
    kind = text.partition(":")[0].strip()
    return kind not in KINDS and (os.path.exists(text) or "." in kind or os.sep in kind)  # noqa: PTH110


def _same_file(target: Path, other: str | os.PathLike[str] | int) -> bool:
    """Tell whether `target` is the same file as `other`, which is a path or a file descriptor."""
    try:
        return os.path.samefile(target, other)  # noqa: PTH121
    except (OSError, ValueError):
        return False
