"""What a study's settings come to, the same on the Decisions page and in the report."""

from calibcore.analysis import Study
from calibcore.core.phrases import listed
from calibcore.core.view import View
from calibcore.decisions.crossing import Recalibrated, recalibrated
from calibcore.errors import CalibcoreError, InputError
from calibcore.recalibration.datasets import SCORES_ONLY, compare_in_dataset
from calibcore.recalibration.methods import METHODS, NONE


def abstaining_by(study: Study) -> str:
    """The name of a model, or of a signal that only ranks."""
    name, known = study.analysis.abstain_by, (*study.dataset.models, *study.dataset.ranking_signals)
    if name and name not in known:
        raise InputError(
            f"There is no model or signal {name!r} to abstain by, only {listed(known, 20)}."
        )
    return name or study.model


def chosen_recalibration(study: Study, view: View) -> tuple[Recalibrated | None, str]:
    """With a sentence on how it was made, or on why there is none."""
    method, caution = study.analysis.recalibrate_by, ""
    try:
        if method not in METHODS:
            # Every row is mapped by folds and from its score alone, so the method is chosen so too.
            comparison = compare_in_dataset(study.dataset, study.model, SCORES_ONLY)
            if (method := comparison.recommended) == NONE:
                ranked = (result.method.name for result in comparison.ranked)
                method = next((name for name in ranked if name != NONE), NONE)
                caution = " No method is clearly better than leaving the model alone."
        pair = recalibrated(study.predictions, method=method, view=view.name)
    except CalibcoreError as error:
        return None, f"There is no recalibrated curve. {error}"
    title = METHODS[method].title
    return pair, f"Recalibration: {title}, fitted without the case that it corrects.{caution}"
