"""Tables that compare models, classes, groups and periods."""

from collections.abc import Mapping

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import MISSING, number, percent
from calibcore.diagnostics.models import ModelsByGroup, PairedAuroc, PairedDifference
from calibcore.display.overview.measures import written
from calibcore.display.tables import with_intervals
from calibcore.inference.estimate import Estimate
from calibcore.metrics.discrimination import auroc_estimate

Columns = dict[str, list[str]]
BEYOND_CHANCE, WITHIN_CHANCE = "Beyond chance", "Within chance"
WITHIN_TOLERANCE = "Within tolerance"


def _shares(values: pd.Series, decimals: int = 1) -> list[str]:
    return [percent(value, decimals) for value in values]


def _numbers(values: pd.Series, decimals: int = 2) -> list[str]:
    return [number(value, decimals) for value in values]


def standings(ranked: pd.DataFrame) -> pd.Series:
    """How each row stands on its own, in the same words for tables and plots."""
    alone = ranked["significant"].map({True: BEYOND_CHANCE, False: WITHIN_CHANCE})
    return alone.mask(ranked["accepted"], WITHIN_TOLERANCE) if "accepted" in ranked else alone


def _ece_columns(ranked: pd.DataFrame) -> Columns:
    ece = with_intervals("ECE", ranked[["ece", "low", "high"]])
    return ece | {"By chance": _shares(ranked["noise"]), "Its error is": standings(ranked).tolist()}


def _names(ranked: pd.DataFrame, noun: str) -> Columns:
    return {noun.capitalize(): ranked["name"].tolist(), "Cases": _numbers(ranked["count"], 0)}


def models_table(ranked: pd.DataFrame) -> pd.DataFrame:
    titles = {"brier": "Brier", "log_loss": "Log loss", "auroc": "AUROC"}
    scores = {title: list(map(number, ranked[key])) for key, title in titles.items()}
    return pd.DataFrame(_names(ranked, "model") | _ece_columns(ranked) | scores)


def parts_table(
    ranked: pd.DataFrame, noun: str, averaged: pd.DataFrame | None = None
) -> pd.DataFrame:
    """O/E is observed over expected. A last row gives the macro average of `averaged`."""
    table = _names(ranked, noun)
    if "censored" in ranked:
        counts = {"Events": "events", "Censored": "censored"}
        counts |= {"Left out": "unfollowed"} if ranked["unfollowed"].any() else {}
        table |= {title: _numbers(ranked[key], 0) for title, key in counts.items()}
        table |= {"Risk": _shares(ranked["accuracy"]), "Predicted": _shares(ranked["confidence"])}
    else:
        table |= {
            "Observed": _numbers(ranked["observed"], 0),
            "Expected": _numbers(ranked["expected"], 1),
        }
    for key, title in (("ratio", "O/E"), ("slope", "Slope")):
        if key in ranked:
            table |= with_intervals(title, ranked[[key, f"{key}_low", f"{key}_high"]], number, 2)
    frame = pd.DataFrame(table | _ece_columns(ranked))
    if averaged is not None:
        ece, noise = _shares(averaged[["ece", "noise"]].mean())
        macro = {noun.capitalize(): "Macro average", "ECE": ece, "By chance": noise}
        frame.loc[len(frame)] = [macro.get(title, MISSING) for title in frame.columns]
    return frame


def ratings_table(ranked: pd.DataFrame) -> pd.DataFrame:
    """Under the names that validators of credit models use, from the lowest risk up."""
    ranked = ranked.sort_values("confidence", kind="stable")
    table = {"Grade": ranked["name"].tolist(), "Observations": _numbers(ranked["count"], 0)}
    if is_repeated := "subjects" in ranked:
        table["Obligors"] = _numbers(ranked["subjects"], 0)
    table["Defaults"] = _numbers(ranked["events" if "events" in ranked else "observed"], 0)
    table["PD"] = _shares(ranked["confidence"], 2)
    table["Default rate"] = _shares(ranked["accuracy"], 2)
    for test in ("Binomial", "Jeffreys"):
        table[f"{test} p"] = _numbers(ranked[test.lower()], 4)
        if is_repeated:
            table[f"{test} p, adjusted"] = _numbers(ranked[f"{test.lower()}_adjusted"], 4)
    return pd.DataFrame(table)


def by_group_table(by_group: ModelsByGroup) -> pd.DataFrame:
    """Lowest macro average first."""
    order = by_group.macro.index
    ranks = by_group.pooled.rank(method="min")[order]
    table = {"Model": order.tolist(), "Macro average": _shares(by_group.macro)}
    table |= {"Pooled": _shares(by_group.pooled[order]), "Pooled rank": _numbers(ranks, 0)}
    for name, ece in by_group.ece.loc[order].items():
        table[f"“{name}”" if name in table else str(name)] = _shares(ece)
    return pd.DataFrame(table)


def _change(key: str, change: Estimate) -> str:
    if change.value is None:
        return MISSING
    value = written(key, change).value
    if change.low is None or change.high is None:
        return f"{value} (too few for an interval)"
    gain = change.side_of(0) if key == "auroc" else -change.side_of(0)
    finding = {-1: "Worse", 0: "Unclear", 1: "Better"}[gain]
    unbroken = written(key, change).interval.replace(" ", "\N{NO-BREAK SPACE}")
    return f"{finding}: {value} ({unbroken})"


def differences_table(differences: Mapping[str, PairedDifference]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Model": name, "Shared cases": f"{change.n:,}", "ECE": _change("ece", change.ece)}
        | {
            "Brier": _change("brier", change.brier),
            "Log loss": _change("log_loss", change.log_loss),
        }
        for name, change in differences.items()
    )


def aurocs_table(differences: Mapping[str, PairedAuroc]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model or signal": name,
            "Shared cases": f"{pair.n:,}",
            "AUROC": number(pair.own),
            "Against": number(pair.baseline),
            "Difference": _change("auroc", pair.change),
            "Outcomes": f"{n:,} differ" if (n := pair.n_other_outcomes) else "The same",
        }
        for name, pair in differences.items()
    )


def signals_table(dataset: Dataset) -> pd.DataFrame:
    """The signals that only rank, with the one measure that suits them."""
    rows = [
        (name, *written("auroc", auroc_estimate(signal.view))[1:3])
        for name, signal in dataset.ranking_signals.items()
    ]
    return pd.DataFrame(rows, columns=["Signal that only ranks", "AUROC", "95% interval"])
