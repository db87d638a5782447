"""Smooth ECE (Błasiok and Nakkiran, 2024): residuals under a reflected Gaussian kernel."""

import numpy as np

from calibcore.core.partition import cuts_at, equal_width_edges
from calibcore.core.view import View
from calibcore.inference.estimate import Estimate
from calibcore.inference.tally import Tally
from calibcore.metrics.measure import Measure
from calibcore.numerics.memo import memoised

_CELLS = 2048
# Below this the grid is too coarse for the kernel.
_NARROWEST = 1e-3


@memoised()
def smooth_ece(view: View) -> Estimate:
    """The error at the bandwidth that equals it."""
    from scipy.optimize import brentq

    cells = Tally.between(view, np.unique(cuts_at(view, equal_width_edges(_CELLS))))
    position = np.nan_to_num(cells.confidence) * _CELLS
    node = np.minimum(position.astype(np.int64), _CELLS - 1)
    residual, beyond = cells.excess / cells.mass.sum(), position - node
    # On a circle that runs from 0 to 1 and back, reflection is plain convolution.
    circle = np.bincount(node, residual * (1 - beyond), 2 * _CELLS)
    circle += np.bincount(node + 1, residual * beyond, 2 * _CELLS)
    spectrum = np.fft.rfft(circle).real
    decay = -0.5 * (np.pi * np.arange(len(spectrum))) ** 2

    def error(bandwidth: float) -> float:
        return float(np.abs(np.fft.irfft(spectrum * np.exp(decay * bandwidth**2))).sum())

    # The error falls as the kernel widens, so the two cross once.
    if error(_NARROWEST) <= _NARROWEST:
        return Estimate(error(_NARROWEST))
    return Estimate(error(brentq(lambda width: error(width) - width, _NARROWEST, 2, rtol=1e-7)))


MEASURES = (
    Measure(
        "smece",
        "Smooth ECE",
        "ECE without bins: nearby gaps are averaged, over a width that the data decides.",
        lambda _, table: smooth_ece(table.view),
        style="error",
        order=10,
    ),
)
