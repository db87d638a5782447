"""What becomes of dropped files: new data, the other half of what is there, or an analysis."""

import time
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import streamlit as st

from calibcore.analysis import Analysis
from calibcore.analysis.files import shelved
from calibcore.analysis.saving import from_json, is_analysis
from calibcore.display.importing import file_names
from calibcore.errors import InputError
from calibcore.reading import (
    ParsedFile,
    RawFile,
    ReadOptions,
    belong_together,
    is_embeddings_only,
    is_labels_only,
    read_files,
)
from calibcore.recalibration.saving import is_saved_map
from dashboard import session
from dashboard.data.imports import Slot, parse_all
from dashboard.samples import SAMPLES
from dashboard.store import STORE, Project

_AWAITED = "awaited"


def receive(raw: Sequence[RawFile]) -> None:
    """From the main drop zone."""
    maps = [file for file in raw if is_saved_map(file.data)]
    _receive_data([file for file in raw if file not in maps])
    if maps:
        receive_map(maps)
        if session.tab().page != "Recalibrate" and Slot().loaded:
            st.toast("The saved map is applied on the Recalibrate page.")


def receive_map(files: Sequence[RawFile]) -> None:
    if project := session.project():
        project.maps.clear()
        project.maps[files[-1].name] = files[-1].data


def _receive_data(raw: Sequence[RawFile]) -> None:
    tab = session.tab()
    saved = [file for file in raw if is_analysis(file.data)]
    try:
        analysis = from_json(saved[-1].data) if saved else None
    except InputError as error:
        tab.notice = str(error)
        return
    files = parse_all([file for file in raw if file not in saved])
    if analysis and len(saved) == len(raw):
        _apply(analysis)
    elif files and (analysis or session.project() is None):
        _open_as_asked(files, analysis or tab.analysis, is_together=analysis is not None)
    elif files:
        _open(files)


def _open_as_asked(files: Sequence[ParsedFile], analysis: Analysis, *, is_together: bool) -> None:
    """Under settings that came with the files or asked for them. They wait on if in doubt."""
    project = _project(files, analysis)
    is_meant = is_together or project.analysis.files == analysis.files
    session.visitor().waiting = None if not _misfit(project) and is_meant else analysis
    _start(project)


def _open(files: Sequence[ParsedFile]) -> None:
    tab, main, waiting = session.tab(), Slot(), session.visitor().waiting
    together = () if tab.data in SAMPLES else _joined(main, files)
    if waiting and (main.refused or not together):
        names, project = file_names([f.name for f in files]), _project(together or files, waiting)
        cause = _misfit(project)
        tab.news += [
            f"They do not fit {names}, so they wait for the next upload. {cause}"
            if cause
            else f"They were applied to {names}."
        ]
        if not cause:
            _start(project)
            return
    if together:
        main.read(together, replace(tab.analysis.reading, labels=None))
    else:
        _start(_project(files, Analysis()))


def receive_second(slot: Slot, raw: Sequence[RawFile]) -> None:
    if files := parse_all(raw):
        together = _joined(slot, files)
        if not together and not (slot.refused and slot.refused.is_missing):
            slot.clear()
        slot.read(together or files, session.tab().analysis.setting(f"{slot.key}_reading"))


def open_data(raw: Sequence[RawFile], **settings: Any) -> None:
    """Put files on show with some settings, beside any upload and not in its place."""
    if files := parse_all(raw):
        _start(_project(files, Analysis().edited(**settings)))


def _apply(analysis: Analysis) -> None:
    """To the files on show if it fits them, and in any case to the next files that it fits."""
    tab, shown = session.tab(), session.project()
    names, session.visitor().waiting = tab.analysis.files, analysis
    if shown and (shown.key not in SAMPLES or analysis.files == names):
        tried = Project(shown.files, analysis.with_files(names))
        if not (cause := _misfit(tried)):
            session.adopt(tried.analysis)
            return
        tab.news += [f"They do not fit {file_names(names)}. {cause}"]
    session.show(_AWAITED)
    session.adopt(analysis)


def _project(files: Sequence[ParsedFile], analysis: Analysis) -> Project:
    held: dict[str, ParsedFile] = {}
    names = [shelved(file, held) for file in files]
    main = [name for name in names if name not in (*analysis.target, *analysis.fit_file)]
    return Project(held, analysis.with_files(main or names))


def _misfit(project: Project) -> str:
    """Why its settings cannot be shown on its files; empty if they can.

    A model that is named after its file first gives way to the one with the most similar name.
    """
    try:
        old, models = project.analysis.model, project.study(project.analysis).unfiltered.models
        if old and old not in models and len(project.analysis.files) > 1:
            new = get_close_matches(old, models, n=1, cutoff=0)[0]
            project.analysis = project.analysis.edited(model=new)
            session.tab().news += [f"“{new}” takes the place of the model “{old}”."]
        _ = project.study(project.analysis).view_name
    except InputError as error:
        return error.cause
    return ""


def _start(project: Project) -> None:
    tab, visitor, left = session.tab(), session.visitor(), session.project()
    if project.analysis == Analysis(project.analysis.files):
        # The very same files again are the same piece of work.
        project = next((p for p in visitor.uploads if _sources(p) == _sources(project)), project)
    project.used_at = time.monotonic()
    if left is None and tab.data != _AWAITED:
        # Other tabs, and links, are waiting for this key.
        visitor.projects.pop(project.key, None)
        project.key = tab.data
    elif left is not project:
        discard_refused()
    visitor.projects[project.key] = project
    session.show(project.key)
    STORE.tidy()


def _sources(project: Project) -> list[object]:
    return [file.source for name, file in project.files.items() if name in project.analysis.files]


def discard_refused() -> None:
    """Leave data that is missing or cannot be read, for whatever was on show before."""
    tab, project = session.tab(), session.project()
    if not Slot().refused:
        return
    if project and (last := project.readable) and last != tab.analysis:
        session.adopt(last)
        return
    if project:
        del session.visitor().projects[project.key]
    back = tab.previous if tab.previous and session.project(tab.previous) else None
    session.show(back or session.first_data())


def _joined(slot: Slot, new: Sequence[ParsedFile]) -> tuple[ParsedFile, ...]:
    """Scores, labels and embeddings that are dropped in turn belong together. Nothing else does."""
    if not (old := slot.files):
        return ()
    if all(map(is_embeddings_only, new)):
        return (*old, *new)
    options = replace(slot.options, labels=None, label=(), where=(), need_labels=False)
    old_scores = [file for file in old if not is_labels_only(file, options)]
    new_scores = [file for file in new if not is_labels_only(file, ReadOptions())]
    if old_scores and not new_scores:
        # Labels that do not fit are joined too, so that the scores wait for the right ones.
        is_waiting = _lack_labels(old_scores, options) or belong_together(old_scores, new)
        return (*old_scores, *new) if is_waiting else ()
    is_waiting = not old_scores and _lack_labels(new, ReadOptions(need_labels=False))
    return (*old, *new) if is_waiting and belong_together(old, new) else ()


def _lack_labels(files: Sequence[ParsedFile], options: ReadOptions) -> bool:
    try:
        return all(model.labels is None for model in read_files(files, options).models.values())
    except InputError:
        return False
