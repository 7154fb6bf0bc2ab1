"""The ways a request can fail. Each message is one line that names the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any


class FewbitsError(Exception):
    """Base of every error that fewbits raises on purpose."""

    exit_status = 1


class InputError(FewbitsError, ValueError):
    """A parameter or a file is malformed, ambiguous or past a limit."""

    exit_status = 2


class CheckError(FewbitsError):
    """Hardware did not do what it must."""


class ImpossibleError(FewbitsError):
    """A well-formed request cannot be met."""


class ToolError(FewbitsError):
    """Yosys or nextpnr is missing or failed."""


def require_range(name: str, value: float, least: float, most: float) -> None:
    """Raise InputError, which calls the value `name`, unless it is from `least` to `most`."""
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least:,} to {most:,}, not {value:,}")


def require_choice(name: str, value: object, choices: Iterable[Any]) -> None:
    """Raise InputError, which calls the value a `name`, unless it is one of the `choices`."""
    if value not in list(choices):
        raise InputError(
            f"there is no {name} {value!r}; choose from {', '.join(filter(None, choices))}"
        )


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put `subject` in front of an InputError in the block, or of a file's error."""
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{subject}: {getattr(error, 'strerror', error)}") from None


def flag(keyword: str) -> str:
    """Write a keyword as the command line's option, for a message."""
    return "--" + keyword.replace("_", "-")
