"""Shares the searches of `design` among tests, and from one run to the next.

A family's search has no randomness and reads no files. What it finds follows from its goal, from
the package's code and constants, and from the libraries' versions. It is recorded under those, so
any edit to the search or to the analysis runs it again. Choosing among its machines, verifying them
and all that a test then asserts are never recorded.
"""

import gzip
import pickle
from dataclasses import fields
from functools import cache, lru_cache, partial
from importlib import import_module
from pathlib import Path

from numba import cloudpickle

from fewbits.design.choose import FAMILIES
from fewbits.exact.markov import MarkovChain
from fewbits.synth.cache import cached, checksum
from support import ROOT

FILES = sorted(
    path for name in ("design", "exact", "golden", "spec") for path in (ROOT / name).rglob("*.py")
)
CODE = checksum(*FILES, ROOT / "requirements.lock", Path(__file__)).decode()


def record_searches(monkeypatch):
    """Makes each family of machines use the records."""
    for family, search in [(each, each.search) for each in FAMILIES]:
        monkeypatch.setattr(family, "search", recording(search))


def recording(search):
    def recorded_search(self, goal, tried):
        if type(self) not in FAMILIES:  # A subclass has more state than the key below.
            return search(self, goal, tried)
        known = [(each.core, each.role, each.met, each.inaccuracy, each.lateness) for each in tried]
        return iter(recorded((self, goal, known), lambda: list(search(self, goal, tried))))

    return recorded_search


def recorded(key, run):
    """Return a copy of what `run` does."""

    def record(folder):
        with gzip.open(folder / "search.pickle", "wb", compresslevel=1) as file:
            WithoutMemos(file).dump(run())

    with gzip.open(cached("search.pickle", [CODE, repr((key, constants()))], record)) as file:
        return pickle.load(file)


def constants():
    """The numbers at the top of each module, which a test may have changed."""
    values = (value for module in modules() for value in vars(module).values())
    return [value for value in values if isinstance(value, int | float)]


@cache
def modules():
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in FILES)
    return [import_module(f"fewbits.{name}") for name in names if not name.endswith("__init__")]


class WithoutMemos(cloudpickle.Pickler):
    """Leaves out what a chain has solved, and what a memoized function without a name remembers."""

    def reducer_override(self, value):
        if isinstance(value, MarkovChain):
            keys = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
            return partial(type(value), **keys), ()
        if hasattr(value, "cache_info") and "<" in getattr(value, "__qualname__", "<"):
            return memoized, (value.__wrapped__, value.cache_info().maxsize)
        return super().reducer_override(value)


def memoized(function, size):
    return lru_cache(size)(function)
