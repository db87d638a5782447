"""Measures as text, the same in the app, the report and the terminal."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from calibcore.core import sums
from calibcore.core.numerals import MISSING, Writer, number, percent, with_interval
from calibcore.core.phrases import counted
from calibcore.core.view import View
from calibcore.diagnostics.assessment import Tone as Tone
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.precision import RELATIVE, Precision
from calibcore.display.glossary import GLOSSARY
from calibcore.inference.estimate import Estimate
from calibcore.metrics.registry import MEASURES

Lead = tuple[str, str]
"""A headline, and the sentences under it."""

PRECISION_NOTE = (
    "A margin is half the width of the 95% interval. “Rows needed” includes those you have, and "
    "assumes that the new ones are of the same kind."
)
_MAY_REPEAT = {"sce": "ece", "ace": "ece", "tace": "ace", "view_brier": "brier"}
"""As SCE does ECE, where there are two classes."""
_BOXED_FOR_AN_EVENT = ("observed_expected", "intercept", "slope", "auroc", "ici")
_BOXED_FOR_TOP_LABEL = ("accuracy", "ece", "mce", "brier")
CALIBRATION_ERRORS = {key for key, measure in MEASURES.items() if measure.style == "error"}


class KeyNumber(NamedTuple):
    """`label`, `value` and `notes` are Markdown, so never users' text. `term` is a glossary key."""

    label: str
    value: str
    notes: Sequence[str] = ()
    term: str | None = None


class WrittenMeasure(NamedTuple):
    """`interval` and `chance` are empty where there is none."""

    name: str
    value: str
    interval: str
    chance: str
    meaning: str
    remark: str


def _style(key: str) -> tuple[Writer, int]:
    """How a measure is written, and with how many decimals at least."""
    style = MEASURES[key].style
    return (
        (percent, 2)
        if style in ("error", "share")
        else (number, 2 if style == "coefficient" else 4)
    )


def measure_value(key: str, value: float | None) -> str:
    write, decimals = _style(key)
    return write(value, decimals)


def written(key: str, estimate: Estimate) -> WrittenMeasure:
    return WrittenMeasure(
        GLOSSARY[key].name,
        *with_interval(estimate.value, estimate.low, estimate.high, *_style(key)),
        "" if estimate.noise is None else measure_value(key, estimate.noise),
        GLOSSARY[key].meaning,
        estimate.remark,
    )


def estimated(label: str, estimate: Estimate, write: Writer, decimals: int) -> KeyNumber:
    """A figure over its interval, which is written short enough for one of five columns.

    >>> estimated("ECE", Estimate(0.16, 0.13, 0.18), percent, 1)[1:3]
    ('16.0%', ['95% interval: 13.0–18.0%'])
    >>> estimated("Gain", Estimate(0.1, -0.1, 0.3), number, 2).notes
    ['95% interval: −0.10 to 0.30']
    """
    value, interval = with_interval(estimate.value, estimate.low, estimate.high, write, decimals)
    # A dash beside a minus sign would be misread.
    if not interval.startswith("−"):
        interval = interval.replace("% to ", " to ").replace(" to ", "–")
    note = f"95% interval: {interval}" if interval else "Too few for an interval"
    return KeyNumber(label, value, [note])


def key_number(key: str, estimate: Estimate) -> KeyNumber:
    """A measure over its interval and its chance level."""
    label, value, notes, _ = estimated(GLOSSARY[key].name, estimate, *_style(key))
    chance = [] if estimate.noise is None else [f"By chance: {measure_value(key, estimate.noise)}"]
    return KeyNumber(label, value, [*notes, *chance], key)


def measures_table(evaluation: Evaluation) -> pd.DataFrame:
    """For reading. A measure that only repeats another is named in that one's row."""
    metrics, rows, row_of = evaluation.metrics, dict[str, list[str]](), dict[str, str]()
    for key, estimate in metrics.items():
        row, other = written(key, estimate), _MAY_REPEAT.get(key)
        if other and _are_equal(estimate.value, metrics[other].value):
            row_of[key] = row_of.get(other, other)
            rows[row_of[key]][-1] += f" {row.name} is the same here."
        else:
            rows[key] = [*row[:4], f"{row.meaning} {row.remark}".strip()]
    columns = ["Measure", "Value", "95% interval", "By chance", "What it means"]
    return pd.DataFrame(rows.values(), list(rows), columns)


def _are_equal(one: float | None, other: float | None) -> bool:
    return one is not None and other is not None and math.isclose(one, other, rel_tol=1e-6)


def statistics_box(evaluation: Evaluation, keys: Sequence[str] | None = None) -> list[str]:
    """The lines of the box that a published diagram carries."""
    view = evaluation.table.view
    keys = keys or (_BOXED_FOR_TOP_LABEL if view.event is None else _BOXED_FOR_AN_EVENT)
    measures = (written(key, evaluation.metric(key)) for key in keys)
    return [
        size_of(view),
        *(
            f"{each.name} {each.value}" + (f" ({each.interval})" if each.interval else "")
            for each in measures
            if each.value != MISSING
        ),
    ]


def size_of(view: View) -> str:
    return f"{view.source.sampling.described(len(view.source))}; {outcome_count(view)}"


def outcome_count(view: View) -> str:
    """As in "203 events" or "1,208 right"."""
    if heads := view.source.sampling.headcount:
        return str(heads)
    events = view.total(sums.EVENT_COUNT)
    return f"{events:,.0f} right" if view.event is None else counted(events, "event")


def precision_table(view: View, precisions: Sequence[Precision]) -> pd.DataFrame:
    """How many rows each measure would need."""

    def row(each: Precision) -> tuple[str, ...]:
        write = percent if each.key in RELATIVE else partial(measure_value, each.key)
        name, wanted = GLOSSARY[each.key].name, f"±{write(each.wanted)}"
        if each.margin is None:
            return name, "Too few to tell", wanted, MISSING, MISSING
        rows = f"{each.rows_needed:,}" + (" (enough)" if each.margin <= each.wanted else "")
        return name, f"±{write(each.margin)}", wanted, rows, f"{each.events_needed:,}"

    events = "Right answers needed" if view.event is None else "Events needed"
    columns = ["Measure", "Margin now", "Margin wanted", "Rows needed", events]
    return pd.DataFrame(map(row, precisions), columns=columns)
