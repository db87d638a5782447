"""How one abstention rule fares in each group. Its promise is for all the cases together."""

import numpy as np
import pandas as pd

from calibcore.core import sums
from calibcore.core.dataset import Dataset
from calibcore.core.view import View
from calibcore.decisions.abstention import Abstention
from calibcore.decisions.ranking import answer_view
from calibcore.diagnostics.groups import grouping, split_view
from calibcore.inference.tally import ALPHA, Tally
from calibcore.numerics.memo import memoised

_MOST_GROUPS = 60


def rule_by_group(dataset: Dataset, name: str, column: str, result: Abstention) -> pd.DataFrame:
    """The least accurate group first. `falls_short` allows for the number of groups."""
    assert result.rule is not None
    threshold, rows = result.rule.threshold, []
    views = _group_views(dataset, name, column)
    for group, view in views.items():
        scores = view.sorted.scores
        cut = 0 if threshold is None else scores.searchsorted(scores.dtype.type(threshold))
        answered = Tally.above(view, np.array([cut]))
        (low,), (high,) = answered.accuracy_interval()
        _, (highest,) = answered.accuracy_interval(ALPHA / len(views))
        rows.append(
            {
                "group": group,
                "count": round(answered.count[0]),
                "share": answered.mass[0] / view.total(sums.MASS),
                "accuracy": answered.accuracy[0],
                "low": low,
                "high": high,
                "falls_short": highest < result.target,
            }
        )
    return pd.DataFrame(rows).sort_values("accuracy", kind="stable", ignore_index=True)


@memoised(keep=2)
def _group_views(dataset: Dataset, name: str, column: str) -> dict[str, View]:
    signal, groups = dataset.ranking_signals.get(name), grouping(dataset, column, most=_MOST_GROUPS)
    rows = dataset.models[name].table_rows if signal is None else signal.rows
    return dict(split_view(answer_view(dataset, name), groups.codes[rows], groups.labels).views)
