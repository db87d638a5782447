"""The rows in one bin, which Bins lists and a click on Overview's diagram opens."""

import pandas as pd
import streamlit as st

from calibcore.analysis import Study
from calibcore.display import formats
from calibcore.display.bins.text import rows_in_bin
from dashboard import controls

SHOWN_ROWS = 200


def bin_rows(study: Study, index: int) -> None:
    dataset, model, table = study.dataset, study.model, study.table
    with st.spinner("Finding its rows"):
        shown = rows_in_bin(dataset, model, table, index, SHOWN_ROWS)
    caption = "Its rows, most confidently wrong first."
    if (held := table.cuts[index + 1] - table.cuts[index]) > SHOWN_ROWS:
        caption += f" These are the first {SHOWN_ROWS} of {held:,}; the download has them all."
    st.caption(caption)

    def every_row() -> pd.DataFrame:
        return rows_in_bin(dataset.as_written(), model, table, index)

    # The table's own four decimals would show 0.99999 as 1.
    plain = st.column_config.NumberColumn(format="%.12g")
    columns = {name: plain for name in shown.columns if shown[name].dtype.kind == "f"}
    place = formats.bin_names(table)[index].replace("%", "").replace(" ", "-")
    controls.table(shown, f"rows-in-bin-{place}", columns=columns, download=every_row, height=310)
