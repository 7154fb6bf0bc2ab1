"""The ways a request can fail. Each message is one line that names the cause."""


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
