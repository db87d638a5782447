"""Tables for reading. A cell holds one number and no words, so that its column sorts by value."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import MISSING, number, percent
from calibcore.decisions.thresholds import exact_number, exact_percent
from calibcore.display.tables import with_intervals
from calibcore.numerics.arrays import Ints

_share = partial(percent, decimals=1)


def in_own_units(dataset: Dataset, ranking: pd.DataFrame) -> pd.DataFrame:
    """`abstention_ranking`, with each rule in its signal's own unit and direction."""
    sides, thresholds = [], []
    for name, rule in zip(ranking["name"], ranking["rule"], strict=True):
        signal = dataset.ranking_signals.get(name)
        if rule is None or rule.threshold is None:
            side, threshold = "always" if rule else "not shown", np.nan
        elif signal is not None and signal.is_negated:
            side, threshold = "at most", -rule.threshold
        else:
            side, threshold = "at least", rule.threshold
        sides.append(side)
        thresholds.append(threshold)
    return ranking.drop(columns="rule").assign(answer_when=sides, threshold=thresholds)


def ranking_table(ranking: pd.DataFrame) -> pd.DataFrame:
    """From `in_own_units`."""
    thresholds = ranking["threshold"].map(exact_number, na_action="ignore")
    columns: dict[str, object] = {
        "Model or signal": ranking["name"],
        "Answer when": ranking["answer_when"],
        "Threshold": thresholds.astype(object).fillna(MISSING),
        "Answered": ranking["share_answered"].map(_share),
        "Right": ranking["accuracy_answered"].map(_share),
        "Right if all answered": ranking["accuracy"].map(_share),
    }
    for title, key in (("Area", "area"), ("AUROC", "auroc")):
        columns |= with_intervals(title, ranking[[key, f"{key}_low", f"{key}_high"]], number, 3)
    return pd.DataFrame(columns)


def group_table(groups: pd.DataFrame) -> pd.DataFrame:
    """From `rule_by_group`."""
    right, intervals = with_intervals("Right", groups[["accuracy", "low", "high"]]).values()
    columns = {
        "Group": groups["group"],
        "Answers": groups["count"].apply(number, decimals=0),
        "Answered": groups["share"].map(_share),
        "Right": right,
        "95% interval": intervals,
        "Short of the target": np.where(groups["falls_short"], "Yes", ""),
    }
    return pd.DataFrame(columns)


def coverage_table(frame: pd.DataFrame, title: str) -> pd.DataFrame:
    """From `PredictionSets.by_size` or `by_class`."""
    coverage, intervals = with_intervals("Coverage", frame[["coverage", "low", "high"]]).values()
    columns = {
        title: frame.index,
        "Cases": frame["count"],
        "Coverage": coverage,
        "95% interval": intervals,
    }
    if "cut_off" in frame:
        columns["Mean size"] = frame["mean_size"].apply(number, decimals=2)
        columns["Cut-off"] = frame["cut_off"].map(exact_percent)
    return pd.DataFrame(columns)


def beside_own_columns(columns: Mapping[str, object], dataset: Dataset, rows: Ints) -> pd.DataFrame:
    """Each row's number in its file, those of `columns` that are not None, then its own cells."""
    numbers = rows + 1 if dataset.row_numbers is None else np.asarray(dataset.row_numbers[rows])
    given = {"Row in file": numbers} | {name: v for name, v in columns.items() if v is not None}
    own = dataset.table.iloc[rows].reset_index(drop=True)
    own = own.rename(columns={name: f"{name} (file)" for name in given})
    return pd.concat([pd.DataFrame(given), own], axis=1)
