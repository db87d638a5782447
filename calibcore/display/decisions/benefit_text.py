"""Sentences and tables about net benefit."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from calibcore.analysis import Study
from calibcore.core.dataset import Dataset
from calibcore.core.numerals import number, percent, with_interval
from calibcore.core.phrases import counted, names_its_event
from calibcore.core.view import View
from calibcore.decisions.benefit import THRESHOLDS, DecisionCurve, decision_curve
from calibcore.decisions.crossing import Crossing, Moved, Recalibrated
from calibcore.decisions.thresholds import exact_percent
from calibcore.diagnostics.models import model_views
from calibcore.display.decisions.plots import NamedCurve
from calibcore.display.decisions.tables import beside_own_columns
from calibcore.display.overview.measures import KeyNumber, Lead, estimated
from calibcore.display.styles import palette
from calibcore.display.tables import with_intervals
from calibcore.numerics.arrays import Ints

_MOST_CURVES = 8


def per_hundred(benefit: float | None, decimals: int = 2) -> str:
    """Net benefit, as true positives for each 100 cases."""
    return number(None if benefit is None else 100 * benefit, decimals)


def treating_meaning(view: View) -> str:
    event = f"it is “{view.event}”" if names_its_event(view) else "the event will happen"
    act = f"To treat a case is to act as if {event}, once its probability reaches the threshold."
    if view.source.sampling.endings is None:
        return act
    return f"{act} Changed decisions are counted among the uncensored only."


def benefit_answer(curve: DecisionCurve, threshold: float, change: Crossing | None) -> Lead:
    """The model "beats" or "loses to" a policy only where the interval of its lead says so."""
    leads = {
        "treating all": curve.over_all.at(threshold),
        "treating none": curve.over_none.at(threshold),
    }
    everyone = float(curve.treating_all[THRESHOLDS.searchsorted(threshold)])
    rival = min(leads, key=lambda name: (leads[name].side_of(0), leads[name].value))
    lead = leads[rival]
    sentences = (
        f"Its net benefit is {per_hundred(leads['treating none'].value)} true positives in each "
        f"100 cases, against {per_hundred(everyone)} for treating all and 0 for treating none."
    )
    if lead.low == lead.high:
        verdict = f"is the same as {rival}"
    else:
        verdict = {
            1: "beats both treating all and treating none",
            0: f"is not shown to beat {rival}",
            -1: f"loses to {rival}",
        }[lead.side_of(0)]
        _, interval = with_interval(lead.value, lead.low, lead.high, per_hundred, 2)
        sentences += f" Its lead over {rival} has a 95% interval of {interval}."
    if change is not None:
        sentences += " " + _change_sentence(curve, change)
    return f"At a threshold of {exact_percent(threshold)}, the model {verdict}", sentences


def _after(curve: DecisionCurve, crossing: Crossing) -> float:
    return (curve.over_none.at(crossing.threshold).value or 0) + (crossing.change.value or 0)


def _change_sentence(curve: DecisionCurve, crossing: Crossing) -> str:
    moved, change = crossing.up.cases + crossing.down.cases, crossing.change
    if not moved or change.value is None:
        return "Recalibration changes no decision."
    before, after = curve.over_none.at(crossing.threshold).value, _after(curve, crossing)
    effect = f"takes net benefit from {per_hundred(before)} to {per_hundred(after)}"
    sentence = f"Recalibration changes {counted(moved, 'decision')} and {effect}"
    if change.low is None or change.high is None:
        return f"{sentence}, on too few cases to tell from chance."
    return sentence + (", which is within chance." if change.side_of(0) == 0 else ".")


def model_curves(study: Study, view: View) -> list[NamedCurve]:
    """The chosen model's curve, and then those of the first few others of the same event."""
    others = model_views(study.dataset, view.name)
    views = {study.model: view} | {
        n: each for n, each in others.items() if each.event == view.event
    }
    names, colours = list(views)[:_MOST_CURVES], palette(study)
    return [NamedCurve(name, decision_curve(views[name]), colours[name]) for name in names]


def models_table(curves: Sequence[NamedCurve], threshold: float) -> pd.DataFrame:
    """The highest net benefit first."""
    found = {name: curve.over_none.at(threshold) for name, curve, _ in curves}
    rows = [(each.value, each.low, each.high) for each in found.values()]
    frame = pd.DataFrame(rows, list(found), ["value", "low", "high"])
    # A model that treats nobody has no interval.
    frame.loc[frame["low"] == frame["high"], ["low", "high"]] = np.nan
    frame = frame.sort_values("value", ascending=False, kind="stable")
    columns = with_intervals("Net benefit per 100", frame, per_hundred, 2)
    return pd.DataFrame({"Model": frame.index.tolist()} | columns)


def key_numbers(curve: DecisionCurve, crossing: Crossing) -> list[KeyNumber]:
    benefit, change = curve.over_none.at(crossing.threshold), crossing.change
    gain = estimated("Gain from recalibration", change, per_hundred, 2)
    before = estimated("Net benefit per 100", benefit, per_hundred, 2)
    return [
        before._replace(term="net_benefit"),
        gain._replace(notes=[change.remark]) if change.remark else gain,
        KeyNumber("After recalibration", per_hundred(_after(curve, crossing)), []),
        _moved("Now treated", crossing.up),
        _moved("No longer treated", crossing.down),
    ]


def _moved(label: str, moved: Moved) -> KeyNumber:
    notes = [f"It happened in {percent(moved.events / moved.cases)}"] if moved.cases else []
    return KeyNumber(label, f"{moved.cases:,}", notes)


def crossed_cases(pair: Recalibrated, dataset: Dataset, at: Ints) -> pd.DataFrame:
    """Some of the cases that cross, in the file's order."""
    at = at[pair.table_rows[at].argsort(kind="stable")]
    before, after = pair.before.source[at], pair.after.source[at]
    columns = {
        "Decision": np.where(after.scores > before.scores, "Now treated", "No longer treated"),
        "Before": before.scores,
        "After": after.scores,
        "Happened": before.outcomes,
        "Cases": before.sampling.counts,
    }
    return beside_own_columns(columns, dataset, pair.table_rows[at])
