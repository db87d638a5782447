"""A page's own upload: a calibration file, or the target of a shift."""

from functools import partial
from typing import Literal

import streamlit as st

from calibcore.core.dataset import Dataset
from calibcore.core.filtering import filtered_like
from calibcore.display.importing import file_names, import_summary
from dashboard import controls, session
from dashboard.data.imports import Slot
from dashboard.data.review import refusal_box, review
from dashboard.data.uploader import uploader
from dashboard.data.uploads import receive_second


def second_dataset(key: Literal["target", "fit_file"], label: str) -> Dataset | None:
    """An uploader, and what it has read: as the main data is read, and under the same filter."""
    slot = Slot(key)
    uploader(label, key, partial(receive_second, slot))
    refusal_box(slot, slot.clear)
    if (whole := slot.loaded) is None:
        return None
    line = f"{file_names(slot.names)}: {import_summary(whole)}."
    dataset = filtered_like(session.current().dataset, whole)
    if session.tab().analysis.where:
        is_filtered = dataset is not whole
        line += f" {dataset.notes[-1]}" if is_filtered else " The filter does not apply to it."
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.say(line, small=True)
        if st.button("Columns", key=f"review-{key}", icon=":material/table:", type="tertiary"):
            review(slot)
        st.button(
            "Remove",
            key=f"remove-{key}",
            icon=":material/close:",
            type="tertiary",
            on_click=slot.clear,
        )
    return dataset
