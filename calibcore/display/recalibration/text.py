"""A comparison of recalibrators in words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from calibcore.analysis import Study
from calibcore.core.binning import Binning
from calibcore.core.numerals import (
    MISSING,
    apart,
    number,
    percent,
    points,
    signed_points,
    with_interval,
)
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import Predictions
from calibcore.diagnostics.assessment import Assessment, Tone
from calibcore.diagnostics.evidence import fault
from calibcore.diagnostics.finding import Finding
from calibcore.metrics.scores import clipped_rows
from calibcore.recalibration import Comparison, Recalibrator, Result
from calibcore.recalibration.applied import Afterwards, Applied, afterwards
from calibcore.recalibration.comparison import Veto
from calibcore.recalibration.datasets import Offer
from calibcore.recalibration.drift import changed_since
from calibcore.recalibration.methods import NONE
from calibcore.recalibration.result import MappedCases

_PROPER_NAMES = ("Platt", "Venn", "Bayesian")
_OBJECTIONS = {
    "within noise": "but that could be chance",
    "too slight": "which is too little to be worth a more complex map",
    "too few rows": "but it needs more rows than these to be trusted",
}
_VETOES: dict[Veto, str] = {
    "within tolerance": "No correction is needed to meet your tolerance",
    "backwards": "No correction is advised for scores that point the wrong way",
    "harms the target": "No correction is advised",
}


def in_a_sentence(title: str) -> str:
    return title if title.startswith(_PROPER_NAMES) else title[0].lower() + title[1:]


class Answer(NamedTuple):
    """What to do about recalibration. The sentences may hold users' names."""

    headline: str
    reason: str
    outlook: str
    """How the model stands under the advice."""
    tone: Tone
    findings: str
    """The classes, groups and periods that are then still at fault."""


def answer(study: Study, comparison: Comparison) -> Answer:
    """For the page, the report and the terminal. Only a map that mends a fault is pressed."""
    assessment, lead = study.evaluation.assessment, headline(comparison)
    has_map = comparison.recommended != NONE
    if has_map and comparison.needs_map:
        after = afterwards(comparison, study.dataset, study.view_name, study.search_options)
        # The held-out rows say nothing of a target file or of other labels, so a warning stands.
        warnings = [f"{each.warning}. {each.advice}" for each in assessment.caveats if each.warning]
        rows = "the rows that followed each fit" if comparison.split.steps else "the held-out rows"
        verdict = calibrated_afterwards(replace(after, findings=()), study.view.event, rows)
        sentences = [
            staleness(comparison),
            verdict,
            _unfollowed_drift(study, comparison),
            *warnings,
        ]
        is_mended = after.is_calibrated and not warnings and not _fails_its_test(comparison)
        outlook = " ".join(filter(None, sentences))
        tone: Tone = "good" if is_mended else "neutral"
        return Answer(lead, reason(comparison), outlook, tone, _texts(after.findings))
    is_wanting = comparison.needs_map or assessment.action == "gather data"
    if is_wanting and not has_map and not comparison.veto:
        lead = "No correction is shown to help"
    # That advice speaks of the cases named above, so the findings stay beside it.
    sentences = [f"{assessment.headline}.", _texts(assessment.findings), assessment.advice]
    sentences.append(staleness(comparison))
    return Answer(lead, reason(comparison), " ".join(filter(None, sentences)), assessment.tone, "")


def _texts(findings: Sequence[Finding]) -> str:
    return " ".join(finding.text for finding in findings)


def for_page_one(study: Study) -> str:
    """What the comparison adds to the assessment's advice, without jargon."""
    action = study.evaluation.assessment.action
    if action in ("check outcome", "improve model") or (comparison := study.comparison) is None:
        return ""
    if comparison.recommended == NONE:
        no_gain = "None of the corrections that were tried gave a clear gain on these cases."
        return no_gain if comparison.needs_map else ""
    chosen = comparison.recommendation
    after = afterwards(comparison, study.dataset, study.view_name, study.search_options)
    step = f"{in_a_sentence(chosen.method.title)}, a step added after the model"
    lead = "The best correction is" if comparison.needs_map else "An optional correction is"
    verb = "raised" if _fails_its_test(comparison) else "cut"
    rest = "no fault was found afterwards" if after.is_calibrated else "some fault remained"
    return (
        f"{lead} {step}. On cases kept back to test it, it {verb} the penalty for wrong "
        f"probabilities (log loss) by {_gain(chosen, comparison.original)}, and {rest}. "
        f"{staleness(comparison)}"
    ).strip()


