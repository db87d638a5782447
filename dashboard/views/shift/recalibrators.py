"""The recalibrators fitted with the importance weights."""

import pandas as pd
import streamlit as st

from calibcore.analysis import Study
from calibcore.analysis.study import as_advised
from calibcore.core.dataset import Dataset
from calibcore.diagnostics.assessment import assess
from calibcore.diagnostics.verdict import verdict
from calibcore.display.recalibration import text as recalibration
from calibcore.display.shift import text as words
from calibcore.shift import Shift, repair
from calibcore.shift.datasets import target_as_read
from dashboard import controls
from dashboard.views.recalibrate import leaderboard, shipping


def recalibrators(shift: Shift, target: Dataset, study: Study) -> None:
    fits = repair(shift)
    st.html(leaderboard.STYLE)
    leaderboard.fill_in(fits.weighted, study)
    # The target's own labels say what it needs, where it has them.
    model, view = shift.labelled or shift.weighted or shift.source, study.view_name
    on_target = assess(model, view, verdict(model.view(view), study.tolerance))
    comparison = as_advised(fits.advised, on_target)
    reason = recalibration.reason(comparison)
    if comparison.veto == "harms the target":
        reason = words.harm(fits, fits.weighted.recommended)
    lead, action = st.columns([6, 1])
    with lead:
        controls.say(f"{recalibration.headline(comparison)}. {reason}")
    with st.spinner("Scoring on the target…"):
        rows = pd.DataFrame(words.repair_rows(fits))
    columns = {
        name: st.column_config.TextColumn(help=meaning, alignment="right")
        for name, meaning in words.COLUMN_HELP.items()
    }
    controls.table(
        rows, "weighted-recalibrators", columns=columns, download=fits.to_frame, height="content"
    )
    for failure in comparison.failures:
        controls.say(failure.reason, small=True)
    with action:
        note = "The map is fitted with the weights, and the predictions are the target's."
        predictions = target_as_read(study.dataset, target, study.model)
        shipping.menu(comparison, target, predictions, "ship-weighted", note)
