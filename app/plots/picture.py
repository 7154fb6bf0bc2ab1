"""Makes a matplotlib figure in the package's style, and saves it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from fewbits.spec.errors import InputError

FORMATS = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "fewbits",
}


@contextmanager
def picture(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of that size in inches, and save it in the format that `path` ends in."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"a plot's file name must end in {' or '.join(FORMATS)}")
    with matplotlib.rc_context(_STYLE):
        figure = Figure((width, height), dpi=120, layout="constrained")
        yield figure
        figure.savefig(path)
