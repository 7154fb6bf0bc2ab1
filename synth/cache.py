"""Results of slow tools, kept under a hash of all that went into them."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    folder = Path(os.environ.get("FEWBITS_CACHE") or platformdirs.user_cache_dir("fewbits"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder for the tools, on the same disk as the cache."""
    with tempfile.TemporaryDirectory(prefix="work-", dir=cache_folder()) as folder:
        yield Path(folder)


def cached(name: str, ingredients: list[str], make: Callable[[Path], object]) -> Path:
    """The file `name` that `make` leaves in the folder that it is given, made once.

    It enters the cache by a rename, so an interrupted or concurrent run cannot leave half of one.
    """
    digest = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()
    entry = cache_folder() / f"{digest[:32]}-{name}"
    if not entry.exists():
        with workspace() as folder:
            make(folder)
            (folder / name).replace(entry)
    return entry
