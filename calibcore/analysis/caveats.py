"""What a target file adds to a model's assessment."""

from collections.abc import Callable

from calibcore.core.binning import Binning
from calibcore.diagnostics.assessment import Caveat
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
