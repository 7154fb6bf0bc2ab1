"""Reads samples from files, pipes and arrays. `docs/sample-files.md` describes the formats."""

from fewbits.samples.reader import Samples
from fewbits.samples.request import Chunk

__all__ = ["Chunk", "Samples"]
