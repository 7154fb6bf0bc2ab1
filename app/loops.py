"""The loops that numpy cannot vectorize, which numba compiles once and keeps on disk."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

Loop = TypeVar("Loop", bound=Callable[..., Any])

_CHECKSUM_BYTES = 32


def compiled(**options: Any) -> Callable[[Loop], Loop]:
    """`numba.njit` with a cache that is checked and quick to load. The loop releases the GIL."""

    def decorate(loop: Loop) -> Any:
        dispatcher: Any = numba.njit(nogil=True, **options)(loop)
        dispatcher._cache = _CheckedCache(loop)  # type: ignore[no-untyped-call]
        return dispatcher

    return decorate


class _CheckedCache(FunctionCache):
    """Keeps each compiled signature in one file, behind a checksum.

    numba's own cache runs whatever machine code it finds. Here a file that is damaged, half written
    or made from another source fails its checksum, and the loop is compiled again.

    This leans on numba's internals, so `pyproject.toml` names the release that it was tested with.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all of its compiler, and scipy, in a fifth of a second. A loop
        # that has no dict or set needs only the runtime.
        rtsys.initialize(target_context)
        with suppress(OSError):
            content = self._path(sig, target_context.codegen()).read_bytes()
            payload = content[_CHECKSUM_BYTES:]
            if content.startswith(self._checksum(payload)):
                saved_sig, reduced = pickle.loads(payload)
                if saved_sig == sig:  # Two types can have one name.
                    return self._impl.rebuild(target_context, reduced)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if self._impl.check_cachable(data):
            payload = dumps((sig, self._impl.reduce(data)))  # type: ignore[no-untyped-call]
            with suppress(OSError):  # The loop runs all the same, as on a full disk.
                self._impl.locator.ensure_cache_path()
                self._path(sig, data.codegen).write_bytes(self._checksum(payload) + payload)

    def _path(self, sig: Any, codegen: Any) -> Path:
        key = repr(self._index_key(sig, codegen)).encode()  # type: ignore[no-untyped-call]
        name = f"{self._impl.filename_base}.{hashlib.sha256(key).hexdigest()[:16]}.nbc"
        return Path(self.cache_path, name)

    def _checksum(self, payload: bytes) -> bytes:
        origin = numba.__version__, self._cache_file._source_stamp
        return hashlib.sha256(repr(origin).encode() + payload).digest()
