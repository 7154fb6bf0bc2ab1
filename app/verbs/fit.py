"""`fewbits fit`."""

from typing import Any

from fewbits.captures import fit_capture
from fewbits.design.fitting.fit import Fit
from fewbits.files import PathLike, replacing
from fewbits.spec.errors import InputError, require_range


def fit(
    capture: Any, *, confidence: float = 0.95, plot: PathLike | None = None, **reading: Any
) -> Fit:
    """The source that `capture`, a path or an array of bits, most likely came from.

    All its ranges together hold the truth with a chance of `confidence`. `plot` draws the gaps,
    the bursts and the rate against the fit. `reading` has the options of `Samples`.
    """
    require_range("confidence", confidence, 0.5, 0.999_999)
    if plot is None:
        return fit_capture(capture, confidence, **reading)
    if reading.get("out_of") is not None:
        raise InputError("counts have no gaps or bursts to draw; leave out --plot")
    from fewbits.plots.fit import draw_fit  # matplotlib is slow to load
    from fewbits.plots.picture import picture

    with replacing(plot, inputs=[capture]) as draft, picture(draft, width=11, height=3.6) as figure:
        result = fit_capture(capture, confidence, **reading)
        draw_fit(figure, result)
    return result