def headline(comparison: Comparison) -> str:
    method = comparison.recommendation.method
    if comparison.veto:
        return _VETOES[comparison.veto]
    if comparison.choice.is_guessing:
        return "The model does no better than the base rate"
    if method.name == NONE:
        return method.title
    if _fails_its_test(comparison):
        return f"{method.title} suits the fitting rows, but does not help the test rows"
    if not comparison.needs_map:
        return f"{method.title} scores better, but is optional"
    title = in_a_sentence(method.title)
    return f"Little to gain from {title}" if comparison.choice.is_slight else f"Use {title}"


def _fails_its_test(comparison: Comparison) -> bool:
    return comparison.recommendation.log_loss > comparison.original.log_loss


def reason(comparison: Comparison) -> str:
    """What the recommended method does, and what it gains. It may name the user's columns."""
    if comparison.choice.is_guessing:
        return _on_guessing(comparison)
    if comparison.recommended == NONE:
        return _on_doing_nothing(comparison)
    chosen, original = comparison.recommendation, comparison.original
    rows = "the test rows" if comparison.chooser else "rows kept back to test it"
    verb = "raises" if _fails_its_test(comparison) else "lowers"
    sentences = [
        f"What it does: {in_a_sentence(chosen.method.meaning)}",
        f"On {rows}, it {verb} the log loss by {_gain(chosen, original)}.",
    ]
    if impossible := clipped_rows(comparison.split.pooled):
        rows = counted(impossible, "row")
        sentences += [f"The original gave no chance at all to what happened in {rows}."]
    elif verb == "lowers" and chosen.change.side_of(0) == 0:
        sentences += ["The size of the gain is uncertain, and on new cases it may be small."]
    if columns := chosen.held_out.recalibrator.map.columns:
        sentences += [f"It needs {_names(columns)} for each new case."]
    return " ".join(sentences)


def runner_up(comparison: Comparison) -> str:
    """Why the recommended method is preferred to its nearest rival; empty if it has none."""
    chosen, other = comparison.choice.result, comparison.choice.runner_up
    if other is None or chosen.method.name == NONE:
        return ""
    title, rows = in_a_sentence(other.method.title), _on_fitting_rows(comparison)
    if objection := _OBJECTIONS.get(comparison.choice.ground):
        return f"With {title} the log loss is {_gain(other, chosen)} lower{rows}, {objection}."
    cost = _gain(other, chosen)
    return f"With the best simple method, {title}, the log loss is {cost} higher{rows}."


def staleness(comparison: Comparison) -> str:
    """Under a drift, which rows the map is fitted on and how long it will last."""
    if (drift := comparison.drift) is None or comparison.recommended == NONE:
        return ""
    fitted = f"The map is fitted on the rows from {drift.fitted_from} on."
    if not drift.speed:
        return f"{fitted} They show no clear trend yet, so check it again as outcomes arrive."
    life = round(drift.stale_error / drift.speed)
    when = f"in about {counted(life, drift.period)}" if life else f"within a {drift.period}"
    return (
        f"{fitted} The true rates are moving by about {points(drift.speed)} a {drift.period}, so "
        f"it will be {points(drift.stale_error)} off {when}. Fit it again before then."
    )


def _unfollowed_drift(study: Study, comparison: Comparison) -> str:
    """The user's own split is kept to, even where its fitting rows are out of date."""
    if comparison.split.kind != "column":
        return ""
    since = changed_since(study.dataset, study.model, study.search_options)
    advice = "For a map of the latest rows, split by time instead."
    return f"Calibration changed at {since}, which your split ignores. {advice}" if since else ""


