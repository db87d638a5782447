"""How cells, bins, views and binnings are written."""

from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd

from calibcore.core.binning import COUNTED_SCHEMES, Binning, Scheme
from calibcore.core.numerals import percent, trimmed
from calibcore.core.phrases import counted, names_its_event
from calibcore.core.predictions import Predictions
from calibcore.core.view import CLASS_PREFIX, POSITIVE, TOP_LABEL, View
from calibcore.inference.bins import BinTable
from calibcore.numerics.memo import memoised

_LISTED_ITEMS = 4
_MOST_EDGE_DECIMALS = 12

SCHEME_NAMES: dict[Scheme, str] = {
    "equal-width": "Equal width",
    "equal-mass": "Equal mass",
    "logit": "Equal width in logit",
    "distinct": "One bin per value",
    "edges": "Typed edges",
}


def cell(value: object, max_length: int = 200) -> str:
    """A value from the user's table."""
    if isinstance(value, list):
        more = ", …" if len(value) > _LISTED_ITEMS else ""
        text = f"[{', '.join(map(cell, value[:_LISTED_ITEMS]))}{more}]"
    elif pd.isna(value) is True:
        text = ""
    else:
        text = _short_float(value) if isinstance(value, float) else str(value)
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def _short_float(value: float) -> str:
    """Eight digits, or all of them where eight would make it look whole.

    >>> _short_float(1 / 3), _short_float(1 - 1e-10), _short_float(1.0)
    ('0.33333333', '0.9999999999', '1')
    """
    text = f"{value:.8g}"
    return text if "." in text or "e" in text or float(text) == value else repr(float(value))


@memoised()
def bin_names(table: BinTable) -> list[str]:
    """Each bin's range. An edge is written one way, with the decimals that keep the edges apart."""
    edges = np.union1d(table.low, table.high).tolist()
    gaps = np.diff([-1, *edges, 2])
    needed = -np.floor(np.log10(100 * np.minimum(gaps[:-1], gaps[1:]))).astype(int)
    decimals = needed.clip(4 if table.binning.scheme == "distinct" else 1)
    while True:
        texts = list(map(_edge, edges, decimals))
        values = [Decimal(text.removesuffix("%")) for text in texts]
        clashes = np.flatnonzero([low >= high for low, high in pairwise(values)])
        if len(clashes) == 0:
            break
        decimals[np.union1d(clashes, clashes + 1)] += 1
    written = dict(zip(edges, texts, strict=True))
    ends = zip(table.low.tolist(), table.high.tolist(), strict=True)
    return [written[a] if a == b else f"{written[a]} to {written[b]}" for a, b in ends]


def _edge(edge: float, decimals: int) -> str:
    """Edges that no readable number of decimals can part are written in full."""
    if decimals > _MOST_EDGE_DECIMALS:
        return f"{Decimal(repr(edge)).scaleb(2):g}%" if edge % 1 else percent(edge)
    return trimmed(percent(edge, decimals))


def view_label(predictions: Predictions, name: str) -> str:
    if name == TOP_LABEL:
        return "Top label"
    if name == POSITIVE:
        return f"Positive class: {predictions.classes[predictions.positive]}"
    return f"Class: {name.removeprefix(CLASS_PREFIX)}"


def score_label(view: View) -> str:
    if view.event is None:
        return "Confidence in the top label"
    return f"Probability of “{view.event}”" if names_its_event(view) else "Predicted probability"


def outcome_label(view: View) -> str:
    return "Share right" if view.event is None else "Share that happened"


def outcome_names(view: View) -> tuple[str, str]:
    """For outcomes 0 and 1."""
    return ("Wrong", "Right") if view.event is None else ("Did not happen", "Happened")


def binning_label(binning: Binning) -> str:
    scheme = SCHEME_NAMES[binning.scheme].lower()
    label = f"{counted(binning.n_bins, 'bin')}, {scheme}"
    label = label if binning.scheme in COUNTED_SCHEMES else scheme
    return f"{label}, closed on the right" if binning.closed == "right" else label
