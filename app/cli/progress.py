"""Shows the library's log on standard error: notices as lines, and progress as a spinner."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click


@contextmanager
def progress() -> Iterator[None]:
    """Show the library's log on standard error while the block runs."""
    logger = logging.getLogger("fewbits")
    with ExitStack() as stack:
        handler = _Spinner(stack) if sys.stderr.isatty() else _Notices()
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        yield


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            click.echo(record.getMessage(), err=True)


class _Spinner(logging.Handler):
    def __init__(self, stack: ExitStack) -> None:
        """Start a spinner on standard error, which runs until `stack` is closed."""
        from rich.console import Console

        super().__init__()
        self._status = stack.enter_context(Console(stderr=True).status("Working"))

    def emit(self, record: logging.LogRecord) -> None:
        """Print a warning above the spinner, and make any other message the spinner's text."""
        from rich.text import Text

        show = (
            self._status.console.print if record.levelno >= logging.WARNING else self._status.update
        )
        show(Text(record.getMessage()))