def offer_question(offer: Offer) -> str:
    subject = "Is that column" if len(offer.columns) == 1 else "Are those columns"
    return (
        f"Also using {_names(offer.columns)} would lower the log loss by "
        f"{percent(offer.gain, 1)} more. {subject} known when predicting, and may you act on "
        f"{'it' if len(offer.columns) == 1 else 'them'}?"
    )


def _names(columns: Sequence[str]) -> str:
    return listed(columns, show="“{}”".format)


def _on_fitting_rows(comparison: Comparison) -> str:
    return " on the fitting rows" if comparison.chooser else ""


def _on_guessing(comparison: Comparison) -> str:
    method, loss = comparison.recommendation.method, number(comparison.choice.base_rate_loss)
    text = (
        f"Giving every case the overall rate scores a log loss of {loss}, and no correction of the "
        "scores clearly beats that. Recalibration can only make the model admit that it is guessing"
    )
    if method.name == NONE:
        return f"{text}."
    change = _from_to(comparison.choosing.original, comparison.choice.result)
    return f"{text}: {in_a_sentence(method.title)} takes the loss {change}."


def _on_doing_nothing(comparison: Comparison) -> str:
    best, choosing = comparison.choice.runner_up, comparison.choosing
    rows = _on_fitting_rows(comparison)
    if choosing.n_tried == 0:
        return "No method could be fitted to these rows."
    if best is None:
        return f"No method lowers the log loss{rows}."
    gain = f"{best.method.title} would lower the log loss by {_gain(best, choosing.original)}{rows}"
    if comparison.choice.ground == "vetoed":
        return f"{gain}."
    if comparison.choice.ground == "too few rows":
        return (
            f"{gain}, but {_rows(comparison.split.fitting.predictions)} hold too few of the rarer "
            "outcome to fit it safely. It could do harm on new cases, so gather more first."
        )
    pooled, doubt = choosing.split.pooled, "could be chance"
    if clipped_rows(pooled) or pooled.view().rounding_step:
        doubt += ", or come from how the scores were rounded"
    return f"{gain}, but with {_rows(pooled)} that {doubt}."


def _gain(result: Result, other: Result) -> str:
    """The size of the difference in log loss, as a share of `other`'s."""
    return percent(abs(1 - result.log_loss / other.log_loss), 1)


def _from_to(before: Result, after: Result) -> str:
    return "from {} to {}".format(*apart([before.log_loss, after.log_loss], number, 3))


def _rows(predictions: Predictions) -> str:
    return predictions.sampling.described(len(predictions))


def calibrated_afterwards(
    after: Afterwards, event: str | None = "", rows: str = "the held-out rows"
) -> str:
    """The verdict and the findings under the map. `event` is None for the top label."""
    verdict, found = after.verdict, [finding.text for finding in after.findings]
    if after.standing == "miscalibrated":
        way = f": {fault(verdict.direction, event)}" if verdict.direction else ""
        return " ".join([f"Afterwards, {rows} are still miscalibrated{way}.", *found])
    if after.standing == "wrong in parts":
        return " ".join([f"Afterwards, {rows} are right overall, but not in every part.", *found])
    if after.standing == "within tolerance":
        return f"Afterwards, {rows} are within your tolerance."
    doubt = ", but are too few to be sure" if after.standing == "too little data" else ""
    return f"Afterwards, {rows} show no miscalibration beyond chance{doubt}."


def applied_headline(applied: Applied, file_name: str) -> tuple[str, Tone]:
    side = applied.after.change.side_of(0)
    if side == 0:
        return f"{file_name} makes no clear difference here", "neutral"
    if side > 0:
        return f"{file_name} makes these probabilities worse", "problem"
    is_mended = applied.afterwards.is_calibrated
    return f"{file_name} improves these probabilities", "good" if is_mended else "neutral"


def applied_reason(applied: Applied, subject: str) -> str:
    change = _from_to(applied.before, applied.after)
    event = "" if applied.recalibrator.kind == "binary" else None
    after = calibrated_afterwards(applied.afterwards, event, "these rows")
    return f"For “{subject}”, the log loss goes {change}. {after}"


