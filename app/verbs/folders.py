"""Writing several files that belong together."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from fewbits.files import replacing
from fewbits.spec.errors import InputError


def write_folder(folder: Path, files: Mapping[str, bytes], inputs: Iterable[object]) -> None:
    """None takes its place until all are written. Other files in `folder` are left alone."""
    sources = list(inputs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    with ExitStack() as stack:
        for name, contents in files.items():
            stack.enter_context(replacing(folder / name, sources)).write_bytes(contents)
