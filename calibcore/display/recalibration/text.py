"""A comparison of recalibrators in words."""

from collections.abc import Sequence
from typing import NamedTuple

from calibcore.analysis import Study
from calibcore.core.binning import Binning
from calibcore.core.numerals import MISSING, apart, number, percent, signed_points, with_interval
from calibcore.core.phrases import counted, listed
from calibcore.core.predictions import Predictions
from calibcore.diagnostics.assessment import Assessment, Tone
from calibcore.diagnostics.evidence import fault
from calibcore.metrics.scores import clipped_rows
from calibcore.recalibration import Comparison, Recalibrator, Result
from calibcore.recalibration.afterwards import Afterwards, afterwards
from calibcore.recalibration.applied import Applied
from calibcore.recalibration.comparison import Veto
from calibcore.recalibration.methods import NONE
from calibcore.recalibration.result import Outcome

_NEEDING_A_MAP = ("recalibrate", "avoid parts")
_PROPER_NAMES = ("Platt", "Venn", "Bayesian")
_OBJECTIONS = {
    "within noise": "which is within the noise",
    "too slight": "which is too little to pay for a more complex map",
    "too few rows": "but has more parameters than these rows support",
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


def answer(study: Study, comparison: Comparison) -> Answer:
    """For the page, the report and the terminal. Only a map that mends a fault is pressed."""
    assessment, lead = study.evaluation.assessment, headline(comparison)
    has_map = comparison.recommended != NONE
    if has_map and assessment.action in _NEEDING_A_MAP:
        after = afterwards(comparison, study.dataset, study.view_name, study.search_options)
        # The held-out rows say nothing of a target file or of other labels, so a warning stands.
        warnings = [f"{each.warning}. {each.advice}" for each in assessment.caveats if each.warning]
        outlook = " ".join([calibrated_afterwards(after, study.view.event), *warnings])
        is_mended = after.is_calibrated and not warnings
        return Answer(lead, reason(comparison), outlook, "good" if is_mended else "neutral")
    if has_map and not comparison.choice.is_guessing:
        lead = f"{comparison.recommendation.method.title} scores better, but is optional"
    elif assessment.action in (*_NEEDING_A_MAP, "gather data"):
        lead = "No correction is shown to help"
    found = (finding.text for finding in assessment.findings)
    outlook = " ".join([f"{assessment.headline}.", *found, assessment.advice])
    return Answer(lead, reason(comparison), outlook, assessment.tone)


def for_page_one(study: Study) -> str:
    """What the comparison adds to the assessment's advice, without jargon."""
    action = study.evaluation.assessment.action
    if action in ("check outcome", "improve model") or (comparison := study.comparison) is None:
        return ""
    if comparison.recommended == NONE:
        no_gain = "None of the corrections that were tried gave a clear gain on these cases."
        return no_gain if action in _NEEDING_A_MAP else ""
    chosen = comparison.recommendation
    after = afterwards(comparison, study.dataset, study.view_name, study.search_options)
    step = f"{in_a_sentence(chosen.method.title)}, a step added after the model"
    lead = "The best correction is" if action in _NEEDING_A_MAP else "An optional correction is"
    rest = "no fault was found afterwards" if after.is_calibrated else "some fault remained"
    return (
        f"{lead} {step}. On cases kept back to test it, it cut the penalty for wrong probabilities "
        f"(log loss) by {_gain(chosen, comparison.original)}, and {rest}."
    )


def headline(comparison: Comparison) -> str:
    method = comparison.recommendation.method
    if comparison.veto:
        return _VETOES[comparison.veto]
    if comparison.choice.is_guessing:
        return "The model does no better than the base rate"
    if method.name == NONE:
        return method.title
    title = in_a_sentence(method.title)
    return f"Little to gain from {title}" if comparison.choice.is_slight else f"Use {title}"


def reason(comparison: Comparison) -> str:
    """Why that is the recommendation. It may name the user's columns."""
    choice = comparison.choice
    if choice.is_guessing:
        return _on_guessing(comparison)
    if choice.result is comparison.original:
        return _on_doing_nothing(comparison)
    chosen, original = choice.result, comparison.original
    sentences = [
        f"It lowers the held-out log loss by {_gain(chosen, original)}, "
        f"{_from_to(original, chosen)}. That is too much to be luck, even with "
        f"{counted(comparison.n_tried, 'method')} tried."
    ]
    if impossible := clipped_rows(comparison.split.pooled):
        rows = counted(impossible, "row")
        sentences += [f"The original gave no chance at all to what happened in {rows}."]
    elif chosen.change.side_of(0) == 0:
        sentences += ["The size of the gain is uncertain: its interval reaches 0."]
    if columns := chosen.held_out.recalibrator.map.columns:
        sentences += [f"It needs {listed(columns, show='“{}”'.format)} for each new case."]
    if (other := choice.runner_up) and choice.ground in _OBJECTIONS:
        objection = _OBJECTIONS[choice.ground]
        sentences += [f"{other.method.title} is {_gain(other, chosen)} lower, {objection}."]
    elif other:
        cost = percent(other.log_loss / chosen.log_loss - 1, 1)
        title = in_a_sentence(other.method.title)
        sentences += [f"The simple runner-up, {title}, leaves it {cost} higher."]
    return " ".join(sentences)


def _on_guessing(comparison: Comparison) -> str:
    method, loss = comparison.recommendation.method, number(comparison.choice.base_rate_loss)
    text = (
        f"Giving every case the overall rate scores a log loss of {loss}, and no correction of the "
        "scores clearly beats that. Recalibration can only make the model admit that it is guessing"
    )
    if method.name == NONE:
        return f"{text}."
    change = _from_to(comparison.original, comparison.recommendation)
    return f"{text}: {in_a_sentence(method.title)} takes the loss {change}."


def _on_doing_nothing(comparison: Comparison) -> str:
    best, tried = comparison.choice.runner_up, counted(comparison.n_tried, "method")
    if comparison.n_tried == 0:
        return "No method could be fitted to these rows."
    if best is None:
        return f"Of the {tried} tried, none lowers the held-out log loss."
    if comparison.choice.ground == "vetoed":
        lower = _gain(best, comparison.original)
        return f"{best.method.title} would lower the held-out log loss by {lower}."
    gain = f"lowers the held-out log loss by {_gain(best, comparison.original)}"
    if comparison.choice.ground == "too few rows":
        return (
            f"{best.method.title} {gain}, but {_rows(comparison.split.fitting.predictions)} hold "
            f"too few of the rarer outcome for its {counted(best.n_parameters, 'parameter')}. It "
            "could do harm on new cases, so gather more first."
        )
    pooled, doubt = comparison.split.pooled, "could be luck"
    if clipped_rows(pooled) or pooled.view().rounding_step:
        doubt += ", or come from how the scores were rounded"
    title = in_a_sentence(best.method.title)
    return f"The best of {tried}, {title}, {gain}, which on {_rows(pooled)} {doubt}."


def _gain(result: Result, other: Result) -> str:
    return percent(1 - result.log_loss / other.log_loss, 1)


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
        return " ".join([f"Afterwards, {rows} pass as a whole, but not in every part.", *found])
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


def applied_reason(applied: Applied) -> str:
    change = _from_to(applied.before, applied.after)
    event = "" if applied.recalibrator.kind == "binary" else None
    after = calibrated_afterwards(applied.afterwards, event, "these rows")
    return f"The log loss goes {change}. {after}"


def basis(comparison: Comparison) -> str:
    """Which rows the numbers come from."""
    split = comparison.split
    fitted, scored = _rows(split.condensed.fitting.predictions), _rows(split.pooled)
    if split.kind == "folds":
        text = f"Losses and changes are over {len(split.held_out)} held-out folds of {scored}."
    elif split.kind == "time":
        text = f"Fitted on an earlier {fitted}, and scored on a later {scored}."
    else:
        source = "the calibration file" if split.kind == "file" else "your split"
        text = f"Fitted on {fitted} of {source}, and scored on {scored} that the fits did not see."
    if split.is_folded:
        if (sampling := split.pooled.sampling).n_clusters:
            text += f" No {sampling.unit} is both fitted on and scored."
        half = counted(split.single.held_out.predictions.n, "row")
        text += f" ECE, MCE, AUROC and diagrams are from one held-out half, of {half}."
    if split.is_thinned:
        text += " These are a random sample, for speed; a saved map is not."
    return text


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


def in_sample_cells(outcome: Outcome, view_name: str, binning: Binning) -> dict[str, str]:
    return {
        "In-sample log loss": number(outcome.log_loss, 4),
        "In-sample ECE": percent(outcome.table(view_name, binning).ece, 2),
    }
