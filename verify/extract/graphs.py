"""Depth-first search of a graph that is given by a function, and may be too large to list."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> Iterator[Node]:
    """Yield `starts` and every node that they lead to, each once and before it is expanded."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    yield from pending
    while pending:
        for node in neighbours(pending.pop()):
            if node not in seen:
                seen.add(node)
                pending.append(node)
                yield node
