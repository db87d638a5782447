"""The report's section on recalibration."""

import pandas as pd

from calibcore.analysis import Study
from calibcore.display.blocks import Blocks, Chart, Table, Text
from calibcore.display.recalibration import text as words
from calibcore.display.recalibration.plots import diagrams_figure
from calibcore.recalibration.datasets import offer
from calibcore.recalibration.methods import NONE


def recalibration_section(study: Study) -> Blocks:
    comparison = study.comparison
    if comparison is None:
        return
    answer = words.answer(study, comparison)
    yield Text(answer.headline + ".", "finding")
    yield Text(f"{answer.reason} {answer.outlook} {answer.findings}".strip())
    if offered := offer(study.dataset, comparison, study.setup):
        yield Text(words.offer_question(offered))
    if comparison.recommended != NONE:
        yield Text(words.fitted_map(comparison.refit(), study.evaluation.assessment))
        outcomes = [comparison.original.held_out, comparison.recommendation.held_out]
        yield Chart(
            diagrams_figure(outcomes, study.view_name, study.diagram_binning).update_layout(
                height=340
            ),
            f"Before and after. {words.drawn_rows(study, comparison)}",
        )
    if len(comparison.ranked) == 1:
        return
    yield Table(
        pd.DataFrame(
            words.leaderboard(comparison.ranked, study.view_name, study.binning, is_narrow=True)
        ),
        f"Change is in log loss; below 0 is better. {words.small_print(comparison)}",
    )
