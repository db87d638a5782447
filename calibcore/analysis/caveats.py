"""What other data adds to a model's assessment: a target file, and the model's other labels."""

from collections.abc import Callable

from calibcore.core.binning import Binning
from calibcore.core.dataset import Dataset
from calibcore.core.phrases import listed
from calibcore.diagnostics.assessment import Caveat
from calibcore.diagnostics.groups import class_parts
from calibcore.diagnostics.ranking import ranked_parts
from calibcore.diagnostics.verdict import verdict
from calibcore.errors import InputError
from calibcore.shift import Shift
from calibcore.shift.summary import summary


def on_target(shift: Callable[[], Shift | None], view: str, binning: Binning) -> Caveat | None:
    try:
        if (compared := shift()) is None:
            return None
    except InputError as error:
        # The main file still has its answer.
        return Caveat(f"The second file, of new cases, could not be compared. {error}")
    found = summary(compared, view, binning)
    text = " ".join(
        ["The target is a second file, of new cases; this one is the source.", *found.sentences]
    )
    if found.tone != "problem":
        return Caveat(text)
    advice = "Do not carry this result over to the new cases: check it on their outcomes."
    return Caveat(text, found.headline, advice)


def on_other_labels(dataset: Dataset, model: str, tolerance: float | None) -> Caveat | None:
    """A label is named if its own verdict finds a fault, and the number of labels allows it."""
    # Asked of the first label, so that all of them share one ranking.
    first = next(iter(dataset.models))
    if not dataset.roles.is_multi_label or (labels := class_parts(dataset, first)) is None:
        return None
    ranked = ranked_parts(labels, Binning())
    off = [
        name
        for name in ranked["name"][ranked["significant"]]
        if name != model and verdict(labels.views[name], tolerance).is_at_fault
    ]
    text = f"This is one of {len(ranked)} labels."
    if not off:
        return Caveat(f"{text} Allowing for their number, none of the others is shown to fail.")
    return Caveat(
        f"{text} Miscalibrated among the others: {listed(off, 3, show='“{}”'.format)}.",
        "Another label is miscalibrated" if len(off) == 1 else "Other labels are miscalibrated",
        "Check each label before relying on the model as a whole.",
    )
