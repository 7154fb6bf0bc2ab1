"""The loops that numpy cannot vectorize, which numba compiles once and keeps on disk."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import iscode, ismodule
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime.nrt import rtsys
from numba.core.serialize import dumps

Loop = TypeVar("Loop", bound=Callable[..., Any])

_CHECKSUM_BYTES = 32


def compiled(**options: Any) -> Callable[[Loop], Loop]:
    """Return `numba.njit` with a cache that is checked and quick to load, and without the GIL."""

    def decorate(loop: Loop) -> Any:
        dispatcher: Any = numba.njit(nogil=True, **options)(loop)
        dispatcher._cache = _CheckedCache(loop)  # type: ignore[no-untyped-call]
        return dispatcher

    return decorate


class _CheckedCache(FunctionCache):
    """Keeps each compiled signature in one file, behind a checksum.

    numba's own cache runs whatever machine code it finds. Here a file that is damaged, half written
    or made from other sources fails its checksum, and the loop is compiled again.

    This uses numba's internals, so `pyproject.toml` names the release that it was tested with.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the cached machine code for a signature, or None if it must be compiled.

        A file is a checksum, and then the pickled signature and code. The checksum also covers what
        the loop was compiled from, so a stale file fails it.
        """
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
        """Write the machine code for a signature to the cache.

        numba calls this with the result of a compilation as `data`. Code that numba cannot cache is
        skipped.
        """
        if self._impl.check_cachable(data):
            payload = dumps((sig, self._impl.reduce(data)))  # type: ignore[no-untyped-call]
            with suppress(OSError):  # The loop runs all the same, as on a full disk.
                self._impl.locator.ensure_cache_path()
                self._path(sig, data.codegen).write_bytes(self._checksum(payload) + payload)

    def _path(self, sig: Any, codegen: Any) -> Path:
        """Name the file for a signature, by a hash of numba's key for it and for this processor."""
        key = repr(self._index_key(sig, codegen)).encode()  # type: ignore[no-untyped-call]
        name = f"{self._impl.filename_base}.{hashlib.sha256(key).hexdigest()[:16]}.nbc"
        return Path(self.cache_path, name)

    def _checksum(self, payload: bytes) -> bytes:
        origin = numba.__version__, *_origins(self._py_func)
        return hashlib.sha256(repr(origin).encode() + payload).digest()


def _origins(loop: Any) -> Iterator[object]:
    """Yield what a loop's machine code is made from: its file, its constants and its callees' too.

    numba compiles all of them in, but would notice only a change to the loop's own file.
    """
    source = Path(loop.__code__.co_filename).stat()
    yield source.st_mtime, source.st_size
    names = _names(loop.__code__)
    used = [loop.__globals__.get(name) for name in names]
    used += [vars(module).get(name) for module in filter(ismodule, used) for name in names]
    for value in used:
        if isinstance(value, int | float):
            yield value
        elif isinstance(value, Dispatcher) and value.py_func is not loop:
            yield from _origins(value.py_func)


def _names(code: CodeType) -> list[str]:
    """Return the global names and attributes that `code` or its comprehensions use."""
    inner = (name for each in filter(iscode, code.co_consts) for name in _names(each))
    return [*code.co_names, *inner]
