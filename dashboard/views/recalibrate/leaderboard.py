"""The table of methods, filled in as they finish."""

import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

import streamlit as st

from calibcore.analysis import Study
from calibcore.display.glossary import tooltip
from calibcore.display.recalibration import text as words
from calibcore.display.recalibration.plots import METHOD_COLOURS
from calibcore.recalibration import Comparison, Result
from calibcore.recalibration.comparison import ranked
from dashboard import controls, widgets

STYLE = Path(__file__).with_suffix(".css")

_FLATTERED = "On the rows that the map was fitted on, which flatters it."
_BY_CHANCE = "In brackets, what a calibrated model would score on these rows."
_HELP = {
    "Method": tooltip("recalibration"),
    "Log loss": tooltip("log_loss"),
    "Change": "Log loss less the original's, on the same rows. Below zero is better.",
    "95% interval": tooltip("interval"),
    "Brier": tooltip("brier"),
    "ECE (by chance)": f"{tooltip('ece')} {_BY_CHANCE}",
    "MCE (by chance)": f"{tooltip('mce')} {_BY_CHANCE}",
    "AUROC": tooltip("auroc"),
    "Classes changed (accuracy)": "How many cases get a different most probable class. In "
    "brackets, the change in accuracy, in percentage points.",
    "In-sample log loss": _FLATTERED,
    "In-sample ECE": _FLATTERED,
}
_DETAIL = ("Brier", "MCE (by chance)", "AUROC")
_ROOM_NEEDED = {
    "Brier": "wide",
    "AUROC": "wide",
    "Change": "medium",
    "95% interval": "wide",
    "MCE (by chance)": "medium",
}


def fill_in(comparison: Comparison, study: Study) -> None:
    """Run the methods that have not run yet, showing the table so far."""
    slot = st.empty()
    for done, method in enumerate(comparison.methods):
        if method.name not in comparison.finished:
            with slot.container():
                text = f"Fitting {words.in_a_sentence(method.title)}…" if done else "Starting…"
                st.progress(done / len(comparison.methods), text)
                if so_far := ranked(comparison.finished.values()):
                    table(so_far, study)
            comparison.choosing.result(method.name)
            comparison.result(method.name)
    slot.empty()


def methods(
    comparison: Comparison, names: Sequence[str], study: Study, in_sample: bool, findings: str
) -> None:
    """The named methods in brief, and every method and column one click down."""
    flattered, advised = comparison if in_sample else None, comparison.recommendation
    shown = [result for result in map(comparison.result, names) if isinstance(result, Result)]
    table(shown, study, advised, flattered, leaving_out=_DETAIL)
    if findings:
        controls.say(f"Still off afterwards: {findings}")
    controls.say(words.small_print(comparison), small=True)
    every, failures = ranked(dict.fromkeys([*comparison.ranked, *shown])), comparison.failures

    def draw() -> None:
        table(every, study, advised, flattered)
        for failure in failures:
            controls.say(failure.reason, small=True)
        controls.csv_download(
            "Every method as CSV",
            lambda: comparison.to_frame(study.view_name, study.binning),
            "recalibrators",
            quiet=True,
        )

    label = f"All methods and measures ({len(every) - 1 + len(failures)}"
    label += f", of which {len(failures)} not fitted)" if failures else ")"
    widgets.lazy_expander(label, draw, "other_methods")


def table(
    results: Sequence[Result],
    study: Study,
    recommended: Result | None = None,
    in_sample_of: Comparison | None = None,
    leaving_out: Sequence[str] = (),
) -> None:
    """Plain HTML, which can mark a row and draws at once. No cell holds users' text."""
    settings = study.view_name, study.binning
    rows, body = words.leaderboard(results, *settings), ""
    for row, result in zip(rows, results, strict=True):
        method = result.method
        for column in leaving_out:
            del row[column]
        if in_sample_of:
            row |= words.in_sample_cells(in_sample_of.in_sample(method.name), *settings)
        (_, title), *cells = row.items()
        dot = f'<span class="dot" style="background: {METHOD_COLOURS[method.name]}"></span>'
        body += '<tr class="recommended">' if result is recommended else "<tr>"
        body += f'<th scope="row" title="{escape(method.meaning)}">{dot}{title}</th>'
        body += "".join(f"<td{_room(name)}>{_muted(cell)}</td>" for name, cell in cells) + "</tr>"
    head = "".join(
        f'<th{_room(name)} title="{escape(_HELP[name])}">{_muted(name)}</th>' for name in rows[0]
    )
    markup = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    st.html(f'<div class="leaderboard">{markup}</div>')


def _room(column: str) -> str:
    """A narrow table leaves some columns out; the CSV has them all."""
    return f' class="{_ROOM_NEEDED[column]}"' if column in _ROOM_NEEDED else ""


def _muted(text: str) -> str:
    return re.sub(r"\(.*\)", r"<small>\g<0></small>", text)
