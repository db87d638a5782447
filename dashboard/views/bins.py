"""Which bins drive ECE and MCE, and do they mean it?"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from calibcore.analysis import Study
from calibcore.core.numerals import percent
from calibcore.core.phrases import counted
from calibcore.diagnostics.bin_detail import bins_frame, open_bin
from calibcore.diagnostics.evaluation import Evaluation
from calibcore.diagnostics.models import model_views
from calibcore.diagnostics.sensitivity import ranking_flips, sweeps
from calibcore.display import formats
from calibcore.display.axes import ProbabilityAxis
from calibcore.display.bins import plots as figures
from calibcore.display.bins import text as wording
from calibcore.display.diagram.reliability import reliability_figure
from calibcore.display.overview import measures
from calibcore.display.overview.measures import KeyNumber
from calibcore.display.stops import Stop
from calibcore.inference.bins import SPARSE_COUNT, BinTable
from dashboard import controls, session, widgets
from dashboard.bin_rows import bin_rows
from dashboard.charts import Live, binned_chart

COLUMN_HELP = {
    "Bin": "Click a row to open it",
    "Predicted": "Mean confidence",
    "Observed": "Accuracy",
    "Gap": "In percentage points",
    "Of ECE": "Share of ECE",
    "Std. err.": "Of the accuracy, in points",
    "Var. conf.": "Variance of the confidences",
    "Var. out.": "Variance of the outcomes",
}


def bin_names(table: BinTable) -> dict[int, str]:
    return {int(index): formats.bin_names(table)[index] for index in table.ranked}


def choose(index: int) -> None:
    session.edit(open_bin=formats.bin_names(session.current().table)[index])


def chosen_bin(table: BinTable) -> int:
    """The bin that was opened, while there is one with its range; then the one that sets MCE."""
    indices = {name: index for index, name in bin_names(table).items()}
    opened = widgets.chosen("open_bin", list(indices))
    return indices[opened[0]] if opened else int(table.ranked[0])


def summary(study: Study) -> None:
    table = study.table
    worst = table.ranked[0]
    sentences = [wording.bin_finding(table, worst)]
    sentences += [] if table.significant[worst] else [wording.largest_real_gap(table)]
    tone: measures.Tone = "problem" if table.significant[worst] else "neutral"
    controls.answer(wording.mce_headline(table), *sentences, tone=tone)


def numbers(evaluation: Evaluation, least: int) -> list[KeyNumber]:
    table = evaluation.table
    ece, mce = (measures.written(key, evaluation.metric(key)) for key in ("ece", "mce"))
    real = f"{table.significant.sum()} of {len(table.ranked)}"
    return [
        KeyNumber("ECE", ece.value, [f"By chance: {ece.chance}"], "ece"),
        KeyNumber("MCE", mce.value, [f"By chance: {mce.chance}"], "mce"),
        KeyNumber(
            f"MCE, {least:,}+ cases",
            percent(table.mce_with_at_least(least), 2),
            [f"Over {counted((table.tally.count >= least).sum(), 'bin')}"],
        ),
        KeyNumber("Real gaps", real, ["Beyond chance"], "gap"),
    ]


def live_chart(study: Study, name: str, draw: Callable[[Evaluation], Stop], *settings: Any) -> Live:
    """It follows the dials, and a click on it opens a bin."""
    opened = tuple(session.tab().layout().get("open_bin", ()))
    live = binned_chart(study, name, draw, (opened, *settings))
    if live.clicked in study.table.ranked.tolist():
        choose(live.clicked)
        st.rerun()
    return live


def ranking(table: BinTable, index: int) -> None:
    frame = bins_frame(table)
    controls.table(
        wording.bins_table(table),
        "bins",
        on_click=lambda row: choose(frame.index[row]),
        chosen=frame.index.tolist().index(index),
        download=frame,
        height="content" if len(frame) <= 9 else 10 * controls.ROW_HEIGHT + 10,
        columns={name: st.column_config.Column(help=text) for name, text in COLUMN_HELP.items()},
    )


def worst_first(study: Study, index: int) -> None:
    def draw(here: Evaluation) -> Stop:
        table, scale = here.table, ProbabilityAxis.for_tables([here.table])
        marker, chosen = [figures.mce_marker(table, scale)], chosen_bin(table)
        figure = reliability_figure(table, scale=scale, extra=marker, chosen=chosen, height=350)
        return Stop([figure], numbers(here, least))

    picture, ranked = st.columns(2)
    with ranked, st.container(key="binned-ranking"):
        ranking(study.table, index)
        with st.container(horizontal=True):
            bin_list(study.table, index)
            least = widgets.number(
                "Minimum count", "min_count", 1, 10**9, default=SPARSE_COUNT, step=10
            )
    with picture:
        live = live_chart(study, "bins-diagram", draw, least)
    with st.container(key="binned-inside"):
        inspect(study, index)
    live.send_stops()


def bin_list(table: BinTable, index: int) -> None:
    """The way to open a bin by keyboard."""
    widgets.choice("Open bin", bin_names(table), "open_bin", default=index, write=choose)


def inspect(study: Study, index: int) -> None:
    table, detail = study.table, open_bin(study.table, index)
    st.subheader(f"Inside the bin {formats.bin_names(table)[index]}", anchor=False)
    controls.say(f"{wording.bin_finding(table, index)} {wording.cancellation(detail)}")
    spread, rows = st.columns([1, 1.5], gap="medium")
    with spread:
        controls.chart(figures.inside_bin_figure(table, detail), "inside-the-bin")
    with rows:
        bin_rows(study, index)


def variances(study: Study, index: int) -> None:
    st.caption(
        "Outcomes vary most near 50%, so gaps there need the most cases to be believed. A large "
        "variance of the confidences marks a bin whose mean hides different predictions."
    )

    def draw(here: Evaluation) -> Stop:
        scale = ProbabilityAxis.for_tables([here.table])
        return Stop([figures.variance_figure(here.table, scale, chosen_bin(here.table))])

    live = live_chart(study, "bin-variances", draw)
    with st.container(key="binned-inside"):
        bin_list(study.table, index)
        inspect(study, index)
    live.send_stops()


def sensitivity(study: Study) -> None:
    st.caption(
        "Each line is one way to place the bins. Its band is where a calibrated model would fall "
        "95% of the time."
    )
    results = sweeps(study.view, study.binning.closed)
    for column, measure in zip(st.columns(2), ("ece", "mce"), strict=True):
        with column:
            controls.chart(figures.sensitivity_figure(results, measure), f"{measure}-by-bin-count")
    no_edges = "Closing the bins on the other side would hardly change ECE."
    closed_side = wording.closed_side_warning(study.table) or no_edges
    controls.say(f"{wording.sensitivity_sentence(results)} {closed_side}")
    with st.spinner("Ranking the models"):
        if len(views := model_views(study.dataset, study.view_name)) > 1:
            controls.say(wording.flips_sentence(ranking_flips(views, study.binning)))


def page() -> None:
    study = session.current()
    index = chosen_bin(study.table)
    with st.container(key="binned-summary"):
        summary(study)
    widgets.lazy_tabs(
        {
            "Worst first": lambda: worst_first(study, index),
            "Variance": lambda: variances(study, index),
            "Sensitivity to binning": lambda: sensitivity(study),
        },
        "bins_tab",
    )


page()
