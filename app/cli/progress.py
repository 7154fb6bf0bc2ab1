"""Shows the library's log on standard error: notices as lines, and progress as a spinner."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def progress() -> Iterator[None]:
    """Show the library's log on standard error while the block runs."""
    logger, handler = logging.getLogger("fewbits"), _Handler()
    with ExitStack() as stack:
        if sys.stderr.isatty():
            from rich.console import Console

            handler.spinner = stack.enter_context(Console(stderr=True).status("Working"))
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        stack.callback(logger.removeHandler, handler)
        yield


class _Handler(logging.Handler):
    spinner: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        """Print a warning, and make any other message the text of the spinner, if there is one.

        While a spinner runs, rich puts whatever is written to standard error above it.
        """
        if record.levelno >= logging.WARNING:
            print(record.getMessage(), file=sys.stderr)
        elif self.spinner:
            from rich.text import Text

            self.spinner.update(Text(record.getMessage()))
