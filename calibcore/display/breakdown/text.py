"""Sentences that compare models, classes, groups and periods."""

from functools import partial

import pandas as pd

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, p_value, percent, with_interval
from calibcore.core.phrases import counted, listed
from calibcore.diagnostics.assessment import Tone
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.finding import Finding
from calibcore.diagnostics.models import ModelsByGroup, model_views, ranked_models
from calibcore.diagnostics.ranking import Parts, heterogeneity
from calibcore.diagnostics.verdict import verdict
from calibcore.display.overview.measures import Lead
from calibcore.inference.bins import SPARSE_COUNT

MEASURES = {"ece": "ECE", "ratio": "Observed / expected", "slope": "Slope"}
RATING_NOTE = (
    "One-sided p-values for “the probability is too low”, each on its own, as supervisors ask. "
    "The binomial test is the more cautious. PD is the mean predicted probability. Where an "
    "obligor has several rows, the plain tests take them as independent, and the adjusted do not."
)
RUNNING_NOTE = (
    "The line adds up the gaps over time. If it leaves the shaded band and keeps going, the error "
    "is lasting; a bend marks a change."
)


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith("s") else "s")


def _ece_phrase(row: pd.Series) -> str:
    ece, interval = with_interval(row["ece"], row["low"], row["high"], percent, 1)
    return f"{ece} ({interval}), where chance alone would give {percent(row['noise'], 1)}"


def _how_many(marked: pd.Series, plural: str, what: str = "off beyond chance") -> str:
    some, total = marked.sum(), len(marked)
    if some == total > 1:
        return f"All {total:,} {plural} are {what}"
    count = f"{some:,}" if some else "None"
    return f"{count} of the {total:,} {plural} {'are' if some > 1 else 'is'} {what}"


def judged_models(study: Study) -> pd.DataFrame:
    """The ranking. With a tolerance, `accepted` is whether each model's verdict meets it."""
    ranked = ranked_models(study.dataset, study.view_name, study.binning)
    if study.tolerance is None:
        return ranked
    views = map(model_views(study.dataset, study.view_name).__getitem__, ranked["name"])
    return ranked.assign(accepted=[verdict(view, study.tolerance).is_accepted for view in views])


def models_answer(ranked: pd.DataFrame, by_group: ModelsByGroup | None = None) -> Lead:
    best, rivals = ranked.iloc[0], ranked.iloc[1:]
    overlapping = int((rivals["low"] <= best["high"]).sum())
    lead = "Its 95% interval lies below every other model's."
    if overlapping:
        lead = f"Its 95% interval overlaps that of {counted(overlapping, 'other model')}."
    tally = _how_many(ranked["significant"], "models")
    if "accepted" in ranked:
        tally = _how_many(ranked["accepted"], "models", "shown to be within your tolerance overall")
    sentences = f"Its ECE is {_ece_phrase(best)}. {lead} {tally}."
    if (sharpest := ranked["name"].iloc[ranked["brier"].to_numpy().argmin()]) != best["name"]:
        sentences += f" “{sharpest}” has the best Brier score, which also rewards being right."
    headline = f"“{best['name']}” has the lowest calibration error"
    if by_group and (place := by_group.macro.index.tolist().index(best["name"]) + 1) > 1:
        headline += f", but not when each “{by_group.column}” counts equally"
        sentences = (
            f"It is then in place {place}, and “{by_group.macro.index[0]}” is best. "
            f"Pooled, i{sentences[1:]}"
        )
    return headline, sentences


def unlike_note(dataset: Dataset) -> str:
    """Why the figures of models and signals cannot be set side by side; empty if they can."""
    by_outcome: dict[tuple[str, ...], list[str]] = {}
    for columns in (*dataset.roles.models, *dataset.roles.rankings):
        by_outcome.setdefault(columns.label, []).append(columns.name)
    by_outcome.pop((), None)
    sentences = []
    if len(by_outcome) > 1:
        some = partial(listed, most=2, show="“{}”".format)
        each = (f"{some(names)} on {some(label)}" for label, names in by_outcome.items())
        sentences.append(f"The signals are judged on different outcomes: {'; '.join(each)}.")
    sizes = [len(model) for model in dataset.models.values()]
    sizes += [len(signal.rows) for signal in dataset.ranking_signals.values()]
    if min(sizes) < max(sizes):
        sentences.append(
            f"They do not all score the same cases ({min(sizes):,} to {max(sizes):,}). Paired "
            "differences compare each two on those that they share."
        )
    return " ".join(sentences)


