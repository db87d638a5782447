"""Sentences about abstention."""

import pandas as pd

from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, percent, rounded
from calibcore.core.phrases import counted
from calibcore.core.predictions import Predictions
from calibcore.core.view import View
from calibcore.decisions.abstention import (
    Abstention,
    LabelsNeeded,
    Rule,
    complement,
    highest_target,
    labels_needed,
)
from calibcore.decisions.rejection import rejection_area
from calibcore.decisions.thresholds import exact_number, exact_percent
from calibcore.display.overview.measures import KeyNumber, Lead, estimated
from calibcore.metrics.discrimination import auroc_estimate
from calibcore.reading.signals.grades import MAJORITY_RIGHT

AREA_MEANING = (
    "The area is the accuracy averaged over every share of cases answered. A useless confidence "
    "gives a flat curve, and AUROC 0.5. Ties are answered together or not at all."
)


def condition(dataset: Dataset, name: str, rule: Rule, *, short: bool = False) -> str:
    """When the rule answers, in the user's own terms: "“p” is at most 3% or at least 97%"."""
    if (threshold := rule.threshold) is None:
        return "any value" if short else "always"
    signal, model = dataset.ranking_signals.get(name), dataset.models.get(name)
    if model is None:
        is_negated = signal is not None and signal.is_negated
        subject, limit = f"“{name}”", exact_number(-threshold if is_negated else threshold)
        sign, side = ("≤", "or less") if is_negated else ("≥", "or more")
        return f"{sign} {limit}" if short else f"{subject} is {limit} {side}"
    high = exact_percent(threshold)
    if model.kind == "binary":
        low = exact_percent(complement(threshold))
        in_words = f"{_own_column(model)} is at most {low} or at least {high}"
        return f"≤ {low} or ≥ {high}" if short else in_words
    subject = "the top probability" if model.kind == "multiclass" else "confidence"
    return f"≥ {high}" if short else f"{subject} is {high}" + " or more" * (threshold < 1)


def _own_column(model: Predictions) -> str:
    origin = model.origin
    is_plain = origin and origin.scale in ("probability", "percent") and origin.form != "lists"
    return (
        f"“{origin.columns[-1]}”" if origin and origin.columns and is_plain else "the probability"
    )


def abstention_answer(dataset: Dataset, name: str, view: View, result: Abstention) -> Lead:
    target, rule = exact_percent(result.target), result.rule
    if rule is None:
        return f"No threshold is shown to make “{name}” right {target} of the time", _why_not(
            dataset, name, view, result
        )
    new = f"new {view.source.sampling.unit}s" if view.is_clustered else "new cases"
    about = "about " if view.is_weighted or view.is_clustered else ""
    sure = (
        f"Accuracy on {new} like these is at least {target}, with {about}"
        f"{rounded(100 * (1 - result.alpha), 6)}% confidence, even though the threshold was "
        "chosen on this data."
    )
    if _is_vote(dataset, name):
        sure += " This is for the majority answer of the samples, not for any single response."
    if rule.threshold is None:
        return (
            f"To be right {target} of the time, “{name}” need not abstain",
            f"It was right in {percent(rule.accuracy, 1)} of all cases. {sure}",
        )
    return (
        f"To be right {target} of the time, answer when {condition(dataset, name, rule)}",
        f"That keeps {percent(rule.share)} of the cases of “{name}”, and "
        f"{percent(rule.accuracy, 1)} of those were right. {sure}",
    )


def _is_vote(dataset: Dataset, name: str) -> bool:
    graded = *dataset.roles.models, *dataset.roles.rankings
    signal = name.removesuffix(" (recalibrated)")
    return any(each.name == signal and each.label == (MAJORITY_RIGHT,) for each in graded)


def _why_not(dataset: Dataset, name: str, view: View, result: Abstention) -> str:
    apparent = result.apparent
    if apparent is None:
        best = result.curve.accuracy.max()
        reason = f"The best that any threshold reaches here is {percent(best, 1)}."
    else:
        when = (
            "always" if apparent.threshold is None else "when " + condition(dataset, name, apparent)
        )
        reason = (
            f"Unproven: answering {when} keeps {percent(apparent.share)} of the cases, and "
            f"{percent(apparent.accuracy, 1)} of those {apparent.count:,} were right, but that "
            f"could be luck.{_on_labels(labels_needed(view, result.target, result.alpha))}"
        )
        if apparent.count < result.fewest_cases:
            reason += f" To be sure takes at least {result.fewest_cases:,} answers with no error."
        elif n_clusters := view.source.sampling.n_clusters:
            reason += f" The data has only {counted(n_clusters, view.source.sampling.unit)}."
    lower = highest_target(view, result.target, result.alpha)
    return reason if lower is None else f"{reason} A target of {exact_percent(lower)} can be met."


def _on_labels(needed: LabelsNeeded) -> str:
    apparent, stricter = needed
    if apparent is None:
        return f" About {stricter:,} labels should prove a stricter rule." if stricter else ""
    also = f" About {stricter:,} should prove a stricter rule." if stricter != apparent else ""
    return f" If it is not, proving it takes about {apparent:,} labels in all.{also}"


def key_numbers(view: View, result: Abstention) -> list[KeyNumber]:
    rule, area, auroc = result.rule, rejection_area(view), auroc_estimate(view)
    overall = percent(result.curve.accuracy[0], 1)
    return [
        KeyNumber(
            "Answered",
            percent(rule.share if rule else None, 1),
            [f"{rule.count:,} of {counted(result.curve.count[0], 'case')}"] if rule else [],
            "abstention",
        ),
        KeyNumber(
            "Right, of those",
            percent(rule.accuracy if rule else None, 1),
            [f"{overall} with no abstention"],
        ),
        estimated("Area under the curve", area, number, 3),
        estimated("AUROC, right against wrong", auroc, number, 3)._replace(term="auroc"),
    ]


def shortfall(groups: pd.DataFrame, column: str) -> str:
    """About `rule_by_group`; empty if no group is shown to fall short."""
    short = groups[groups["falls_short"]]
    if short.empty:
        return ""
    worst = short.iloc[0]
    others = f", and it falls short in {counted(len(short) - 1, 'other group')}" * (len(short) > 1)
    return (
        f"The promise is for all cases together, not for each group: where “{column}” is "
        f"“{worst['group']}”, {percent(worst['accuracy'])} of "
        f"{counted(worst['count'], 'answer')} were right{others}."
    )
