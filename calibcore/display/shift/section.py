"""The report's section on new data."""

import pandas as pd

from calibcore.analysis import Study
from calibcore.display.blocks import Blocks, Chart, Table, Text
from calibcore.display.shift import text as shift_words
from calibcore.display.shift.plots import diagram_figure
from calibcore.shift.summary import summary


def shift_section(study: Study) -> Blocks:
    if (result := study.shift()) is None:
        return
    settings = study.view_name, study.binning
    answer = summary(result, *settings)
    yield Text(answer.headline + ".", "finding")
    yield Text(
        "The source is the data checked in this report, and the target is a second file of new "
        f"cases. {' '.join(answer.sentences)} {shift_words.filter_note(study)}"
    )
    numbers = shift_words.key_numbers(result, *settings)
    rows = [(each.label, each.value, "; ".join(each.notes)) for each in numbers]
    caption = f"Weights from: {shift_words.METHOD_NAMES[result.method].lower()}."
    yield Table(pd.DataFrame(rows, columns=["Measure", "Value", "Detail"]), caption, ("Detail",))
    if result.reason is None:
        figure = diagram_figure(result, *settings).update_layout(height=380)
        yield Chart(figure, shift_words.assumption(result))
