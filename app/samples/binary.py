"""Raw binary files: one sample per byte, or eight."""

from collections.abc import Iterator

import numpy as np

from fewbits.samples.request import CHUNK_SAMPLES, Chunk, Request
from fewbits.samples.source import Source
from fewbits.spec.errors import InputError


def read_bytes(source: Source, request: Request) -> Iterator[Chunk]:
    offset = 0
    while block := source.bytes.read(CHUNK_SAMPLES):
        samples = np.frombuffer(block, np.uint8).copy()
        if int(samples.max()) >= request.alphabet:
            index = int(np.argmax(samples >= request.alphabet))
            fix = (
                "if each byte holds eight samples, pass --format packed"
                if request.alphabet == 2
                else "use a core with a larger alphabet"
            )
            raise InputError(
                f"offset {offset + index}: byte {samples[index]} is not {request.expected()}; {fix}"
            )
        offset += len(block)
        yield {"sample": samples}


def read_packed(source: Source, request: Request) -> Iterator[Chunk]:
    while block := source.bytes.read(CHUNK_SAMPLES // 8):
        packed = np.frombuffer(block, np.uint8)
        yield {"sample": np.unpackbits(packed, bitorder="little" if request.lsb_first else "big")}
