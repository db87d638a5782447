"""The dials that change a diagram's bins, and the figures that follow them."""

from collections.abc import Sequence
from dataclasses import replace

from calibcore.core.binning import COUNTED_SCHEMES, Binning, Scheme
from calibcore.core.limits import MAX_BINS
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.opening import opening_binning
from calibcore.display.formats import SCHEME_NAMES
from calibcore.display.stops import Dial
from calibcore.inference.bins import BinTable

BIN_STOPS = (*range(1, 51), 60, 75, 100, 150, 200, 500, MAX_BINS)


def binning_dials(table: BinTable, counts: Sequence[int] = BIN_STOPS) -> list[Dial]:
    """The bin count, then the scheme. Bins that are not set by a count have no dials."""
    binning = table.binning
    if binning.scheme not in COUNTED_SCHEMES:
        return []
    schemes = {name: SCHEME_NAMES[name] for name in ("equal-width", "equal-mass")}
    if "logit" in (binning.scheme, opening_binning(table.view).scheme):
        schemes["logit"] = "Logit"
    stops = {count: f"{count:,}" for count in sorted({*counts, binning.n_bins})}
    return [Dial("Bins", stops, binning.n_bins), Dial("Scheme", schemes, binning.scheme, "switch")]


def rebinned(evaluation: Evaluation, n_bins: int = 0, scheme: Scheme | None = None) -> Evaluation:
    """The evaluation at one position of the dials, or as it is where there are none."""
    if scheme is None:
        return evaluation
    view, closed = evaluation.table.view, evaluation.table.binning.closed
    return replace(evaluation, table=BinTable.of(view, Binning(n_bins, scheme, closed)))
