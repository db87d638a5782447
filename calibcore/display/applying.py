"""What applying saved maps did, for the terminal and the app."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from calibcore.analysis.applying import Application
from calibcore.core.phrases import counted, listed
from calibcore.display.csv_files import guard_note
from calibcore.display.recalibration.text import in_a_sentence
from calibcore.recalibration import METHODS, Recalibrator
from calibcore.recalibration.applied import Recalibrated


def account(
    maps: Sequence[Recalibrator], every: Sequence[Application], table: pd.DataFrame
) -> list[str]:
    """`table` is the one that they gave."""
    lines = [line for each in every for line in _done(each.on_every_row)]
    used = [each.recalibrator for each in every]
    if absent := [str(each.task) for each in maps if each not in used]:
        lines.append(f"There are no scores here for the maps of {listed(absent)}.")
    blank = int(table.filter(regex="^calibrated(_|$)").isna().all(axis=1).sum())
    if blank:
        rows = counted(blank, "row")
        lines.append(f"The new cells are blank in {rows}, for want of a usable score or a map.")
    # The notes of a long table's tasks are each about their own rows, and would count those alone.
    if (blank and every[0].whole_table is None) or every[0].study.analysis.reading.skip_invalid:
        lines += dict.fromkeys(note for each in every for note in each.on_every_row.dataset.notes)
    return [*lines, *filter(None, [guard_note(table)])]


def _done(applied: Recalibrated) -> list[str]:
    fitted, predictions = applied.recalibrator, applied.predictions
    method = METHODS[fitted.method]
    what = "the identity map" if method.name == "none" else in_a_sentence(method.title)
    # A row of counts gives one prediction for each outcome.
    rows = counted(int(np.count_nonzero(np.bincount(predictions.table_rows))), "row")
    line = f"Applied {what} to {fitted.task or predictions.name}: {rows}."
    if (origin := predictions.origin) and origin.scale != predictions.scale:
        line += f" They were read on the {origin.scale} scale."
    if fitted.origin and fitted.origin.horizon:
        what = "no event" if fitted.origin.survival else "an event"
        line += f" The scores were taken to be for {what} by {fitted.origin.horizon:g}."
    elif fitted.kind == "binary" and predictions.scores.ndim == 1:
        is_named = predictions.classes[1] in fitted.classes
        event = (predictions.classes if is_named else fitted.classes)[1]
        line += f" The scores were taken to be for the class {event!r}."
    return [line, *applied.doubts]
