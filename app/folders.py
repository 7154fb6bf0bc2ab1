"""Writing several files that belong together."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from fewbits.files import replacing
from fewbits.spec.errors import InputError, about

_RECORD_HEADING = b"# fewbits wrote these files, and replaces only those that are still the same.\n"
_NAME_AT = 66
"""In a line of the record, the name follows 64 digits and two spaces."""


def write_folder(folder: Path, files: Mapping[str, bytes], inputs: Collection[object]) -> None:
    """Write `files` into `folder`, as drafts that take their places only once all are written.

    Other files in `folder` are left alone, and none of the `inputs` is replaced.
    """
    with about(f"cannot make the folder {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for name, contents in files.items():
            stack.enter_context(replacing(folder / name, inputs)).write_bytes(contents)


def update_folder(
    folder: Path, files: Mapping[str, bytes], record: str, inputs: Collection[object]
) -> None:
    """Write `files`, unless that would lose anything that an earlier call did not write.

    The file `record` has the checksums that tell, as `sha256sum` writes them.

    A file that would change must have the checksum that is recorded for it, and the record itself
    must begin with our heading. If any fails that, nothing is written.
    """
    # Git may have changed the line ends, which is no edit.
    present = {
        name: (folder / name).read_bytes().replace(b"\r\n", b"\n")
        for name in (record, *files)
        if (folder / name).is_file()
    }
    recorded = present.get(record, b"").splitlines(keepends=True)
    if recorded[:1] != [_RECORD_HEADING]:
        recorded = []
    # Files that are not written this time stay known, for a later call that writes them again.
    earlier = {line[_NAME_AT:].strip().decode(errors="replace"): line for line in recorded[1:]}
    lines = {name: line for name, line in earlier.items() if (folder / name).is_file()}
    lines |= {name: _checksum(name, contents) for name, contents in files.items()}
    wanted = {record: _RECORD_HEADING + b"".join(lines.values()), **files}
    changed = {name: contents for name, contents in wanted.items() if present.get(name) != contents}
    theirs = [
        str(folder / name)
        for name in changed
        if name in present
        and not (recorded if name == record else _checksum(name, present[name]) in recorded)
    ]
    if theirs:
        raise InputError(
            f"{', '.join(theirs)} would be lost: edited, or not known to come from fewbits. "
            "Nothing was written; move that away, or choose another name or folder"
        )
    write_folder(folder, changed, inputs)


def _checksum(name: str, contents: bytes) -> bytes:
    return f"{hashlib.sha256(contents).hexdigest()}  {name}\n".encode()
