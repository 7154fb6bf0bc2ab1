"""Where things are cached, also for a user whose home cannot be written."""

import atexit
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Return the folder for our own results, which can always be written."""
    wanted = Path(os.environ.get("FEWBITS_CACHE") or platformdirs.user_cache_dir("fewbits"))
    return (wanted if is_writable(wanted) else _private_folder(tempfile.gettempdir())).resolve()


def yowasp_folder() -> Path:
    """Return where YoWASP keeps its compiled tools by itself. Other programs share them."""
    default = platformdirs.user_cache_dir("YoWASP", appauthor=False)
    return Path(os.environ.get("YOWASP_CACHE_DIR") or default).resolve()


def give_numba_a_folder() -> None:
    """Point numba at our cache if the home cannot be written.

    It refuses to load a cached loop if it can write neither beside it nor in the home.
    """
    if "NUMBA_CACHE_DIR" not in os.environ and not is_writable(
        platformdirs.user_cache_path("numba")
    ):
        os.environ["NUMBA_CACHE_DIR"] = str(cache_folder() / "numba")
        import numba

        numba.config.reload_config()  # type: ignore[no-untyped-call]


def is_writable(folder: Path) -> bool:
    """Say whether files can be made in `folder`, which is made if it is missing."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()


@cache
def _private_folder(parent: str) -> Path:
    """Return a folder of the user's own, which outlasts the command if it safely can.

    Code is loaded from it, so a folder that anyone else could have filled is never used.
    """
    if os.name == "posix":
        lasting = Path(parent, f"fewbits-{os.getuid()}")
        with suppress(FileExistsError):
            lasting.mkdir(mode=0o700)
        found = lasting.lstat()
        if (found.st_uid, found.st_mode & ~stat.S_ISGID) == (os.getuid(), stat.S_IFDIR | 0o700):
            return lasting
    passing = tempfile.mkdtemp(prefix="fewbits-", dir=parent)
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return Path(passing)
