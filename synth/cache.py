"""Results of slow tools, kept under a hash of all that went into them."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from fewbits.spec.errors import ToolError
from fewbits.synth.folders import cache_folder

_ENDINGS = {".btor": b"end of yosys output", ".v": b"endmodule"}


@contextmanager
def workspace(files: Mapping[str, str] = {}, encoding: str = "utf-8") -> Iterator[Path]:
    """Yield a scratch folder for the tools, on the same disk as the cache, with `files` in it.

    A character that `encoding` lacks becomes a `?`, which is harmless in a comment or a message.
    """
    with tempfile.TemporaryDirectory(prefix="work-", dir=cache_folder()) as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding, "replace")
        yield Path(folder)


def cached(
    name: str, ingredients: list[str], make: Callable[[Path], object], files: Mapping[str, str] = {}
) -> Path:
    """Return the file `name` that `make` leaves in a folder, made once for these `ingredients`.

    That folder starts with the `files`. The result enters the cache by a rename, so a concurrent
    run never reads half of one. Its checksum lies beside it, and an entry that does not match is
    made again.
    """
    digest = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()
    entry = cache_folder() / f"{digest[:32]}-{name}"
    record = entry.with_name(f"{entry.name}.sha256")
    if not is_intact(record, entry):
        with workspace(files) as folder:
            make(folder)
            record.write_bytes(checksum(whole(folder / name)))
            (folder / name).replace(entry)
    return entry


def checksum(*paths: Path) -> bytes:
    """Return the SHA-256 of each file, in hexadecimal."""
    return "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}\n" for path in paths).encode()


def is_intact(record: Path, *paths: Path) -> bool:
    """Say whether the files can be read, and have the checksums that `record` holds."""
    try:
        return record.read_bytes() == checksum(*paths)
    except OSError:
        return False


@cache
def source_digest(*folders: str) -> str:
    """Return an ingredient that changes with any edit to these folders, without importing them."""
    specs: list[Any] = [find_spec(f"fewbits.{folder}") for folder in folders]
    files = (path for spec in specs for path in Path(spec.origin).parent.glob("*.py"))
    return checksum(*sorted(files)).decode()


def whole(path: Path) -> Path:
    """Return `path` unless it was cut short. On a full disk, the tools still report success.

    A file is whole if it is not empty, parses if it is JSON, and has the ending that its kind
    should.
    """
    with suppress(FileNotFoundError, msgspec.DecodeError):
        content = path.read_bytes()
        if path.suffix == ".json":
            msgspec.json.decode(content, type=msgspec.Raw)
        if content and content.rstrip().endswith(_ENDINGS.get(path.suffix, b"")):
            return path
    raise ToolError(f"{path.name} was cut short; is the disk of {cache_folder()} full?")