def aurocs_note(baseline: str) -> str:
    return (
        f"Each AUROC against that of “{baseline}”, on the same cases. Where outcomes differ, the "
        "two rank different answers, and the harder job may have the lower figure."
    )


def by_group_note(by_group: ModelsByGroup) -> str:
    return (
        f"ECE by “{by_group.column}”. “Pooled” counts every case equally. “Macro average” counts "
        f"equally the {by_group.shared_groups} groups in which every model has enough cases."
    )


def unfollowed_note(parts: Parts) -> str:
    """Empty where every part was followed as far as the horizon."""
    if not parts.unfollowed:
        return ""
    names = listed(parts.unfollowed, 8, show="“{}”".format)
    return f"Not followed long enough for a figure: {names}."


def shortlist_note(parts: Parts) -> str:
    if not parts.n_passed_over:
        return ""
    return (
        f"These figures describe the {len(parts.views):,} groups with the strongest sign of a gap, "
        f"out of {parts.n_compared:,}. The tests allow for all of them."
    )


def class_noun(dataset: Dataset, model: str) -> str:
    return "class" if dataset.models[model].kind == "multiclass" else "predicted class"


def parts_answer(
    ranked: pd.DataFrame, noun: str, evaluation: Evaluation, column: str | None = None
) -> tuple[str, str, Tone]:
    """For the groups of `column`, or else for the classes.

    Whether a part stands out is the search's to say, wherever it has looked, so that this never
    contradicts the assessment. Each part's own test only describes it.
    """
    search, worst, n_off = evaluation.search, ranked.iloc[0], int(ranked["significant"].sum())
    for found in search.findings:
        if column in found.columns if column else found.kind == "class":
            return f"A {noun} stands out from the rest", found.text, "problem"
    furthest = f"The furthest off is “{worst['name']}”. Its ECE is {_ece_phrase(worst)}."
    if not search.findings and (column in search.columns if column else search.n_classes):
        headline = f"No {noun} stands out from the rest"
        if evaluation.verdict.miscalibrated:
            return headline, f"They share the model's overall error. {furthest}", "neutral"
        if n_off:
            doubt = "Given all that was searched, that gap may be luck, or is too small to matter."
            return headline, f"{furthest} {doubt}", "neutral"
    macro = ""
    if noun == "label":
        ece, noise = (percent(ranked[key].mean(), 1) for key in ("ece", "noise"))
        macro = f" The macro average of ECE is {ece}, where chance alone would give {noise}."
    if not n_off:
        return (
            f"No {noun} is shown to be off on its own",
            _on_doubt(ranked, noun) + macro,
            "neutral",
        )
    how_many = _how_many(ranked["significant"], plural(noun))
    sentences = f"Its ECE is {_ece_phrase(worst)}. {how_many}, allowing for the number compared."
    return f"The worst {noun} is “{worst['name']}”", sentences + macro, "problem"


def _on_doubt(ranked: pd.DataFrame, noun: str) -> str:
    least_sure = ranked.iloc[ranked["high"].to_numpy().argmax()]
    name, cases = f"“{least_sure['name']}”", counted(least_sure["count"], "case")
    doubt = (
        f"The least certain is {name}, whose ECE could be up to {percent(least_sure['high'], 1)}."
    )
    if least_sure["count"] < SPARSE_COUNT:
        doubt = f"Some are too small to judge, such as {name}, with {cases}."
    return f"Every {noun} is within chance, allowing for the number compared. {doubt}"


def differing(ranked: pd.DataFrame, noun: str, key: str, are_classes: bool) -> str:
    """The test of whether "ratio" or "slope" varies; empty if too few parts have an interval.

    It is one test among many, so it draws no conclusion that could contradict the search's.
    """
    if (test := heterogeneity(ranked, key, are_classes)) is None:
        return ""
    return (
        f"Test of whether {MEASURES[key].lower()} varies across the {plural(noun)}: "
        f"{p_value(test.p_value)} (Cochran's Q = {number(test.q, 1)} on "
        f"{counted(test.degrees, 'degree')} of freedom, I² = {percent(test.i_squared)})."
    )


def drift_answer(drift: Finding | None, n_periods: int, period: str) -> Lead:
    if drift is not None:
        return "Calibration has changed over time", drift.text
    return (
        "No drift is shown",
        f"Over {counted(n_periods, period)}, no stretch differs from the others by more than "
        "chance and by enough to matter.",
    )