def basis(comparison: Comparison) -> str:
    """Which rows the numbers come from."""
    split, drift = comparison.split, comparison.drift
    fitted, scored = _rows(split.condensed.fitting.predictions), _rows(split.pooled)
    if split.kind == "folds":
        text = f"Log loss is over {scored}, each scored by a map that was fitted on the others."
    elif split.kind == "time":
        text = f"Log loss is over the latest {scored}, each scored by a map of the rows before."
    else:
        source = "the calibration file" if split.kind == "file" else "your split"
        text = (
            f"Fitted on {fitted} of {source}, and scored on {scored} that had no say in the fit "
            "or in the choice of method."
        )
    if drift and drift.since:
        text += f" Calibration changed at {drift.since}, so earlier rows are left out."
    if not comparison.chooser and (sampling := split.pooled.sampling).n_clusters:
        text += f" No {sampling.unit} is both fitted on and scored."
    if not comparison.chooser:
        text += f" ECE, MCE, AUROC and diagrams are of {_drawn(comparison)}."
    if split.is_thinned:
        text += " These are a random sample, for speed; a saved map is not."
    return text


def small_print(comparison: Comparison) -> str:
    return " ".join(filter(None, [runner_up(comparison), *comparison.notes, basis(comparison)]))


def drawn_rows(study: Study, comparison: Comparison) -> str:
    """Which rows the diagrams show, and why the original's ECE is not the Overview's."""
    here = comparison.original.held_out.table(study.view_name, study.binning).ece
    here_text, whole_text = percent(here, 2), percent(study.table.ece, 2)
    text = f"Drawn on {_drawn(comparison)}, which the maps were not fitted on"
    if here_text == whole_text:
        return f"{text}."
    return f"{text}. So the original's ECE is {here_text} here, and {whole_text} on all rows."


def _drawn(comparison: Comparison) -> str:
    rows = counted(comparison.split.single.held_out.predictions.n, "row")
    parts = {"folds": f"a random half ({rows})", "time": f"{rows} of the latest dates"}
    return parts.get(comparison.split.kind, f"the test set ({rows})")


def leaderboard(
    results: Sequence[Result], view_name: str, binning: Binning, *, is_narrow: bool = False
) -> list[dict[str, str]]:
    """A row of text for each result. A narrow table leaves out Brier and AUROC."""
    rows = []
    for result in results:
        found = result.to_row(view_name, binning)
        row = loss_cells(result) | {
            "Brier": number(result.brier, 4),
            "ECE (by chance)": f"{percent(found['ece'], 2)} ({percent(found['ece_noise'], 2)})",
            "MCE (by chance)": f"{percent(found['mce'], 1)} ({percent(found['mce_noise'], 1)})",
            "AUROC": number(found["auroc"]),
        }
        if result.held_out.recalibrator.kind != "confidence":
            changed = f"{result.changed_classes:,} ({signed_points(result.accuracy_change)} pts)"
            row["Classes changed (accuracy)"] = changed if result.changed_classes else "0"
        if is_narrow:
            del row["Brier"], row["AUROC"]
        rows.append(row)
    return rows


def loss_cells(result: Result) -> dict[str, str]:
    """The leaderboard's first columns, which need no sorting of the held-out rows."""
    change, is_original = result.change, result.method.name == NONE
    value, interval = with_interval(change.value, change.low, change.high, number, 4)
    return {
        "Method": "Original" if is_original else result.method.title,
        "Log loss": number(result.log_loss, 4),
        "Change": MISSING if is_original else value,
        "95% interval": MISSING if is_original else interval or MISSING,
    }


def fitted_map(recalibrator: Recalibrator, assessment: Assessment) -> str:
    """A map of useless scores only moves them to the base rate, so its parameters mean nothing."""
    return "" if assessment.standing == "useless" else recalibrator.describe()


def in_sample_cells(outcome: MappedCases, view_name: str, binning: Binning) -> dict[str, str]:
    return {
        "In-sample log loss": number(outcome.log_loss, 4),
        "In-sample ECE": percent(outcome.table(view_name, binning).ece, 2),
    }
